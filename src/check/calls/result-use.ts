/**
 * Tells from the host's machine code whether a program reads what a call returns. The result is followed along every
 * path from the return address, and out into the callers. Whatever cannot be followed counts as a read.
 */

import { decodeX86, X86_BYTES, type X86Instruction } from './x86.js';

export interface HostCode {
  /** Returns fewer bytes, or none, where the memory ends. */
  read(address: number, bytes: number): Buffer;
  /** Tells whether this offset from `rbp` is in the frame of the function there, and no pointer leads to it. */
  isPrivateSlot(address: number, offset: number): boolean;
}

const INSTRUCTIONS_READ = 20_000;

interface Path {
  readonly address: number;
  /** This counts the functions that have returned. */
  readonly level: number;
  readonly isInRax: boolean;
  /** Code that is not optimised keeps the result at these offsets from `rbp`, even if it is never read. */
  readonly slots: readonly number[];
}

/** Returns where the result is after the instruction, or undefined if that may read it. */
function afterEffects(code: HostCode, path: Path, { rax, slot, flow }: X86Instruction): Path | undefined {
  const others = path.slots.filter((offset) => offset !== slot?.offset);
  if (slot?.use === 'store-eax' && path.isInRax)
    return code.isPrivateSlot(path.address, slot.offset) ? { ...path, slots: [...others, slot.offset] } : undefined;
  if (slot?.use === 'load-eax') return { ...path, isInRax: path.slots.includes(slot.offset) };
  const isReached = (offset: number): boolean =>
    slot?.use === 'other' && offset >= slot.offset && offset < slot.offset + slot.bytes;
  if ((path.isInRax && rax === 'reads') || path.slots.some(isReached)) return undefined;
  return {
    ...path,
    isInRax: path.isInRax && rax !== 'writes' && flow !== 'call',
    slots: flow === 'return' ? [] : others,
  };
}

/** A jump through the table of imports, `jmp *disp(%rip)`, is a call of another library's function. */
function isImportJump(bytes: Buffer, { size }: X86Instruction): boolean {
  return size >= 6 && bytes[size - 6] === 0xff && bytes[size - 5] === 0x25;
}

/** `returns` holds the return address of the call, and then those of its callers. */
export function dropsResult(code: HostCode, returns: readonly number[]): boolean {
  const paths: Path[] = [{ address: returns[0], level: 0, isInRax: true, slots: [] }];
  const seen = new Set<string>();
  for (const path of paths) {
    const key = [path.address, path.level, path.isInRax, ...path.slots.toSorted()].join();
    if (seen.has(key)) continue;
    if (seen.add(key).size > INSTRUCTIONS_READ || path.address === undefined) return false;
    const bytes = code.read(path.address, X86_BYTES);
    const instruction = decodeX86(bytes);
    const after = instruction && afterEffects(code, path, instruction);
    if (!instruction || !after) return false;
    if (!after.isInRax && after.slots.length === 0) continue;
    const { flow, size, target } = instruction;
    const next = path.address + size;
    if (flow === 'indirect' && !isImportJump(bytes, instruction)) return false;
    if (flow === 'return') paths.push({ ...after, address: returns[path.level + 1], level: path.level + 1 });
    if (flow === 'jump' || flow === 'branch') paths.push({ ...after, address: next + target });
    if (flow === 'next' || flow === 'branch' || flow === 'call') paths.push({ ...after, address: next });
  }
  return true;
}
