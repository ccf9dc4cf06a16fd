/** The names that say where a lane is: HIP's `threadIdx` and its kin, and ROCgdb's convenience variables. */

import { fromLittleEndian } from '../../common/bytes.js';
import type { Type } from '../../dwarf/types.js';
import type { Vector3, Wave } from '../../gpu/contract.js';
import { groupExtent } from '../../gpu/contract.js';
import { kernelOf } from '../../source/frames/variables.js';
import type { ProgramSymbols } from '../../source/symbols/model.js';
import type { Value } from '../../source/values/model.js';
import { INT, recordOf, UNSIGNED } from '../../source/values/types.js';
import { bytesValue, integerValue, stringValue, VOID_VALUE } from '../../source/values/value.js';
import type { Environment, NumberedWave } from './environment.js';
import { expressionErrors } from './errors.js';
import type { Node } from './syntax.js';

export const UINT32: Type = { kind: 'typedef', name: 'uint32_t', target: UNSIGNED };
export const AXES = ['x', 'y', 'z'];
const COORDINATES = recordOf('__gdb_hip_builtin_vec', AXES, UINT32);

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

type AxisFact = (wave: Wave, lane: number, axis: number, symbols: ProgramSymbols) => number;

const OFFSET_BYTES = 8;

/** The launch passes it only to a kernel whose code may ask for it. */
const globalOffset: AxisFact = (wave, lane, axis, symbols) => {
  const { entryAddress, kernargAddress } = wave.dispatch;
  const code = symbols.codeAt(entryAddress);
  const kernel = code?.image.kernelNamed(kernelOf(code, wave)?.name ?? '');
  const argument = kernel?.args.find(({ valueKind }) => valueKind === `hidden_global_offset_${AXES[axis]}`);
  const bytes = argument && wave.read('global', kernargAddress + argument.offset, OFFSET_BYTES, lane);
  return bytes ? Number(fromLittleEndian(bytes)) : 0;
};

const globalId: AxisFact = (wave, lane, axis, symbols) =>
  globalOffset(wave, lane, axis, symbols) +
  wave.groupId[axis] * wave.dispatch.groupSize[axis] +
  wave.workItemId(lane)[axis];

/** OpenCL's functions of a dimension, each with what it gives for a dimension past the third. */
const WORK_ITEM_FUNCTIONS = new Map<string, readonly [fact: AxisFact, beyond: number]>([
  ['get_local_id', [(wave, lane, axis) => wave.workItemId(lane)[axis], 0]],
  ['get_group_id', [(wave, _, axis) => wave.groupId[axis], 0]],
  ['get_global_id', [globalId, 0]],
  ['get_global_offset', [globalOffset, 0]],
  ['get_local_size', [(wave, _, axis) => groupExtent(wave.dispatch, wave.groupId)[axis], 1]],
  ['get_num_groups', [(wave, _, axis) => groupCounts(wave)[axis], 1]],
  ['get_global_size', [(wave, _, axis) => wave.dispatch.gridSize[axis], 1]],
]);

/** The function of that name, unless the program has one of its own. The library's has no debug info. */
export function workItemFunction(callee: Node): AxisFact | undefined {
  if (callee.kind !== 'name') return undefined;
  const { binding } = callee;
  const [fact, beyond = 0] = WORK_ITEM_FUNCTIONS.get(callee.name) ?? [];
  if (!fact || (binding && (binding.kind !== 'functions' || binding.functions.some(({ type }) => type))))
    return undefined;
  return (wave, lane, axis, symbols) => (axis >= 0 && axis < AXES.length ? fact(wave, lane, axis, symbols) : beyond);
}

export function speaksHip(language: string): boolean {
  return language === 'auto' || language === 'hip';
}

/** Left to itself, the language is HIP in device code, and C++ on the host. */
export function knowsHipNames({ settings, place, whyNoLane, scope }: Environment): boolean {
  return settings.language === 'auto' ? Boolean(place ?? whyNoLane ?? scope.function) : speaksHip(settings.language);
}

export function hipValue(name: string, environment: Environment): Value {
  const { place, whyNoLane } = environment;
  if (whyNoLane) throw whyNoLane;
  if (!knowsHipNames(environment)) throw expressionErrors.noSymbol(name);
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
  ['_thread', (thread) => thread.localNumber],
  ['_gthread', (thread) => thread.number],
  ['_agent', ({ wave }) => wave.dispatch.agentId],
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
