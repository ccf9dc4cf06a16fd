/**
 * The sums of a matrix product, a tile of them at a time. A tile's sums stay in the CPU's registers throughout, and each
 * factor that is loaded serves several of them.
 */
import { Int, int } from '../isa/ir/integer.js';
import { leaf } from '../isa/ir/node.js';
import type { Factor, ProductStep, Term } from '../isa/ir/subroutine-steps.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, ValueType } from './assembler.js';
import { ExpressionCompiler } from './expression-compiler.js';
import { LocalPool } from './local-pool.js';
import { f32x4, f64x2, i32, i32x4, v128, wordShuffle } from './opcodes.js';
import { rowOffset } from './wave-code.js';

/** Rows start this many bytes past the address in a local. */
export interface RowAddress {
  readonly base: number;
  readonly offset: number;
}

export interface ProductBindings {
  readonly waveSize: WaveSize;
  readonly wave: number;
  readonly addend: RowAddress | undefined;
  readonly to: RowAddress;
}

interface Tile {
  /** These locals have its first result and its first lane. */
  readonly result: number;
  readonly lane: number;
  readonly results: number;
  readonly quads: number;
  /** Without this, the sums are only right if none is NaN. `fma-nans.ts` has the reason. */
  readonly choosesNaNs: boolean;
}

/** One result in four lanes: a local, or two for doubles. */
interface Sum {
  readonly result: number;
  readonly quad: number;
  readonly locals: readonly number[];
}

/** Eight sums keep the CPU's two multipliers busy, and leave registers for the factors. */
const TILE_VECTORS = 8;

const INTERLEAVED = [wordShuffle(0, 4, 1, 5), wordShuffle(2, 6, 3, 7)];
const SEPARATED = [wordShuffle(0, 2, 4, 6), wordShuffle(1, 3, 5, 7)];
const EXPONENT = 0x7f80_0000;

class ProductCompiler {
  /** The rows that a number takes. */
  private readonly words: number;
  private readonly rowBytes: number;
  private readonly floats: typeof f32x4 | typeof f64x2 | undefined;
  private readonly locals: LocalPool;
  private addresses = 1;

  constructor(
    private readonly code: Assembler,
    private readonly step: ProductStep,
    private readonly bindings: ProductBindings,
  ) {
    this.words = step.numbers === 'doubles' ? 2 : 1;
    this.rowBytes = bindings.waveSize * 4;
    this.floats = { singles: f32x4, doubles: f64x2, shortPairs: undefined }[step.numbers];
    this.locals = new LocalPool(code);
  }

  emit(): void {
    const { code, floats } = this;
    const { layout } = this.step;
    const quads = Math.min(layout.lanesPerRow / 4, 4 / this.words);
    const results = Math.min(layout.resultsPerColumn, TILE_VECTORS / this.words / quads, 4);
    const [result, lane, oneResult, oneLane] = [0, 1, 2, 3].map(() => code.local(ValueType.i32));
    const tile = { result, lane, results, quads, choosesNaNs: false };
    const one = { result: oneResult, lane: oneLane, results: 1, quads: 1, choosesNaNs: true };
    const redoOneByOne = (): void =>
      this.count(oneResult, result, results, 1, () =>
        this.count(oneLane, lane, 4 * quads, 4, () => this.store(one, this.sum(one))),
      );
    this.count(lane, undefined, this.bindings.waveSize, 4 * quads, () =>
      this.count(result, undefined, layout.results, results, () => {
        const sums = this.sum(tile);
        if (!floats) return this.store(tile, sums);
        this.pushAnyNaN(sums.flatMap(({ locals }) => locals), floats);
        code.when(redoOneByOne, () => this.store(tile, sums));
      }),
    );
  }

  /** Loops from the value of the local `first`, or from 0, which is a multiple of the power of two `length`. */
  private count(counter: number, first: number | undefined, length: number, stride: number, body: () => void): void {
    const { code } = this;
    (first === undefined ? code.i32(0) : code.get(first)).set(counter);
    code.loop((again) => {
      body();
      code.get(counter).i32(stride).op(i32.add).tee(counter).i32(length - 1).op(i32.and).jumpIf(again);
    });
  }

  /** Leaves out an addend that comes last. */
  private sum(tile: Tile): Sum[] {
    const { code, step, bindings } = this;
    const sums = Array.from({ length: tile.results * tile.quads }, (_, position) => ({
      result: Math.floor(position / tile.quads),
      quad: position % tile.quads,
      locals: this.takeVectors(this.words),
    }));
    if (step.addendFirst && bindings.addend) {
      const addend = this.locate(tile, bindings.addend);
      for (const sum of sums) this.loadQuad(addend.base, addend.offset + this.offsetOf(sum), sum.locals);
    }
    const [row, column] = [step.layout.rowOf, step.layout.columnOf].map((laneOf) => this.locateLane(tile, laneOf));
    const end = code.openBlock();
    const a = Array.from({ length: tile.results }, () => this.takeVectors(1)[0]);
    const b = this.takeVectors(this.words);
    const chosen = a.map(() => code.local(ValueType.i32));
    for (const [position, term] of step.terms.entries()) {
      const adds = position > 0 || step.addendFirst === true;
      // This jump is never taken. Without it, V8 would make all the loads first, and run out of registers.
      if (position > 0 && !tile.choosesNaNs) code.get(row.base).i32(position).op(i32.eq).jumpIf(end);
      for (const [result, local] of a.entries()) this.loadForRow(term, row, result, local, column, chosen[result]);
      for (let quad = 0; quad < tile.quads; quad++) {
        for (const { result, locals } of sums.filter((sum) => sum.quad === quad)) {
          if (term.skip || result === 0) this.loadQuad(term.skip ? chosen[result] : column.base, this.at(column, term.b) + 16 * quad, b);
          for (const [half, local] of locals.entries()) this.multiply(a[result], b[half], local, adds, tile.choosesNaNs);
        }
      }
    }
    code.close();
    return sums;
  }

  /** Loads a term's factor of A into every lane of `to`. In a sparse product, `chosen` takes the place of `column`. */
  private loadForRow({ a, skip }: Term, row: RowAddress, result: number, to: number, column: RowAddress, chosen: number): void {
    const { code } = this;
    const rowOf = (which: number): Int => this.step.layout.rowOf(int(which), int(0));
    const distance = 4 * Number(rowOf(result).sub(rowOf(0)).known);
    for (let word = 0; word < this.words; word++) {
      code.get(row.base).memory(v128.load32_splat, this.at(row, a) + distance + word * this.rowBytes);
    }
    if (this.words === 2) code.opWith(v128.shuffle, ...INTERLEAVED[0]);
    code.set(to);
    if (skip) code.get(row.base).memory(i32.load, this.at(row, skip) + distance).get(column.base).op(i32.add).set(chosen);
  }

  private multiply(a: number, b: number, sum: number, adds: boolean, choosesNaNs: boolean): void {
    const { code, floats } = this;
    const pushProduct = (): Assembler => code.get(a).get(b).op(floats?.mul ?? i32x4.dot_i16x8_s);
    if (!adds) {
      pushProduct();
    } else if (!floats) {
      pushProduct().get(sum).op(i32x4.add);
    } else {
      if (choosesNaNs) pushProduct();
      code.get(a).get(b).get(sum).op(floats.relaxed_madd);
      if (choosesNaNs) {
        pushProduct();
        pushProduct().op(floats.ne).op(i32x4.relaxed_laneselect);
      }
    }
    code.set(sum);
    if (this.step.addendFirst) this.flush(sum);
  }

  private flush(sum: number): void {
    if (!this.step.flushes) return;
    const { code } = this;
    code.get(sum).get(sum).i32(EXPONENT).op(i32x4.splat).op(v128.and).i32(0).op(i32x4.splat).op(i32x4.eq);
    code.i32(1).op(i32x4.shr_u).op(v128.andnot).set(sum);
  }

  private pushAnyNaN(sums: readonly number[], floats: typeof f32x4 | typeof f64x2): void {
    const pushTotal = (terms: readonly number[]): Assembler => {
      if (terms.length === 1) return this.code.get(terms[0]);
      pushTotal(terms.slice(0, terms.length >> 1));
      return pushTotal(terms.slice(terms.length >> 1)).op(floats.add);
    };
    const [total] = this.takeVectors(1);
    pushTotal(sums).tee(total).get(total).op(floats.ne).op(v128.any_true);
  }

  private store(tile: Tile, sums: readonly Sum[]): void {
    const { code, bindings } = this;
    const addend = bindings.addend && !this.step.addendFirst && this.locate(tile, bindings.addend);
    const to = this.locate(tile, bindings.to);
    for (const sum of sums) {
      const [first, second] = sum.locals;
      if (addend) {
        code.get(first).get(addend.base).memory(v128.load, addend.offset + this.offsetOf(sum));
        code.op(this.floats?.add ?? i32x4.add).set(first);
        this.flush(first);
      }
      for (let word = 0; word < this.words; word++) {
        code.get(to.base).get(first);
        if (this.words === 2) code.get(second).opWith(v128.shuffle, ...SEPARATED[word]);
        code.memory(v128.store, to.offset + this.offsetOf(sum) + word * this.rowBytes);
      }
    }
  }

  private loadQuad(base: number, offset: number, to: readonly number[]): void {
    const { code } = this;
    for (const [word, local] of to.entries()) code.get(base).memory(v128.load, offset + word * this.rowBytes).set(local);
    if (to.length === 1) return;
    for (const pattern of INTERLEAVED) code.get(to[0]).get(to[1]).opWith(v128.shuffle, ...pattern);
    code.set(to[1]).set(to[0]);
  }

  /** Where the tile's first sum lies among some rows. */
  private locate({ result, lane }: Tile, { base, offset }: RowAddress): RowAddress {
    this.code.get(result).i32(this.words * this.bindings.waveSize).op(i32.mul).get(lane).op(i32.add);
    return this.addWords(base, offset);
  }

  /** Where the wave's rows start, for the lane that the layout names. */
  private locateLane(tile: Tile, laneOf: (result: Int, lane: Int) => Int): RowAddress {
    const { code, locals } = this;
    const { waveSize, wave } = this.bindings;
    const { node } = laneOf(new Int(leaf('argument', 0)), new Int(leaf('argument', 1)));
    const bindings = { waveSize, wave, lane: -1, quad: -1, arguments: [tile.result, tile.lane] };
    new ExpressionCompiler(code, locals, bindings, [node]).scalar(node);
    return this.addWords(wave, 0);
  }

  /**
   * Takes a count of words from the stack. V8 spends a register on each offset that two accesses share, so each address
   * moves a different amount from its local to its offset.
   */
  private addWords(base: number, offset: number): RowAddress {
    const local = this.code.local(ValueType.i32);
    const moved = this.addresses++ % 16;
    this.code.i32(2).op(i32.shl).get(base).op(i32.add).i32(moved).op(i32.sub).set(local);
    return { base: local, offset: offset + moved };
  }

  private at({ offset }: RowAddress, { row, lane }: Factor): number {
    return offset + rowOffset(row, this.bindings.waveSize) + 4 * lane;
  }

  private offsetOf({ result, quad }: Sum): number {
    return result * this.words * this.rowBytes + 16 * quad;
  }

  private takeVectors(count: number): number[] {
    return Array.from({ length: count }, () => this.locals.take(ValueType.v128));
  }
}

export function emitProduct(code: Assembler, step: ProductStep, bindings: ProductBindings): void {
  new ProductCompiler(code, step, bindings).emit();
}
