/** Tells a wave that only waits from one that sleeps on its way somewhere, by whether its state still changes. */
import type { GroupRef, WaveRef } from '../common/addresses.js';
import { FIRST_ACCUMULATOR, Scalar } from '../isa/registers.js';
import { WaveField } from '../jit/layout.js';
import type { Arena } from './arena.js';
import type { Launch } from './launch.js';
import { waveIn } from './launch.js';
import { GROUP_RECORD_BYTES, WaveRecord } from './records.js';

/** A multiple of the number of sleeps that a loop is likely to hold, so that checksums are taken at the same one. */
const SLEEPS_PER_CHECKSUM = 12;

/** Unoptimised code keeps its loop counters near the bottom of the stack. */
const PRIVATE_BYTES_SUMMED = 256;

/** Returns a checksum of a wave's pc, its registers, and the first bytes of each lane's private memory. */
function checksum(
  words: Int32Array,
  wave: WaveRef,
  { registerCounts, waveSize, dispatch, privateOffset }: Launch,
  privateBytes: number,
): number {
  let sum = words[(wave + WaveField.pc) >> 2];
  const add = (offset: number, count: number): void => {
    const start = (wave + offset) >> 2;
    for (let at = start; at < start + count; at++) sum = (Math.imul(sum, 31) + words[at]) | 0;
  };
  add(WaveField.scalars, Scalar.scc);
  add(WaveField.vectors, registerCounts.vector * waveSize);
  add(WaveField.vectors + FIRST_ACCUMULATOR * waveSize * 4, registerCounts.accumulator * waveSize);
  add(privateOffset, (Math.min(dispatch.stackBytes, privateBytes) >> 2) * waveSize);
  return sum;
}

/** Returns a checksum of a work-group's LDS and waves, or undefined if the debugger holds one of them. */
export function groupChecksum({ words, records }: Arena, slot: GroupRef, launch: Launch): number | undefined {
  const local = (slot + GROUP_RECORD_BYTES) >> 2;
  let sum = 0;
  for (let word = local; word < local + launch.dispatch.localBytes / 4; word++)
    sum = (Math.imul(sum, 31) + words[word]) | 0;
  for (let index = 0; index < records.waveCount(slot); index++) {
    const wave = waveIn(slot, launch, index);
    if (records.waveId(wave) === 0) continue;
    if (records.isHeld(wave)) return undefined;
    sum = Math.imul(sum ^ (sum >>> 15), 0x2c1b_3c6d) ^ checksum(words, wave, launch, Infinity);
  }
  return sum;
}

/** Returns whether the wave is dormant. Whatever else a wave does between sleeps has to reset their count. */
export function noteSleep(words: Int32Array, wave: WaveRef, launch: Launch): boolean {
  const at = wave >> 2;
  const sleeps = ++words[at + WaveRecord.sleeps];
  if (sleeps % SLEEPS_PER_CHECKSUM === 0) {
    const sum = checksum(words, wave, launch, PRIVATE_BYTES_SUMMED);
    words[at + WaveRecord.dormant] = Number(sum === words[at + WaveRecord.sleepChecksum]);
    words[at + WaveRecord.sleepChecksum] = sum;
  }
  return sleeps >= 2 * SLEEPS_PER_CHECKSUM && words[at + WaveRecord.dormant] !== 0;
}
