/** Where each stepping command takes a wave backwards: to the latest earlier point at which it would have stopped. */

import type { Wave } from '../../gpu/contract.js';
import type { History } from '../../history/history.js';
import type { Search, SearchMatch, SearchQuery } from '../../history/search.js';
import type { Frame } from '../../source/frames/model.js';
import { laneState } from '../../source/lanes.js';
import type { FunctionSymbol, SourceLevel, SourcePosition } from '../../source/symbols/model.js';
import { nextStatement } from '../../source/symbols/statements.js';
import { type Marker, type Markers, stackOf } from '../../source/triton/markers.js';
import { stepEndsFrom } from '../control/statement-plans.js';
import { ANY_DEPTH, type StepContext, sameLine } from '../control/thread-plans.js';
import type { StepEnd } from '../events.js';

/** A wave, just before one of its instructions. */
interface TracePoint {
  readonly tick: number;
  readonly pc: number;
  readonly depth: number;
}

export interface Goal {
  readonly tick: number;
  readonly end: StepEnd;
  readonly hiddenFrames?: number;
}

const NO_WATCHES = [] as const;

/** The points of a wave at which a lane was on, latest first. */
export class ReverseTrace {
  /** The point that was given last. */
  earliest: TracePoint | undefined;
  private matches: AsyncGenerator<SearchMatch, void, void> | undefined;
  private maxDepth = -1;
  private readonly points = new Map<number, TracePoint>();
  private readonly from: number;

  constructor(
    private readonly history: History,
    private readonly search: Search,
    private readonly wave: Wave,
    private readonly lane: number | undefined,
  ) {
    this.from = search.tick;
  }

  /** Once `previous` has found nothing: whether that is because the wave began, and not the recording. */
  get reachedBirth(): boolean {
    return this.search.tick > this.history.log.start;
  }

  async previous(maxDepth: number): Promise<TracePoint | undefined> {
    if (!this.matches || maxDepth !== this.maxDepth) {
      const { id, indexInGroup } = this.wave;
      this.search.tick = this.earliest?.tick ?? this.from;
      this.points.clear();
      this.maxDepth = maxDepth;
      this.matches = this.search.previous(this.query(), 0, id - indexInGroup);
    }
    const { value } = await this.matches.next();
    const point = value ? this.points.get(value.tick) : undefined;
    if (point) this.points.delete(point.tick);
    this.earliest = point ?? this.earliest;
    return point;
  }

  private query(): SearchQuery {
    const { maxDepth, lane, points } = this;
    return {
      follows: { waveId: this.wave.id, maxDepth },
      onlyWave: this.wave.id,
      breaksIn: () => false,
      watches: () => NO_WATCHES,
      arrives(wave, tick): boolean {
        const counts = wave.depth <= maxDepth && (lane === undefined || laneState(wave, lane) === 'active');
        if (counts) points.set(tick, { tick, pc: wave.pc, depth: wave.depth });
        return counts;
      },
    };
  }
}

/** `start` is undefined, here and below, for a wave that has ended. */
export async function instructionBack(
  trace: ReverseTrace,
  { symbols }: StepContext,
  start: Frame | undefined,
  entersCalls: boolean,
): Promise<Goal | undefined> {
  const point = await trace.previous(entersCalls ? ANY_DEPTH : (start?.depth ?? 0));
  if (!point) return undefined;
  const frameChanged = point.depth !== start?.depth || symbols.levelsAt(point.pc)[0]?.function !== start.function;
  return { tick: point.tick, end: { kind: 'stepped', unit: 'instruction', frameChanged } };
}

/** Goes back to the instruction that made the call, or to the last one before an inlined call. */
export async function finishBack(
  trace: ReverseTrace,
  { symbols }: StepContext,
  frame: Frame,
): Promise<Goal | undefined> {
  const callee = frame.function?.isInlined ? frame.function : undefined;
  for (;;) {
    const point = await trace.previous(callee ? frame.depth : frame.depth - 1);
    if (!point) return undefined;
    const levels = symbols.levelsAt(point.pc);
    if (point.depth < frame.depth || !levels.some((level) => level.function === callee)) {
      return { tick: point.tick, end: { kind: 'arrived' } };
    }
  }
}

/** The start of a statement, as the frame that the user would see there has it. */
interface Statement extends TracePoint {
  readonly function: FunctionSymbol;
  readonly position: SourcePosition;
  readonly hiddenFrames: number;
}

/** The frame that is being stepped: its function, and then those that it is inlined into. */
interface SteppedFrame {
  readonly depth: number;
  readonly functions: readonly FunctionSymbol[];
}

function functionsOf(levels: readonly SourceLevel[]): FunctionSymbol[] {
  return levels.map((level) => level.function);
}

function startsStatement(pc: number, { code, entry, bodyStart }: FunctionSymbol): boolean {
  const inPrologue = pc >= entry && pc < bodyStart;
  return !inPrologue && nextStatement(code.image, pc - code.loadBias) === pc - code.loadBias;
}

/**
 * A step forwards ends at the first statement of a line, and not at the rest of it, even after a call. So this takes the
 * latest statement, and then goes on for as long as the one before is of the same line or of a call in that line.
 */
export async function lineBack(
  trace: ReverseTrace,
  { symbols, treatmentOf }: StepContext,
  start: Frame | undefined,
  entersCalls: boolean,
): Promise<Goal | undefined> {
  const atStart = start ? functionsOf(symbols.levelsAt(start.pc)) : [];
  const ownIndex = start?.function ? Math.max(atStart.indexOf(start.function), 0) : 0;
  let stepped: SteppedFrame = { depth: start?.depth ?? 0, functions: atStart.slice(ownIndex) };
  let found: Statement | undefined;
  const isLineOfFound = (levels: readonly SourceLevel[]): boolean =>
    sameLine(levels.find((level) => level.function === found?.function)?.position, found?.position);

  for (let skips = false, later: TracePoint | undefined; ; ) {
    const point = await trace.previous(entersCalls && !skips ? ANY_DEPTH : stepped.depth);
    if (!point) break;
    const levels = symbols.levelsAt(point.pc);
    const holder = levels.at(-1)?.function;
    skips = point.depth > stepped.depth && (!holder || treatmentOf(holder) === 'skip');
    if (skips) continue;
    if (point.depth > stepped.depth) {
      if (found && later && !isLineOfFound(symbols.levelsAt(later.pc - 1))) break;
      [found, stepped] = [undefined, { depth: point.depth, functions: functionsOf(levels.slice(-1)) }];
    } else if (point.depth < stepped.depth || holder !== stepped.functions.at(-1)) {
      if (found) break;
      stepped = { depth: point.depth, functions: functionsOf(start ? levels : levels.slice(-1)) };
    }
    later = point;
    if (!holder || !startsStatement(point.pc, holder)) continue;

    let index = levels.findIndex((level) => stepped.functions.includes(level.function));
    const passes = ({ function: each }: SourceLevel): boolean =>
      entersCalls && each !== start?.function && treatmentOf(each) === 'pass';
    while (entersCalls && index > 0 && treatmentOf(levels[index - 1].function) !== 'skip') index--;
    while (index < levels.length - 1 && passes(levels[index])) index++;
    const { position, function: shown } = levels[index];
    if (!position || passes(levels[index])) continue;
    if (found && !isLineOfFound(levels.slice(index))) break;
    found = { ...point, function: shown, position, hiddenFrames: index };
    stepped = { depth: point.depth, functions: functionsOf(levels.slice(index)) };
  }
  if (!found) return undefined;
  const frameChanged = found.depth !== start?.depth || found.function !== start.function;
  return { tick: found.tick, hiddenFrames: found.hiddenFrames, end: { kind: 'stepped', unit: 'line', frameChanged } };
}

/** A Triton program instance that keeps its values goes back to the latest marker that `isWanted`. */
export async function markerBack(
  trace: ReverseTrace,
  markers: Markers,
  isWanted: (marker: Marker) => boolean,
): Promise<{ readonly tick: number; readonly marker: Marker } | undefined> {
  for (let point = await trace.previous(ANY_DEPTH); point; point = await trace.previous(ANY_DEPTH)) {
    const marker = markers.stops.get(point.pc);
    if (marker && isWanted(marker)) return { tick: point.tick, marker };
  }
  return undefined;
}

/** `left` is the frame that a `finish` leaves. */
export async function statementBack(
  trace: ReverseTrace,
  context: StepContext,
  markers: Markers,
  entersCalls: boolean,
  left?: Frame,
): Promise<Goal | undefined> {
  const { wave } = context.thread;
  const start = wave.alive ? markers.current(wave) : undefined;
  const caller = start && left && stackOf(start)[left.level + 1];
  const found = await markerBack(trace, markers, stepEndsFrom(context, caller ?? start, entersCalls));
  if (!found) return undefined;
  const frameChanged = found.marker.call !== start?.call;
  return { tick: found.tick, end: left ? { kind: 'arrived' } : { kind: 'stepped', unit: 'line', frameChanged } };
}
