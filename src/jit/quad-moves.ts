/** Moves four lanes' data between their registers and four addresses. Registers are written a vector at a time. */
import type { Transfer } from '../isa/ir/effects.js';
import { type Assembler, ValueType } from './assembler.js';
import { i32, i32x4, v128, wordShuffle } from './opcodes.js';
import { loadOpcode, storeOpcode, storeWhole } from './whole-moves.js';

const LANES = [0, 1, 2, 3];
const INTERLEAVED = [wordShuffle(0, 4, 1, 5), wordShuffle(2, 6, 3, 7)];
const EVERY_OTHER = [wordShuffle(0, 2, 4, 6), wordShuffle(1, 3, 5, 7)];
const HALVES = [wordShuffle(0, 1, 4, 5), wordShuffle(2, 3, 6, 7)];

type PushAddress = (inQuad: number) => Assembler;

export class QuadMover {
  private readonly vectors: readonly number[];
  private readonly mixed: readonly number[];
  private readonly address: number;

  constructor(
    private readonly code: Assembler,
    private readonly transfer: Transfer,
    private readonly rowBytes: number,
  ) {
    this.vectors = LANES.map(() => code.local(ValueType.v128));
    this.mixed = LANES.map(() => code.local(ValueType.v128));
    this.address = code.local(ValueType.i32);
  }

  /** `data` is the local that points at the quad in the first register. */
  move(pushAddress: PushAddress, data: number): void {
    if (this.transfer.kind === 'load') this.load(pushAddress, data);
    else this.store(pushAddress, data);
  }

  /** Twelve bytes are read as sixteen, which stays inside the memory. */
  private load(pushAddress: PushAddress, data: number): void {
    const { code, transfer, vectors } = this;
    if (transfer.bytes < 4) {
      for (const lane of LANES) {
        pushAddress(lane).data(loadOpcode(transfer));
        if (lane === 0) code.op(i32x4.splat);
        else code.opWith(i32x4.replace_lane, lane);
      }
      code.set(vectors[0]);
    } else if (transfer.bytes === 4) {
      for (const lane of LANES.toReversed()) pushAddress(lane);
      code.data(v128.load32_zero);
      for (const lane of LANES.slice(1)) code.dataLane(v128.load32_lane, 0, lane);
      code.set(vectors[0]);
    } else if (transfer.bytes === 8) {
      for (const pair of [0, 1]) {
        pushAddress(pair * 2 + 1);
        pushAddress(pair * 2).data(v128.load64_zero).dataLane(v128.load64_lane, 0, 1).set(this.mixed[pair]);
      }
      this.shuffleBothWays(this.mixed, EVERY_OTHER, vectors);
    } else {
      for (const lane of LANES) pushAddress(lane).data(v128.load).set(vectors[lane]);
      this.transpose();
    }
    for (let word = 0; word < transfer.bytes / 4; word++) {
      code.get(data).get(vectors[word]).memory(v128.store, word * this.rowBytes);
    }
  }

  private store(pushAddress: PushAddress, data: number): void {
    const { code, transfer, vectors, address } = this;
    if (transfer.bytes <= 4) {
      for (const lane of LANES) pushAddress(lane).get(data).memory(i32.load, lane * 4).data(storeOpcode(transfer));
      return;
    }
    for (let word = 0; word < transfer.bytes / 4; word++) {
      code.get(data).memory(v128.load, word * this.rowBytes).set(vectors[word]);
    }
    if (transfer.bytes === 8) this.shuffleBothWays(vectors, INTERLEAVED, this.mixed);
    else this.transpose();
    for (const lane of LANES) {
      pushAddress(lane);
      if (transfer.bytes === 8) code.get(this.mixed[lane >> 1]).dataLane(v128.store64_lane, 0, lane & 1);
      else storeWhole(code.set(address), transfer.bytes, address, vectors[lane]);
    }
  }

  private transpose(): void {
    const { vectors, mixed } = this;
    this.shuffleBothWays(vectors, INTERLEAVED, mixed);
    this.shuffleBothWays(vectors.slice(2), INTERLEAVED, mixed.slice(2));
    this.shuffleBothWays([mixed[0], mixed[2]], HALVES, vectors);
    this.shuffleBothWays([mixed[1], mixed[3]], HALVES, vectors.slice(2));
  }

  private shuffleBothWays([a, b]: readonly number[], patterns: readonly number[][], results: readonly number[]): void {
    for (const [index, pattern] of patterns.entries()) {
      this.code.get(a).get(b).opWith(v128.shuffle, ...pattern).set(results[index]);
    }
  }
}
