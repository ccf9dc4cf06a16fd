/** A barrier counts arrivals, and opens by moving on to its next generation. Indices are of words. */
import { GroupRecord, QueueRecord, WaveRecord } from './records.js';
import type { RunningDispatch } from './running-dispatch.js';

export function canRun(words: Int32Array, wave: number): boolean {
  const at = wave >> 2;
  if (words[at + WaveRecord.id] === 0 || words[at + WaveRecord.held] !== 0) return false;
  const generation = words[at + WaveRecord.waitsOn];
  if (generation === 0) return true;
  if (words[generation] === words[at + WaveRecord.arrivedIn]) return false;
  words[at + WaveRecord.waitsOn] = 0;
  words[at + WaveRecord.arrivedIn] = -1;
  return true;
}

function groupOf(words: Int32Array, wave: number): number {
  return words[(wave >> 2) + WaveRecord.group] >> 2;
}

function openIfComplete(words: Int32Array, group: number): void {
  if (words[group + GroupRecord.barrierArrived] < words[group + GroupRecord.liveWaves]) return;
  words[group + GroupRecord.barrierArrived] = 0;
  words[group + GroupRecord.barrierGeneration]++;
}

export function arriveAtBarrier(words: Int32Array, wave: number): void {
  const group = groupOf(words, wave);
  words[(wave >> 2) + WaveRecord.arrivedIn] = words[group + GroupRecord.barrierGeneration];
  words[group + GroupRecord.barrierArrived]++;
  openIfComplete(words, group);
}

export function waitAtBarrier(words: Int32Array, wave: number): void {
  words[(wave >> 2) + WaveRecord.waitsOn] = groupOf(words, wave) + GroupRecord.barrierGeneration;
}

/** A barrier does not wait for waves that have ended. */
export function endWave(words: Int32Array, wave: number): void {
  const group = groupOf(words, wave);
  const arrived = words[(wave >> 2) + WaveRecord.arrivedIn] === words[group + GroupRecord.barrierGeneration];
  if (arrived) words[group + GroupRecord.barrierArrived]--;
  words[(wave >> 2) + WaveRecord.id] = 0;
  words[group + GroupRecord.liveWaves]--;
  openIfComplete(words, group);
}

export function waitAtGridBarrier(words: Int32Array, wave: number, dispatch: RunningDispatch, others: number): void {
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
