// Random runs of ALU instructions on a few registers, so that each reads and overwrites what the others have made.

import { disassemble } from '../../dist/isa/disassemble.js';
import { listOpcodes } from '../../dist/isa/list-opcodes.js';
import { Scalar } from '../../dist/isa/registers.js';
import { meaningOf } from '../../dist/isa/semantics/table.js';
import { type Random, seededRandom } from '../support/random.ts';
import { type BareWave, MODE } from './bare-wave.ts';
import { Interpreter } from './interpreter.ts';

const [ROWS, SCALARS] = [6, 6];
/** The widest operand starts at any of those rows. */
const COMPARED_ROWS = ROWS + 32;

/** The translator's rules work across instructions of one family, so each run keeps to one. */
export const FAMILIES = {
  bits: /^v_(and|or|xor|not|lsh|ashr|bf|add|sub|mul|mad|min|max|mov|cndmask|cmp_(eq|lt)|ffb|c[lt]z|bcnt|perm_|align).*[biu](32|24|64)$/,
  shorts: /^v_(?!cmp|s?mfma|s?wmma|swmmac).*[biu](4|8|16)$|^v_(perm|mov|and|lshrrev|lshl_or)_b32$/,
  halves:
    /^v_(pk_)?(add|mul|fma|max|min|pack_b32|cvt_f32|cmp_(lt|class)|fma_mix.*|dot2_f32)_f16$|^v_cvt_f16_f32$|^v_(perm|mov|cndmask)_b32$/,
  floats: /^v_(?!cmpx?_(?!lt|class)|s?mfma|s?wmma|swmmac).*_f32($|_[iu]32)|^v_(mov|cndmask|xor)_b32$/,
  doubles: /^v_(?!cmpx?_(?!lt|class)|mfma|trig).*_f64|^v_(mov|cndmask|xor|and|bfi)_b32$/,
  masks:
    /^v_cmpx?_(lt|eq)_[uf]32$|^s_(and|or|xor|andn2|and_not1|mov)(_saveexec)?_b(32|64)$|^v_(cndmask_b|add.?_co.*_u|mov_b|fma_f)32$/,
  lanes:
    /^v_(mbcnt|permlane|read|writelane)|^ds_(b?permute|swizzle)|^v_(xor|and|lshlrev|mov|cndmask)_b32$|^v_(add(_nc)?|cmpx?_lt)_u32$/,
  scalars: /^s_.*[biu](16|32|64)$|^v_(mov_b|add(_nc)?_u)32$/,
  any: /^v_(?!s?mfma|s?wmma|swmmac|movrel|swaprel)/,
};

const EDGES = [
  ...[0, 1, 2, 8, 16, 24, 31, 32, 63, 0xff, 0x260, 0xffff, 0xffff_0000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff],
  ...[0x0504_0100, 0x0706_0302, 0x0c0d_0801, 0x0b0a_0907, 0x4f00_0000, 0x4f80_0000, 0x477f_f000, 0x3380_0000],
  ...[0x7f80_0000, 0xff80_0000, 0x7fc0_0001, 0x7f80_0100, 0x7ff0_0000, 0x0080_0000, 0x7c00_fc01, 0x7bff_8001],
];

/** Rare cases have paths of their own, which a wave with a rare value in every quad would never leave. */
function wordSource(random: Random): () => number {
  const edgy = random.pick([0, 0, 0.01, 0.1, 0.6]);
  const usual = () => (random.word() & 0x803f_87ff) + random.pick([0x3f80_3800, 0x4000_4000]);
  const plain = random.pick([usual, usual, random.word, () => random.word() >>> random.below(32)]);
  return () => (random.chance(edgy) ? random.pick(EDGES) : plain());
}

function operandFor(random: Random, sample, role: string, operand) {
  const { dwords = 1 } = operand;
  const scalar = () => {
    const special =
      /^s_|cndmask/.test(sample.name) || role === 'sdst' ? [Scalar.vccLo, Scalar.vccLo, Scalar.execLo] : [];
    return {
      kind: 'scalar',
      dwords,
      index: random.pick([...special, random.below(SCALARS / 2) * 2, random.below(SCALARS)]),
    };
  };
  const constant = () => ({ kind: 'literal', bits: random.chance(0.8) ? random.pick(EDGES) : random.word() });
  const isFree =
    role.startsWith('src') && !sample.extension && !/swap|permlane|readlane|readfirst|qsad/.test(sample.name);
  if (role === 'src2' && /cndmask|_co_ci|[cb](rev)?_co_/.test(sample.name)) return scalar();
  if (operand.kind === 'literal' || (isFree && random.chance(0.25))) return constant();
  if (operand.kind === 'scalar' || (isFree && random.chance(0.1))) return scalar();
  return operand.kind === 'vector'
    ? { ...operand, index: random.below(ROWS / 2) * 2 + (dwords > 1 ? 0 : random.below(2)) }
    : operand;
}

function modifiersFor(random: Random, { modifiers, extension }) {
  const limits = {
    neg: 8,
    abs: 8,
    negHi: 8,
    opSel: 16,
    clamp: 2,
    sext: 4,
    dstUnused: 3,
    boundControl: 2,
    offset: 2 ** 16,
  };
  const usual = { opSelHi: 7, src0Sel: 6, src1Sel: 6, dstSel: 6, rowMask: 15, bankMask: 15 };
  const chosen = Object.keys(modifiers).map((name) => {
    if (name in usual) return [name, random.chance(0.5) ? usual[name] : random.below(usual[name] + 1)];
    if (name === 'simm16' || name === 'laneSelect') return [name, random.below(name === 'simm16' ? 2 ** 16 : 2 ** 24)];
    return [name, name in limits && random.chance(0.2) ? random.below(limits[name]) : 0];
  });
  const dppControl = random.pick([random.below(0x100), 0x100 + random.below(0x70), 0x111]);
  return { ...Object.fromEntries(chosen), ...(extension === 'dpp' && { dppControl }) };
}

function instructionFor(random: Random, samples) {
  const plain = random.pick(samples);
  const sample = plain.extension && random.chance(0.7) ? random.pick(samples) : plain;
  const present = Object.entries(sample.operands).filter(([, operand]) => operand);
  const operands = Object.fromEntries(
    present.map(([role, operand]) => [role, operandFor(random, sample, role, operand)]),
  );
  if (/mbcnt/.test(sample.name))
    Object.assign(operands, { src0: { kind: 'integer', value: -1 }, src1: { kind: 'integer', value: 0 } });
  return { ...sample, operands, modifiers: modifiersFor(random, sample) };
}

const samplesOf = new Map();

/** Returns how many words it has compared, and throws at the first that is wrong. */
export function compareRun(wave: BareWave, family: string, seed: number, reference = meaningOf): number {
  const { target, waveSize } = wave;
  const random = seededRandom(seed);
  const key = `${target.name} ${waveSize} ${family}`;
  if (!samplesOf.has(key))
    samplesOf.set(
      key,
      listOpcodes(target, waveSize).filter(({ name }) => FAMILIES[family].test(name)),
    );
  const context = {
    target,
    waveSize,
    mode: random.pick([MODE, MODE, MODE, MODE & ~0xf0, MODE | random.below(16)]),
    indexMode: 0,
  };
  const instructions = Array.from({ length: 1 + random.below(24) }, () =>
    instructionFor(random, samplesOf.get(key)),
  ).filter((each) => meaningOf(each, 0, context).every(({ action }) => !action || action.kind === 'lanesDiverged'));
  wave.load(instructions.map((each) => meaningOf(each, 0, context)));

  let compared = 0;
  for (const exec of [-1n, (BigInt(random.word() & random.word()) << 32n) | BigInt(random.word())]) {
    wave.fill(wordSource(random), COMPARED_ROWS);
    wave.setExec(exec);
    wave.scalars[Scalar.scc] = random.below(2);
    const expected = new Interpreter(waveSize, [...wave.scalars], [...wave.rows(0, COMPARED_ROWS)]);
    wave.run();
    if (!instructions.every((each) => reference(each, 0, context).every((phase) => expected.run(phase)))) continue;
    const compare = (found: Int32Array, wanted: readonly (number | undefined)[], nameOf: (at: number) => string) => {
      const at = found.findIndex((word, index) => wanted[index] !== undefined && word !== wanted[index]);
      compared += found.filter((_, index) => wanted[index] !== undefined).length;
      if (at < 0) return;
      const [is, not] = [found[at], wanted[at]].map((word) => (word >>> 0).toString(16));
      const listing = instructions.map((each) => disassemble(each)).join('\n');
      throw new Error(
        `${key}, seed ${seed}, mode ${context.mode}, exec ${exec}: ${nameOf(at)} is ${is}, not ${not}\n${listing}`,
      );
    };
    compare(wave.rows(0, COMPARED_ROWS), expected.vectors, (at) => `v${Math.floor(at / waveSize)}[${at % waveSize}]`);
    compare(wave.scalars.subarray(0, Scalar.scc + 1), expected.scalars, (at) => `s${at}`);
  }
  return compared;
}
