/** Code that reads a register in other lanes, for the four lanes that a loop is at. */
import { type Assembler, ValueType } from './assembler.js';
import type { ConstantPool } from './constant-pool.js';
import type { LocalPool } from './local-pool.js';
import { i32, v128, wordShuffle } from './opcodes.js';

export interface GatherSite {
  readonly code: Assembler;
  readonly locals: LocalPool;
  readonly wave: number;
  readonly lane: number;
  /** The distance from the wave's record to the register. */
  readonly row: number;
}

/** `pushDistance` gives the bytes from the register's start to the word that one of the four lanes reads. */
export function gatherWords({ code, wave, row }: GatherSite, pushDistance: (position: number) => void): void {
  for (let position = 3; position >= 0; position--) {
    pushDistance(position);
    code.get(wave).i32(row).op(i32.add).op(i32.add);
  }
  code.memory(v128.load32_splat);
  for (let position = 1; position < 4; position++) code.memoryLane(v128.load32_lane, 0, position);
}

/** If every quad takes its words from two quads in the same way, this returns the way. Words 4 to 7 are of the second. */
function commonShuffle(sources: Int32Array): { pattern: number[]; second: number } | undefined {
  const quads = Array.from({ length: sources.length / 4 }, (_, quad) => [...sources.subarray(quad * 4, quad * 4 + 4)]);
  const inOther = (quad: number[]): number => quad.findIndex((lane) => lane >> 2 !== quad[0] >> 2);
  const model = quads.find((quad) => inOther(quad) >= 0) ?? quads[0];
  const second = inOther(model);
  const pattern = model.map((lane) => (lane & 3) + (lane >> 2 === model[0] >> 2 ? 0 : 4));
  const fits = (quad: number[]): boolean =>
    pattern.every((word, position) => quad[position] === (quad[word < 4 ? 0 : second] & ~3) + (word & 3));
  return quads.every(fits) ? { pattern, second } : undefined;
}

/** For lanes whose sources are known. It emits nothing, and returns false, if the pool has no room for its table. */
export function gatherKnown(site: GatherSite, lanes: Int32Array, pool: ConstantPool): boolean {
  const { code, locals, wave, lane, row } = site;
  const sources = lanes.map((source) => source & (lanes.length - 1));
  const shuffle = commonShuffle(sources);
  const table = pool.addressOf(sources.map((source) => (shuffle ? source & ~3 : source) * 4));
  if (table === undefined) return false;
  const pushDistance = (position: number): Assembler => code.get(lane).i32(2).op(i32.shl).memory(i32.load, table + position * 4);
  if (!shuffle) {
    gatherWords(site, pushDistance);
    return true;
  }
  const pushQuad = (position: number): Assembler => pushDistance(position).get(wave).op(i32.add).memory(v128.load, row);
  pushQuad(0);
  if (shuffle.second >= 0) pushQuad(shuffle.second);
  else {
    const copy = locals.take(ValueType.v128);
    code.tee(copy).get(copy);
    locals.giveBack(ValueType.v128, copy);
  }
  code.opWith(v128.shuffle, ...wordShuffle(...shuffle.pattern));
  return true;
}
