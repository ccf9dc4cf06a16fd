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
import { ballot, laneId, scalar } from '../../../isa/ir/state.js';
import { Scalar } from '../../../isa/registers.js';
import { isActive } from '../../../isa/semantics/dpp.js';
import { laneMask } from '../../../isa/semantics/sources.js';
import type { WaveSize } from '../../../isa/targets.js';
import type { ShuffleIntent } from '../../lane-contract.js';
import type { CodeReader } from '../code-reader.js';
import { Category, type Diagnostics, keyOf } from '../diagnostics.js';
import { Mode, SHADOW_LAYOUTS, shadowRow } from '../shadow-registers.js';
import type { Shortcuts } from '../shortcuts/shortcuts.js';
import type { ProbePoint, Sites } from '../sites.js';
import type { Definedness } from '../uninitialized/definedness.js';
import type { Origins, ShuffleOrigin } from '../uninitialized/origins.js';
import { setScalar } from '../uninitialized/shadow-phases.js';
import type { WaveState } from '../wave-state.js';
import type { Waves } from '../waves.js';
import { Gaps } from './gaps.js';
import { ballotRouteOf, givesScalar, ROUTE_ROW, type Route, routeOf } from './routes.js';
import { shuffleViolation } from './uses.js';

/** No shuffle has this many phases. */
const SHUFFLE_PHASE = 62;

const UNKNOWN: ShuffleIntent = { isFollowed: false, isOptimized: true };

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

  private readonly gaps: Gaps;

  constructor(private readonly checks: Checks) {
    this.gaps = new Gaps(checks.words);
  }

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
    const gap = intent?.isFollowed ? this.gaps.of({ wave, site, route, intent, named, readsItself }) : undefined;
    if (!gap) {
      waves.updateClearance(wave);
      if (intent && !readsItself && (intent.width ?? 0) <= size)
        shortcuts?.permitShuffle(wave, point, site, intent.isFollowed);
      return true;
    }
    if (definedness.startShadows(wave)) return false;
    // This is where the debugger stops, if the value turns out to be used.
    diagnostics.add(keyOf(Category.shuffle, site.id, Number(gap.hitsLeader)), 0, () => ({
      violation: shuffleViolation({ gap, run: wave.group.run, serial: wave.serial }, gap.lanes[0]),
      classify: () => ({ severity: 'none' }),
    }));
    if (!diagnostics.pass(wave, point)) return false;
    this.pending = origins.addShuffle(
      wave,
      gap,
      route.kind === 'ballot' ? 0 : words[at + layout.rowOrigins + route.sourceRow],
    );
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
      const bits = wave.rowAt(shadowRow(register));
      words[at + (givesScalar(route) ? layout.scalarOrigins : layout.rowOrigins) + register] = pending.id;
      if (givesScalar(route)) words[at + layout.scalarShadows + register] = -1;
      else for (const lane of pending.gap.lanes) words[bits + lane] = -1;
    }
    return true;
  }
}
