/** Where each stepping command takes a wave backwards: to the latest earlier place at which it would have stopped. */
import type { Wave } from '../../gpu/contract.js';
import type { History } from '../../history/history.js';
import type { Search, SearchMatch, SearchQuery } from '../../history/search.js';
import type { Frame } from '../../source/frames/model.js';
import { laneState } from '../../source/lanes.js';
import type { FunctionSymbol, SourceLevel, SourcePosition } from '../../source/symbols/model.js';
import { nextStatement } from '../../source/symbols/statements.js';
import { ANY_DEPTH, type Stepper, sameLine } from '../control/stepping.js';
import type { StepEnd } from '../events.js';

/** A wave, just before one of its instructions. */
interface Place {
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

/** The places of a wave at which a lane was on, latest first. */
export class Trail {
  /** The place that was given last. */
  earliest: Place | undefined;
  private encounters: AsyncGenerator<SearchMatch, void, void> | undefined;
  private maxDepth = -1;
  private readonly places = new Map<number, Place>();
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

  async previous(maxDepth: number): Promise<Place | undefined> {
    if (!this.encounters || maxDepth !== this.maxDepth) {
      const { id, indexInGroup } = this.wave;
      this.search.tick = this.earliest?.tick ?? this.from;
      this.places.clear();
      this.maxDepth = maxDepth;
      this.encounters = this.search.previous(this.quest(), 0, id - indexInGroup);
    }
    const { value } = await this.encounters.next();
    const place = value ? this.places.get(value.tick) : undefined;
    if (place) this.places.delete(place.tick);
    this.earliest = place ?? this.earliest;
    return place;
  }

  private quest(): SearchQuery {
    const { maxDepth, lane, places } = this;
    return {
      follows: { waveId: this.wave.id, maxDepth },
      onlyWave: this.wave.id,
      breaksIn: () => false,
      watches: () => NO_WATCHES,
      arrives(wave, tick): boolean {
        const counts = wave.depth <= maxDepth && (lane === undefined || laneState(wave, lane) === 'active');
        if (counts) places.set(tick, { tick, pc: wave.pc, depth: wave.depth });
        return counts;
      },
    };
  }
}

/** `start` is undefined, here and below, for a wave that has ended. */
export async function instructionBack(
  trail: Trail,
  { symbols }: Stepper,
  start: Frame | undefined,
  entersCalls: boolean,
): Promise<Goal | undefined> {
  const place = await trail.previous(entersCalls ? ANY_DEPTH : (start?.depth ?? 0));
  if (!place) return undefined;
  const frameChanged = place.depth !== start?.depth || symbols.levelsAt(place.pc)[0]?.function !== start.function;
  return { tick: place.tick, end: { kind: 'stepped', unit: 'instruction', frameChanged } };
}

/** To the instruction that made the call, or to the last one before an inlined call. */
export async function finishBack(trail: Trail, { symbols }: Stepper, frame: Frame): Promise<Goal | undefined> {
  const callee = frame.function?.isInlined ? frame.function : undefined;
  for (;;) {
    const place = await trail.previous(callee ? frame.depth : frame.depth - 1);
    if (!place) return undefined;
    const levels = symbols.levelsAt(place.pc);
    if (place.depth < frame.depth || !levels.some((level) => level.function === callee)) {
      return { tick: place.tick, end: { kind: 'arrived' } };
    }
  }
}

/** The start of a statement, as the frame that the user would see there has it. */
interface Statement extends Place {
  readonly function: FunctionSymbol;
  readonly position: SourcePosition;
  readonly hiddenFrames: number;
}

/** The frame that is being stepped: its function, and then those that it is inlined into. */
interface Home {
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
  trail: Trail,
  { symbols, isWorthEntering }: Stepper,
  start: Frame | undefined,
  entersCalls: boolean,
): Promise<Goal | undefined> {
  const atStart = start ? functionsOf(symbols.levelsAt(start.pc)) : [];
  const ownIndex = start?.function ? Math.max(atStart.indexOf(start.function), 0) : 0;
  let home: Home = { depth: start?.depth ?? 0, functions: atStart.slice(ownIndex) };
  let found: Statement | undefined;
  const isLineOfFound = (levels: readonly SourceLevel[]): boolean =>
    sameLine(levels.find((level) => level.function === found?.function)?.position, found?.position);

  for (let skips = false, later: Place | undefined; ; ) {
    const place = await trail.previous(entersCalls && !skips ? ANY_DEPTH : home.depth);
    if (!place) break;
    const levels = symbols.levelsAt(place.pc);
    const holder = levels.at(-1)?.function;
    skips = place.depth > home.depth && !(holder && isWorthEntering(holder));
    if (skips) continue;
    if (place.depth > home.depth) {
      if (found && later && !isLineOfFound(symbols.levelsAt(later.pc - 1))) break;
      [found, home] = [undefined, { depth: place.depth, functions: functionsOf(levels.slice(-1)) }];
    } else if (place.depth < home.depth || holder !== home.functions.at(-1)) {
      if (found) break;
      home = { depth: place.depth, functions: functionsOf(start ? levels : levels.slice(-1)) };
    }
    later = place;
    if (!holder || !startsStatement(place.pc, holder)) continue;

    let index = levels.findIndex((level) => home.functions.includes(level.function));
    while (entersCalls && index > 0 && isWorthEntering(levels[index - 1].function)) index--;
    const { position, function: shown } = levels[index];
    if (!position) continue;
    if (found && !isLineOfFound(levels.slice(index))) break;
    found = { ...place, function: shown, position, hiddenFrames: index };
    home = { depth: place.depth, functions: functionsOf(levels.slice(index)) };
  }
  if (!found) return undefined;
  const frameChanged = found.depth !== start?.depth || found.function !== start.function;
  return { tick: found.tick, hiddenFrames: found.hiddenFrames, end: { kind: 'stepped', unit: 'line', frameChanged } };
}
