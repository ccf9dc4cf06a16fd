import { bf16, check, f16, f32, f64, packed } from '../case.ts';

// Small integers, which every type holds, and whose sums are exact in any order.
const a = (row, k, block) => ((row * 3 + k * 5 + block) % 7) - 3;
const b = (column, k, block) => ((column * 2 + k * k + 3 * block) % 5) - 2;
const c = (row, column) => row - 2 * column;

const range = (count, valueAt) => Array.from({ length: count }, (_, index) => valueAt(index));
const inWords = (perWord, encode) => (values) =>
  range(values.length / perWord, (word) => packed(...values.slice(word * perWord, (word + 1) * perWord).map(encode)));

/** How a lane's elements fill its registers. */
const TYPES = {
  f64: (values) => values.map(f64),
  f32: (values) => values.map(f32),
  i32: (values) => values,
  f16: inWords(2, f16),
  bf16: inWords(2, bf16),
  i8: inWords(4, Number),
  i4: inWords(8, Number),
};

/**
 * D = A B + C on square blocks of `size`. A lane holds one row of A and one column of B, C and D. Its `group` is its
 * number divided by `size`, and the layout gives the k of its inputs and the rows and blocks of its outputs.
 */
function product(name, [input, output], { size, depth, inputs, outputs, kOf, rowOf, inputBlock, outputBlock }, only?) {
  const operand = (matrix) => (lane) => {
    const group = Math.floor(lane / size);
    return TYPES[input](range(inputs, (i) => matrix(lane % size, kOf(group, i), inputBlock(group))));
  };
  const results = (element) => (lane) => {
    const group = Math.floor(lane / size);
    return TYPES[output](range(outputs, (i) => element(rowOf(group, i), lane % size, outputBlock(group, i))));
  };
  const sum = (row, column, block) =>
    range(depth, (k) => a(row, k, block) * b(column, k, block)).reduce((total, term) => total + term, c(row, column));
  const registers = (first, values) => {
    const count = values(0).length * (typeof values(0)[0] === 'bigint' ? 2 : 1);
    return count === 1 ? `v${first}` : `v[${first}:${first + count - 1}]`;
  };
  const given = { v0: results(c), v32: operand(a), v40: operand(b) };
  const [mnemonic, ...modifiers] = name.split(' ');
  const operands = [registers(0, given.v0), registers(32, given.v32), registers(40, given.v40), registers(0, given.v0)];
  return check([mnemonic, operands.join(', '), ...modifiers].join(' '), given, { v0: results(sum) }, only);
}

/** The groups of lanes share out the blocks first, and then k. Each holds its outputs in runs of four rows. */
function mfma(name, types, size, depth, blocks = 1, overrides = {}) {
  const groups = 64 / size;
  const perBlock = Math.max(4, size / groups);
  const inputs = (depth * blocks) / groups;
  return product(name, types, {
    ...{ size, depth, inputs, outputs: (size * size * blocks) / 64 },
    kOf: (group, i) => Math.floor(group / blocks) * inputs + i,
    rowOf: (group, i) => (size === 4 ? i : Math.floor((i % perBlock) / 4) * 4 * groups + 4 * group + (i % 4)),
    inputBlock: (group) => group % blocks,
    outputBlock: (group, i) => (size === 4 ? group : Math.floor(i / perBlock)),
    ...overrides,
  });
}

const ONE_BLOCK = { size: 16, depth: 16, inputBlock: () => 0, outputBlock: () => 0 };

/** On gfx11, every group of lanes holds all of A and B. On gfx12, they share k out. */
const WMMA_LAYOUTS = [
  [/gfx11.* wave32/, { inputs: 16, outputs: 8, kOf: (_, i) => i, rowOf: (group, i) => 2 * i + group }],
  [/gfx11.* wave64/, { inputs: 16, outputs: 4, kOf: (_, i) => i, rowOf: (group, i) => 4 * i + group }],
  [/gfx12.* wave32/, { inputs: 8, outputs: 8, kOf: (group, i) => 8 * group + i, rowOf: (group, i) => 8 * group + i }],
];

const wmma = (name, types) =>
  WMMA_LAYOUTS.map(([only, layout]) => product(name, types, { ...ONE_BLOCK, ...layout }, only));

const floatOf = (bits) => new Float32Array(Uint32Array.of(bits).buffer)[0];
const isNaNHalf = (bits) => (bits & 0x7fff) > 0x7c00;

function halfOf(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 0x3ff];
  const magnitude = exponent === 31 ? Infinity : (fraction + (exponent ? 1024 : 0)) * 2 ** (Math.max(exponent, 1) - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

/** Finite halves of every size. Row 1 has denormals, row 2 has -0, and rows 5 and 6 an infinity and two NaNs. */
function awkwardHalf(row, k, salt) {
  const bits = (Math.imul(row * 64 + k + salt * 4096 + 1, 0x9e37_79b1) >>> 16) % 0x7c00;
  const special = { '5 3': 0xfc00, '6 2': 0x7d01, '6 9': 0xfe02 }[`${row} ${k}`];
  return special ?? { 1: bits & 0x3ff, 2: 0x8000 }[row] ?? bits | ((bits & 1) << 15);
}

/** The products are added as floats in the order of k, and then C. The last NaN among them is the result. */
function awkwardSum(row, column, salt, addend) {
  const pairs = range(16, (k) => [awkwardHalf(row, k, salt), factorOfB(column, k, salt)]);
  const [nan] = pairs.findLast(([a]) => isNaNHalf(a)) ?? [];
  if (nan) return ((nan & 0x8000) << 16) | 0x7fc0_0000 | ((nan & 0x3ff) << 13);
  return f32(pairs.reduce((sum, [a, b]) => Math.fround(sum + halfOf(a) * halfOf(b)), -0) + floatOf(addend));
}

const factorOfB = (column, k, salt) => (awkwardHalf(column + 16, k, salt) & (column % 4 ? 0x7fff : 0x3ff)) | 1;

/**
 * A 16 x 16 x 16 product of halves, whose D starts at register `d`, while C starts at v0 and A at v32. Groups of lanes
 * with different salts get different factors.
 */
function awkward(name, d, { inputs, outputs, kOf, rowOf }, only, saltOf = (_group) => 0) {
  const operand = (matrix) => (lane) =>
    inWords(2, Number)(range(inputs, (i) => matrix(lane % 16, kOf(lane >> 4, i), saltOf(lane >> 4))));
  const addend = (row, column) => f32(row === 2 ? -0 : (row - column) / 4096);
  const results = (element) => (lane) => range(outputs, (i) => element(rowOf(lane >> 4, i), lane % 16, lane >> 4));
  const sum = (row, column, group) => awkwardSum(row, column, saltOf(group), addend(row, column));
  const span = (first, count) => `v[${first}:${first + count - 1}]`;
  const text = `${name} ${span(d, outputs)}, ${span(32, inputs / 2)}, ${span(40, inputs / 2)}, ${span(0, outputs)}`;
  const given = { v0: results(addend), v32: operand(awkwardHalf), v40: operand(factorOfB) };
  return check(text, given, { [`v${d}`]: results(sum) }, only);
}

const MFMA_LAYOUT = { inputs: 4, outputs: 4, kOf: (group, i) => 4 * group + i, rowOf: (group, i) => 4 * group + i };

const AWKWARD = [
  ...[0, 2, 32].map((d) => awkward('v_mfma_f32_16x16x16f16', d, MFMA_LAYOUT, /gfx942|gfx950/)),
  ...WMMA_LAYOUTS.slice(0, 2).flatMap(([only, layout]) => [
    awkward('v_wmma_f32_16x16x16_f16', 0, layout, only),
    // Each group of lanes uses its own copy of A and B, even if the copies differ.
    awkward('v_wmma_f32_16x16x16_f16', 8, layout, only, (group) => Number(group === 1)),
  ]),
];

export const MATRIX = [
  ...AWKWARD,
  mfma('v_mfma_f32_32x32x2f32', ['f32', 'f32'], 32, 2),
  mfma('v_mfma_f32_16x16x4f32', ['f32', 'f32'], 16, 4),
  mfma('v_mfma_f32_32x32x1f32', ['f32', 'f32'], 32, 1, 2),
  mfma('v_mfma_f32_16x16x1f32', ['f32', 'f32'], 16, 1, 4),
  mfma('v_mfma_f32_4x4x1f32', ['f32', 'f32'], 4, 1, 16),
  mfma('v_mfma_f32_32x32x8f16', ['f16', 'f32'], 32, 8),
  mfma('v_mfma_f32_16x16x16f16', ['f16', 'f32'], 16, 16),
  mfma('v_mfma_f32_16x16x4f16', ['f16', 'f32'], 16, 4, 4),
  mfma('v_mfma_f32_4x4x4f16', ['f16', 'f32'], 4, 4, 16),
  mfma('v_mfma_f32_16x16x8bf16', ['bf16', 'f32'], 16, 8),
  mfma('v_mfma_f32_32x32x8bf16_1k', ['bf16', 'f32'], 32, 8),
  mfma('v_mfma_f32_16x16x8_xf32', ['f32', 'f32'], 16, 8),
  mfma('v_mfma_i32_16x16x16i8', ['i8', 'i32'], 16, 16),
  mfma('v_mfma_i32_32x32x16_i8', ['i8', 'i32'], 32, 16),
  mfma('v_mfma_f64_16x16x4f64', ['f64', 'f64'], 16, 4, 1, { rowOf: (group, i) => 4 * i + group }),
  ...wmma('v_wmma_f32_16x16x16_f16', ['f16', 'f32']),
  ...wmma('v_wmma_f32_16x16x16_bf16', ['bf16', 'f32']),
  ...wmma('v_wmma_i32_16x16x16_iu8 neg_lo:[1,1,0]', ['i8', 'i32']),
  ...wmma('v_wmma_i32_16x16x16_iu4 neg_lo:[1,1,0]', ['i4', 'i32']),
];
