// The places of the elements are those of the CDNA4 manual.
import { biasOf, decode, FORMATS, Registers, random, randomBits, range, type Trial, typeOf } from './formats.ts';

const MIXED = ['fp8', 'bf8', 'fp6', 'bf6', 'fp4'];
const bitsOf = (type: string) => FORMATS[type]?.bits ?? Number(type.slice(1));

/** Floats are from 1 to 3.5 and have at most two digits after the point, so sums are exact in any order. */
function matrix(type: string, count: number): Registers {
  const format = FORMATS[type];
  if (!format) return new Registers().fill(count, bitsOf(type), () => randomBits(bitsOf(type)));
  const digits = Math.min(format.fraction, 2);
  const magnitude = () => (biasOf(format) * 2 ** digits + randomBits(digits + 1)) * 2 ** (format.fraction - digits);
  return new Registers().fill(count, format.bits, () => randomBits(1) * 2 ** (format.bits - 1) + magnitude());
}

function valueIn(registers: Registers, type: string, [lane, element]: readonly number[]): number {
  const code = registers.get(lane, element, bitsOf(type));
  return FORMATS[type] ? decode(FORMATS[type], code) : Number(BigInt.asIntN(bitsOf(type), BigInt(code)));
}

/** A lane has at most 16 bytes in a row of the factors. With 32 bytes, the others come after those of all lanes. */
function placeOf(type: string, size: number, depth: number, row: number, k: number): number[] {
  const [groups, perLane] = [64 / size, (depth * size) / 64];
  const run = perLane * bitsOf(type) === 256 ? perLane / 2 : perLane;
  const turn = Math.floor(k / run);
  return [(turn % groups) * size + row, Math.floor(turn / groups) * run + (k % run)];
}

interface Product {
  readonly size: number;
  readonly depth: number;
  readonly types: readonly [string, string];
  /** It makes A sparse. */
  readonly indexSet?: number;
  /** Each lane's first two words of D hold scales, and these are the bytes to use. */
  readonly scaleBytes?: readonly [number, number];
}

function trial(name: string, rest: string, { size, depth, types, indexSet, scaleBytes }: Product, all?: string): Trial {
  const isSparse = indexSet !== undefined;
  const result = types[0] === 'i8' ? 'i32' : 'f32';
  const depthOfA = isSparse ? depth / 2 : depth;
  const counts = [(depthOfA * size) / 64, (depth * size) / 64, (size * size) / 64];
  const [a, b, c] = [...types, result].map((type, which) => matrix(type, counts[which]));
  const d = isSparse
    ? new Registers().fill(8, 4, () => random.pick([0x4, 0x8, 0xc, 0x9, 0xd, 0xe]))
    : new Registers().fill(8, 8, () => 126 + randomBits(2));
  const scale = (which: number, row: number, k: number) =>
    scaleBytes ? 2 ** (d.get((k >> 5) * size + row, 4 * which + scaleBytes[which], 8) - 127) : 1;
  const term = (i: number, j: number, k: number) => {
    const inA = placeOf(types[0], size, depthOfA, i, k);
    const row = isSparse ? (k >> 1) * 4 + d.get(inA[0], indexSet * counts[0] + inA[1], 2) : k;
    return (
      valueIn(a, types[0], inA) *
      valueIn(b, types[1], placeOf(types[1], size, depth, j, row)) *
      scale(0, i, k) *
      scale(1, j, k)
    );
  };
  const [ofA, ofB] = types.map((type, which) => all ?? typeOf(type, counts[which]));
  return {
    call: `${name}(A(${ofA}), B(${ofB}), C(VECTOR(${result === 'i32' ? 'int' : 'float'}, ${counts[2]})), ${rest})`,
    operands: [a, b, c, d],
    compare: (got) =>
      range(size * size).map((at) => {
        const [i, j] = [Math.floor(at / size), at % size];
        const place = [((i >> 2) % (64 / size)) * size + j, Math.floor((i * size) / 256) * 4 + (i % 4)];
        const sum = range(depthOfA).reduce((total, k) => total + term(i, j, k), valueIn(c, result, place));
        return [valueIn(got, result, place) + 0, result === 'i32' ? sum | 0 : sum + 0];
      }),
  };
}

function plain(kind: string, size: number, depth: number, types: readonly [string, string], indexSet?: number): Trial {
  const suffix = FORMATS[types[0]]?.bits === 8 ? types.join('_') : types[0];
  const name = `${kind}_${types[0] === 'i8' ? 'i32' : 'f32'}_${size}x${size}x${depth}_${suffix}`;
  return trial(name, indexSet === undefined ? '0, 0, 0' : `D(int), 0, ${indexSet}`, { size, depth, types, indexSet });
}

/** Without scales, the compiler picks the instruction that has none. */
function mixed(size: number, a: number, b: number, scaleBytes?: readonly [number, number]): Trial {
  const depth = 2048 / size;
  const scales = scaleBytes ? `${scaleBytes[0]}, D(int2).x, ${scaleBytes[1]}, D(int2).y` : '0, 0, 0, 0';
  const product = { size, depth, types: [MIXED[a], MIXED[b]], scaleBytes } as const;
  return trial(`mfma_scale_f32_${size}x${size}x${depth}_f8f6f4`, `${a}, ${b}, ${scales}`, product, 'int8');
}

export const PRODUCTS: Trial[] = [16, 32].flatMap((size, turn) => [
  ...['f16', 'bf16'].flatMap((type, set) => [
    plain('mfma', size, 512 / size, [type, type]),
    plain('smfmac', size, 1024 / size, [type, type], set),
  ]),
  plain('mfma', size, 1024 / size, ['i8', 'i8']),
  plain('smfmac', size, 2048 / size, ['i8', 'i8'], 0),
  plain('smfmac', size, 2048 / size, turn ? ['fp8', 'bf8'] : ['bf8', 'fp8'], 0),
  ...range(5).map((a) => mixed(size, a, (a + 2 + turn) % 5, [a % 4, (a + 1 + turn) % 4])),
  mixed(size, turn, 4),
]);
