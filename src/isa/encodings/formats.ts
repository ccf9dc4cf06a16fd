import type { Architecture } from '../targets.js';
import type { Format } from './format.js';
import { GRAPHICS_FORMATS } from './graphics-formats.js';
import { vectorMemoryFormats } from './memory-formats.js';
import { SCALAR_ALU_FORMATS, SCALAR_MEMORY_FORMATS } from './scalar-formats.js';
import { vectorAluFormats } from './vector-formats.js';

/** Every format of an instruction set, in the order in which they are tried. */
export function formatsOf(architecture: Architecture): Format[] {
  return [
    ...SCALAR_ALU_FORMATS,
    SCALAR_MEMORY_FORMATS[architecture.encodingFamily],
    ...vectorAluFormats(architecture),
    ...vectorMemoryFormats(architecture),
    ...GRAPHICS_FORMATS[architecture.encodingFamily],
  ];
}
