// Random kernels. Every value that is assigned goes into a hash, so a wrong one shows even if it is overwritten.
import { seededRandom } from '../support/random.ts';
import { condition, edgeBits, element, expression, FLOATS, INPUT_COUNT, INTEGERS, input } from './expressions.ts';
import { type Code, code, render, statement } from './tree.ts';

/** Stands for the kernel's name, which depends on its place in a source. */
const NAME = '$kernel';

const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const fixedRow = (space, text) => ({ space, row: () => code`${text}` });

const PRIVATE_ROW = fixedRow('', 'own');
const GLOBAL_ROW = fixedRow('GLOBAL', 'row');
const OWN_LDS_ROW = fixedRow('LOCAL', 'lds + item * ROW_BYTES');
const ANY_LDS_ROW = { space: 'LOCAL', row: (scope) => code`lds + ${expression(scope, 'u32', 0)} % ITEMS * ROW_BYTES` };
const FLAT_ROW = { space: '', row: (scope) => code`${condition(scope, 0)} ? (u8 *)row : (u8 *)own` };

/** Each cell of the common row gets one kind of atomic, so that their order does not matter. */
const ATOMICS = [
  ...['add', 'xor', 'or', 'sub'].map((operation) => [operation, 'u32']),
  ...['min', 'max'].map((operation) => [operation, 'i32']),
  ['add', 'u64'],
  ['max', 'u64'],
];

function assignment(scope): Code {
  const { name, type, uniform } = scope.random.pick(scope.variables.filter(({ fixed }) => !fixed));
  return code`${name} = ${expression({ ...scope, uniform }, type, 3)}; MIX(${type}, ${name});`;
}

function store(scope): Code {
  const type = scope.random.pick(INTEGERS);
  return code`${element(scope, scope.random.pick(scope.writable), type, 1)} = ${expression(scope, type, 2)};`;
}

function atomic(scope): Code {
  const cell = scope.random.below(ATOMICS.length);
  const [operation, type] = ATOMICS[cell];
  const address = `(GLOBAL ${type} *)(common + ${8 * cell})`;
  return code`__atomic_fetch_${operation}(${address}, ${expression(scope, type, 1)}, __ATOMIC_RELAXED);`;
}

function packed(scope): Code {
  const type = scope.random.pick(['f16', 'f16', 'u16', 'f32']);
  const pair = () => code`{${expression(scope, type, 1)}, ${expression(scope, type, 0)}}`;
  const operand = () => `${scope.random.pick(['', '', '-'])}${scope.random.pick(['p', 'q', 'p.yx', 'q.xx', 'q.yy'])}`;
  const operator = () => scope.random.pick(['+', '-', '*']);
  const work = `p = p ${operator()} ${operand()}; q = ${operand()} ${operator()} ${operand()};`;
  return code`{ ${type}x2 p = ${pair()}, q = ${pair()}; ${work} MIX(${type}, q.x); MIX(${type}, q.y); }`;
}

function block(scope, depth): Code {
  return code`{\n${repeat(1 + scope.random.below(3), () => anyStatement(scope, depth - 1))}}`;
}

function branch(scope, depth): Code {
  const test = condition({ ...scope, uniform: scope.random.chance(0.25) }, 1);
  return code`if ${test} ${block(scope, depth)}${scope.random.chance(0.5) ? code` else ${block(scope, depth)}` : ''}`;
}

function loop(scope, depth): Code {
  const [name, uniform] = [`i${depth}`, scope.random.chance(0.4)];
  const count = expression({ ...scope, uniform }, 'u32', 1);
  const variables = [...scope.variables, { name, type: 'u32', uniform, fixed: true }];
  const body = block({ ...scope, variables, exits: [...scope.exits, 'break', 'continue'] }, depth);
  return code`for (u32 count = ${count} % 6, ${name} = 0; ${name} < count; ${name}++) ${body}`;
}

function choice(scope, depth): Code {
  const arm = (value) => code`case ${value}: ${block(scope, depth - 1)} ${scope.random.chance(0.7) ? 'break;' : ''}\n`;
  return code`switch (${expression(scope, 'u32', 1)} % 4) {\n${repeat(3, arm)}}`;
}

function exit(scope): Code {
  return code`if (${condition(scope, 1)} && hash % 3 == 0) ${scope.random.pick(scope.exits)};`;
}

function anyStatement(scope, depth): Code {
  const simple = [assignment, assignment, assignment, assignment, assignment, packed, ...scope.effects];
  const nested = depth > 0 ? [branch, branch, loop, loop, choice] : [];
  return statement(scope.random.pick([...simple, ...nested, ...(depth < 2 ? [exit] : [])])(scope, depth));
}

function body(outer, statementCount): Code {
  const declared = [...new Set(outer.types)].flatMap((type) =>
    [false, false, true].map((uniform, index) => ({ name: `${type}${'abu'[index]}`, type, uniform })),
  );
  const declare = ({ name, type, uniform }) => code`${type} ${name} = ${input({ ...outer, uniform }, type)};\n`;
  const scope = { ...outer, variables: [...outer.variables, ...declared], exits: ['goto end'] };
  const statements = repeat(statementCount, () => anyStatement(scope, 2));
  return code`u64 hash = 0;\n${declared.map(declare)}${statements}end:;\n`;
}

function helper(scope, index) {
  const name = `${NAME}_helper${index}`;
  const [result, ...parameters] = repeat(2 + scope.random.below(4), () => scope.random.pick(scope.types));
  const variables = parameters.map((type, position) => ({ name: `p${position}`, type, uniform: false }));
  const signature = `${result} ${name}(u32 group, u32 item${variables.map((v) => `, ${v.type} ${v.name}`).join('')})`;
  const text = code`NOINLINE ${signature} {\n${body({ ...scope, variables }, 2)}return (${result})(i16)hash;\n}\n`;
  return { name, result, parameters, text };
}

function phase(scope, name, lds): Code {
  const { random } = scope;
  const rows = [GLOBAL_ROW, ...(random.chance(0.6) ? [PRIVATE_ROW, PRIVATE_ROW, FLAT_ROW] : [])];
  const isFirst = lds === OWN_LDS_ROW;
  const memory = { readable: [...rows, lds, lds], writable: isFirst ? [...rows, lds] : rows };
  const fill = (row) => `for (u32 i = 0; i < ROW_BYTES / 8; i++) (${row})[i] = inputs[item + i];\n`;
  return code`INLINE void ${NAME}_${name}(PHASE_PARAMETERS) {
u64 own[ROW_BYTES / 8];
${fill('own')}${isFirst ? fill('(LOCAL u64 *)(lds + item * ROW_BYTES)') : ''}${body({ ...scope, ...memory, effects: [store, store, atomic] }, 5)}((GLOBAL u64 *)row)[${isFirst ? 0 : 1}] ^= hash;
}\n`;
}

export function generateKernel(seed: number): Code {
  const random = seededRandom(seed);
  const types = ['u32', ...repeat(4, () => random.pick([...INTEGERS, ...FLOATS, ...FLOATS]))];
  const functions = [];
  const scope = { random, types, functions, variables: [], readable: [], effects: [], uniform: false };
  for (let left = random.pick([0, 0, 1, 2]); left > 0; left--) functions.push(helper(scope, left));
  const phases = [phase(scope, 'first', OWN_LDS_ROW), phase(scope, 'second', ANY_LDS_ROW)];
  return code`// Seed ${seed}.\n${functions.map(({ text }) => text)}${phases}KERNEL(${NAME})\n`;
}

/** One source for both sides, whose kernels are k0, k1 and so on. */
export function sourceOf(kernels: readonly Code[]): string {
  const random = seededRandom(0);
  const inputs = repeat(INPUT_COUNT, () => `0x${edgeBits(random).toString(16)}`);
  return `#include "prelude.h"
CONSTANT u64 inputs[] = {${inputs.join(', ')}};
${kernels.map((kernel, index) => render(kernel).replaceAll(NAME, `k${index}`)).join('\n')}
#ifndef __AMDGCN__
int main(void) { ${kernels.map((_, index) => `k${index}();`).join(' ')} }
#endif
`;
}
