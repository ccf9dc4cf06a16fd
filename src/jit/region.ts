import { decode } from '../isa/decode.js';
import type { Instruction } from '../isa/instruction.js';
import type { Action, Phase } from '../isa/ir/effects.js';
import type { Node } from '../isa/ir/node.js';
import type { Context } from '../isa/semantics/mode.js';
import { ILLEGAL } from '../isa/semantics/table.js';

export interface Step {
  readonly pc: number;
  readonly next: number;
  readonly instruction?: Instruction;
  /** It can be left out if nothing reads its results, and then what it reads does not count either. */
  readonly isSpare?: boolean;
  readonly phases: readonly Phase[];
}

export interface Original {
  readonly instruction: Instruction;
  readonly pc: number;
  readonly context: Context;
  /** The wave's `INSTRUMENT_MODE`. */
  readonly mode: number;
  readonly phases: readonly Phase[];
}

/** Gives the phases to translate in place of an instruction's own. A branch or the like must stay in the last. */
export type Rewrite = (original: Original) => readonly Phase[];

/** Instructions that are entered only at the first, and left only after the last, unless an access is refused. */
export type Block = readonly Step[];

/** Big enough for most loops, and small enough that V8 optimises it in a few dozen milliseconds. */
const REGION_INSTRUCTIONS = 400;

/** About a source line at -O0. */
const STEPPING_INSTRUCTIONS = 32;

export function lastAction(step: Step): Action | undefined {
  return step.phases.at(-1)?.action;
}

/** The expressions that an action needs the values of. */
export function inputsOf(action: Action | undefined): Node[] {
  switch (action?.kind) {
    case 'access':
      return [action.base.low.node, action.base.high.node];
    case 'scalarLoad':
      return [action.address.low.node, action.address.high.node];
    case 'copyVector':
    case 'copyScalar':
      return [action.from.node, action.to.node];
    case 'branch':
      return [action.condition.node];
    case 'exception':
      return [action.when.node];
    case 'probe':
      return [...(action.inputs ?? []), ...(action.when ? [action.when] : [])].map((input) => input.node);
    case 'jump':
    case 'call':
      return [action.target.low.node, action.target.high.node];
    default:
      return [];
  }
}

/** Where control can go next under the same mode. It returns undefined if it simply goes on. */
export function successorsOf(step: Step): number[] | undefined {
  const action = lastAction(step);
  switch (action?.kind) {
    case 'branch':
      return action.condition.toMask().known === -1 ? [action.target] : [action.target, step.next];
    case 'call':
      return [step.next];
    case 'service':
      return staysOnInstruction(action.service.kind) ? [] : [step.next];
    case 'jump':
    case 'modeChanged':
      return [];
    default:
      return undefined;
  }
}

/** Returns whether other waves can see, or change, the memory that the instruction touches. */
export function sharesMemory({ phases }: Step): boolean {
  return phases.some(({ action }) => action?.kind === 'scalarLoad' || (action?.kind === 'access' && action.space !== 'private'));
}

export function staysOnInstruction(service: string): boolean {
  return service === 'end' || service === 'trap' || service === 'unimplemented' || service === 'illegal';
}

export interface RegionRequest {
  readonly entry: number;
  readonly context: Context;
  /** Every instruction is a block. */
  readonly stepping: boolean;
  /** An instruction that shares memory ends its block. */
  readonly preemptive: boolean;
  /** The most instructions, if not those of a region. */
  readonly limit?: number;
  codeAt(pc: number): DataView | undefined;
  phasesOf(instruction: Instruction, pc: number): readonly Phase[];
  /** The instruction there belongs to another region. */
  isTaken(pc: number): boolean;
}

/** The blocks that can be reached from an entry, in address order. Low addresses come first, to keep loops whole. */
export function findBlocks(request: RegionRequest): Block[] {
  const { entry, context, stepping, preemptive, codeAt, phasesOf, isTaken } = request;
  const limit = request.limit ?? (stepping ? STEPPING_INSTRUCTIONS : REGION_INSTRUCTIONS);
  const steps = new Map<number, Step>();
  const leaders = new Set([entry]);
  const waiting = [entry];
  while (waiting.length > 0) {
    const [start] = waiting.splice(waiting.indexOf(Math.min(...waiting)), 1);
    const code = codeAt(start);
    for (let pc = start; code && steps.size < limit && (pc === entry || !isTaken(pc)); ) {
      if (steps.has(pc)) leaders.add(pc);
      if (steps.has(pc) || pc - start >= code.byteLength) break;
      const instruction = decode(context.target, context.waveSize, code, pc - start);
      const step = {
        pc,
        next: pc + (instruction?.size ?? 4),
        instruction,
        phases: instruction ? phasesOf(instruction, pc) : ILLEGAL,
      };
      steps.set(pc, step);
      if (step.phases.some(({ action }) => action?.kind === 'probe' && action.interrupts)) leaders.add(pc);
      if (preemptive && sharesMemory(step)) leaders.add(step.next);
      const successors = successorsOf(step);
      for (const successor of successors ?? []) leaders.add(successor);
      waiting.push(...(successors ?? []));
      if (successors) break;
      pc = step.next;
    }
  }

  const blocks: Step[][] = [];
  for (const step of [...steps.values()].sort((a, b) => a.pc - b.pc)) {
    const block = blocks.at(-1);
    const previous = block?.at(-1);
    if (block && previous?.next === step.pc && !stepping && !leaders.has(step.pc) && !successorsOf(previous))
      block.push(step);
    else blocks.push([step]);
  }
  return blocks;
}
