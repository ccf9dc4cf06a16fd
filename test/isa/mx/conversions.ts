import {
  biasOf,
  decode,
  FORMATS,
  Registers,
  random,
  randomBits,
  range,
  rounded,
  type Trial,
  typeOf,
} from './formats.ts';

const WIDE = ['f32', 'f16', 'bf16'];

/** The sign and the fraction of a scale do not count. */
const scales = (spread: number) =>
  new Registers().fill(
    1,
    32,
    () => (randomBits(1) * 256 + 127 - spread / 2 + (randomBits(8) % spread)) * 2 ** 23 + randomBits(23),
  );
const scaleIn = (registers: Registers, lane: number) => 2 ** (((registers.get(lane, 0, 32) >>> 23) & 255) - 127);
const asBuiltin = (name: string, count: number) => typeOf(name, count).replace('(int, 6)', '(uint, 6)');

/** `place` says which byte or half of the source is read, and `half` which of the destination is written. */
function widening(from: string, to: string, count: number, place: number, half = 0): Trial {
  const [source, target] = [FORMATS[from], FORMATS[to]];
  const [a, c, d] = [new Registers().fill(32, source.bits, () => randomBits(source.bits)), new Registers(), scales(32)];
  const packing = { 1: '', 2: 'pk_', 32: 'pk32_' }[count];
  const isHalf = count === 1 && to === 'f16';
  const args = [
    ...(isHalf ? ['C(half2)'] : []),
    `A(${asBuiltin(from, count)})`,
    'D(float)',
    ...(count < 32 ? [place] : []),
    ...(isHalf ? [half] : []),
  ];
  const expected = (lane: number, n: number) =>
    isHalf && n !== half
      ? decode(target, c.get(lane, n, 16))
      : rounded(target, decode(source, a.get(lane, place * count + n - half, source.bits)) * scaleIn(d, lane));
  return {
    call: `cvt_scalef32_${packing}${to}_${from}(${args.join(', ')})`,
    operands: [a, a, c, d],
    compare: (result) =>
      range(64).flatMap((lane) =>
        range(isHalf ? 2 : count).map(
          (n) => [decode(target, result.get(lane, n, target.bits)), expected(lane, n)] as const,
        ),
      ),
  };
}

/** Values from below the target's smallest to beyond its largest, with short fractions so that there are ties. */
function around(from: string, to: string): Registers {
  const [source, target] = [FORMATS[from], FORMATS[to]];
  const reach = Math.min(biasOf(target) + 4, biasOf(source));
  return new Registers().fill(32, source.bits, () => {
    const exponent = biasOf(source) - reach + (randomBits(8) % (2 * reach + 1));
    const digits = random.pick([target.fraction + 1, 7]);
    return (
      randomBits(1) * 2 ** (source.bits - 1) +
      exponent * 2 ** source.fraction +
      randomBits(digits) * 2 ** (source.fraction - digits)
    );
  });
}

/** The manual's `v_prng_b32`. */
const nextSeed = (seed: number) => ((seed << 1) ^ (seed >>> 31 ? 197 : 0)) >>> 0;

function narrowing(from: string, to: string, count: number, byChance: boolean, place: number): Trial {
  const [source, target] = [FORMATS[from], FORMATS[to]];
  const [a, c, d] = [around(from, to), new Registers(), scales(4)];
  const b = byChance ? new Registers().fill(1, 32, () => randomBits(32)) : around(from, to);
  const inTurn = from === 'f32' && !byChance;
  const packing = { 1: '', 2: 'pk_', 32: inTurn ? '2xpk16_' : 'pk32_' }[count];
  const type = typeOf(from, inTurn ? count / 2 : count);
  const args = [`A(${type})`, ...(byChance ? ['B(uint)'] : inTurn ? [`B(${type})`] : []), 'D(float)'];
  if (count < 32)
    args.splice(0, args.length, count * target.bits === 16 ? 'C(short2)' : 'C(uint)', ...args, String(place));
  const inLane = (result: Registers, lane: number) => {
    let seed = b.get(lane, 0, 32);
    return range(Math.max(count, 32 / target.bits)).map((at) => {
      const n = at - place * count;
      const got = decode(target, result.get(lane, at, target.bits));
      // Here clang 22 does not pass the destination's old value on.
      if ((n < 0 || n >= count) && byChance && to === 'fp4') return [0, 0] as const;
      if (n < 0 || n >= count) return [got, decode(target, c.get(lane, at, target.bits))] as const;
      const code = inTurn ? [a, b][n % 2].get(lane, n >> 1, 32) : a.get(lane, n, source.bits);
      const value = rounded(target, decode(source, code) / scaleIn(d, lane), byChance ? seed / 2 ** 32 : undefined);
      seed = nextSeed(seed);
      return [got, value] as const;
    });
  };
  return {
    call: `cvt_scalef32_${byChance ? 'sr_' : ''}${packing}${to}_${from}(${args.join(', ')})`,
    operands: [a, b, c, d],
    compare: (result) => range(64).flatMap((lane) => inLane(result, lane)),
  };
}

export const CONVERSIONS: Trial[] = WIDE.flatMap((wide, turn) => [
  ...['fp8', 'bf8'].flatMap((small, other) => [
    widening(small, wide, 2, other),
    ...(wide === 'bf16' ? [] : [widening(small, wide, 1, 1 + other, turn * other)]),
    narrowing(wide, small, 2, false, other),
    narrowing(wide, small, 1, true, turn + other),
  ]),
  widening('fp4', wide, 2, turn + 1),
  narrowing(wide, 'fp4', 2, false, turn + 1),
  narrowing(wide, 'fp4', 2, true, turn),
  ...['fp6', 'bf6'].flatMap((small) => [
    widening(small, wide, 32, 0),
    narrowing(wide, small, 32, false, 0),
    narrowing(wide, small, 32, true, 0),
  ]),
]);
