/**
 * Where each stepping command takes a wave. A thread plan yields one range step after another, each of which the device
 * carries out at full speed, and is resumed with the wave at that step's end. The rules are GDB's, for the lane in focus.
 */
import { type AddressRange, contains } from '../../common/ranges.js';
import type { StepPlan, Wave } from '../../gpu/contract.js';
import { returnValueOf } from '../../source/frames/index.js';
import type { Frame } from '../../source/frames/model.js';
import { laneState } from '../../source/lanes.js';
import { ownRanges } from '../../source/symbols/library-code.js';
import type { FunctionSymbol, SourceLevel, SourcePosition, Symbols } from '../../source/symbols/model.js';
import { nextStatement } from '../../source/symbols/statements.js';
import type { StepEnd } from '../events.js';
import type { WaveThread } from '../threads.js';
import type { StepTreatment } from './skips.js';

export interface RangeStep extends StepPlan {
  /** The step also ends at these addresses, while at most `depth` calls are open. */
  readonly goal?: { readonly addresses: readonly number[]; readonly depth: number };
}

export type ThreadPlan = Generator<RangeStep, StepEnd, void>;

export interface StepContext {
  readonly thread: WaveThread;
  readonly symbols: Symbols;
  /** Undefined to follow the wave. */
  readonly lane?: number;
  treatmentOf(callee: FunctionSymbol): StepTreatment;
}

/** More calls than can ever be open. */
export const ANY_DEPTH = 0x7fff_ffff;

const INSTRUCTION_ALIGNMENT = 4;

/** Whether a range step is over, by the device's own rule. `startDepth` is the wave's depth when the step began. */
export function hasEnded(step: RangeStep, wave: Wave, startDepth: number): boolean {
  if (step.lane !== undefined && laneState(wave, step.lane) !== 'active') return false;
  if (step.goal?.addresses.includes(wave.pc) && wave.depth <= step.goal.depth) return true;
  if (wave.depth > step.maxDepth) return false;
  return wave.depth < startDepth || !step.ranges.some((range) => contains(range, wave.pc));
}

export function* stepInstruction({ thread, symbols }: StepContext, entersCalls: boolean): ThreadPlan {
  const { wave } = thread;
  const before = { depth: wave.depth, function: symbols.levelsAt(wave.pc)[thread.hiddenFrames]?.function };
  yield { ranges: [], maxDepth: entersCalls ? ANY_DEPTH : wave.depth };
  const now = symbols.levelsAt(wave.pc)[0]?.function;
  // Assembly may use a call as a jump within its function.
  const isJump = wave.depth > before.depth && wave.pc !== now?.entry;
  const frameChanged = now !== before.function || (wave.depth !== before.depth && !isJump);
  return { kind: 'stepped', unit: 'instruction', frameChanged };
}

/** `until` is a `next` that does not stop on the way back up a loop. */
export function* stepLine(context: StepContext, start: Frame, kind: 'step' | 'next' | 'until'): ThreadPlan {
  const { thread, symbols, lane } = context;
  const { wave } = thread;
  const end = (frameChanged: boolean, hiddenFrames = 0): StepEnd => {
    thread.hiddenFrames = hiddenFrames;
    return { kind: 'stepped', unit: 'line', frameChanged };
  };
  const enters = (callee?: FunctionSymbol): boolean =>
    kind === 'step' && callee !== undefined && context.treatmentOf(callee) === 'stop';
  const passes = (callee?: FunctionSymbol): boolean =>
    kind === 'step' && callee !== undefined && context.treatmentOf(callee) === 'pass';
  /** The outermost function of these levels that is not passed through. */
  const calleeAmong = (levels: readonly SourceLevel[]): FunctionSymbol | undefined =>
    levels.findLast((level) => !passes(level.function))?.function;

  const hidden = start.parked ? 0 : thread.hiddenFrames;
  const unentered = symbols.levelsAt(wave.pc).slice(0, hidden);
  if (enters(calleeAmong(unentered))) return end(true, framesStartingAt(unentered, calleeAmong(unentered)));

  let stepped = steppedFrameOf(symbols, start);
  if (kind === 'until' && start.function) stepped.ranges.push({ start: start.function.entry, end: start.pc });
  let frameChanged = false;
  let maxDepth = kind === 'step' ? ANY_DEPTH : stepped.depth;
  for (;;) {
    yield { ranges: [...stepped.ranges], maxDepth, lane };
    const levels = symbols.levelsAt(wave.pc);
    const holder = levels.at(-1)?.function;

    if (wave.depth > stepped.depth || (wave.depth === stepped.depth && holder !== stepped.functions.at(-1))) {
      const callee = calleeAmong(levels);
      if (callee && enters(callee)) {
        if (callee === holder && wave.pc !== holder.bodyStart) yield* prologueOf(context, holder);
        return end(true, framesStartingAt(symbols.levelsAt(wave.pc), callee));
      }
      if (passes(holder)) stepped.ranges.push(...(callee?.ranges ?? ownRanges(levels[0].function)));
      // Any other function is left by its return, also if a tail call has put it in the place of the stepped one.
      maxDepth = passes(holder) ? ANY_DEPTH : wave.depth - 1;
      continue;
    }

    if (wave.depth < stepped.depth) {
      // After a return, the rest of the calling line is not worth a stop.
      stepped = steppedFrameAt(symbols.levelsAt(wave.pc - 1), wave.depth);
      frameChanged = true;
    }
    const index = Math.max(
      levels.findIndex((level) => stepped.functions.includes(level.function)),
      0,
    );
    const level: SourceLevel | undefined = levels[index];
    if (level?.function !== stepped.functions[0]) {
      stepped = steppedFrameAt(levels.slice(index), wave.depth, stepped);
      frameChanged = true;
    }
    if (frameChanged && !level?.function.type && !level?.position) return end(true);
    maxDepth = kind === 'step' ? ANY_DEPTH : stepped.depth;

    const statement = holder ? statementFrom(holder, wave.pc) : wave.pc + INSTRUCTION_ALIGNMENT;
    const inlined = calleeAmong(levels.slice(0, index));
    // A return into a library's code leads on to the user's next function.
    const isPassing = frameChanged && passes(level?.function);
    const span = symbols.lineAt(wave.pc);
    if (statement !== wave.pc) stepped.ranges.push({ start: wave.pc, end: statement });
    else if (level?.position && !isPassing && !sameLine(level.position, stepped.position))
      return end(frameChanged, index);
    else if (inlined && enters(inlined)) return end(true, framesStartingAt(levels, inlined));
    else if (inlined) stepped.ranges.push(...inlined.ranges);
    else stepped.ranges.push(...(index > 0 || isPassing ? ownRanges(levels[0].function) : span ? [span] : []));
  }
}

export function* finish({ thread: { wave }, symbols, lane }: StepContext, frame: Frame): ThreadPlan {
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
export function* runTo(
  { lane }: StepContext,
  frame: Frame,
  addresses: number[],
  kind: 'until' | 'advance',
): ThreadPlan {
  const goal = { addresses, depth: kind === 'until' ? frame.depth : ANY_DEPTH };
  yield { ranges: [], maxDepth: frame.depth - 1, lane, goal };
  return { kind: 'arrived' };
}

/** The line that is being stepped. */
interface SteppedFrame {
  readonly depth: number;
  /** The frame's function, then those that it is inlined into. */
  readonly functions: readonly (FunctionSymbol | undefined)[];
  /** For each of those, the line that it is in. */
  readonly callers: ReadonlyMap<FunctionSymbol | undefined, SourcePosition | undefined>;
  readonly position?: SourcePosition;
  /** Code that is known to end no step. It grows, so that a loop within one line comes to run unchecked. */
  readonly ranges: AddressRange[];
}

function steppedFrameOf(symbols: Symbols, frame: Frame): SteppedFrame {
  const levels = symbols.levelsAt(frame.pc);
  const index = levels.findIndex((level) => level.function === frame.function);
  const stepped = steppedFrameAt(levels.slice(Math.max(index, 0)), frame.depth);
  const span = symbols.lineAt(frame.pc);
  if (!span && !frame.function?.type) stepped.ranges.push(...(frame.function?.ranges ?? []));
  else if (span && index === 0) stepped.ranges.push(span);
  return { ...stepped, position: frame.position };
}

function steppedFrameAt(levels: readonly SourceLevel[], depth: number, inner?: SteppedFrame): SteppedFrame {
  const position = inner?.callers.get(levels[0]?.function) ?? levels[0]?.position;
  const callers = new Map(levels.map((level) => [level.function, level.position]));
  return { depth, functions: levels.map((level) => level.function), callers, position, ranges: [] };
}

function* prologueOf({ thread, lane }: StepContext, callee: FunctionSymbol): Generator<RangeStep, void, void> {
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
