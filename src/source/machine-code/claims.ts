/**
 * In optimised code, upstream clang now and then names a register that does not hold the variable: its schedulers move
 * the note away from the instruction that it is about, it takes half of a pair for the whole, and it does not know that
 * the two arms of an `if` have different lanes. Each leaves a trace in the code, by which we set such a claim aside.
 */
import type { AddressRange } from '../../common/ranges.js';
import type { Instruction } from '../../isa/instruction.js';
import type { NamedRange } from '../symbols/image.js';
import type { CodeAnalysis } from './code-analysis.js';
import { branchTarget, maskEffect } from './lane-masks.js';
import { MOVES, registersOf, writtenBy } from './tracker.js';

/** An entry of a location list. */
export interface Claim extends AddressRange {
  /** Numbered as in the tracker. */
  readonly registers: readonly number[];
  /** The registers are the halves of one number. */
  readonly isPair: boolean;
  /** It is about an argument that came in a register. */
  readonly isArgument: boolean;
}

interface Step {
  readonly address: number;
  readonly instruction: Instruction;
  readonly writes: readonly number[];
  /** Counts the stretches that are entered only at their start, and run with one set of lanes. */
  readonly block: number;
  /** A branch leads here, or lies just before, so the compiler knows that paths meet. */
  readonly isJoin: boolean;
}

const CHANGES_LANES = /narrows|restores|inverts/;
const PADDING = /^s_(waitcnt|wait_|nop|delay_alu|clause)/;

const stepLists = new WeakMap<ReadonlyMap<number, Instruction>, Step[]>();

function stepsOf(listing: ReadonlyMap<number, Instruction>): Step[] {
  const targets = new Set([...listing].map(([address, instruction]) => branchTarget(instruction, address)));
  const steps: Step[] = [];
  let [block, lastTarget] = [0, 0];
  for (const [address, instruction] of listing) {
    if (targets.has(address)) [block, lastTarget] = [block + 1, address];
    const last = steps.at(-1);
    const isJoin = !last || last.instruction.name.includes('branch') || lastTarget > last.address;
    if (!PADDING.test(instruction.name))
      steps.push({ address, instruction, writes: writtenBy(instruction), block, isJoin });
    const endsBlock = /^s_(c?branch|swappc)/.test(instruction.name) || CHANGES_LANES.test(maskEffect(instruction));
    // The saving of registers in a prologue switches lanes on, and back as they were.
    if (endsBlock && !steps.slice(-8).some((step) => maskEffect(step.instruction) === 'spills')) block++;
  }
  return steps;
}

function lastWrite(steps: readonly Step[], register: number, before: number): Step | undefined {
  return steps.findLast(({ address, writes }) => address < before && writes.includes(register));
}

/** What makes the high half of a number whose halves are made apart. */
const MAKES_HIGH_HALF = /mov|addc|subb|_ci_|ashr|cndmask|cselect|add3|mul_hi/;

function areHalves(low: Step | undefined, high: Step | undefined): boolean {
  return low === high || (low?.block === high?.block && MAKES_HIGH_HALF.test(high?.instruction.name ?? ''));
}

/** Whether a register holds what some register held when the block began, and was at most moved since. */
function isCopy(block: readonly Step[], register: number, before: number): boolean {
  const write = lastWrite(block, register, before);
  if (!write) return true;
  const { instruction, address } = write;
  const half = [instruction, instruction.partner].find((each) => registersOf(each?.operands.dst).includes(register));
  if (!half || !MOVES.test(half.name)) return false;
  const source = registersOf(half.operands.src0)[registersOf(half.operands.dst).indexOf(register)];
  return source !== undefined && isCopy(block, source, address);
}

/** Whether lanes that passed by the arm where the value was made have come on since, and have not made their own. */
function belongsToOtherArm(passed: readonly Step[], registers: readonly number[]): boolean {
  const turn = passed.find(({ instruction }) => CHANGES_LANES.test(maskEffect(instruction)));
  const effect = turn && maskEffect(turn.instruction);
  if (!turn || effect === 'narrows' || (effect === 'restores' && turn.isJoin)) return false;
  return !registers.every((register) =>
    passed.some(({ address, writes }) => address > turn.address && writes.includes(register)),
  );
}

/** Addresses are the file's own. */
export function isCredible(analysis: CodeAnalysis, owner: NamedRange, claim: Claim, pc: number): boolean {
  const listing = analysis.listingOf(owner);
  const steps = stepLists.get(listing) ?? stepsOf(listing);
  stepLists.set(listing, steps);
  const { start, end, registers } = claim;
  const covered = steps.filter(({ address }) => address >= start && address < end);
  const [first, last] = [covered[0], covered.at(-1)];
  if (claim.isPair && !areHalves(lastWrite(steps, registers[0], start), lastWrite(steps, registers[1], start)))
    return false;
  const earlier = steps.filter(({ address, block }) => address < start && block === first?.block);
  const previous = earlier.at(-1);
  if (!previous || !last) return true;

  const made = registers.filter((register) => previous.writes.includes(register));
  const others = registers.filter((register) => !made.includes(register));
  // The instruction that seems to destroy the value may be the one that makes it.
  if (last.block === first.block && others.some((register) => last.writes.includes(register))) return false;
  if (made.length > 0)
    return !belongsToOtherArm(
      covered.filter(({ address }) => address < pc),
      made,
    );
  return !(claim.isArgument || claim.isPair) || registers.every((register) => isCopy(earlier, register, start));
}
