import type { LaneAccess, Transfer } from '../isa/ir/effects.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, ValueType } from './assembler.js';
import { pushUpdated } from './atomic-update.js';
import { i32, i32x4, i64, v128, wordShuffle } from './opcodes.js';
import { QuadMover } from './quad-moves.js';
import type { LaneLoop } from './wave-code.js';
import { loadOpcode, loadWhole, storeOpcode, storeWhole } from './whole-moves.js';
import { WideAssembler } from './wide.js';

/** The locals that hold the wave, and the addresses of the rows that an access uses. */
export interface MoverLocals {
  readonly wave: number;
  readonly offsets: number;
  readonly data: number;
  readonly second: number;
  readonly result: number;
}

/** Emits the ways in which data moves between registers and memory whose addresses have been checked. */
export class Mover {
  /** A lane's first word is at `origin` plus its offset, and the next is `wordStride` further on. */
  readonly origin: number;
  readonly wordStride: number;

  private readonly transfer: Transfer;
  private readonly words: number;
  private readonly rowBytes: number;
  private readonly address: number;
  private readonly offsetsOfLane: number;
  private readonly dataOfLane: number;
  /** A vector with one lane's words. */
  private readonly whole: number;
  private readonly windows: number;

  constructor(
    private readonly code: Assembler,
    private readonly loop: LaneLoop,
    waveSize: WaveSize,
    private readonly access: LaneAccess,
    private readonly locals: MoverLocals,
  ) {
    this.transfer = access.transfer;
    this.words = Math.ceil(access.transfer.bytes / 4);
    this.rowBytes = waveSize * 4;
    this.origin = code.local(ValueType.i32);
    this.wordStride = code.local(ValueType.i32);
    this.address = code.local(ValueType.i32);
    this.offsetsOfLane = code.local(ValueType.i32);
    this.dataOfLane = code.local(ValueType.i32);
    this.whole = code.local(ValueType.v128);
    this.windows = code.local(ValueType.i32);
  }

  /** A load from the same address in every lane. */
  broadcast(address: number): void {
    const { code, loop, rowBytes } = this;
    const { data } = this.locals;
    const value = code.local(ValueType.v128);
    this.loadForSplats(address);
    for (let word = 0; word < this.words; word++) {
      this.pushSplat(word).set(value);
      loop.either(
        () => {
          for (let at = 0; at < rowBytes; at += 16) code.get(data).get(value).memory(v128.store, word * rowBytes + at);
        },
        () =>
          loop.activeQuads(() => loop.storeMasked(() => loop.pushInRow(data), word * rowBytes, () => code.get(value))),
      );
    }
  }

  /**
   * Every lane is on, and each is one word further on than the one before. A wider load is then misaligned in every
   * other lane, so it stands for several loads of a word, and need not be made in one piece.
   */
  consecutive(address: number): void {
    this.copyRows(address, 4);
  }

  /** Memory that is laid out like registers. It must be the wave's own, as inactive lanes' words are rewritten. */
  wholeRows(address: number): void {
    const { code, loop, rowBytes } = this;
    const [from, to] = this.transfer.kind === 'load' ? [address, this.locals.data] : [this.locals.data, address];
    const copyActive = (): void =>
      loop.activeQuads(() => {
        for (let at = 0; at < this.words * rowBytes; at += rowBytes) {
          const pushSource = (): void => {
            loop.pushInRow(from);
            code.memory(v128.load, at);
          };
          loop.storeMasked(() => loop.pushInRow(to), at, pushSource);
        }
      });
    loop.either(() => this.copyRows(address, rowBytes), copyActive);
  }

  /** This serves memory in which a lane's bytes lie together, at `origin` plus its offset. */
  scattered(): void {
    const { code, loop, transfer, origin } = this;
    const quads = new QuadMover(code, transfer, this.rowBytes);
    const pushAddress = (inQuad: number): Assembler =>
      code.get(this.offsetsOfLane).memory(i32.load, inQuad * 4).get(origin).op(i32.add);
    const moveQuad = (): void => {
      this.findRows();
      quads.move(pushAddress, this.dataOfLane);
    };
    loop.either(
      () => loop.everyQuad(moveQuad),
      () => (transfer.kind === 'load' ? loop.wholeQuadsThenLanes(moveQuad, () => this.moveLane()) : this.inOrder(moveQuad)),
    );
  }

  /** Of lanes that store to one place, the highest wins on every path, or a replay with a watch could differ. */
  private inOrder(moveQuad: () => void): void {
    const { code, loop } = this;
    const rest = code.local(ValueType.i64);
    const pushFour = (): Assembler => code.i64(15).get(loop.lane).op(i64.extend_i32_u).op(i64.shl);
    code.get(loop.exec).set(rest).loop((next) => {
      code.get(rest).op(i64.ctz).op(i32.wrap_i64).set(loop.lane);
      code.get(rest).get(loop.lane).op(i64.extend_i32_u).op(i64.shr_u).op(i32.wrap_i64).i32(15).op(i32.and).i32(15).op(i32.eq);
      code.when(
        () => {
          moveQuad();
          pushFour().get(rest).op(i64.xor).set(rest);
        },
        () => {
          this.moveLane();
          code.get(rest).get(rest).i64(1).op(i64.sub).op(i64.and).set(rest);
        },
      );
      code.get(rest).i64(0).op(i64.ne).jumpIf(next);
    });
  }

  /** Every lane is on, and each four have one address, or with a `step` of 4 four words side by side. */
  byQuads(step: number): void {
    const { code, origin, rowBytes } = this;
    const { offsets, data } = this.locals;
    for (let at = 0; at < rowBytes; at += 16) {
      code.get(offsets).memory(i32.load, at).get(origin).op(i32.add).set(this.address);
      if (step === 0) this.loadForSplats(this.address);
      for (let word = 0; word < this.words; word++) {
        const [inMemory, inRow] = [word * 4, word * rowBytes + at];
        if (this.transfer.kind === 'store') {
          code.get(this.address).get(data).memory(v128.load, inRow).data(v128.store, inMemory);
        } else {
          code.get(data);
          if (step === 0) this.pushSplat(word);
          else code.get(this.address).data(v128.load, inMemory);
          code.memory(v128.store, inRow);
        }
      }
    }
  }

  laneByLane(): void {
    this.eachLane(() => this.moveLane());
  }

  /** From now on, each lane's offset is in a window of its own, which is listed in the row at this address. */
  useWindows(row: number): void {
    if (this.code instanceof WideAssembler) this.code.i32(row).set(this.windows);
  }

  /** Loops over the lanes that are on, each in its window. */
  eachLane(body: () => void): void {
    const { code, loop, windows } = this;
    loop.activeLanes(() => {
      if (code instanceof WideAssembler) {
        code.get(windows).when(() => {
          loop.pushInRow(windows);
          code.memory(i32.load).setWindow();
        });
      }
      body();
    });
  }

  private loadForSplats(address: number): void {
    const { code, transfer } = this;
    code.get(address);
    if (transfer.bytes < 4) code.data(loadOpcode(transfer)).op(i32x4.splat);
    else if (transfer.bytes === 4) code.data(v128.load32_splat);
    else loadWhole(code, transfer.bytes);
    code.set(this.whole);
  }

  /** Pushes one word of what `loadForSplats` has read, for four lanes. */
  private pushSplat(word: number): Assembler {
    const { code, whole } = this;
    if (this.words === 1) return code.get(whole);
    return code.get(whole).get(whole).opWith(v128.shuffle, ...wordShuffle(word, word, word, word));
  }

  private copyRows(address: number, wordStride: number): void {
    const { code, rowBytes } = this;
    const { data } = this.locals;
    const loads = this.transfer.kind === 'load';
    for (let word = 0; word < this.words; word++) {
      for (let at = 0; at < rowBytes; at += 16) {
        const [inMemory, inRow] = [word * wordStride + at, word * rowBytes + at];
        if (loads) code.get(data).get(address).data(v128.load, inMemory).memory(v128.store, inRow);
        else code.get(address).get(data).memory(v128.load, inRow).data(v128.store, inMemory);
      }
    }
  }

  private findRows(): void {
    this.loop.pushInRow(this.locals.offsets);
    this.loop.pushInRow(this.locals.data);
    this.code.set(this.dataOfLane).set(this.offsetsOfLane);
  }

  /** The one that the loop is at. */
  moveLane(): void {
    this.findRows();
    this.code.get(this.offsetsOfLane).memory(i32.load).get(this.origin).op(i32.add).set(this.address);
    const { space } = this.access;
    if (this.transfer.kind === 'atomic') this.update(this.transfer);
    else if (this.words === 1 || space === 'local') this.moveWords();
    else if (space === 'global') this.moveWhole();
    else this.code.get(this.wordStride).i32(4).op(i32.eq).when(() => this.moveWhole(), () => this.moveWords());
  }

  private moveWhole(): void {
    const { code, transfer, address, whole, rowBytes, dataOfLane: data } = this;
    if (transfer.kind === 'load') loadWhole(code.get(address), transfer.bytes).set(whole);
    for (let word = 0; word < this.words; word++) {
      code.get(data);
      if (transfer.kind === 'load') code.get(whole).memoryLane(v128.store32_lane, word * rowBytes, word);
      else if (word === 0) code.memory(v128.load32_zero).set(whole);
      else code.get(whole).memoryLane(v128.load32_lane, word * rowBytes, word).set(whole);
    }
    if (transfer.kind === 'store') storeWhole(code, transfer.bytes, address, whole);
  }

  /** This moves a word or less, or any size in LDS and scratch, which only this worker reaches. */
  private moveWords(): void {
    const { code, transfer, address, dataOfLane: data } = this;
    const loads = transfer.kind === 'load';
    const interleaved = this.access.space === 'private' || this.access.space === 'generic';
    for (let word = 0; word < this.words; word++) {
      if (interleaved && word > 0) code.get(address).get(this.wordStride).op(i32.add).set(address);
      const [inMemory, inRow] = [interleaved ? 0 : word * 4, word * this.rowBytes];
      if (loads) code.get(data).get(address).data(loadOpcode(transfer), inMemory).memory(i32.store, inRow);
      else code.get(address).get(data).memory(i32.load, inRow).data(storeOpcode(transfer), inMemory);
    }
  }

  /** Other workers and the host share global memory, so there the update is a compare-and-swap loop. */
  private update({ update }: Extract<Transfer, { kind: 'atomic' }>): void {
    const { code, loop, address, words, rowBytes, locals } = this;
    const [old, data, second] = [0, 1, 2].map(() => Array.from({ length: words }, () => code.local(ValueType.i32)));
    const wide = words === 2;
    const type = wide ? i64 : i32;
    const seen = code.local(wide ? ValueType.i64 : ValueType.i32);

    for (const [row, part] of [[locals.data, data] as const, [locals.second, second] as const]) {
      for (const [word, local] of part.entries()) {
        loop.pushInRow(row);
        code.memory(i32.load, word * rowBytes).set(local);
      }
    }
    code.loop((retry) => {
      code.get(address).data(type.load).tee(seen);
      if (wide) code.op(i32.wrap_i64).set(old[0]).get(seen).i64(32).op(i64.shr_u).op(i32.wrap_i64);
      code.set(old[words - 1]).get(address);
      if (this.access.space !== 'local') code.get(seen);
      pushUpdated(code, update, [old, data, second]);
      if (this.access.space === 'local') code.data(type.store);
      else code.data(type.atomic_cmpxchg, 0, words + 1).get(seen).op(type.ne).jumpIf(retry);
    });
    for (const [word, local] of old.entries()) {
      loop.pushInRow(locals.result);
      code.get(local).memory(i32.store, word * rowBytes);
    }
  }
}
