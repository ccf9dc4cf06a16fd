// The exception flags against the CPU's. EXCEPTION_CASES=N tries that many sets of operands.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { buildKernel, compile, generatedSource } from '../support/toolchain.ts';

const SOURCE = 'test/isa/exceptions.cl';
const CASES = process.env.EXCEPTION_CASES ?? '2048';
const OPERATIONS = 32;

const folder = mkdtempSync(join(tmpdir(), 'wavebreak-test-'));
after(() => rmSync(folder, { recursive: true }));

const CPU_FLAGS = ['-x', 'c', '-O1', '-mfma', '-mf16c', '-fno-math-errno', '-fno-strict-aliasing', '-lm'];
const expectations = execFileSync(await compile('clang-19', CPU_FLAGS, SOURCE), [CASES], { maxBuffer: 2 ** 29 })
  .toString()
  .trimEnd()
  .split('\n')
  .map((line) => line.split(';'))
  .map(([place, flags, compared, text]) => ({ place: +place, flags: +flags & +compared, compared: +compared, text }));

test('the operands raise every exception, and also none', () => {
  for (const flag of [1, 2, 4, 8, 16, 32]) assert.ok(expectations.filter(({ flags }) => flags & flag).length > 50);
  assert.ok(expectations.filter(({ flags }) => flags === 0).length > expectations.length / 4);
});

for (const target of ['gfx942', 'gfx1201']) {
  test(`${target} raises what the CPU does`, async () => {
    const kernel = await buildKernel(SOURCE, { target, level: 2, flags: ['-g0'] });
    const file = join(folder, 'flags.bin');
    const { status, stderr } = await wavebreak([
      ...['run', kernel, '--grid', CASES, '--block', '1'],
      ...['--arg', `uchar[${OPERATIONS * Number(CASES)}]`, '--save', `0=${file}`],
    ]);
    assert.equal(status, 0, stderr);
    const raised = readFileSync(file);
    const wrong = expectations
      .filter(({ place, flags, compared }) => (raised[place] & compared) !== flags)
      .map(({ place, flags, text }) => `${text}: ${raised[place].toString(2)}, not ${flags.toString(2)}`);
    assert.deepEqual(wrong.slice(0, 20), []);
  });
}

const JUMPS = readFileSync(fromRoot('test/debugger/programs/jumps.s'), 'utf8');

/** Lane 3 divides by zero, in a function that the kernel calls. */
async function runDivision(before: string, descriptor: string) {
  const division = `helper:\n${before}\nv_sub_u32 v0, v0, 3\nv_cvt_f32_i32 v0, v0\nv_rcp_f32 v0, v0`;
  const text = JUMPS.replace('helper:', division).replace('.end_amdhsa_kernel', `${descriptor}\n$&`);
  return wavebreak(['run', await buildKernel(generatedSource('trap.s', text)), '--grid', '1', '--block', '8']);
}

const BY_DESCRIPTOR = '.amdhsa_exception_fp_ieee_div_zero 1';

for (const [how, before, descriptor] of [
  ['its descriptor', '', `${BY_DESCRIPTOR}\n.amdhsa_dx10_clamp 0`],
  ['s_setreg', 's_setreg_imm32_b32 hwreg(1, 8, 7), 0x42', ''],
]) {
  test(`a kernel that enables a trap by ${how} is stopped at the instruction`, async () => {
    const { status, stderr } = await runDivision(before, descriptor);
    assert.match(
      stderr,
      /arithmetic exception \(float division by zero\)\n +by lane 3 of wave 0.*: v_rcp_f32_e32 v0, v0/s,
    );
    assert.notEqual(status, 0);
  });
}

test('DX10_CLAMP keeps an exception from trapping', async () => {
  const { status, stderr } = await runDivision('', BY_DESCRIPTOR);
  assert.equal(status, 0, stderr);
});
