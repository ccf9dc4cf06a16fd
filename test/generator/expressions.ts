// Random expressions. None has a side effect or undefined behaviour, and each is exactly rounded.
import type { Random } from '../support/random.ts';
import { type Code, code } from './tree.ts';

export const INTEGERS = ['u8', 'i8', 'u16', 'i16', 'u32', 'i32', 'u64', 'i64'];
export const FLOATS = ['f16', 'f32', 'f64'];
export const INPUT_COUNT = 256;

export interface Scope {
  readonly random: Random;
  /** The types that this kernel favours, some several times over. */
  readonly types: readonly string[];
  readonly variables: readonly { name: string; type: string; uniform: boolean }[];
  readonly functions: readonly { name: string; result: string; parameters: readonly string[] }[];
  /** Pointers to `ROW_BYTES` that may be read. */
  readonly readable: readonly { space: string; row: (scope: Scope) => Code }[];
  /** Use only what is the same in every lane, which the compiler keeps in scalar registers. */
  readonly uniform: boolean;
}

export const widthOf = (type) => Number(type.slice(1));
const isFloat = (type) => type[0] === 'f';

export function edgeBits(random: Random): bigint {
  const any = (BigInt(random.word()) << 32n) | BigInt(random.word());
  const power = 1n << BigInt(random.pick([7, 8, 15, 16, 23, 24, 31, 32, 63, random.below(64)]));
  const choices = [any, any, any >> BigInt(random.below(64)), BigInt(random.below(70)), power, power - 1n, -power];
  return BigInt.asUintN(64, random.pick([...choices, -BigInt(random.below(18))]));
}

function constant({ random }: Scope, type: string): Code {
  if (!isFloat(type)) return code`(${type})0x${BigInt.asUintN(widthOf(type), edgeBits(random)).toString(16)}ul`;
  const inline = random.pick([0, 0.5, 1, 2, 4, -0.5, -1, -2, -4]);
  return code`(${type})${(random.chance(0.6) ? inline : (random.below(2000) - 1000) / 16).toFixed(4)}f`;
}

/** A value that differs from lane to lane, or else from work-group to work-group. */
export function input({ random, uniform }: Scope, type: string): Code {
  const index = `${uniform ? 'group' : '(group * ITEMS + item)'} * ${2 * random.below(50) + 1} + ${random.below(256)}`;
  const bits = `inputs[(${index}) % ${INPUT_COUNT}]`;
  if (!isFloat(type)) return code`(${type})${bits}`;
  return random.chance(0.3) ? code`fromBits_${type}(${bits})` : code`(${type})((i16)${bits} * 0.013f + 0.3f)`;
}

function leaf(scope: Scope, type: string): Code {
  const usable = scope.variables.filter((variable) => variable.type === type && (variable.uniform || !scope.uniform));
  return usable.length > 0 ? code`${scope.random.pick(usable).name}` : input(scope, type);
}

export function element(scope: Scope, { space, row }, type: string, depth: number): Code {
  const index = scope.random.chance(0.4) ? `${scope.random.below(64)}u` : expression(scope, 'u32', depth);
  return code`((${space} ${type} *)(${row(scope)}))[${index} % (ROW_BYTES / ${widthOf(type) / 8})]`;
}

export function condition(scope: Scope, depth: number): Code {
  const { random } = scope;
  if (depth > 0 && random.chance(0.25)) {
    const [left, right] = [condition(scope, depth - 1), condition(scope, depth - 1)];
    return code`(${left} ${random.pick(['&&', '||', '&', '|', '^'])} !${right})`;
  }
  const type = random.pick(scope.types);
  const [a, b] = [expression(scope, type, depth), expression(scope, type, depth - 1)];
  if (!isFloat(type) && random.chance(0.3)) return code`((${a} >> ${random.below(8)} & 1) != 0)`;
  return code`(${a} ${random.pick(['<', '<=', '>', '>=', '<', '>', '==', '!='])} ${b})`;
}

function conversion(scope: Scope, type: string, depth: number): Code {
  const from = scope.random.pick(scope.types);
  const value = expression(scope, from, depth);
  // The GPU's compiler goes by way of a float in any case, and so rounds twice.
  if (type === 'f16') return code`(f32)${value}`;
  if (isFloat(type) || !isFloat(from)) return code`${value}`;
  if (scope.random.chance(0.3)) return code`bits_${from}(${value})`;
  const limit = `0x1p${widthOf(type) - (type[0] === 'i' ? 1 : 0)}f`;
  return code`between_${from}(${type[0] === 'i' ? `-${limit}` : '-1'}, ${value}, ${limit})`;
}

function integerForms(scope: Scope, type: string, operand) {
  const { random } = scope;
  const width = widthOf(type);
  const wide = Math.max(width, 32);
  const unsigned = () => code`(u${wide})${operand()}`;
  const distance = () => (random.chance(0.5) ? random.below(width) : code`(${operand('u32')} & ${width - 1})`);
  const binary = () => code`${unsigned()} ${random.pick(['+', '+', '-', '*', '&', '|', '^', '& ~'])} ${unsigned()}`;
  const named = (names) => () => code`${random.pick(names)}_${type}(${operand()}, ${operand()})`;
  const narrow = () => code`(u${wide})((i32)${operand('u32')} >> 8)`;
  const counts = [`leadingZeros${wide}`, `trailingZeros${wide}`, '__builtin_popcountl', `__builtin_bswap${wide}`];
  const half = `${type[0]}${Math.max(8, width / 2)}`;
  return [
    ...[binary, binary, binary, binary],
    () => code`${unsigned()} * ${unsigned()} + ${unsigned()}`,
    () => code`(u${wide})${operand(half)} * (u${wide})${operand(half)} + ${unsigned()}`,
    () => code`(${type[0]}64)${operand(`${type[0]}32`)} * ${operand(`${type[0]}32`)} >> 32`,
    () => code`${narrow()} * ${narrow()}`,
    () => code`${unsigned()} << ${distance()}`,
    () => code`${operand()} >> ${distance()}`,
    () => code`${operand()} >> ${distance()} & ${2 ** random.pick([1, 4, 8, 8, 13, 16]) - 1}`,
    () => code`__builtin_rotateleft${width}(${operand()}, ${distance()})`,
    () => code`${random.pick([...counts, `__builtin_bitreverse${width}`])}(${unsigned()})`,
    () => code`${unsigned()} + ${condition(scope, 0)}`,
    named(['min', 'max']),
    named(['min', 'max', 'distance', 'addSaturating', 'subtractSaturating']),
    named(width === 64 && random.chance(0.7) ? ['min', 'max'] : ['divide', 'remainder']),
  ];
}

function floatForms({ random }: Scope, type: string, operand) {
  const wide = type === 'f16' ? 'f32' : type;
  const binary = () => code`${operand()} ${random.pick(['+', '-', '*'])} ${operand()}`;
  const unary = (names) => () => code`${random.pick(names)}((${wide})${operand()})`;
  // The GPU's compiler does not round a half's quotient or root exactly.
  const inexactForHalves = [() => code`${operand()} / ${operand()}`, () => code`sqrt(fabs(${operand()}))`];
  return [
    ...[binary, binary, binary, binary],
    () => code`fma_${type}(${operand()}, ${operand()}, ${operand()})`,
    () => code`${random.pick(['min', 'max'])}_${type}(${operand()}, ${operand()})`,
    () => code`copysign((${wide})${operand()}, (${wide})number_${type}(${operand()}))`,
    () => code`fromBits_${type}(${operand(`u${widthOf(type)}`)})`,
    () => code`ldexp((${wide})${operand()}, ${operand('i8')} % 20)`,
    unary(['-', 'fabs', '-fabs']),
    unary(['floor', 'ceil', 'trunc', 'rint']),
    ...(type === 'f16' ? [] : inexactForHalves),
  ];
}

function compound(scope: Scope, type: string, depth: number): Code {
  const { random } = scope;
  const operand = (of = type) => expression(scope, of, depth - 1);
  const forms = [
    ...(isFloat(type) ? floatForms : integerForms)(scope, type, operand),
    () => conversion(scope, type, depth - 1),
    () => conversion(scope, type, depth - 1),
    () => code`${condition(scope, depth - 1)} ? ${operand()} : ${operand()}`,
  ];
  if (!scope.uniform && !isFloat(type) && scope.readable.length > 0) {
    forms.push(() => element(scope, random.pick(scope.readable), type, depth - 1));
  }
  for (const { name, parameters } of scope.functions.filter(({ result }) => result === type && !scope.uniform)) {
    forms.push(() => code`${name}(group, item${parameters.map((parameter) => code`, ${operand(parameter)}`)})`);
  }
  return code`(${type})(${random.pick(forms)().parts})`;
}

export function expression(scope: Scope, type: string, depth: number): Code {
  const simplest = { ...leaf(scope, type), kind: type };
  if (depth > 0 && scope.random.chance(0.8)) return { ...compound(scope, type, depth), kind: type, simplest };
  return scope.random.chance(0.15) ? { ...constant(scope, type), kind: type } : simplest;
}
