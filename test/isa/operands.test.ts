// The text says nothing of roles and register numbers, on which the semantics rely.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { decode } from '../../dist/isa/decode.js';
import { disassemble } from '../../dist/isa/disassemble.js';
import { FIRST_ACCUMULATOR, Scalar } from '../../dist/isa/registers.js';
import { findTarget } from '../../dist/isa/targets.js';
import { llvmFeatures } from '../../scripts/opcodes/llvm.ts';
import { decodeWords, MODES } from './oracle.ts';

const s = (index, dwords = 1) => ({ kind: 'scalar', index, dwords });
const v = (index, dwords = 1) => ({ kind: 'vector', index, dwords });
const a = (index, dwords = 1) => v(FIRST_ACCUMULATOR + index, dwords);
const vcc = (dwords) => s(Scalar.vccLo, dwords);
const literal = (bits) => ({ kind: 'literal', bits });

function assemble(mode, text) {
  const [name, size] = mode.split('/');
  const target = findTarget(name);
  const waveSize = Number(size ?? target.defaultWaveSize);
  const options = ['-triple=amdgcn', `-mcpu=${name}`, `-mattr=${llvmFeatures(target, waveSize)}`, '--show-encoding'];
  const [, list] = /encoding: \[(.*)\]/.exec(execFileSync('llvm-mc-22', options, { input: text, encoding: 'utf8' }));
  const bytes = Uint8Array.from(list.split(','), Number);
  return (length = bytes.length) => decode(target, waveSize, new DataView(bytes.buffer, 0, length), 0);
}

const CASES = [
  ['gfx906', 's_mov_b64 flat_scratch, ttmp[2:3]', { dst: s(Scalar.flatScratchLo, 2), src0: s(Scalar.ttmp0 + 2, 2) }],
  ['gfx1030', 's_mov_b64 s[102:103], exec', { dst: s(102, 2), src0: s(Scalar.execLo, 2) }],
  ['gfx1100', 's_mov_b32 m0, null', { dst: s(Scalar.m0), src0: s(Scalar.null) }],
  ['gfx906', 's_setreg_b32 hwreg(HW_REG_MODE), s3', { dst: s(3) }, { simm16: 0xf801 }],
  ['gfx906', 's_load_dwordx2 s[0:1], s[4:5], s9', { dst: s(0, 2), sbase: s(4, 2), soffset: s(9) }, { offset: 0 }],
  ['gfx1201', 's_load_b96 s[0:2], s[4:5], -8', { dst: s(0, 3), sbase: s(4, 2) }, { offset: -8 }],
  ['gfx906', 'v_madmk_f32 v0, v1, 0x1234, v2', { dst: v(0), src0: v(1), src1: literal(0x1234), src2: v(2) }],
  [
    'gfx906',
    'v_addc_co_u32_e32 v0, vcc, -3, v2, vcc',
    { dst: v(0), sdst: vcc(2), src0: { kind: 'integer', value: -3 }, src1: v(2), src2: vcc(2) },
  ],
  ['gfx1030', 'v_cmp_lt_f32_e32 vcc_lo, 0.5, v2', { sdst: vcc(1), src0: { kind: 'float', value: 0.5 }, src1: v(2) }],
  ['gfx1030/64', 'v_cmp_lt_f64_e64 s[2:3], v[0:1], s[4:5]', { sdst: s(2, 2), src0: v(0, 2), src1: s(4, 2) }],
  ['gfx1100', 'v_cmpx_eq_u32_e64 v1, v2', { src0: v(1), src1: v(2) }],
  [
    'gfx906',
    'v_div_scale_f32 v0, s[6:7], v1, v2, v3',
    { dst: v(0), sdst: s(6, 2), src0: v(1), src1: v(2), src2: v(3) },
    { abs: undefined, opSel: undefined },
  ],
  ['gfx906', 'v_readlane_b32 s1, v2, s3', { dst: s(1), src0: v(2), src1: s(3) }],
  ['gfx1201', 'v_mov_b16_e32 v1.h, v2.l', { dst: { ...v(1), high: true }, src0: { ...v(2), high: false } }],
  [
    'gfx90a',
    'v_mfma_f32_16x16x4f32 a[0:3], v1, a2, a[4:7] blgp:2',
    { dst: a(0, 4), src0: v(1), src1: a(2), src2: a(4, 4) },
    { blgp: 2 },
  ],
  [
    'gfx906',
    'ds_write2_b32 v0, v1, v2 offset0:1 offset1:2',
    { vaddr: v(0), data0: v(1), data1: v(2) },
    { offset: 0x201 },
  ],
  ['gfx906', 'global_atomic_add v[0:1], v2, off offset:-4', { vaddr: v(0, 2), data0: v(2) }, { offset: -4 }],
  [
    'gfx1201',
    'global_atomic_add_u32 v3, v0, v2, s[4:5] th:TH_ATOMIC_RETURN',
    { dst: v(3), vaddr: v(0), data0: v(2), sbase: s(4, 2) },
  ],
  ['gfx942', 'scratch_load_dword a1, off, s33', { dst: a(1), sbase: s(33) }],
  ['gfx906', 'buffer_store_dword v1, off, s[0:3], s33', { data0: v(1), sbase: s(0, 4), soffset: s(33) }],
  [
    'gfx906',
    'buffer_atomic_cmpswap v[2:3], v[0:1], s[0:3], s9 idxen offen glc',
    { dst: v(2), data0: v(2, 2), vaddr: v(0, 2), sbase: s(0, 4), soffset: s(9) },
  ],
];

for (const [mode, text, operands, modifiers = {}] of CASES) {
  test(`${mode}: ${text}`, () => {
    const instruction = assemble(mode, text)();
    assert.deepEqual(instruction.operands, operands);
    for (const [name, value] of Object.entries(modifiers)) assert.equal(instruction.modifiers[name], value, name);
  });
}

test('the halves of a VOPD pair share one literal and one size', () => {
  const pair = assemble('gfx1100', 'v_dual_cndmask_b32 v1, v2, v3 :: v_dual_mov_b32 v4, 0x1234')();
  assert.deepEqual(pair.operands, { dst: v(1), src0: v(2), src1: v(3), src2: vcc(1) });
  assert.deepEqual(pair.partner.operands, { dst: v(4), src0: literal(0x1234) });
  assert.deepEqual([pair.size, pair.partner.size], [12, 12]);
});

test('unused bits are ignored, such as those that clang 15 sets in a permutation', () => {
  const instruction = decodeWords(findTarget('gfx1030'), 32, [0xd7781205, 0x42010104]);
  assert.equal(disassemble(instruction), 'v_permlanex16_b32 v5, v4, 0, 0 op_sel:[0,1]');
});

test('an instruction that the end of the code cuts off is illegal', () => {
  const decodeFirst = assemble('gfx1030', 'v_fma_f32 v0, v1, v2, 0x1234');
  assert.deepEqual(
    [0, 3, 4, 8, 11, 12].map((length) => decodeFirst(length)?.size),
    [undefined, undefined, undefined, undefined, undefined, 12],
  );
});

test('bits that are no instruction print as illegal', () => {
  for (const { target, waveSize } of MODES) {
    assert.equal(disassemble(decodeWords(target, waveSize, [0xffffffff, 0xffffffff])), '<illegal instruction>');
  }
});
