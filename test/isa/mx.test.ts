// gfx950's matrix products and scaled conversions, through clang's builtins. Work-group N makes trial N.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { npyOf } from '../instructions/run.ts';
import { wavebreak } from '../support/cli.ts';
import { buildKernel, generatedSource } from '../support/toolchain.ts';
import { CONVERSIONS } from './mx/conversions.ts';
import { DWORDS, Registers, type Trial } from './mx/formats.ts';
import { PRODUCTS } from './mx/products.ts';

const OPERAND = 64 * DWORDS;

const folder = mkdtempSync(join(tmpdir(), 'wavebreak-test-'));
after(() => rmSync(folder, { recursive: true }));

function sourceOf(trials: readonly Trial[]): string {
  const cases = trials.map(({ call }, index) => `case ${index}: SET(__builtin_amdgcn_${call}); break;`);
  return `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define VECTOR(type, length) __typeof__(type __attribute__((ext_vector_type(length))))
${[...'ABCD'].map((name, index) => `#define ${name}(type) (*(global type *)(own + ${index * OPERAND}))`).join('\n')}
#define SET(value) C(__typeof__(value)) = value
kernel void trials(global uint *words) {
  global uint *own = words + get_group_id(0) * ${4 * OPERAND} + get_local_id(0) * ${DWORDS};
  switch (get_group_id(0)) {
    ${cases.join('\n')}
  }
}`;
}

for (const [what, trials] of Object.entries({ 'matrix products': PRODUCTS, 'scaled conversions': CONVERSIONS })) {
  test(`gfx950's ${what} give what the formats define`, async () => {
    const kernel = await buildKernel(generatedSource('trials.cl', sourceOf(trials)), {
      target: 'gfx950',
      level: 1,
      flags: ['-g0'],
    });
    const [input, output] = [join(folder, 'in.npy'), join(folder, 'out.bin')];
    const words = new Uint32Array(trials.length * 4 * OPERAND);
    for (const [index, operand] of trials.flatMap(({ operands }) => operands).entries())
      words.set(operand.words, index * OPERAND);
    writeFileSync(input, npyOf(words));
    const launch = ['--grid', String(trials.length), '--block', '64', '--arg', `@${input}`, '--save', `0=${output}`];
    const { status, stderr } = await wavebreak(['run', '--jobs', '1', kernel, ...launch]);
    assert.equal(status, 0, stderr);
    const results = new Uint32Array(new Uint8Array(readFileSync(output)).buffer);
    const wrong = trials.flatMap(({ call, compare }, index) => {
      const pairs = compare(new Registers(results.subarray((4 * index + 2) * OPERAND)));
      assert.ok(new Set(pairs.map(([, expected]) => expected)).size > 8, call);
      const at = pairs.findIndex(([got, expected]) => !Object.is(got, expected));
      return at < 0 ? [] : [`${call}: element ${at} is ${pairs[at].join(', not ')}`];
    });
    assert.deepEqual(wrong, []);
  });
}
