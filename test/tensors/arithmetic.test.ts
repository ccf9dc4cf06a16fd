// Expressions in Python's spelling against a compiled Triton kernel, PyTorch and Python. PAIRINGS=10000 tries them all.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { UserError } from '../../dist/common/user-error.js';
import { evaluatePython } from '../../dist/session/expressions/python/evaluate.js';
import { PythonParser } from '../../dist/session/expressions/python/parser.js';
import { dtypeNamed } from '../../dist/source/tensors/dtypes.js';
import { bytesTensor, countOf, elementsOf, typeText } from '../../dist/source/tensors/tensor.js';
import { printedText } from '../../dist/source/values/format.js';
import { wavebreak } from '../support/cli.ts';
import { PYTHON, TRITON_ENVIRONMENT } from '../support/triton.ts';

const { SEED = '1', PAIRINGS = '100', GPU = 'gfx942' } = process.env;

const { status, stdout, stderr } = await wavebreak(
  ['run', '--gpu', GPU, PYTHON, 'test/tensors/oracle.py', SEED, PAIRINGS],
  {
    env: { ...process.env, ...TRITON_ENVIRONMENT },
  },
);
assert.equal(status, 0, stderr);
const oracle = JSON.parse(stdout);
const variables = Object.entries(oracle.variables).map(([name, { dtype, shape, bytes }]) => ({
  name,
  value: () => ({ kind: 'tensor', dtype, shape, read: () => Buffer.from(bytes, 'hex') }),
}));
const environment = { triton: { variables, globals: [] }, settings: { printElements: 200 }, warn: () => {} };

/** Undefined if it is refused. */
function evaluated(expression) {
  try {
    return evaluatePython(new PythonParser(expression).expression(), environment);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** How our answer differs from the oracle's, where floats may differ by a share of `tolerance`. */
function difference({ expression, dtype, shape, bytes }, tolerance) {
  const ours = evaluated(expression)?.python.object;
  if (!ours || !dtype) return !ours === !dtype ? [] : `${expression}: only ${ours ? 'the oracle' : 'we'} refused it`;
  const theirs = bytesTensor(dtypeNamed(dtype), shape, Buffer.from(bytes, 'hex'));
  if (typeText(ours) !== typeText(theirs)) return `${expression}: ${typeText(ours)} for ${typeText(theirs)}`;
  const [own, expected] = [ours, theirs].map((tensor) => elementsOf(tensor));
  const agree = (a, b) => Object.is(a, b) || (typeof a === 'number' && Math.abs(a - b) < tolerance * (1 + Math.abs(b)));
  const wrong = Array.from({ length: countOf(shape) }).findIndex((_, index) => !agree(own(index), expected(index)));
  return wrong < 0 ? [] : `${expression}: element ${wrong} is ${own(wrong)} for ${expected(wrong)}`;
}

test('operators, casts and reductions give the types and the bits that a kernel gives, and refuse what it refuses', (t) => {
  t.diagnostic(`${oracle.triton.length} expressions`);
  assert.ok(oracle.triton.filter(({ dtype }) => dtype).length > oracle.triton.length / 2);
  assert.deepEqual(
    oracle.triton.flatMap((each) => difference(each, 0)),
    [],
  );
});

test("subscripts and PyTorch's functions give what they do in PyTorch", () => {
  assert.deepEqual(
    oracle.pytorch.flatMap((each) => difference(each, 1e-6)),
    [],
  );
});

test('constants are computed and spelled as Python does it', () => {
  const shown = ({ expression }) => {
    const value = evaluated(expression);
    return value ? { expression, text: printedText(undefined, value, environment.settings) } : { expression };
  };
  assert.deepEqual(oracle.python.map(shown), oracle.python);
});

test('deep nesting and huge results are refused', () => {
  const cases = [
    `${'('.repeat(5000)}1${')'.repeat(5000)}`,
    `${'-'.repeat(5000)}1`,
    `${'not '.repeat(5000)}1`,
    `1${' + 1'.repeat(5000)}`,
    `t${'[None]'.repeat(50)}`,
    '9 ** 9 ** 9',
    '1 << 10 ** 12',
    'tl.arange(0, 10 ** 12)',
    'tl.arange(0, 65536)[:, None] + tl.arange(0, 65536)',
    'tl.zeros((10 ** 6, 10 ** 6), tl.int8)',
    'tl.zeros((4096, 4096)) @ tl.zeros((4096, 4096))',
    'tl.zeros((10 ** 12, 0)).sum(1)',
  ];
  assert.deepEqual(cases.filter(evaluated), []);
});
