/**
 * Where each stepping command takes a wave. A motion yields one plan after another, each of which the device carries
 * out at full speed, and is resumed with the wave at the plan's end. The rules are GDB's, for the lane in focus.
 */
import { type AddressRange, contains } from '../../common/ranges.js';
import type { StepPlan, Wave } from '../../gpu/contract.js';
import { returnValueOf } from '../../source/frames/index.js';
import type { Frame } from '../../source/frames/model.js';
import { laneState } from '../../source/lanes.js';
import type { FunctionSymbol, SourceLevel, SourcePosition, Symbols } from '../../source/symbols/model.js';
import { nextStatement } from '../../source/symbols/statements.js';
import type { StepEnd } from '../events.js';
import type { WaveEntry } from '../thread-list.js';

export interface Leg extends StepPlan {
  /** The leg also ends at these addresses, while at most `depth` calls are open. */
  readonly goal?: { readonly addresses: readonly number[]; readonly depth: number };
}

export type Motion = Generator<Leg, StepEnd, void>;

export interface Stepper {
  readonly thread: WaveEntry;
  readonly symbols: Symbols;
  /** Undefined to follow the wave. */
  readonly lane?: number;
  isWorthEntering(callee: FunctionSymbol): boolean;
}

/** More calls than can ever be open. */
export const ANY_DEPTH = 0x7fff_ffff;

const INSTRUCTION_ALIGNMENT = 4;

/** Whether a leg is over, by the device's own rule. `startDepth` is the wave's depth when the leg began. */
export function hasEnded(leg: Leg, wave: Wave, startDepth: number): boolean {
  if (leg.lane !== undefined && laneState(wave, leg.lane) !== 'active') return false;
  if (leg.goal?.addresses.includes(wave.pc) && wave.depth <= leg.goal.depth) return true;
  if (wave.depth > leg.maxDepth) return false;
  return wave.depth < startDepth || !leg.ranges.some((range) => contains(range, wave.pc));
}

export function* stepInstruction({ thread, symbols }: Stepper, entersCalls: boolean): Motion {
  const { wave } = thread;
  const before = { depth: wave.depth, function: symbols.levelsAt(wave.pc)[thread.hiddenFrames]?.function };
  yield { ranges: [], maxDepth: entersCalls ? ANY_DEPTH : wave.depth };
  const frameChanged = wave.depth !== before.depth || symbols.levelsAt(wave.pc)[0]?.function !== before.function;
  return { kind: 'stepped', unit: 'instruction', frameChanged };
}

/** `until` is a `next` that does not stop on the way back up a loop. */
export function* stepLine(stepper: Stepper, start: Frame, kind: 'step' | 'next' | 'until'): Motion {
  const { thread, symbols, lane } = stepper;
  const { wave } = thread;
  const end = (frameChanged: boolean, hiddenFrames = 0): StepEnd => {
    thread.hiddenFrames = hiddenFrames;
    return { kind: 'stepped', unit: 'line', frameChanged };
  };
  const enters = (callee?: FunctionSymbol): boolean =>
    kind === 'step' && callee !== undefined && stepper.isWorthEntering(callee);

  const hidden = start.parked ? 0 : thread.hiddenFrames;
  if (hidden > 0 && enters(symbols.levelsAt(wave.pc)[hidden - 1]?.function)) return end(true, hidden - 1);

  let home = homeOf(symbols, start);
  if (kind === 'until' && start.function) home.ranges.push({ start: start.function.entry, end: start.pc });
  let frameChanged = false;
  let maxDepth = kind === 'step' ? ANY_DEPTH : home.depth;
  for (;;) {
    yield { ranges: [...home.ranges], maxDepth, lane };
    const levels = symbols.levelsAt(wave.pc);
    const holder = levels.at(-1)?.function;

    if (wave.depth > home.depth || (wave.depth === home.depth && holder !== home.functions.at(-1))) {
      if (holder && enters(holder)) {
        if (wave.pc !== holder.bodyStart) yield* prologueOf(stepper, holder);
        return end(true, framesStartingAt(symbols.levelsAt(wave.pc), holder));
      }
      // A tail call has replaced the frame, so only its return leads on.
      maxDepth = wave.depth > home.depth ? home.depth : home.depth - 1;
      continue;
    }

    if (wave.depth < home.depth) {
      // After a return, the rest of the calling line is not worth a stop.
      home = homeAt(symbols.levelsAt(wave.pc - 1), wave.depth);
      frameChanged = true;
    }
    const index = Math.max(
      levels.findIndex((level) => home.functions.includes(level.function)),
      0,
    );
    const level: SourceLevel | undefined = levels[index];
    if (level?.function !== home.functions[0]) {
      home = homeAt(levels.slice(index), wave.depth, home);
      frameChanged = true;
    }
    if (frameChanged && !level?.function.type && !level?.position) return end(true);
    maxDepth = kind === 'step' ? ANY_DEPTH : home.depth;

    const statement = holder ? statementFrom(holder, wave.pc) : wave.pc + INSTRUCTION_ALIGNMENT;
    const inlined = levels[index - 1]?.function;
    const span = symbols.lineAt(wave.pc);
    if (statement !== wave.pc) home.ranges.push({ start: wave.pc, end: statement });
    else if (level?.position && !sameLine(level.position, home.position)) return end(frameChanged, index);
    else if (inlined && enters(inlined)) return end(true, index - 1);
    else home.ranges.push(...(inlined?.ranges ?? (span ? [span] : [])));
  }
}

export function* finish({ thread: { wave }, symbols, lane }: Stepper, frame: Frame): Motion {
  const callee = frame.function;
  if (callee?.isInlined) {
    const { image, loadBias } = callee.code;
    // Code of no line may lie between two parts of the callee.
    const hasLine = (pc: number): boolean => image.linesAround(pc - loadBias)?.exactlyAt(pc - loadBias) !== undefined;
    do yield { ranges: callee.ranges, maxDepth: frame.depth, lane };
    while (wave.depth === frame.depth && (isWithin(symbols, wave.pc, callee) || !hasLine(wave.pc)));
    return { kind: 'arrived', isReturn: true };
  }
  const type = callee?.type?.returns;
  const readValue = returnValueOf(frame);
  yield { ranges: [], maxDepth: frame.depth - 1, lane };
  const location = readValue();
  return { kind: 'arrived', isReturn: true, returned: type && location && { type, location } };
}

/** Runs to one of `addresses`, or until the frame returns. `until` passes them in deeper calls; `advance` does not. */
export function* runTo({ lane }: Stepper, frame: Frame, addresses: number[], kind: 'until' | 'advance'): Motion {
  const goal = { addresses, depth: kind === 'until' ? frame.depth : ANY_DEPTH };
  yield { ranges: [], maxDepth: frame.depth - 1, lane, goal };
  return { kind: 'arrived' };
}

/** The line that is being stepped. */
interface Home {
  readonly depth: number;
  /** The frame's function, then those that it is inlined into. */
  readonly functions: readonly (FunctionSymbol | undefined)[];
  /** For each of those, the line that it is in. */
  readonly callers: ReadonlyMap<FunctionSymbol | undefined, SourcePosition | undefined>;
  readonly position?: SourcePosition;
  /** Code that is known to end no step. It grows, so that a loop within one line comes to run unchecked. */
  readonly ranges: AddressRange[];
}

function homeOf(symbols: Symbols, frame: Frame): Home {
  const levels = symbols.levelsAt(frame.pc);
  const index = levels.findIndex((level) => level.function === frame.function);
  const home = homeAt(levels.slice(Math.max(index, 0)), frame.depth);
  const span = symbols.lineAt(frame.pc);
  if (!frame.function?.type && !span) home.ranges.push(...(frame.function?.ranges ?? []));
  else if (span && index === 0) home.ranges.push(span);
  return { ...home, position: frame.position };
}

function homeAt(levels: readonly SourceLevel[], depth: number, inner?: Home): Home {
  const position = inner?.callers.get(levels[0]?.function) ?? levels[0]?.position;
  const callers = new Map(levels.map((level) => [level.function, level.position]));
  return { depth, functions: levels.map((level) => level.function), callers, position, ranges: [] };
}

function* prologueOf({ thread, lane }: Stepper, callee: FunctionSymbol): Generator<Leg, void, void> {
  yield { ranges: [{ start: callee.entry, end: callee.bodyStart }], maxDepth: thread.wave.depth, lane };
}

/** How many of the innermost levels lie inside `outer`. */
export function framesStartingAt(levels: readonly SourceLevel[], outer?: FunctionSymbol): number {
  return Math.max(
    levels.findIndex((level) => level.function === outer),
    0,
  );
}

/** The start of the next statement in a function's code, or else the end of that code. */
function statementFrom({ code, ranges }: FunctionSymbol, pc: number): number {
  const start = nextStatement(code.image, pc - code.loadBias);
  if (start !== undefined) return start + code.loadBias;
  return ranges.find((range) => contains(range, pc))?.end ?? pc + INSTRUCTION_ALIGNMENT;
}

function isWithin(symbols: Symbols, pc: number, callee: FunctionSymbol): boolean {
  return symbols.levelsAt(pc).some((level) => level.function === callee);
}

export function sameLine(a?: SourcePosition, b?: SourcePosition): boolean {
  return a?.line === b?.line && a?.file.path === b?.file.path;
}
