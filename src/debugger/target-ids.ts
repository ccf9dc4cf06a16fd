/** ROCgdb's names for the things on a device. */
import type { Dispatch, Queue, Wave } from '../gpu/contract.js';
import type { Session } from './session.js';
import { waveName } from './symbols/index.js';
import type { FunctionSymbol } from './symbols/model.js';
import type { WaveEntry } from './thread-list.js';

/** A process has one device. */
export const AGENT = 1;

export const AGENT_TARGET_ID = `AMDGPU Agent (GPUID ${AGENT})`;

export function queueTargetId({ id }: Queue): string {
  return `AMDGPU Queue ${AGENT}:${id} (QID ${id - 1})`;
}

export function dispatchTargetId({ queueId, id, packetId }: Dispatch): string {
  return `AMDGPU Dispatch ${AGENT}:${queueId}:${id} (PKID ${packetId})`;
}

export function waveTargetId(wave: Wave): string {
  return `AMDGPU Wave ${pathOf(wave)} (${wave.groupId})/${wave.indexInGroup}`;
}

export function laneTargetId(wave: Wave, lane: number): string {
  return `AMDGPU Lane ${pathOf(wave)}/${lane} (${wave.groupId})[${wave.workItemId(lane)}]`;
}

export function kernelOf({ code }: Session, dispatch: Dispatch): FunctionSymbol | undefined {
  return code.loaded.functionAt(dispatch.entryAddress);
}

export function waveNameOf(session: Session, thread: WaveEntry): string {
  const kernel = thread.inferior.within(() => kernelOf(session, thread.wave.dispatch));
  return thread.name ?? (kernel ? waveName(kernel.linkageName) : 'HIP runtime');
}

function pathOf({ dispatch, id }: Wave): string {
  return `${AGENT}:${dispatch.queueId}:${dispatch.id}:${id}`;
}
