/**
 * The arithmetic exceptions that an instruction raises. They follow from the floats that it reads and from those that it
 * rounds, which `Precision` reports here, by the rules of IEEE 754.
 */
import { ALL_EXCEPTIONS, EXCEPTIONS, type Exception } from '../exceptions.js';
import type { Phase, Write } from '../ir/effects.js';
import type { Float } from '../ir/float.js';
import { Bool, type Int, int } from '../ir/integer.js';
import { ballot, EXCEPTION_ROW, scalar, TEMPORARY_SCALAR, vector } from '../ir/state.js';
import { Scalar } from '../registers.js';
import { EXACT, type Loss, Losses } from './exactness.js';
import { type Context, enabledTraps } from './mode.js';

const NEVER = Bool.of(false);

export interface FloatRange {
  readonly minNormal: number;
  /** Twice the largest power of two. */
  readonly limit: number;
}

interface NotedOperand {
  readonly value: Float;
  readonly minNormal: number;
}

export class ExceptionLog {
  private readonly raised = new Map<Exception, Bool>();
  private readonly losses = new Losses();
  /** The operands that have been read since the last result. */
  private operands: NotedOperand[] = [];

  /** The instruction never raises those in `silenced`. */
  constructor(private readonly silenced: readonly Exception[] = []) {}

  /** A bit for each exception, in each lane. */
  get bits(): Int {
    this.endElement(NEVER);
    return [...this.raised].reduce(
      (bits, [exception, when]) => bits.or(when.toMask().and(1 << EXCEPTIONS.indexOf(exception))),
      int(0),
    );
  }

  raise(exception: Exception, when: Bool): void {
    if (!this.silenced.includes(exception)) this.raised.set(exception, when.or(this.raised.get(exception) ?? NEVER));
  }

  operand(value: Float, minNormal: number): void {
    this.operands.push({ value, minNormal });
    this.losses.assume(value, EXACT);
  }

  /** This is for a value that stands for a rounded one, and was not worked out by arithmetic. */
  assume(value: Float, loss: Loss): void {
    this.losses.assume(value, loss);
  }

  /** The register will hold `value` as `stored`. After a partial result, the operands also count for the next one. */
  result(value: Float, stored: Float, { minNormal, limit }: FloatRange, isPartial = false): void {
    const { inexact: wasRounded, tooLarge } = this.losses.of(value.node);
    const isOrdinary = this.anyOperand((operand) => operand.isFinite().not())
      .or(value.isNaN())
      .not();
    const inexact = isOrdinary.and(wasRounded.or(stored.ne(value)));
    const isPole = isOrdinary.and(value.isInfinite()).and(wasRounded.not());
    const invalid = value.isNaN().and(this.anyOperand((operand) => operand.isNaN()).not());
    this.raise('invalid', invalid);
    this.raise('divideByZero', isPole);
    this.raise('overflow', inexact.and(tooLarge.or(stored.isFinite().not()).or(value.abs().ge(limit))));
    this.raise('underflow', inexact.and(stored.abs().lt(minNormal)));
    this.raise('inexact', inexact);
    if (!isPartial) this.endElement(invalid.or(isPole));
  }

  /** A denormal operand goes unreported beside a NaN, and where the operation has no finite answer. */
  private endElement(hasNoAnswer: Bool): void {
    const isDenormal = this.anyOperand((value, minNormal) => value.ne(0).and(value.abs().lt(minNormal)));
    const [hasNaN, signals] = [this.anyOperand((each) => each.isNaN()), this.anyOperand((each) => each.isSignaling())];
    this.raise('invalid', signals);
    this.raise('denormal', isDenormal.and(hasNoAnswer.or(hasNaN).not()));
    this.operands = [];
  }

  private anyOperand(test: (value: Float, minNormal: number) => Bool): Bool {
    return this.operands.reduce((any, { value, minNormal }) => any.or(test(value, minNormal)), NEVER);
  }
}

/** What one instruction raises. */
export interface Raised {
  readonly bits: Int;
  /** The scalar unit has no lanes, and ignores exec. */
  readonly isScalar: boolean;
}

function setScalar(index: number, value: Int): Write {
  return { kind: 'scalar', index, value };
}

/**
 * Adds the flags and the trap to an instruction's phases. The exceptions are worked out just before the last phase, which
 * may overwrite the operands. The trap comes after it, so the result is written, as it is on hardware.
 */
export function withExceptions(phases: Phase[], { bits, isScalar }: Raised, context: Context): Phase[] {
  if (bits.known === 0) return phases;
  const enabled = enabledTraps(context);
  const inLanes = (mask: number): Bool => vector(EXCEPTION_ROW).and(mask).ne(0);
  const inWave = (mask: number): Int => ballot(inLanes(mask), context.waveSize).ne(0).toMask().and(mask);
  const flags = isScalar ? bits : EXCEPTIONS.reduce((all, _, bit) => all.or(inWave(1 << bit)), int(0));
  const noted = [setScalar(Scalar.trapStatus, scalar(Scalar.trapStatus).or(flags.and(ALL_EXCEPTIONS)))];
  const trap: Phase[] = [];
  if (enabled !== 0) {
    const { low, high } = isScalar ? { low: int(0), high: int(0) } : ballot(inLanes(enabled), context.waveSize);
    noted.push(...[low, high, flags.and(enabled)].map((value, word) => setScalar(TEMPORARY_SCALAR + word, value)));
    trap.push({ writes: [], action: { kind: 'exception', when: scalar(TEMPORARY_SCALAR + 2).ne(0) } });
  }
  const inRow: Phase[] = isScalar ? [] : [{ writes: [{ kind: 'vector', index: EXCEPTION_ROW, value: bits }] }];
  return [...phases.slice(0, -1), ...inRow, { writes: noted }, ...phases.slice(-1), ...trap];
}
