/** ROCgdb's names for the things on a device. */
import type { Device, Dispatch, Queue, Wave } from '../gpu/contract.js';
import { waveName } from '../source/symbols/index.js';
import type { WaveThread } from './threads.js';

export interface Agent {
  /** It counts on from one inferior to the next. */
  readonly id: number;
  /** The same for each inferior that uses this GPU. */
  readonly targetId: string;
  readonly architecture: string;
  readonly name: string;
  readonly cores: number;
  readonly threads: number;
  readonly location: string;
}

export function agentsOf({ gpus, firstAgentId, target, computeUnits }: Device): Agent[] {
  return Array.from({ length: gpus }, (_, gpu) => ({
    id: firstAgentId + gpu,
    targetId: `AMDGPU Agent (GPUID ${gpu + 1})`,
    architecture: target.name,
    name: `wavebreak ${target.name}`,
    cores: computeUnits * target.simdsPerComputeUnit,
    threads: computeUnits * target.wavesPerComputeUnit,
    location: `0000:${gpu.toString(16).padStart(2, '0')}:00.0`,
  }));
}

export function queueTargetId({ agentId, id }: Queue): string {
  return `AMDGPU Queue ${agentId}:${id} (QID ${id - 1})`;
}

export function dispatchTargetId({ agentId, queueId, id, packetId }: Dispatch): string {
  return `AMDGPU Dispatch ${agentId}:${queueId}:${id} (PKID ${packetId})`;
}

export function waveTargetId(wave: Wave): string {
  return `AMDGPU Wave ${pathOf(wave)} (${wave.groupId})/${wave.indexInGroup}`;
}

export function laneTargetId(wave: Wave, lane: number): string {
  return `AMDGPU Lane ${pathOf(wave)}/${lane} (${wave.groupId})[${wave.workItemId(lane)}]`;
}

export function waveNameOf({ name, inferior, wave }: WaveThread): string {
  const kernel = inferior.code.kernelNameAt(wave.dispatch.entryAddress);
  return name ?? (kernel ? waveName(kernel) : 'HIP runtime');
}

function pathOf({ dispatch, id }: Wave): string {
  return `${dispatch.agentId}:${dispatch.queueId}:${dispatch.id}:${id}`;
}
