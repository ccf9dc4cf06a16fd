/** Which registers the code from an address on relies on. Addresses are the file's own. */
import type { Instruction } from '../../isa/instruction.js';
import { FRAME_POINTER, STACK_POINTER } from '../../isa/registers.js';
import { branchTarget } from './lane-masks.js';
import { readBy, writtenBy } from './tracker.js';

type Listing = ReadonlyMap<number, Instruction>;

/** Whether some way on from `start` reads the register before it writes it. */
function isLive(listing: Listing, start: number, register: number): boolean {
  const reached = new Set([start]);
  for (const address of reached) {
    const instruction = listing.get(address);
    if (!instruction) continue;
    if (readBy(instruction).includes(register)) return true;
    if (writtenBy(instruction).includes(register) || /^s_(endpgm|setpc)/.test(instruction.name)) continue;
    const target = branchTarget(instruction, address);
    if (target !== undefined) reached.add(target);
    if (instruction.name !== 's_branch') reached.add(address + instruction.size);
  }
  return false;
}

/**
 * Whether the code at `to` uses a register that an instruction between the two addresses writes. Even at -O0, LLVM
 * keeps the addresses of variables in registers from one statement to the next.
 */
export function dependsOnCodeBetween(listing: Listing, from: number, to: number): boolean {
  const between = [...listing].filter(([address]) => address >= Math.min(from, to) && address < Math.max(from, to));
  // A write of one lane is a spill, which leaves the rest of its register as it is.
  const written = between.flatMap(([, each]) => (each.name === 'v_writelane_b32' ? [] : writtenBy(each)));
  return [...new Set(written)].some(
    (register) => register !== STACK_POINTER && register !== FRAME_POINTER && isLive(listing, to, register),
  );
}
