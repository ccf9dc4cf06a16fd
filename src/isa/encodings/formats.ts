import type { Architecture } from '../targets.js';
import type { Format } from './format.js';
import { graphicsFormats } from './graphics-formats.js';
import { vectorMemoryFormats } from './memory-formats.js';
import { SCALAR_ALU_FORMATS, scalarMemoryFormat } from './scalar-formats.js';
import { vectorAluFormats } from './vector-formats.js';

/** Every format of an instruction set, in the order in which they are tried. */
export function formatsOf(architecture: Architecture): Format[] {
  return [
    ...SCALAR_ALU_FORMATS,
    scalarMemoryFormat(architecture),
    ...vectorAluFormats(architecture),
    ...vectorMemoryFormats(architecture),
    ...graphicsFormats(architecture),
  ];
}
