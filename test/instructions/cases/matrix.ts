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

export const MATRIX = [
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
