// Whole divisions, as the compiler emits them, against the CPU's. DIVISIONS=N tries that many of each type.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildKernel, generatedSource } from '../support/toolchain.ts';
import { MAIN_SETS } from './oracle.ts';

const GROUPS = Math.ceil(Number(process.env.DIVISIONS ?? 2 ** 16) / 256);
const COUNT = GROUPS * 256;

/** Exponents cover the whole range and crowd at its ends. Short fractions make exact quotients and ties. */
const SOURCE = `
ulong mixed(ulong x) {
  for (int round = 0; round < 3; round++) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15 + 1;
  return x ^ x >> 29;
}

ulong operand(ulong seed, int fractionBits, int top) {
  ulong choice = mixed(seed), fraction = mixed(choice) >> (64 - fractionBits);
  uint size = choice >> 40, cut = (choice >> 8 & 255) % (fractionBits + 1), near = size % (fractionBits + 4);
  ulong exponents[8] = { 0, near, top - size % 5, top / 2 + near, top / 2 - near, size % top, size % top, size % top };
  ulong fractions[4] = { fraction, fraction >> cut << cut, fraction >> cut, ~(fraction >> cut) & ((1UL << fractionBits) - 1) };
  return (exponents[choice & 7] | (choice & 32 ? top + 1 : 0)) << fractionBits | fractions[choice >> 3 & 3];
}

kernel void divide(global float *singles, global double *doubles) {
  size_t at = 3 * get_global_id(0);
  float a = as_float((uint)operand(at, 23, 255)), b = as_float((uint)operand(at + 1, 23, 255));
  double c = as_double(operand(at, 52, 2047)), d = as_double(operand(at + 2, 52, 2047));
  vstore3((float3)(a, b, a / b), 0, singles + at);
  vstore3((double3)(c, d, c / d), 0, doubles + at);
}
`;

const folder = mkdtempSync(join(tmpdir(), 'wavebreak-test-'));
after(() => rmSync(folder, { recursive: true }));

/** A double's quotient of two floats rounds to the right float. */
function assertQuotients(values: Float32Array | Float64Array, round: (value: number) => number, flush = (x) => x) {
  const wrong = [];
  const kinds = new Set();
  for (let at = 0; at < 3 * COUNT; at += 3) {
    const [a, b, quotient] = [values[at], values[at + 1], values[at + 2]];
    const expected = flush(round(flush(a) / flush(b)));
    if (!Object.is(quotient, expected)) wrong.push(`${a} / ${b} is ${quotient}, not ${expected}`);
    kinds.add(Math.round(Math.log2(Math.abs(expected))));
  }
  assert.deepEqual(wrong.slice(0, 10), []);
  assert.ok(kinds.size > 250 && [Number.NaN, Infinity, -Infinity].every((kind) => kinds.has(kind)));
}

const flushed = (value) => (Math.abs(value) < 2 ** -126 ? value * 0 : value);

// `run` puts the CPU's division in place of the steps where it can, and the debugger never does.
const COMMANDS = { run: ['run'], debug: ['debug', '--batch', '-ex', 'run'] };

for (const { name: target } of MAIN_SETS) {
  const underDebugger = ['gfx942', 'gfx1100'].includes(target) ? [['debug', false]] : [];
  for (const [command, flushes] of [['run', false], ['run', true], ...underDebugger]) {
    test(`${target} divides as the CPU does under ${command}, ${flushes ? 'flushing' : 'keeping'} denormal floats`, async () => {
      const flags = ['-g0', '-cl-fp32-correctly-rounded-divide-sqrt', ...(flushes ? ['-cl-denorms-are-zero'] : [])];
      const kernel = await buildKernel(generatedSource('divide.cl', SOURCE), {
        target,
        level: 2,
        flags,
        toolchain: 'newer',
      });
      const files = ['singles', 'doubles'].map((name) => join(folder, `${name}-${target}-${command}-${flushes}.bin`));
      const { status, stderr } = await wavebreak([
        ...[...COMMANDS[command], kernel, '--grid', String(GROUPS), '--block', '256'],
        ...['--arg', `float[${3 * COUNT}]`, '--arg', `double[${3 * COUNT}]`],
        ...files.flatMap((file, index) => ['--save', `${index}=${file}`]),
      ]);
      assert.equal(status, 0, stderr);
      const [singles, doubles] = files.map((file) => new Uint8Array(readFileSync(file)).buffer);
      assertQuotients(new Float32Array(singles), Math.fround, flushes ? flushed : undefined);
      assertQuotients(new Float64Array(doubles), (value) => value);
    });
  }
}
