// Number formats as the OCP's MX specification and IEEE 754 define them, and a wave's registers as plain words.
import { seededRandom } from '../../support/random.ts';

export interface Format {
  readonly bits: number;
  readonly fraction: number;
  /** The largest finite value. */
  readonly largest: number;
  /** What the codes beyond it stand for, if there are any. */
  readonly beyond?: 'nan' | 'infinity';
}

export const FORMATS: Readonly<Record<string, Format>> = {
  f32: { bits: 32, fraction: 23, largest: 2 ** 128 - 2 ** 104, beyond: 'infinity' },
  f16: { bits: 16, fraction: 10, largest: 65504, beyond: 'infinity' },
  bf16: { bits: 16, fraction: 7, largest: 2 ** 128 - 2 ** 120, beyond: 'infinity' },
  fp8: { bits: 8, fraction: 3, largest: 448, beyond: 'nan' },
  bf8: { bits: 8, fraction: 2, largest: 57344, beyond: 'infinity' },
  fp6: { bits: 6, fraction: 3, largest: 7.5 },
  bf6: { bits: 6, fraction: 2, largest: 28 },
  fp4: { bits: 4, fraction: 1, largest: 6 },
};

export const biasOf = ({ bits, fraction }: Format) => 2 ** (bits - fraction - 2) - 1;

export function decode(format: Format, code: number): number {
  const { bits, fraction, largest, beyond } = format;
  const magnitude = code % 2 ** (bits - 1);
  const [exponent, digits] = [Math.floor(magnitude / 2 ** fraction), magnitude % 2 ** fraction];
  const value = ((exponent ? 2 ** fraction : 0) + digits) * 2 ** (Math.max(exponent, 1) - biasOf(format) - fraction);
  if (value > largest && (beyond === 'nan' || digits > 0)) return Number.NaN;
  return (code === magnitude ? 1 : -1) * (value > largest ? Infinity : value);
}

/** Ties go to even. With `random`, from 0 to 1, the value goes up by chance. */
export function rounded(format: Format, value: number, random?: number): number {
  const { fraction, largest, beyond } = format;
  const magnitude = Math.abs(value);
  const step = 2 ** (Math.max(Math.floor(Math.log2(magnitude)), 1 - biasOf(format)) - fraction);
  const [below, rest] = [Math.floor(magnitude / step), (magnitude / step) % 1];
  const goesUp = random === undefined ? rest > 0.5 || (rest === 0.5 && below % 2 === 1) : rest + random >= 1;
  const result = Number.isFinite(value) ? (below + Number(goesUp)) * step : magnitude;
  const tooLarge = beyond === 'nan' ? Number.NaN : beyond ? Infinity : largest;
  return (value < 0 || Object.is(value, -0) ? -1 : 1) * (result > largest ? tooLarge : result);
}

export const random = seededRandom(950);
export const range = (length: number) => Array.from({ length }, (_, index) => index);
export const randomBits = (bits: number) => range(bits).reduce((code) => 2 * code + Number(random.chance(0.5)), 0);

export const DWORDS = 32;

/** One operand in every lane. Its elements are packed from the lowest bit. */
export class Registers {
  constructor(readonly words = Uint32Array.from({ length: 64 * DWORDS }, (_, index) => index * 0x9e37_79b1)) {}

  get(lane: number, element: number, bits: number): number {
    const [word, shift] = [lane * DWORDS + ((element * bits) >> 5), (element * bits) & 31];
    const low = this.words[word] >>> shift;
    return (shift + bits > 32 ? low + (this.words[word + 1] % 2 ** bits) * 2 ** (32 - shift) : low) % 2 ** bits;
  }

  /** Sets the first `count` elements of each lane. */
  fill(count: number, bits: number, codeOf: (lane: number) => number): this {
    for (const lane of range(64)) {
      const all = range(count).reduce((sum) => (sum << BigInt(bits)) | BigInt(codeOf(lane)), 0n);
      for (const word of range(Math.ceil((count * bits) / 32)))
        this.words[lane * DWORDS + word] = Number(BigInt.asUintN(32, all >> BigInt(32 * word)));
    }
    return this;
  }
}

export interface Trial {
  /** A call of one of clang's builtins, in which `A(type)` to `D(type)` are the operands. Its result goes to C. */
  readonly call: string;
  readonly operands: readonly [a: Registers, b: Registers, c: Registers, d: Registers];
  /** Pairs of what the device gave and what it should have. */
  compare(result: Registers): (readonly [number, number])[];
}

const VECTORS = { f32: 'float', f16: 'half', bf16: '__bf16' };

/** The type in which a builtin takes so many elements. */
export function typeOf(name: string, count: number): string {
  const length = VECTORS[name] ? count : Math.ceil((count * (FORMATS[name]?.bits ?? 8)) / 32);
  return length === 1 ? (VECTORS[name] ?? 'uint') : `VECTOR(${VECTORS[name] ?? 'int'}, ${length})`;
}
