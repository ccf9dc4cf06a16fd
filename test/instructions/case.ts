// The words that the tables in cases/ are written in. Their results are worked out from AMD's ISA manuals.

/** A negative number stands for its two's complement. A bigint fills two registers, and an array one each. */
type Words = number | bigint | boolean | readonly (number | bigint)[];

/**
 * Keys are `v0` to `v55`, `s4` to `s19`, `m0`, `scc`, the lane masks `vcc` and `exec`, and `lds` and `global`. The last
 * two are 16 bytes for each lane, at `v60` in LDS and at `v60, s[24:25]` or `v[62:63]` in global memory. From
 * gfx942 and gfx11 on, `scratch` is the lane's own 16 bytes.
 */
export type State = Readonly<Record<string, Words | ((lane: number, waveSize: number) => Words)>>;

export interface Case {
  /**
   * Instructions, with `;` between them. Each machine has its own spelling of `vcc`, of `RETURN` (an atomic returns the
   * old value), of `FLAGS` (the exception flags) and of `RAW_BUFFER` (the last word of a buffer descriptor).
   */
  readonly text: string;
  readonly given: State;
  readonly expected: State;
  /** Narrows the machines, such as `gfx1100 wave64`, from all those for which the text assembles. */
  readonly only?: RegExp;
}

export function check(text: string, given: State, expected: State, only?: RegExp): Case {
  return { text, given, expected, only };
}

/** `name v0, v1, ...`, for sources of one register each. Modifiers follow the name. */
export function vector(nameAndModifiers: string, sources, result, only?: RegExp): Case {
  const [name, ...modifiers] = nameAndModifiers.split(' ');
  const given = Object.fromEntries(sources.map((value, index) => [`v${index + 1}`, value]));
  return check([`${name} v0, ${Object.keys(given).join(', ')}`, ...modifiers].join(' '), given, { v0: result }, only);
}

/** The MODE register: two bits each for the rounding of singles, of the other sizes, and for the denormals of each. */
export function inMode(firstBit: number, value: number, { text, ...rest }: Case): Case {
  return { ...rest, text: `s_setreg_imm32_b32 hwreg(1, ${firstBit}, 2), ${value}; ${text}` };
}

/** What `v0` holds at first. */
export const OLD = 0xaaaa_bbbb;

export const GFX9 = /gfx9/;
export const RDNA = /gfx1/;
export const WAVE32 = /wave32/;
export const WAVE64 = /wave64/;

export const QUIET_NAN = 0x7fc0_0000;

export const f32 = (value: number) => new Uint32Array(Float32Array.of(value).buffer)[0];
export const f64 = (value: number) => new BigUint64Array(Float64Array.of(value).buffer)[0];
export const bf16 = (value: number) => f32(value) >>> 16;

/** Only for zero and for values that a normal half holds exactly. */
export function f16(value: number): number {
  const bits = f32(value);
  return ((bits >>> 16) & 0x8000) | (value === 0 ? 0 : ((bits & 0x7fff_ffff) >>> 13) - ((127 - 15) << 10));
}

/** Fields of equal width in one word, the lowest first. */
export function packed(...fields: number[]): number {
  const width = 32 / fields.length;
  return fields.reduce((word, field, index) => word | ((field & (2 ** width - 1)) << (index * width)), 0) >>> 0;
}

export const halves = (low: number, high: number) => packed(f16(low), f16(high));
