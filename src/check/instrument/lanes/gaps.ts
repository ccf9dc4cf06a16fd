/** Works out which lanes of a shuffle get no value. The waves of a launch mostly repeat the same few answers. */
import { Scalar } from '../../../isa/registers.js';
import type { Lack, ShuffleIntent, ShuffleKind } from '../../lane-contract.js';
import type { Site } from '../sites.js';
import type { WaveState } from '../wave-state.js';
import { givesScalar, ROUTE_ROW, type Route } from './routes.js';

/** These are the lanes of one shuffle that get no value. */
export interface Gap {
  readonly kind: ShuffleKind;
  readonly site: Site;
  readonly exec: bigint;
  readonly lanes: readonly number[];
  readonly lacks: ReadonlyMap<number, Lack>;
  /** The first active lane is among them. */
  readonly hitsLeader: boolean;
  /** Several of them ask for the same lane. */
  readonly isBroadcast: boolean;
  /** The lanes that they ask for all lie past the last active one. */
  readonly readsOnlyTail: boolean;
  readonly isOptimized: boolean;
}

/** This is one wave's shuffle, which is about to run. */
export interface Shuffle {
  readonly wave: WaveState;
  readonly site: Site;
  readonly route: Route;
  readonly intent: ShuffleIntent;
  /** A `readlane` asks for this lane. */
  readonly named: number;
  readonly readsItself: boolean;
}

const GAPS_KEPT = 1 << 12;
/** The inputs are these words, and then what each lane asks for. */
const Input = { site: 0, exec: 1, lanes: 3, isUpperHalf: 4, asked: 5 } as const;
const OFF = -1;

export class Gaps {
  private readonly inputs = new Int32Array(Input.asked + 64);
  private readonly known = new Array<{ inputs: Int32Array; gap: Gap | undefined } | undefined>(GAPS_KEPT);

  constructor(private readonly words: Int32Array) {}

  of(shuffle: Shuffle): Gap | undefined {
    const { inputs } = this;
    this.readInputs(shuffle);
    let hash = 0;
    for (let index = 0; index < inputs.length; index++) hash = Math.imul(hash ^ inputs[index], 0x0100_0193);
    const place = (hash >>> 16) % GAPS_KEPT;
    const known = this.known[place];
    let differing = known ? 0 : 1;
    for (let index = 0; known && index < inputs.length; index++) differing |= known.inputs[index] ^ inputs[index];
    if (differing === 0) return known?.gap;
    const gap = findGap(shuffle, inputs);
    this.known[place] = { inputs: inputs.slice(), gap };
    return gap;
  }

  /** A `bpermute`'s addresses stand for its lanes, since they also show how far past the wave it reaches. */
  private readInputs({ wave, site, route, named, readsItself }: Shuffle): void {
    const { words, inputs } = this;
    const { at, size } = wave;
    inputs[Input.site] = 2 * site.id + Number(readsItself);
    inputs[Input.exec] = words[at + Scalar.execLo];
    inputs[Input.exec + 1] = size === 64 ? words[at + Scalar.execHi] : 0;
    inputs[Input.lanes] = wave.laneCount;
    inputs[Input.isUpperHalf] = (wave.serial - wave.group.first) % 2;
    const sources = givesScalar(route) ? undefined : wave.rowAt(ROUTE_ROW);
    const addresses = route.kind === 'bpermute' ? wave.rowAt(route.addressRow ?? 0) : undefined;
    for (let lane = 0; lane < 64; lane++) {
      let asked = OFF;
      if ((inputs[Input.exec + (lane >> 5)] >>> lane) & 1) {
        asked = sources === undefined ? named & 0xffff : words[sources + lane] & (size - 1);
        if (addresses !== undefined) asked |= (words[addresses + lane] >>> 2) & 0xffff & -size;
      }
      inputs[Input.asked + lane] = asked;
    }
  }
}

function findGap(shuffle: Shuffle, inputs: Int32Array): Gap | undefined {
  const { wave, site, route, intent } = shuffle;
  const { kind } = route;
  const { size } = wave;
  const asked = inputs.subarray(Input.asked);
  const active = [...asked.keys()].filter((lane) => asked[lane] !== OFF);
  const otherOf = (lane: number): number => asked[lane] & (size - 1);
  const receivers = new Set(active.map(otherOf));
  const lackOf = (lane: number): Lack | undefined => {
    if (kind === 'ballot') return intent.ballot && { reason: 'cut', place: intent.ballot };
    if (kind === 'push') return receivers.has(lane) ? undefined : { reason: 'unsent' };
    if (kind === 'readlane' && asked[lane] >= size) return { reason: 'lane', asked: asked[lane], lanes: size };
    const excess =
      kind === 'bpermute' ? excessOf(shuffle, lane, asked[lane], inputs[Input.isUpperHalf] === 1) : undefined;
    const source = otherOf(lane);
    if (excess || asked[source] !== OFF) return excess;
    const lanes = inputs[Input.lanes];
    return source < lanes ? { reason: 'inactive', lane: source } : { reason: 'absent', lane: source, lanes };
  };
  const lacks = new Map(active.flatMap((lane) => [lackOf(lane) ?? []].flat().map((lack) => [lane, lack] as const)));
  const lanes = [...lacks.keys()];
  if (lanes.length === 0) return undefined;
  return {
    kind,
    site,
    exec: active.reduce((mask, lane) => mask | (1n << BigInt(lane)), 0n),
    lanes,
    lacks,
    hitsLeader: lanes[0] === active[0],
    isBroadcast: givesScalar(route) || (kind !== 'push' && new Set(lanes.map(otherOf)).size < lanes.length),
    readsOnlyTail: lanes.every((lane) => otherOf(lane) > active[active.length - 1]),
    isOptimized: intent.isOptimized,
  };
}

/** In a shuffle that is wider than the wave, only the lanes that mean to read another wave get a wrong value. */
function excessOf(
  { wave: { size: lanes }, intent: { name, width, distance = 0 }, readsItself }: Shuffle,
  lane: number,
  asked: number,
  isUpperHalf: boolean,
): Lack | undefined {
  if (width === undefined)
    return readsItself && !isUpperHalf && asked === lane + lanes ? { reason: 'lane', asked, lanes } : undefined;
  if (width <= lanes)
    return readsItself && width === lanes && distance >= lanes
      ? { reason: 'distance', asked: distance, lanes }
      : undefined;
  const leavesWave = name === '__shfl' && isUpperHalf ? asked < lanes : asked >= lanes;
  const wantsLowerHalf = name === '__shfl_up' && isUpperHalf && asked === lane && !readsItself;
  return leavesWave || wantsLowerHalf ? { reason: 'width', asked: width, lanes } : undefined;
}
