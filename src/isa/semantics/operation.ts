import { EXCEPTIONS, type Exception } from '../exceptions.js';
import type { Instruction, Modifiers, Operand, Operands } from '../instruction.js';
import type { Action, Phase, Write } from '../ir/effects.js';
import type { Float } from '../ir/float.js';
import { Bool, type Int, type IntLike, int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import { ballot, FIRST_TEMPORARY_ROW, gather, laneBit, scalar, vector } from '../ir/state.js';
import { Scalar } from '../registers.js';
import type { WaveSize } from '../targets.js';
import { laneRoute } from './dpp.js';
import { ExceptionLog, type Raised } from './exceptions.js';
import { type Context, type FloatWidth, notesExceptions } from './mode.js';
import { Precision } from './precision.js';
import { selectedPart, withSelectedPart } from './sdwa.js';
import { dwordsOf, laneMask, longOf, registerOf, Unsupported, type WideType, wordOf } from './sources.js';

/** Describes one instruction by calling the operation's readers and writers. */
export type Meaning = (op: Operation) => void;

/** A key lists, between spaces, every name that the targets have for an instruction. */
export type Meanings = Readonly<Record<string, Meaning>>;

/** This source number stands for the destination's old value. */
export const DESTINATION = 3;

const ROLES = ['src0', 'src1', 'src2', 'dst'] as const;
const DPP_ROW = FIRST_TEMPORARY_ROW + 4;
const OUTPUT_MULTIPLIERS = [1, 2, 4, 0.5];

/** The other 16-bit instructions of gfx9 clear the rest of their register. */
const KEEPS_OTHER_HALF =
  /^v_((mad|madak|madmk|mac|fma|div_fixup|min3|max3|med3)_[fiu]16|(add|sub)_i16|bitop3_b16|ashr_pk_[iu]8_i32)$/;

/** A result that is clamped raises nothing, and one with an output multiplier is never inexact. */
function silencedBy({ name, modifiers }: Instruction): readonly Exception[] {
  const clampsFloat = modifiers.clamp === 1 && !/^v_(cmp|cvt_[iu]\d)/.test(name);
  return clampsFloat ? EXCEPTIONS : modifiers.omod ? ['underflow', 'inexact'] : [];
}

/** One instruction being described. Its readers and writers apply every operand modifier, so meanings know none. */
export class Operation {
  readonly operands: Operands;
  readonly modifiers: Modifiers;
  readonly waveSize: WaveSize;
  /** An instruction sets this if its write to exec says nothing about the program's own control flow. */
  borrowsExec = false;
  /** It is undefined unless the wave needs to know the exceptions. */
  readonly exceptions: ExceptionLog | undefined;

  private readonly phases: Phase[] = [];
  private writes: Write[] = [];
  private enabled = Bool.of(true);

  constructor(
    readonly instruction: Instruction,
    readonly pc: number,
    readonly context: Context,
  ) {
    this.operands = instruction.operands;
    this.modifiers = instruction.modifiers;
    this.waveSize = context.waveSize;
    this.exceptions = notesExceptions(context) ? new ExceptionLog(silencedBy(instruction)) : undefined;
    if (instruction.extension?.startsWith('dpp') && this.operands.src0)
      this.operands = { ...this.operands, src0: this.fetchFromOtherLanes() };
  }

  get sourceCount(): number {
    return this.operands.src2 ? 3 : this.operands.src1 ? 2 : 1;
  }

  get clamps(): boolean {
    return this.modifiers.clamp === 1;
  }

  get exec(): Long {
    return laneMask(Scalar.execLo, this.waveSize);
  }

  get scc(): Bool {
    return scalar(Scalar.scc).ne(0);
  }

  get raised(): Raised {
    const bits = this.enabled.toMask().and(this.exceptions?.bits ?? 0);
    return { bits, isScalar: /^(v_)?s_/.test(this.instruction.name) };
  }

  precision(width: FloatWidth): Precision {
    return Precision.of(this.context, width, this.exceptions);
  }

  source(source: number): Operand {
    const operand = this.operands[ROLES[source]];
    if (!operand) throw new Unsupported();
    return operand;
  }

  /** Returns whether a source's bit is set in a modifier. */
  has(modifier: 'neg' | 'abs' | 'negHi' | 'opSel' | 'opSelHi', source: number): boolean {
    return (((this.modifiers[modifier] ?? 0) >> source) & 1) === 1;
  }

  word(source: number, holdsHalf = false): Int {
    return selectedPart(wordOf(this.source(source), this.waveSize, holdsHalf), source, this.modifiers);
  }

  long(source: number, type: WideType = 'unsigned'): Long {
    return longOf(this.source(source), this.waveSize, type);
  }

  short(source: number, signed = false, holdsHalf = false): Int {
    const first = this.inHighHalf(source) ? 16 : 0;
    const word = this.word(source, holdsHalf);
    return signed ? word.signedField(first, 16) : word.field(first, 16);
  }

  /** The bits of a float, after `abs` and `neg`. */
  floatBits(source: number, width: FloatWidth): Long {
    if (width !== 64) {
      const bits = width === 16 ? this.short(source, false, true) : this.word(source);
      return Long.unsigned(this.withSignModifiers(bits, source, width));
    }
    const { low, high } = this.long(source, 'double');
    return new Long(low, this.withSignModifiers(high, source, 32));
  }

  float(source: number, precision: Precision): Float {
    if (precision.width !== 64) return precision.decode(this.floatBits(source, precision.width));
    // Whole doubles stay in one piece from one instruction to the next.
    const value = precision.decode(this.long(source, 'double'));
    const magnitude = this.has('abs', source) ? value.abs() : value;
    return this.has('neg', source) ? magnitude.neg() : magnitude;
  }

  /** This lane's bit of a mask. */
  laneFlag(source: number): Bool {
    return laneBit(this.waveSize === 64 ? this.long(source) : Long.unsigned(this.word(source)), this.waveSize);
  }

  setWord(value: IntLike): void {
    const old = wordOf(this.source(DESTINATION), this.waveSize);
    this.setWords([withSelectedPart(old, int(value), this.modifiers)]);
  }

  setLong({ low, high }: Long): void {
    this.setWords([low, high]);
  }

  /** Drops the words that the destination has no room for. */
  setWords(values: readonly Int[], destination: Operand = this.source(DESTINATION)): void {
    const first = registerOf(destination);
    for (const [position, value] of values.slice(0, dwordsOf(destination)).entries()) {
      if (destination.kind === 'vector') this.setRow(first + position, value);
      else this.setScalar(first === Scalar.null ? first : first + position, value);
    }
  }

  /** Writes the low 16 bits of `value`. */
  setShort(value: Int): void {
    const keepsRest = this.context.target.keepsOtherHalf || KEEPS_OTHER_HALF.test(this.instruction.name);
    if (keepsRest && this.source(DESTINATION).kind === 'vector' && this.instruction.extension !== 'sdwa') {
      this.setWord(this.word(DESTINATION).withField(this.inHighHalf(DESTINATION) ? 16 : 0, 16, value));
    } else {
      this.setWord(value.and(0xffff));
    }
  }

  withOutputModifiers(value: Float, precision: Precision): Float {
    const multiplied = this.multiplied(value, precision);
    return this.clamps ? precision.clamp(multiplied) : multiplied;
  }

  setFloat(value: Float, precision: Precision, canBeDenormal = true): void {
    const encoding = canBeDenormal ? precision : precision.keepingDenormals();
    const bits = encoding.encode(this.withOutputModifiers(value, precision));
    if (precision.width === 16) this.setShort(bits.low);
    else if (precision.width === 32) this.setWord(bits.low);
    else this.setLong(bits);
  }

  /** Writes a bit for each lane, and zero for those that are inactive. */
  setMask(condition: Bool, register: number = registerOf(this.operands.sdst)): void {
    const { low, high } = ballot(condition.and(this.enabled), this.waveSize);
    this.setWords([low, high], { kind: 'scalar', index: register, dwords: this.waveSize / 32 });
  }

  setScc(condition: Bool): void {
    this.setScalar(Scalar.scc, condition.toInt());
  }

  setScalar(index: number, value: IntLike): void {
    if (index !== Scalar.null) this.writes.push({ kind: 'scalar', index, value: int(value) });
  }

  setRow(index: number, value: Int): void {
    this.writes.push({ kind: 'vector', index, value: this.enabled.select(value, vector(index)) });
  }

  setLane(index: number, lane: Int, value: Int): void {
    this.writes.push({ kind: 'lane', index, lane, value });
  }

  /** What is described after this sees the writes so far. */
  endPhase(action?: Action): void {
    this.phases.push({ writes: this.writes, action });
    this.writes = [];
  }

  finish(): Phase[] {
    const setsExec = this.writes.some(
      ({ kind, index, value }) =>
        kind === 'scalar' && (index === Scalar.execLo || index === Scalar.execHi) && value.known === undefined,
    );
    if (this.writes.length > 0) this.endPhase(setsExec && !this.borrowsExec ? { kind: 'lanesDiverged' } : undefined);
    return this.phases;
  }

  private inHighHalf(source: number): boolean {
    const operand = this.source(source);
    return (operand.kind === 'vector' && operand.high === true) || this.has('opSel', source);
  }

  private withSignModifiers(bits: Int, source: number, width: number): Int {
    const sign = 1 << (width - 1);
    return bits.and(this.has('abs', source) ? ~sign : -1).xor(this.has('neg', source) ? sign : 0);
  }

  private multiplied(value: Float, { mode, minNormal }: Precision): Float {
    const { omod } = this.modifiers;
    const applies = this.context.target.alwaysAppliesOmod || (mode.flushesResults && !mode.ieee);
    // Adding zero turns -0 into +0.
    return omod && applies ? value.mul(OUTPUT_MULTIPLIERS[omod]).flushed(minNormal).add(0) : value;
  }

  private fetchFromOtherLanes(): Operand {
    const source = this.source(0);
    const { from, readable, enabled } = laneRoute(this.instruction, this.waveSize);
    if (source.kind !== 'vector') throw new Unsupported();
    for (let word = 0; word < source.dwords; word++) {
      this.setRow(DPP_ROW + word, readable.select(gather(source.index + word, from), int(0)));
    }
    this.endPhase();
    this.enabled = enabled;
    return { ...source, index: DPP_ROW };
  }
}

/** Makes one entry of a table for each of `variants`. */
export function forEach<T>(variants: readonly T[], describe: (variant: T) => Meanings): Meanings {
  return Object.assign({}, ...variants.map(describe));
}

/** Puts each of the space-separated `stems` in place of the `*` in each of the space-separated `patterns`. */
export function named(patterns: string, stems: string): string {
  return stems.replaceAll(/\S+/g, (stem) => patterns.replaceAll('*', stem));
}
