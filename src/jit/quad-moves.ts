/** Moves four lanes' data between their registers and memory. Registers are written a vector at a time. */
import type { Transfer } from '../isa/ir/effects.js';
import { type Assembler, ValueType } from './assembler.js';
import { LANE_NUMBERS } from './layout.js';
import { i8x16, i16x8, i32, i32x4, v128, wordShuffle } from './opcodes.js';
import { loadOpcode, loadWhole, storeOpcode, storeWhole } from './whole-moves.js';

const LANES = [0, 1, 2, 3];
const INTERLEAVED = [wordShuffle(0, 4, 1, 5), wordShuffle(2, 6, 3, 7)];
const HALVES = [wordShuffle(0, 1, 4, 5), wordShuffle(2, 3, 6, 7)];

type PushAddress = (inQuad: number) => Assembler;

/** A quad's place in the first of its registers: an address that `push` leaves on the stack, and a constant. */
export interface QuadPlace {
  push(): Assembler;
  readonly at: number;
}

/**
 * The steps from lane to lane at which four lanes move in fewer pieces than four. At a step of 4, a wider load is
 * misaligned in every other lane, so it stands for several loads of a word, and need not be made in one piece.
 */
export function denseSteps({ kind, bytes }: Transfer): number[] {
  return [...(bytes <= 8 ? [bytes] : []), ...(kind === 'load' && bytes > 4 ? [4] : [])];
}

/** Up to this step, what four lanes load lies within one vector. */
export function mostNearStep({ kind, bytes }: Transfer): number {
  return kind === 'load' && bytes < 4 ? Math.floor((16 - bytes) / 3) : 0;
}

export class QuadMover {
  private readonly vectors: readonly number[];
  private readonly mixed: readonly number[];
  private readonly address: number;
  private readonly words: number;
  private readonly signed: boolean;

  constructor(
    private readonly code: Assembler,
    private readonly transfer: Transfer,
    private readonly rowBytes: number,
  ) {
    this.vectors = LANES.map(() => code.local(ValueType.v128));
    this.mixed = LANES.map(() => code.local(ValueType.v128));
    this.address = code.local(ValueType.i32);
    this.words = Math.ceil(transfer.bytes / 4);
    this.signed = transfer.kind === 'load' && transfer.signed;
  }

  /** Each lane has an address of its own. */
  scattered(pushAddress: PushAddress, data: QuadPlace): void {
    if (this.transfer.kind === 'load') this.gather(pushAddress, data);
    else this.scatter(pushAddress, data);
  }

  /** The first lane goes `offset` beyond the local `address`, and the others follow at one of the `denseSteps`. */
  dense(step: number, address: number, offset: number, data: QuadPlace): void {
    if (this.transfer.kind === 'load') this.loadDense(step, address, offset, data);
    else this.storeDense(address, offset, data);
  }

  /**
   * Returns what loads a quad from the local `address`, and moves that on to the next. Lanes lie the local `step` apart,
   * as the channels of pixels do. The bytes beyond the last lane are read too, which stays inside the memory.
   */
  nearLoader(step: number, address: number): (data: QuadPlace) => void {
    const { code, vectors, mixed } = this;
    const { bytes } = this.transfer;
    // A selector with its top bit set gives zero.
    const [spread, inLane] = bytes === 1 ? [0x1, 0x8080_8000] : [0x101, 0x8080_0100];
    code.get(step).i32(spread).op(i32.mul).op(i32x4.splat).i32(0).memory(v128.load, LANE_NUMBERS).op(i32x4.mul);
    code.i32(inLane).op(i32x4.splat).op(i32x4.add).set(mixed[0]);
    return (data) => {
      code.get(address).data(v128.load).get(mixed[0]).op(i8x16.relaxed_swizzle);
      if (this.signed) this.extendSigns(code);
      code.set(vectors[0]).get(address).get(step).i32(2).op(i32.shl).op(i32.add).set(address);
      this.writeRegisters(data);
    };
  }

  /** Loads from the address on the stack, and returns a local for each word, which has it four times. */
  loadSplats(): readonly number[] {
    const { code, transfer, vectors, mixed } = this;
    if (transfer.bytes < 4) code.data(loadOpcode(transfer)).op(i32x4.splat).set(vectors[0]);
    else if (transfer.bytes === 4) code.data(v128.load32_splat).set(vectors[0]);
    else loadWhole(code, transfer.bytes).set(mixed[0]);
    for (let word = 0; word < this.words && this.words > 1; word++) {
      code.get(mixed[0]).get(mixed[0]).opWith(v128.shuffle, ...wordShuffle(word, word, word, word)).set(vectors[word]);
    }
    return vectors.slice(0, this.words);
  }

  /** Writes what the last load has left in the locals. */
  writeRegisters(data: QuadPlace): void {
    for (let word = 0; word < this.words; word++) {
      data.push().get(this.vectors[word]).memory(v128.store, data.at + word * this.rowBytes);
    }
  }

  private readRegisters(data: QuadPlace): void {
    for (let word = 0; word < this.words; word++) {
      data.push().memory(v128.load, data.at + word * this.rowBytes).set(this.vectors[word]);
    }
  }

  private loadDense(step: number, address: number, offset: number, data: QuadPlace): void {
    const { code, vectors, mixed, signed } = this;
    if (step === 1) {
      code.get(address).data(v128.load32_zero, offset).op(signed ? i16x8.extend_low_i8x16_s : i16x8.extend_low_i8x16_u);
      code.op(i32x4.extend_low_i16x8_s).set(vectors[0]);
    } else if (step === 2) {
      code.get(address).data(signed ? v128.load16x4_s : v128.load16x4_u, offset).set(vectors[0]);
    } else if (step === 4) {
      for (let word = 0; word < this.words; word++) code.get(address).data(v128.load, offset + 4 * word).set(vectors[word]);
    } else {
      for (const pair of [0, 1]) code.get(address).data(v128.load, offset + 16 * pair).set(vectors[pair]);
      this.shuffleBothWays(vectors, INTERLEAVED, mixed);
      this.shuffleBothWays(mixed, INTERLEAVED, vectors);
    }
    this.writeRegisters(data);
  }

  private storeDense(address: number, offset: number, data: QuadPlace): void {
    const { code, vectors, mixed } = this;
    const { bytes } = this.transfer;
    const [value] = vectors;
    this.readRegisters(data);
    if (bytes === 8) {
      this.shuffleBothWays(vectors, INTERLEAVED, mixed);
      for (const pair of [0, 1]) code.get(address).get(mixed[pair]).data(v128.store, offset + 16 * pair);
    } else if (bytes === 4) {
      code.get(address).get(value).data(v128.store, offset);
    } else {
      // Narrowing saturates, so each value is first brought into range.
      this.extendSigns(code.get(address).get(value)).tee(value).get(value).op(i16x8.narrow_i32x4_s);
      if (bytes === 2) code.dataLane(v128.store64_lane, offset, 0);
      else code.tee(value).get(value).op(i8x16.narrow_i16x8_s).dataLane(v128.store32_lane, offset, 0);
    }
  }

  private extendSigns(code: Assembler): Assembler {
    const unused = 32 - 8 * this.transfer.bytes;
    return code.i32(unused).op(i32x4.shl).i32(unused).op(i32x4.shr_s);
  }

  /** Twelve bytes are read as sixteen, which stays inside the memory. */
  private gather(pushAddress: PushAddress, data: QuadPlace): void {
    const { code, vectors, mixed } = this;
    const { bytes } = this.transfer;
    if (bytes <= 4) {
      const insert = bytes === 1 ? v128.load8_lane : bytes === 2 ? v128.load16_lane : v128.load32_lane;
      for (const lane of LANES.toReversed()) pushAddress(lane);
      if (bytes === 4) code.data(v128.load32_zero);
      else code.i32(0).op(i32x4.splat).dataLane(insert, 0, 0);
      for (const lane of LANES.slice(1)) code.dataLane(insert, 0, (lane * 4) / bytes);
      if (this.signed && bytes < 4) this.extendSigns(code);
      code.set(vectors[0]);
    } else {
      for (const lane of LANES) loadWhole(pushAddress(lane), bytes).set(vectors[lane]);
      if (bytes > 8) this.transpose();
      else {
        for (const pair of [0, 1]) this.shuffleBothWays(vectors.slice(2 * pair), INTERLEAVED.slice(0, 1), mixed.slice(pair));
        this.shuffleBothWays(mixed, HALVES, vectors);
      }
    }
    this.writeRegisters(data);
  }

  private scatter(pushAddress: PushAddress, data: QuadPlace): void {
    const { code, transfer, vectors, address } = this;
    if (transfer.bytes <= 4) {
      for (const lane of LANES) {
        pushAddress(lane);
        data.push().memory(i32.load, data.at + lane * 4).data(storeOpcode(transfer));
      }
      return;
    }
    this.readRegisters(data);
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
