// Only the compiler's own steps may be taken for a division. division.test.ts checks the quotients.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { meaningOf } from '../../dist/isa/semantics/table.js';
import { findTarget } from '../../dist/isa/targets.js';
import { findBlocks } from '../../dist/jit/region.js';
import { withWholeDivisions } from '../../dist/jit/whole-divisions.js';
import { MODE } from './bare-wave.ts';

const FLOATS = `v_div_scale_f32 v5, null, v3, v3, v2
v_div_scale_f32 v8, vcc_lo, v2, v3, v2
v_rcp_f32 v6, v5
v_fma_f32 v7, -v5, v6, 1.0
v_fmac_f32 v6, v7, v6
v_mul_f32 v7, v8, v6
v_fma_f32 v9, -v5, v7, v8
v_fmac_f32 v7, v9, v6
v_fma_f32 v5, -v5, v7, v8
v_div_fmas_f32 v5, v5, v6, v7
v_div_fixup_f32 v5, v5, v3, v2`;

const DOUBLES = `v_div_scale_f64 v[8:9], null, v[4:5], v[4:5], 1.0
v_rcp_f64 v[10:11], v[8:9]
v_div_scale_f64 v[12:13], s2, 1.0, v[4:5], 1.0
v_fma_f64 v[14:15], -v[8:9], v[10:11], 1.0
v_fma_f64 v[10:11], v[10:11], v[14:15], v[10:11]
v_fma_f64 v[14:15], -v[8:9], v[10:11], 1.0
v_fma_f64 v[10:11], v[10:11], v[14:15], v[10:11]
v_mul_f64 v[14:15], v[12:13], v[10:11]
v_fma_f64 v[8:9], -v[8:9], v[14:15], v[12:13]
s_mov_b32 vcc_lo, s2
v_div_fmas_f64 v[8:9], v[8:9], v[10:11], v[14:15]
v_div_fixup_f64 v[4:5], v[8:9], v[4:5], 1.0`;

function spareSteps(text: string, mode = MODE): number {
  const listing = execFileSync('llvm-mc-22', ['-triple=amdgcn', '-mcpu=gfx1100', '-show-encoding'], { input: text });
  const bytes = [...String(listing).matchAll(/encoding: \[(.*)\]/g)].flatMap(([, each]) => each.split(',').map(Number));
  const context = { target: findTarget('gfx1100'), waveSize: 32, mode, indexMode: 0 };
  const [block] = findBlocks({
    entry: 0,
    context,
    codeAt: () => new DataView(Uint8Array.from(bytes).buffer),
    phasesOf: (instruction, pc) => meaningOf(instruction, pc, context),
    isTaken: () => false,
  });
  return withWholeDivisions(block, context).filter(({ isSpare }) => isSpare).length;
}

const before = (text: string, name: string, line: string) => text.replace(name, `${line}\n${name}`);

test('the steps of a division are spare, whatever else comes between them', () => {
  assert.equal(spareSteps(FLOATS), 10);
  assert.equal(spareSteps(DOUBLES), 11);
  assert.equal(spareSteps(before(FLOATS, 'v_div_fmas', 'v_mul_f32 v9, v2, v3')), 10);
});

test('anything that could change the quotient, or stop the wave, keeps the steps', () => {
  const changed = [
    FLOATS.replace('-v5, v6, 1.0', 'v5, v6, 1.0'),
    FLOATS.replace('v5, v3, v2', 'v5, v3, |v2|'),
    FLOATS.replace('v_mul_f32 v7, v8, v6', 'v_mul_f32_e64 v7, v8, v6 clamp'),
    FLOATS.replace('v_rcp_f32 v6, v5', 'v_rcp_f32 v6, v5 row_shr:1'),
    ...['v_cmp_eq_u32 vcc_lo, v0, v1', 'v_mov_b32 v2, 1.0', 'v_writelane_b32 v3, s0, 1', 's_mov_b32 exec_lo, s0'].map(
      (line) => before(FLOATS, 'v_div_fmas', line),
    ),
    before(FLOATS, 'v_div_fmas', 'ds_load_b32 v20, v21'),
    before(DOUBLES, 'v_div_fixup', 'v_xor_b32 v5, 1, v5'),
    before(DOUBLES, 'v_mul_f64', 'v_mov_b32 v11, v13'),
  ];
  assert.deepEqual(
    changed.filter((text) => spareSteps(text) > 0),
    [],
  );
  assert.deepEqual([spareSteps(FLOATS, MODE | 1), spareSteps(FLOATS, MODE & ~0x30)], [0, 0]);
});
