/** The steps of a matrix product: each factor is unpacked once, into a temporary row, and then the products are summed. */
import type { Operand } from '../instruction.js';
import type { RowRange } from '../ir/effects.js';
import { single } from '../ir/float.js';
import { type Int, int } from '../ir/integer.js';
import { FIRST_TEMPORARY_ROW, gather, gatherForQuad, laneId, vector } from '../ir/state.js';
import type { Factor, Rows, SubroutineStep, Term } from '../ir/subroutine-steps.js';
import { bitsOf, floatWord } from './factors.js';
import { joinHalves } from './half.js';
import {
  ADDEND,
  exceptionsOf,
  type MatrixArithmetic,
  type MatrixTypes,
  matrixArithmetic,
  type Words,
} from './matrix-arithmetic.js';
import type { ElementPlace, MatrixLayout } from './matrix-layout.js';
import type { Operation } from './operation.js';
import { wordOf } from './sources.js';

/** The input that has a sparse product's indices, or the first of the two scales. */
const EXTRA = 3;

/** So many factors share a scale. */
const SCALE_BLOCK = 32;

export interface MatrixProduct {
  readonly types: MatrixTypes;
  readonly size: number;
  readonly depth: number;
  readonly sparse: boolean;
  readonly layout: MatrixLayout;
  /** A, B, C, and any indices or scales. */
  readonly inputs: readonly RowRange[];
  /** D has some of C's registers, but not all. */
  readonly overlapsAddend: boolean;
}

function count<T>(length: number, valueAt: (position: number) => T): T[] {
  return Array.from({ length }, (_, position) => valueAt(position));
}

export function scalesOf({ operands: { scaleA, scaleB } }: Operation): Operand[] {
  return scaleA && scaleB ? [scaleA, scaleB] : [];
}

/** The register of a sparse product's indices has room for several sets of them. */
function indexSet({ context, modifiers: { cbsz, abid = 0, opSel = 0 } }: Operation): number {
  if (context.target.matrixLayout !== 'mfma') return opSel & 3;
  return cbsz ? 0 : abid;
}

/** An instance gives its steps once. */
export class MatrixSteps {
  private readonly steps: SubroutineStep[] = [];
  private readonly arithmetic: MatrixArithmetic;
  private readonly layout: MatrixLayout;
  /** This is the input that holds C, unless C is a constant or a scalar. */
  private readonly addendInput: number | undefined;
  private nextRow = FIRST_TEMPORARY_ROW;

  constructor(
    private readonly op: Operation,
    private readonly product: MatrixProduct,
  ) {
    this.arithmetic = matrixArithmetic(op, product.types);
    this.layout = product.layout;
    this.addendInput = product.sparse || op.source(ADDEND).kind === 'vector' ? ADDEND : undefined;
  }

  forResults(): SubroutineStep[] {
    const { arithmetic, layout } = this;
    if (arithmetic.finish) return this.withFinish(arithmetic.finish);
    const terms = this.unpackTerms();
    const registers = this.addendRegisters();
    const words = this.readAddend(registers).flat();
    const isReady = words.every(({ node }, position) => node === registers[position].node);
    const addend: Rows =
      isReady && this.addendInput !== undefined && !this.product.overlapsAddend
        ? { input: ADDEND }
        : { temporary: this.keep(words, this.addendInput) };
    return [...this.steps, { kind: 'product', ...arithmetic.summing, layout, terms, addend, to: 'output' }];
  }

  /** The output is each lane's exceptions. It is for doubles alone. */
  forExceptions(): SubroutineStep[] {
    const { layout } = this;
    const terms = this.unpackTerms();
    const addend = this.keep(this.readAddend(this.addendRegisters()).flat(), this.addendInput);
    const read = ({ row, lane }: Factor, first: Int): Words => count(2, (word) => gather(row + word, first.add(lane)));
    const sums = count(layout.results, (result) => {
      const [row, column] = [layout.rowOf(int(result), laneId()), layout.columnOf(int(result), laneId())];
      return {
        pairs: terms.map(({ a, b }) => [read(a, row), read(b, column)]),
        addend: count(2, (word) => vector(addend + 2 * result + word)),
      };
    });
    return [...this.steps, { kind: 'lanes', values: [exceptionsOf(sums)], to: 'output' }];
  }

  private withFinish(finish: NonNullable<MatrixArithmetic['finish']>): SubroutineStep[] {
    const { arithmetic, layout, product } = this;
    const scales = scalesOf(this.op).map((operand, factor) => this.unpackScale(operand, factor));
    const blocks = count(scales.length > 0 ? product.depth / SCALE_BLOCK : 1, () => this.reserve(layout.results));
    const afterSums = this.nextRow;
    const terms = this.unpackTerms();
    const length = terms.length / blocks.length;
    for (const [block, temporary] of blocks.entries()) {
      const own = terms.slice(block * length, (block + 1) * length);
      this.steps.push({ kind: 'product', numbers: arithmetic.summing.numbers, layout, terms: own, to: { temporary } });
    }

    // The largest products leave no room for C until their factors are done with.
    this.nextRow = afterSums;
    const firstOfC = this.keep(this.addendRegisters(), this.addendInput);
    const c = count(product.inputs[ADDEND].count, (word) => vector(firstOfC + word));
    const d = [...c];
    const bits = bitsOf(product.types[ADDEND]);
    // The scales of a block lie in the lanes that would hold its factors if they had 4 bits.
    const firstLanes = scales.length > 0 ? blocks.map((_, block) => block * product.size) : [];
    const scalesOfB = firstLanes.map((first) =>
      gather(
        scales[1],
        laneId()
          .and(product.size - 1)
          .add(first),
      ),
    );
    for (const [result, [addend]] of this.readAddend(c).entries()) {
      const row = layout.rowOf(int(result), laneId());
      const own = firstLanes.map((first, block) => [gatherForQuad(scales[0], row.add(first)), scalesOfB[block]]);
      const value = finish(
        blocks.map((first) => vector(first + result)),
        addend,
        own,
      );
      const element = layout.inResult(result);
      const at = (element * bits) >> 5;
      d[at] = bits === 16 ? d[at].withField((element % 2) * 16, 16, value) : value;
    }
    return [...this.steps, { kind: 'lanes', values: d, to: 'output' }];
  }

  /** Integers go two to a word, except in a sparse product, where each factor of A picks its own of B. */
  private unpackTerms(): Term[] {
    const { arithmetic, layout, op } = this;
    const { depth, sparse, types } = this.product;
    const isInteger = arithmetic.summing.numbers === 'shortPairs';
    const perWord = isInteger && !sparse ? 2 : 1;
    const unpack = (source: number, registers: Words, last: ElementPlace): ((place: ElementPlace) => Factor) => {
      const elements = count((last.element + 1) / perWord, (position) => {
        const read = (next: number): Words => arithmetic.read(source, registers, position * perWord + next);
        if (!isInteger) return read(0);
        return [joinHalves(read(0)[0], sparse ? int(0) : read(1)[0])];
      });
      // Only halves take longer to convert than to compare and copy.
      const first = this.keep(elements.flat(), source, types[source] === 'f16' ? layout.period : undefined);
      return ({ lane, element }) => ({ lane, row: first + (element / perWord) * elements[0].length });
    };
    const depthOfA = sparse ? depth / 2 : depth;
    const lastOfA = layout.inRow(depthOfA - 1);
    const inA = unpack(0, this.registersOf(0), lastOfA);
    const inB = unpack(1, this.registersOf(1, layout.sourceOfB), layout.inColumn(depth - 1));
    if (!sparse) {
      return count(depth / perWord, (k) => ({
        a: inA(layout.inRow(k * perWord)),
        b: inB(layout.inColumn(k * perWord)),
      }));
    }

    // The four factors that an index chooses from lie in one lane, in consecutive rows.
    const perLane = lastOfA.element + 1;
    const indexOf = (element: number): Int =>
      vector(0)
        .shr(2 * (indexSet(op) * perLane + element))
        .and(3);
    const skips = this.keep(
      count(perLane, (element) => indexOf(element).shl(Math.log2(4 * op.waveSize))),
      EXTRA,
    );
    return count(depthOfA, (k) => {
      const { lane, element } = layout.inRow(k);
      return { a: inA({ lane, element }), b: inB(layout.inColumn((k >> 1) * 4)), skip: { lane, row: skips + element } };
    });
  }

  /** Returns the row that has the scale of a factor. */
  private unpackScale(operand: Operand, factor: number): number {
    const { op } = this;
    if (operand.kind === 'float') return this.keep([single(operand.value).exponent]);
    const first = 8 * (2 * Number(op.has('opSelHi', factor)) + Number(op.has('opSel', factor)));
    if (operand.kind === 'vector') return this.keep([vector(0).field(first, 8)], EXTRA + factor);
    return this.keep([wordOf(operand, op.waveSize).field(first, 8)]);
  }

  private registersOf(input: number, sourceLane?: (lane: Int) => Int): Words {
    const lane = sourceLane?.(laneId());
    return count(this.product.inputs[input].count, (row) => (lane ? gather(row, lane) : vector(row)));
  }

  /** A constant stands for every element of C. */
  private addendRegisters(): Words {
    if (this.addendInput !== undefined) return this.registersOf(this.addendInput);
    const type = this.product.types[ADDEND];
    const { low, high } = this.op.long(ADDEND, 'double');
    const word = floatWord(this.op, type, ADDEND);
    const repeated = type === 'f64' ? [low, high] : [bitsOf(type) === 16 ? joinHalves(word, word) : word];
    return count(this.product.inputs[ADDEND].count, (position) => repeated[position % repeated.length]);
  }

  private readAddend(registers: Words): Words[] {
    const { arithmetic, layout } = this;
    return count(layout.results, (result) => arithmetic.read(ADDEND, registers, layout.inResult(result)));
  }

  private reserve(rows: number): number {
    this.nextRow += rows;
    return this.nextRow - rows;
  }

  /** Returns the first of the temporary rows that will hold the values. */
  private keep(values: Words, input?: number, period?: number): number {
    const temporary = this.reserve(values.length);
    this.steps.push({ kind: 'lanes', input, values, period, to: { temporary } });
    return temporary;
  }
}
