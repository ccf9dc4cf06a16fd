/** Finds the functions behind a code object's `malloc` and `free`, and makes `malloc` leave a red zone after each block. */

import type { Device } from '../../gpu/contract.js';
import { decode } from '../../isa/decode.js';
import type { Instruction } from '../../isa/instruction.js';
import type { LoadedCode } from '../../runtime/contract.js';
import type { HeapFunctions } from '../pool-contract.js';

const RED_ZONE_BYTES = 16;
/** These add `RED_ZONE_BYTES` to v0, in the two encodings that the instruction sets have for that. */
const ADDITIONS = [0x34, 0x25].map((opcode) => Uint32Array.of((opcode << 25) | (0x80 + RED_ZONE_BYTES)));

/**
 * A function starts by waiting for its caller's loads, which on this device have arrived. The addition takes the place
 * of that wait. The code is changed, and not the wave's register, since a recording is replayed without the instrument.
 */
function addRedZone({ memory, target }: Device, entry: number): boolean {
  const read = ({ buffer }: Uint8Array | Uint32Array): Instruction | undefined =>
    decode(target, 64, new DataView(buffer), 0);
  const first = memory.read(entry, 4);
  const addition = ADDITIONS.find((word) => /^v_add(_nc)?_u32$/.test(read(word)?.name ?? ''));
  if (!first || !addition || !read(first)?.name.startsWith('s_wait')) return false;
  return memory.write(entry, new Uint8Array(addition.buffer));
}

export function prepareHeap(device: Device, { codeObject: { elf }, loadBias }: LoadedCode): HeapFunctions {
  const [allocate, free] = ['__ockl_dm_alloc', '__ockl_dm_dealloc'].map((wanted) => {
    const symbol = elf.symbols.find(({ kind, name, size }) => kind === 'function' && size > 0 && name === wanted);
    return symbol && loadBias + symbol.value;
  });
  return { allocate, free, redZone: allocate !== undefined && addRedZone(device, allocate) ? RED_ZONE_BYTES : 0 };
}
