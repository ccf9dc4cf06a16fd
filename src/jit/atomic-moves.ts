/**
 * Carries out an atomic instruction whose addresses have been checked, in the order of the lanes. Other workers and the
 * host share global memory, and each of the CPU's locked instructions takes as long as dozens of others.
 */
import type { LaneAccess, Transfer } from '../isa/ir/effects.js';
import { type Assembler, ValueType } from './assembler.js';
import { pushUpdated } from './atomic-update.js';
import { i32, i64 } from './opcodes.js';
import type { LaneLoop } from './wave-code.js';

/** The locals that hold the addresses of the instruction's rows. */
export interface AtomicRows {
  readonly data: number;
  readonly second: number;
  readonly result: number;
}

/** The updates for which the CPU has an instruction that gives the old value. */
const NATIVE = { add: 'atomic_add', sub: 'atomic_sub', swap: 'atomic_xchg' } as const;

export class AtomicMover {
  private readonly words: number;
  private readonly type: typeof i32 | typeof i64;
  private readonly native: number | undefined;
  private readonly seen: number;
  private readonly value: number;
  /** A locked instruction has been made, so none of the instruction's loads can overtake the wave's earlier stores. */
  private readonly fenced: number;
  private readonly operands: readonly (readonly number[])[];

  constructor(
    private readonly code: Assembler,
    private readonly loop: LaneLoop,
    private readonly rowBytes: number,
    private readonly space: LaneAccess['space'],
    private readonly transfer: Extract<Transfer, { kind: 'atomic' }>,
    private readonly rows: AtomicRows,
  ) {
    const { words, name } = transfer.update;
    const operation = /^(add|sub|swap)_[biu]\d+$/.exec(name)?.[1] as keyof typeof NATIVE | undefined;
    this.words = words;
    this.type = words === 2 ? i64 : i32;
    this.native = operation && this.type[NATIVE[operation]];
    [this.seen, this.value] = [0, 1].map(() => code.local(words === 2 ? ValueType.i64 : ValueType.i32));
    this.fenced = code.local(ValueType.i32);
    this.operands = [0, 1, 2].map(() => Array.from({ length: words }, () => code.local(ValueType.i32)));
  }

  /** Updates for the lane that the loop is at. `address` is a local. */
  lane(address: number): void {
    const { code, type, seen, value, words } = this;
    if (this.space === 'local') {
      this.pushUpdate(code.get(address).get(address).data(type.load).tee(seen)).data(type.store);
    } else if (this.native !== undefined) {
      this.pushOperand(code.get(address)).data(this.native, 0, words + 1).set(seen);
    } else {
      code.block((done) =>
        code.loop((retry) => {
          this.pushUpdate(code.get(address).data(type.load).tee(seen)).tee(value);
          code.get(seen).op(type.eq).get(this.fenced).op(i32.and).jumpIf(done);
          code.get(address).get(seen).get(value).data(type.atomic_cmpxchg, 0, words + 1).get(seen).op(type.ne).jumpIf(retry);
          code.i32(1).set(this.fenced);
        }),
      );
    }
    this.setResult(() => code.get(seen));
  }

  /** All lanes go to one address, so their updates are stored as one. Results may overwrite operands, so they come last. */
  together(address: number): void {
    const { code, loop, type, seen, value } = this;
    const before = code.local(this.words === 2 ? ValueType.i64 : ValueType.i32);
    code.loop((retry) => {
      code.get(address).data(type.load).tee(seen).set(value);
      loop.activeLanes(() => this.pushUpdate(code.get(value)).set(value));
      code.get(address).get(seen).get(value).data(type.atomic_cmpxchg, 0, this.words + 1).get(seen).op(type.ne).jumpIf(retry);
    });
    loop.activeLanes(() => {
      this.pushUpdate(code.get(seen).tee(before)).set(seen);
      this.setResult(() => code.get(before));
    });
  }

  /** Every lane is on and has the word after its neighbour's, from a multiple of 8. Each two are stored as one. */
  inPairs(address: number): void {
    const { code, loop } = this;
    const pair = code.local(ValueType.i64);
    const pushHalf = (half: number): Assembler => code.get(pair).i64(32 * half).op(i64.shr_u).op(i32.wrap_i64);
    code.i32(0).set(loop.lane).loop((again) => {
      loop.pushInRow(address);
      loop.pushInRow(address);
      code.data(i64.load).tee(pair);
      for (const half of [0, 1]) this.pushUpdate(pushHalf(half), 4 * half).op(i64.extend_i32_u);
      code.i64(32).op(i64.shl).op(i64.or).data(i64.atomic_cmpxchg, 0, 3).get(pair).op(i64.ne).jumpIf(again);
      for (const half of [0, 1]) this.setResult(() => pushHalf(half), 4 * half);
      code.get(loop.lane).i32(2).op(i32.add).tee(loop.lane).i32(this.rowBytes / 4).op(i32.ne).jumpIf(again);
    });
  }

  /** Turns the old value on the stack into the new one, by the operands `at` bytes beyond the loop's lane. */
  private pushUpdate(code: Assembler, at = 0): Assembler {
    const [old, data, second] = this.operands;
    if (this.words === 2) code.tee(this.value).op(i32.wrap_i64).set(old[0]).get(this.value).i64(32).op(i64.shr_u).op(i32.wrap_i64);
    code.set(old[this.words - 1]);
    for (const [row, locals] of [[this.rows.data, data] as const, [this.rows.second, second] as const]) {
      for (const [word, local] of locals.entries()) this.pushWord(row, word, at).set(local);
    }
    pushUpdated(code, this.transfer.update, this.operands);
    return code;
  }

  private pushOperand(code: Assembler): Assembler {
    this.pushWord(this.rows.data, 0);
    if (this.words === 1) return code;
    code.op(i64.extend_i32_u);
    return this.pushWord(this.rows.data, 1).op(i64.extend_i32_u).i64(32).op(i64.shl).op(i64.or);
  }

  private pushWord(row: number, word: number, at = 0): Assembler {
    this.loop.pushInRow(row);
    return this.code.memory(i32.load, word * this.rowBytes + at);
  }

  private setResult(pushValue: () => Assembler, at = 0): void {
    for (let word = 0; word < this.words; word++) {
      this.loop.pushInRow(this.rows.result);
      pushValue();
      if (this.words === 2) this.code.i64(32 * word).op(i64.shr_u).op(i32.wrap_i64);
      this.code.memory(i32.store, word * this.rowBytes + at);
    }
  }
}
