/** Waiting for a barrier's next generation. The work-group's barrier is in rounds.ts. */
import type { WaveRef } from '../common/addresses.js';
import { QueueRecord, WaveRecord } from './records.js';
import type { RunningDispatch } from './running-dispatch.js';

export function canRun(words: Int32Array, wave: WaveRef): boolean {
  const at = wave >> 2;
  if (words[at + WaveRecord.id] === 0 || words[at + WaveRecord.held] !== 0) return false;
  const generation = words[at + WaveRecord.waitsOn];
  return generation === 0 || words[generation] !== words[at + WaveRecord.arrivedIn];
}

/** Call this when a wave is about to run. */
export function leaveBarrier(words: Int32Array, wave: WaveRef): void {
  const at = wave >> 2;
  if (words[at + WaveRecord.waitsOn] === 0) return;
  words[at + WaveRecord.waitsOn] = 0;
  words[at + WaveRecord.arrivedIn] = -1;
}

export function waitAtGridBarrier(words: Int32Array, wave: WaveRef, dispatch: RunningDispatch, others: number): void {
  const { record } = dispatch;
  dispatch.lock();
  words[(wave >> 2) + WaveRecord.waitsOn] = record + QueueRecord.gridBarrierGeneration;
  words[(wave >> 2) + WaveRecord.arrivedIn] = words[record + QueueRecord.gridBarrierGeneration];
  if (words[record + QueueRecord.gridBarrierArrived]++ >= others) {
    words[record + QueueRecord.gridBarrierArrived] = 0;
    words[record + QueueRecord.gridBarrierGeneration]++;
  }
  dispatch.unlock();
}
