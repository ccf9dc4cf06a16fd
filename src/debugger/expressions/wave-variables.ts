/** The names that say where a lane is: HIP's `threadIdx` and its kin, and ROCgdb's convenience variables. */
import type { Type } from '../../dwarf/types.js';
import type { Vector3, Wave } from '../../gpu/contract.js';
import type { Value } from '../values/model.js';
import { INT, recordOf, UNSIGNED } from '../values/types.js';
import { bytesValue, integerValue, stringValue, VOID_VALUE } from '../values/value.js';
import type { Environment } from './environment.js';
import type { NumberedWave } from './model.js';

export const UINT32: Type = { kind: 'typedef', name: 'uint32_t', target: UNSIGNED };
export const AXES = ['x', 'y', 'z'];
const COORDINATES = recordOf('dim3', AXES, UINT32);

function groupCounts({ dispatch: { gridSize, groupSize } }: Wave): Vector3 {
  const along = (axis: number): number => Math.ceil(gridSize[axis] / groupSize[axis]);
  return [along(0), along(1), along(2)];
}

export const HIP_COORDINATES = new Map<string, (wave: Wave, lane: number) => Vector3>([
  ['threadIdx', (wave, lane) => wave.workItemId(lane)],
  ['blockIdx', (wave) => wave.groupId],
  ['blockDim', (wave) => wave.dispatch.groupSize],
  ['gridDim', groupCounts],
]);

export const HIP_NAMES = [...HIP_COORDINATES.keys(), 'warpSize'];

export function speaksHip(language: string): boolean {
  return language === 'auto' || language === 'hip';
}

export function hipValue(name: string, { place, whyNoLane }: Environment): Value {
  if (whyNoLane) throw whyNoLane;
  const coordinates = HIP_COORDINATES.get(name);
  if (!place) return { type: coordinates ? COORDINATES : INT, unavailable: true };
  const { wave, lane } = place.activation;
  if (!coordinates) return integerValue(INT, wave.size);
  return bytesValue(COORDINATES, new Uint8Array(Uint32Array.from(coordinates(wave, lane)).buffer));
}

type LaneFact<T> = (thread: NumberedWave, lane: number) => T;

/** Each is 0 on a host thread, unless the session has a value for it. */
export const NUMBER_VARIABLES = new Map<string, LaneFact<number>>([
  ['_lane', (_, lane) => lane],
  ['_lane_count', ({ wave }) => wave.usedLanes],
  ['_thread', (thread) => thread.number],
  ['_gthread', (thread) => thread.number],
  ['_queue', ({ wave }) => wave.dispatch.queueId],
  ['_dispatch', ({ wave }) => wave.dispatch.id],
]);

const wavePosition: LaneFact<string> = ({ wave }) => `(${wave.groupId.join(',')})/${wave.indexInGroup}`;

/** Each is empty on a host thread. */
export const STRING_VARIABLES = new Map<string, LaneFact<string>>([
  ['_wave_id', wavePosition],
  ['_dispatch_pos', wavePosition],
  ['_thread_workgroup_pos', ({ wave }) => String(wave.indexInGroup)],
  ['_lane_workgroup_pos', ({ wave }, lane) => `[${wave.workItemId(lane).join(',')}]`],
]);

const SESSION_VARIABLES = ['_inferior', '_agent', 'bpnum', '_hit_bpnum', '_exitcode', '_exitsignal'];

export const BUILT_IN_VARIABLES = [...NUMBER_VARIABLES.keys(), ...STRING_VARIABLES.keys(), ...SESSION_VARIABLES];

/** The value of one of `BUILT_IN_VARIABLES`. */
export function builtInVariable(name: string, environment: Environment): Value {
  const { place } = environment;
  const text = STRING_VARIABLES.get(name);
  if (text) return stringValue(place ? text(place.thread, place.activation.lane) : '');
  const fact = NUMBER_VARIABLES.get(name);
  if (fact && place) return integerValue(INT, fact(place.thread, place.activation.lane));
  const number = environment.sessionVariable(name) ?? (fact ? 0 : undefined);
  return number === undefined ? VOID_VALUE : integerValue(INT, number);
}
