// Random expressions over variables of every arithmetic type, held against the same ones compiled for the CPU.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { Session } from '../../dist/session/session.js';
import { BUILD } from '../support/paths.ts';
import { compile } from '../support/toolchain.ts';

const VARIABLES = [
  ['signed char', 'c', '-100'],
  ['unsigned char', 'uc', '200'],
  ['short', 's', '-30000'],
  ['unsigned short', 'us', '65535'],
  ['int', 'i', '-2000000011'],
  ['int', 'j', '7'],
  ['unsigned', 'u', '4000000007u'],
  ['long', 'l', '-5000000009'],
  ['long', 'w', '0x7123456789abcdef'],
  ['unsigned long', 'ul', '0xfedcba9876543211'],
  ['unsigned long', 'n', '123456789012'],
  ['bool', 'b', 'true'],
  ['float', 'f', '0.1f'],
  ['float', 'g', '-16777215.0f'],
  ['double', 'd', '1e-3'],
];

const isReal = ([type]) => type === 'float' || type === 'double';
const names = (wanted) => VARIABLES.filter((variable) => isReal(variable) === wanted).map(([, name]) => name);
const joined = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)))
    .map((texts) => `(${texts.join(' ')})`);
const oneOf = (words) => fc.constantFrom(...words.split(','));

// Divisors are odd and positive, shifts are short, and floats become integers only when small: all of it is defined.
const { integer, real } = fc.letrec((tie) => {
  const nested = (...choices) =>
    fc.oneof({ maxDepth: 4, depthIdentifier: 'expression', depthSize: 'large' }, ...choices);
  const number = fc.oneof(tie('integer'), tie('real'));
  return {
    integer: nested(
      fc.constantFrom(...names(false), '1', '3u', '-1', '0x80000000', '4294967296', "'a'", '017'),
      joined(tie('integer'), oneOf('+,-,*,&,|,^'), tie('integer')),
      joined(tie('integer'), oneOf('/,%'), joined(tie('integer'), '& 0xfff | 1')),
      joined(tie('integer'), oneOf('<<,>>'), joined(tie('integer'), '& 31')),
      joined(number, oneOf('<,<=,==,!=,>,>=,&&,||'), number),
      joined(oneOf('-,~,!,(char),(unsigned short),(int),(unsigned),(long),(unsigned long),(bool)'), tie('integer')),
      joined(oneOf('(int),(long),(short)'), joined('f *', oneOf('c,uc,s,j'))),
    ),
    real: nested(
      fc.constantFrom(...names(true), '1.5f', '.25', '0x1p-3'),
      joined(tie('real'), oneOf('+,-,*'), number),
      joined(number, '/', oneOf('f,g,d')),
      joined(oneOf('(float),(double)'), number),
      joined('-', tie('real')),
    ),
  };
});

const EXPRESSIONS = fc.sample(fc.oneof(integer, integer, real), { numRuns: 1500, seed: 20 });

/** For each expression, a literal of its type and value. */
async function answersOfTheCpu() {
  const source = join(BUILD, 'generated/values/arithmetic.cpp');
  mkdirSync(join(source, '..'), { recursive: true });
  const literals = Object.entries({
    int: '%d',
    unsigned: '%uu',
    long: '%ldl',
    'unsigned long': '%luul',
    float: '%af',
    double: '%a',
  });
  const lines = [
    '#include <stdio.h>',
    ...VARIABLES.map(([type, name, value]) => `${type} ${name} = ${value};`),
    ...literals.map(([type, format]) => `void show(${type} v) { printf("(${type}) ${format}\\n", v); }`),
    `int main() {\n${EXPRESSIONS.map((text) => `show(+${text});`).join('\n')}\n}`,
  ];
  writeFileSync(source, lines.join('\n'));
  const program = await compile('clang++-15', ['-w', '-fwrapv', '-ffp-contract=off'], source);
  return execFileSync(program, { encoding: 'utf8' }).trimEnd().split('\n');
}

function evaluatorWithNoProgram() {
  const { contexts, threads } = new Session({});
  return contexts.at(threads.selection).evaluator;
}

test('expressions and compiled conditions compute what the CPU does', async () => {
  const answers = await answersOfTheCpu();
  const evaluator = evaluatorWithNoProgram();
  for (const [type, name, value] of VARIABLES) await evaluator.evaluate(`$_${name}_ = (${type}) ${value}`);
  const { scope } = evaluator.environment();
  const thread = { number: 1, wave: { size: 32, registerCounts: { scalar: 0, vector: 0, accumulator: 0 } } };
  const shown = async (text) => {
    const value = await evaluator.evaluate(text);
    return `${value.type.name} ${evaluator.format(value)}`;
  };
  const variable = new RegExp(`(?<![\\w'.])(${VARIABLES.map(([, name]) => name).join('|')})\\b`, 'g');
  for (const [index, expression] of EXPRESSIONS.entries()) {
    const text = expression.replace(variable, '$$_$1_');
    assert.equal(await shown(`+${text}`), await shown(answers[index]), expression);
    assert.equal(evaluator.compileCondition(`${text} == ${answers[index]}`, scope).passing(thread, 5n), 5n, expression);
    assert.equal(evaluator.compileCondition(`${text} != ${answers[index]}`, scope).passing(thread, 5n), 0n, expression);
  }
});

test('every 16-bit float survives being printed and read back', async () => {
  const evaluator = evaluatorWithNoProgram();
  for (const type of ['_Float16', '__bf16']) {
    for (let bits = 0; bits < 0x7c00; bits += 37) {
      const { type: read } = await evaluator.evaluate(`(${type}) 0`);
      const bytes = Uint8Array.of(bits, bits >> 8);
      const text = evaluator.format({ type: read, contents: { bytes } });
      const again = await evaluator.evaluate(`(${type}) ${text}`);
      assert.deepEqual([...again.contents.bytes], [...bytes], `${type} ${text}`);
    }
  }
});

test('16-bit floats round to nearest, with ties to even', async () => {
  const evaluator = evaluatorWithNoProgram();
  const cases = { 2049: '2048', 2051: '2052', 65519: '65504', 65520: 'inf', '0x1p-25': '0', '0x1.8p-25': '5.9605e-08' };
  for (const [number, expected] of Object.entries(cases)) {
    assert.equal(evaluator.format(await evaluator.evaluate(`(_Float16) ${number}`)), expected);
  }
  assert.equal(evaluator.format(await evaluator.evaluate('(__bf16) 257')), '256');
  assert.equal(evaluator.format(await evaluator.evaluate('(__bf16) 259')), '260');
});

test('nesting is served up to the limit and refused past it', async () => {
  const evaluator = evaluatorWithNoProgram();
  const shapes = [
    (depth) => `${'('.repeat(depth)}1${')'.repeat(depth)}`,
    (depth) => `${'!'.repeat(depth)}1`,
    (depth) => `${'(int)'.repeat(depth)}1`,
    (depth) => `1${'*1'.repeat(depth)}`,
    (depth) => `${'0?0:'.repeat(depth)}1`,
    (depth) => `${'$a='.repeat(depth)}1`,
    (depth) => `sizeof(char ${'(*'.repeat(depth)}${')'.repeat(depth)})/8`,
    (depth) => `${'sizeof '.repeat(depth)}1/8`,
  ];
  for (const shape of shapes) {
    assert.match(evaluator.format(await evaluator.evaluate(shape(390))), /^(1|true)$/, shape(2));
    await assert.rejects(evaluator.evaluate(shape(10_000)), /nested more than 400 levels/, shape(2));
  }
  await assert.rejects(evaluator.evaluate('1,'.repeat(60_000)), /longer than 100000 characters/);
});
