/** What a function has put aside for its caller, and has yet to bring back. Addresses are the file's own. */
import { cached } from '../../common/collections.js';
import type { Instruction } from '../../isa/instruction.js';
import { FRAME_POINTER, STACK_POINTER } from '../../isa/registers.js';
import type { NamedRange } from '../symbols/image.js';
import { type CodeAnalysis, mayBeCalleeSaved } from './code-analysis.js';
import { maskEffect } from './lane-masks.js';
import { MOVES, registersOf, Tracker, VECTOR, writtenBy } from './tracker.js';

/** The lanes that made the call, the others, or both. A register that holds spilled scalars is saved in the others. */
export type SavedLanes = 'callers' | 'others' | 'all';

export type Home =
  /** `base` is the stack pointer as it was on entry, or the frame pointer of a frame that has been aligned. */
  | { readonly kind: 'stack'; readonly base: number; readonly offset: number }
  | { readonly kind: 'lane'; readonly register: number; readonly lane: number }
  | { readonly kind: 'copy'; readonly register: number };

export interface SavedRegister {
  /** Registers are numbered as in the tracker. */
  readonly register: number;
  readonly lanes: SavedLanes;
  /** Undefined if the code does not tell where it is. */
  readonly home?: Home;
}

/** The shadow call stack has the return address and the two stack registers. */
function mustBeKept(register: number): boolean {
  return register > FRAME_POINTER && mayBeCalleeSaved(register);
}

/** The registers that the epilogue would restore, for a wave that is at `pc`. */
export function savedRegisters(analysis: CodeAnalysis, owner: NamedRange, pc: number): SavedRegister[] {
  const listing = analysis.listingOf(owner);
  const instructions = [...listing.values()];
  const returns = instructions.filter(({ name }) => name === 's_setpc_b64').length;
  const writers = (register: number): Instruction[] =>
    instructions.filter((each) => each.name !== 'v_writelane_b32' && writtenBy(each).includes(register));
  // A register that is used for other things too held the value only on its way to the stack.
  const lasts = ({ home }: SavedRegister): boolean =>
    home !== undefined &&
    (home.kind === 'stack' || writers(home.register).length <= (home.kind === 'copy' ? 1 : returns));
  const { writes } = analysis.factsOf(owner);
  const stillToRestore = writtenOnWayOut(listing, pc);
  return [...savesBefore(analysis, listing, pc)]
    .filter(([register]) => (writes.get(register) ?? pc) < pc && (stillToRestore?.has(register) ?? true))
    .map(([, saves]) => saves.find(lasts) ?? { ...saves[0], home: undefined });
}

/** LLVM saves registers in the function's first block, so the order of addresses is the order in which that ran. */
function savesBefore(
  { stackScale }: CodeAnalysis,
  listing: ReadonlyMap<number, Instruction>,
  pc: number,
): Map<number, SavedRegister[]> {
  const tracker = new Tracker(stackScale);
  const saves = new Map<number, SavedRegister[]>();
  let lanes: SavedLanes = 'callers';
  for (const [address, instruction] of listing) {
    if (address >= pc) break;
    for (const [source, home] of movesBy(instruction, tracker)) {
      const { origin: register, offset } = tracker.register(source);
      if (typeof register !== 'number' || offset !== 0) continue;
      const holdsSpills = register >= VECTOR && lanes !== 'callers' && home?.kind !== 'copy';
      if (holdsSpills || mustBeKept(register)) cached(saves, register, () => []).push({ register, lanes, home });
    }
    const effect = maskEffect(instruction);
    if (effect === 'spills') lanes = instruction.name.startsWith('s_xor') ? 'others' : 'all';
    else if (effect !== 'none') lanes = 'callers';
    tracker.step(instruction, address);
  }
  return saves;
}

/** The registers whose values an instruction puts somewhere else, and where. */
function movesBy(instruction: Instruction, tracker: Tracker): [number, Home | undefined][] {
  const { name, operands, modifiers } = instruction;
  const targets = registersOf(operands.dst);
  if (name === 'v_writelane_b32') {
    const home = { kind: 'lane', register: targets[0], lane: tracker.value(operands.src1).offset } as const;
    return registersOf(operands.src0).map((source) => [source, home]);
  }
  if (MOVES.test(name))
    return registersOf(operands.src0).map((source, dword) => [source, { kind: 'copy', register: targets[dword] }]);
  if (!/^(buffer|scratch)_store/.test(name)) return [];
  const slot = tracker.spillSlot(instruction);
  const [pointer] = registersOf(name.startsWith('buffer') ? operands.soffset : operands.sbase);
  const base = slot?.origin === STACK_POINTER ? STACK_POINTER : FRAME_POINTER;
  const isKnown = base === STACK_POINTER || (pointer === FRAME_POINTER && !operands.vaddr);
  const offset = slot?.offset ?? modifiers.offset ?? 0;
  return registersOf(operands.data0).map((source, dword) => [
    source,
    isKnown ? { kind: 'stack', base, offset: offset + 4 * dword } : undefined,
  ]);
}

/** If straight code leads from `pc` to the return, the registers that it writes. Any others are restored already. */
function writtenOnWayOut(listing: ReadonlyMap<number, Instruction>, pc: number): Set<number> | undefined {
  const written = new Set<number>();
  for (let address = pc; ; ) {
    const instruction = listing.get(address);
    if (!instruction || /^s_(c?branch|swappc|getpc|call|endpgm|trap)/.test(instruction.name)) return undefined;
    if (instruction.name === 's_setpc_b64') return written;
    for (const register of writtenBy(instruction)) written.add(register);
    address += instruction.size;
  }
}
