/**
 * Makes a shuffle's result undefined in the lanes whose source is missing. That is no bug yet, since every reduction has
 * such lanes. uses.ts reports the bits that are not dropped.
 */
import type { WaveRef } from '../../../common/addresses.js';
import { type AddressRange, contains } from '../../../common/ranges.js';
import type { Original } from '../../../gpu/instrument-contract.js';
import type { Phase, Write } from '../../../isa/ir/effects.js';
import { int } from '../../../isa/ir/integer.js';
import { Long } from '../../../isa/ir/long.js';
import { ballot, FIRST_TEMPORARY_ROW, laneId, scalar } from '../../../isa/ir/state.js';
import { Scalar } from '../../../isa/registers.js';
import { isActive } from '../../../isa/semantics/dpp.js';
import { laneMask } from '../../../isa/semantics/sources.js';
import type { WaveSize } from '../../../isa/targets.js';
import type { Lack, ShuffleIntent } from '../../lane-contract.js';
import type { CodeReader } from '../code-reader.js';
import { Category, type Diagnostics, keyOf } from '../diagnostics.js';
import { Mode, SHADOW_LAYOUTS, shadowRow } from '../shadow-registers.js';
import type { Shortcuts } from '../shortcuts/shortcuts.js';
import type { ProbePoint, Site, Sites } from '../sites.js';
import type { Definedness } from '../uninitialized/definedness.js';
import type { Origins, ShuffleOrigin } from '../uninitialized/origins.js';
import { setScalar } from '../uninitialized/shadow-phases.js';
import { firstLane, laneCount, type WaveState } from '../wave-state.js';
import type { Waves } from '../waves.js';
import { ballotRouteOf, type Route, routeOf } from './routes.js';
import { shuffleViolation } from './uses.js';

/** No shuffle has this many phases, or uses this row. */
const SHUFFLE_PHASE = 62;
const ROUTE_ROW = FIRST_TEMPORARY_ROW + 16;

const UNKNOWN: ShuffleIntent = { isFollowed: false, isOptimized: true };

function givesScalar({ kind }: Route): boolean {
  return kind === 'readlane' || kind === 'ballot';
}

/** Returns a mask that is not 0 if some lane's source may be missing. */
function suspectsOf({ kind, from, reads }: Route, waveSize: WaveSize): Long {
  if (kind === 'ballot') return Long.unsigned(from);
  if (kind === 'push') return Long.unsigned(laneMask(Scalar.execLo, waveSize).countOnes().ne(waveSize).toMask());
  const isMissing = isActive(from.and(waveSize - 1), waveSize).not();
  if (kind === 'readlane') return Long.unsigned(isMissing.or(from.geU(waveSize)).toMask());
  const lanes = ballot(reads.and(isMissing), waveSize);
  if (kind !== 'bpermute' || waveSize === 64) return lanes;
  // A shuffle that reaches 32 lanes away gives each lane of a wave32 its own value.
  return new Long(lanes.low, ballot(from.ne(laneId()), waveSize).low.eq(0).toMask());
}

interface Checks {
  readonly words: Int32Array;
  readonly code: CodeReader;
  readonly sites: Sites;
  readonly waves: Waves;
  readonly diagnostics: Diagnostics;
  readonly definedness: Definedness;
  readonly origins: Origins;
  readonly shortcuts?: Shortcuts;
}

export class Shuffles {
  /** A site is asked about again when all its lanes first read themselves, since its distance may vary. */
  private readonly intents = new Map<number, ShuffleIntent>();
  private plainCode: AddressRange[] = [];
  /** The instruction that is running gives these lanes undefined bits. */
  private pending: ShuffleOrigin | undefined;

  constructor(private readonly checks: Checks) {}

  /** Takes the main thread's answer. */
  setIntent(key: number, intent: ShuffleIntent): void {
    this.intents.set(key, intent);
    if (intent.plainCode) this.plainCode.push(intent.plainCode);
  }

  forgetCode(): void {
    this.plainCode = [];
  }

  /** Returns the instruction's phases, with probes around them if it is a shuffle. */
  around(original: Original, phases: Phase[]): Phase[] {
    const { pc, mode, context } = original;
    const { waveSize } = context;
    const route = routeOf(original) ?? ballotRouteOf(original, this.checks.code);
    if (!route || this.isPlain(route, pc)) return phases;
    const { kept } = SHADOW_LAYOUTS[waveSize];
    const point = this.checks.sites.pointAt(pc, SHUFFLE_PHASE);
    const suspects = suspectsOf(route, waveSize);
    const writes: Write[] = [setScalar(kept, suspects.low), setScalar(kept + 1, suspects.high)];
    if (!givesScalar(route))
      writes.push({ kind: 'vector', index: ROUTE_ROW, value: route.reads.select(route.from, laneId()) });
    const hasSuspects = scalar(kept)
      .or(scalar(kept + 1))
      .ne(0);
    const before: Phase = {
      writes: [],
      action: {
        kind: 'probe',
        // Only the source shows a width that is too large.
        when: route.kind === 'bpermute' && waveSize === 32 ? undefined : hasSuspects,
        inputs: [route.kind === 'readlane' ? route.from : int(0)],
        shortcut: this.checks.shortcuts?.forShuffle(point, waveSize),
        call: (wave, lane) => this.before(this.checks.waves.at(wave), point, route, lane),
      },
    };
    const after: Phase = {
      writes: [],
      action: { kind: 'probe', when: hasSuspects, call: (wave) => this.after(wave, route) },
    };
    return [{ writes }, before, ...phases, ...(mode & Mode.holdsUndefined ? [after] : [])];
  }

  /** Spills of scalar registers are by far the most of all `readlane` instructions. */
  private isPlain({ kind }: Route, pc: number): boolean {
    return kind === 'readlane' && this.plainCode.some((range) => contains(range, pc));
  }

  private before(wave: WaveState, point: ProbePoint, route: Route, named: number): boolean {
    const { words, waves, diagnostics, definedness, origins, shortcuts } = this.checks;
    const { at, layout, size } = wave;
    const site = waves.siteOf(wave, point);
    const readsItself = route.kind === 'bpermute' && size === 32 && words[at + layout.kept + 1] !== 0;
    const key = 2 * site.id + Number(readsItself);
    diagnostics.begin(wave, point);
    const intent = this.isPlain(route, point.pc) ? UNKNOWN : this.intents.get(key);
    if (!intent && !diagnostics.muted) {
      this.intents.set(key, UNKNOWN);
      diagnostics.ask({ kind: 'which-shuffle', key, shuffle: route.kind });
      return false;
    }
    const found = intent?.isFollowed ? this.findMissing(wave, site, route, intent, named, readsItself) : undefined;
    if (!found) {
      waves.updateClearance(wave);
      if (intent && !readsItself && (intent.width ?? 0) <= size)
        shortcuts?.permitShuffle(wave, point, site, intent.isFollowed);
      return true;
    }
    if (definedness.startShadows(wave)) return false;
    // This is where the debugger stops, if the value turns out to be used.
    diagnostics.add(keyOf(Category.shuffle, site.id, Number(found.hitsLeader)), 0, () => ({
      violation: shuffleViolation(found, firstLane(found.missing)),
      classify: () => ({ severity: 'none' }),
    }));
    if (!diagnostics.pass(wave, point)) return false;
    this.pending = origins.addShuffle(found);
    words[at + layout.kept] = 1;
    return true;
  }

  private after(record: WaveRef, route: Route): true {
    const { result, words: count } = route;
    const { pending } = this;
    if (!pending) return true;
    this.pending = undefined;
    const { words, waves } = this.checks;
    const wave = waves.at(record);
    const { at, layout } = wave;
    wave.hasMissedLanes = true;
    for (let register = result; register < result + count; register++) {
      words[at + (givesScalar(route) ? layout.scalarOrigins : layout.rowOrigins) + register] = pending.id;
      if (givesScalar(route)) words[at + layout.scalarShadows + register] = -1;
      else for (const lane of pending.lacks.keys()) words[wave.rowAt(shadowRow(register)) + lane] = -1;
    }
    return true;
  }

  private findMissing(
    wave: WaveState,
    site: Site,
    route: Route,
    intent: ShuffleIntent,
    named: number,
    readsItself: boolean,
  ): Omit<ShuffleOrigin, 'id'> | undefined {
    const { words, waves } = this.checks;
    const { size, at, layout } = wave;
    const exec = waves.maskAt(wave, Scalar.execLo);
    const isOn = (lane: number): boolean => ((words[at + Scalar.execLo + (lane >> 5)] >>> lane) & 1) === 1;
    const active = [...Array(size).keys()].filter(isOn);
    const otherOf = (lane: number): number =>
      (givesScalar(route) ? named : words[wave.rowAt(ROUTE_ROW) + lane]) & (size - 1);
    const receivers = route.kind === 'push' ? new Set(active.map(otherOf)) : undefined;
    const lanes = wave.laneCount;
    const lackOf = (lane: number): Lack | undefined => {
      if (route.kind === 'ballot') return { reason: 'cut' };
      if (receivers) return receivers.has(lane) ? undefined : { reason: 'unsent' };
      if (route.kind === 'readlane' && named >>> 0 >= size) return { reason: 'lane', asked: named, lanes: size };
      const source = otherOf(lane);
      const excess = route.kind === 'bpermute' && this.excessOf(wave, route, intent, lane, source, readsItself);
      if (excess || isOn(source)) return excess || undefined;
      return source < lanes ? { reason: 'inactive', lane: source } : { reason: 'absent', lane: source, lanes };
    };
    const lacks = new Map<number, Lack>();
    let missing = 0n;
    for (const lane of active) {
      const lack = lackOf(lane);
      if (!lack) continue;
      lacks.set(lane, lack);
      missing |= 1n << BigInt(lane);
    }
    if (missing === 0n) return undefined;
    const isOneSource = !receivers && new Set([...lacks.keys()].map(otherOf)).size < laneCount(missing);
    return {
      kind: route.kind,
      run: wave.group.run,
      serial: wave.serial,
      site,
      exec,
      missing,
      lacks,
      hitsLeader: lacks.has(active[0]),
      isBroadcast: givesScalar(route) || isOneSource,
      readsOnlyTail: [...lacks.keys()].every((lane) => otherOf(lane) > active[active.length - 1]),
      isOptimized: intent.isOptimized,
      earlier:
        route.kind !== 'ballot' && this.checks.definedness.holdsUndefined(wave)
          ? words[at + layout.rowOrigins + route.sourceRow]
          : 0,
    };
  }

  /** In a shuffle that is wider than the wave, only the lanes that mean to read another wave get a wrong value. */
  private excessOf(
    wave: WaveState,
    { addressRow = 0 }: Route,
    { name, width, distance = 0 }: ShuffleIntent,
    lane: number,
    source: number,
    readsItself: boolean,
  ): Lack | undefined {
    const { size } = wave;
    const named = this.checks.words[wave.rowAt(addressRow) + lane] >>> 2;
    const isUpperHalf = (wave.serial - wave.group.first) % 2 === 1;
    if (width === undefined)
      return readsItself && !isUpperHalf && named === lane + size
        ? { reason: 'lane', asked: named, lanes: size }
        : undefined;
    if (width <= size)
      return readsItself && width === size && distance >= size
        ? { reason: 'distance', asked: distance, lanes: size }
        : undefined;
    const leavesWave = name === '__shfl' && isUpperHalf ? named < size : named >= size;
    const wantsLowerHalf = name === '__shfl_up' && isUpperHalf && source === lane && !readsItself;
    return leavesWave || wantsLowerHalf ? { reason: 'width', asked: width, lanes: size } : undefined;
  }
}
