import { hex } from '../../common/hex.js';
import type { Inferior } from '../../service/index.js';
import type { Fields } from '../output.js';
import { groupOf } from './threads.js';

/** The host's shared libraries, then the loaded code objects. */
export function libraryFields(inferior: Inferior): Fields[] {
  return inferior.libraries().map(({ name: id, ranges }) => ({
    id,
    'target-name': id,
    'host-name': id,
    'symbols-loaded': 1,
    'thread-group': groupOf(inferior),
    ranges: ranges.map(({ start, end }) => ({ from: hex(start, 16), to: hex(end, 16) })),
  }));
}
