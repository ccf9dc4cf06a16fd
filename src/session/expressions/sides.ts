/** Decides who evaluates an expression: gdb, or we. */

import { attemptNow, UserError } from '../../common/user-error.js';
import { valueText } from '../../source/values/format.js';
import { asMdspan } from '../../source/values/mdspans.js';
import type { Value } from '../../source/values/model.js';
import type { Environment } from './environment.js';
import { expressionErrors } from './errors.js';
import type { HostLink } from './host-link.js';
import { speaksPython } from './languages.js';
import { isHipName, namesOuterLocal, registerNamed, unboundNames } from './names.js';
import { unknownName } from './parser.js';
import { type Node, nodesOf } from './syntax.js';
import { type Token, tokenize } from './tokens.js';
import { isHostValue, type KeptValue } from './user-values.js';
import { BUILT_IN_VARIABLES, builtInVariable, HIP_NAMES, STRING_VARIABLES, speaksHip } from './wave-variables.js';

const PLAIN_NAME = /^[\w:]+$/;

/** None for text that is no C expression: it may still be one that gdb understands. */
export function tokensOf(expression: string): Token[] {
  try {
    return tokenize(expression);
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}

const ASSIGNS = /^(([-+*/%&|^]|<<|>>)?=|\+\+|--)$/;

/** The text of what an expression first assigns to, convenience variables aside. It may be no whole expression. */
export function assignedIn(expression: string): string | undefined {
  const tokens = tokensOf(expression);
  for (let index = 0, start = 0; index < tokens.length; index++) {
    const token = tokens[index];
    if (token.kind !== 'operator' || !ASSIGNS.test(token.text)) continue;
    const target = expression.slice(start, token.start).trim() || expression.slice(token.end).trim();
    if (!/(^|[^*\s])\s*\$\w+$/.test(target)) return target;
    start = token.end;
  }
  return undefined;
}

/** The names that follow a `$`, but for those of the wave's registers and the built-in variables. */
export function keptNames(tokens: readonly Token[], environment: Environment): string[] {
  const names = tokens.filter((token) => token.kind === 'dollar').map((token) => token.text.slice(1));
  return [...new Set(names)].filter((name) => !BUILT_IN_VARIABLES.includes(name) && !registerNamed(name, environment));
}

/** The identifiers, with their qualifiers, that are not members after `.` or `->`. */
function freeNames(tokens: readonly Token[]): string[] {
  const text = tokens.map((token) => (token.kind === 'name' || token.kind === 'operator' ? token.text : '0')).join(' ');
  const names = [...text.replaceAll(' :: ', '::').matchAll(/(?<=^| )(?<!\. |-> )[\p{L}_]\S*/gu)];
  return [...new Set(names.map(([name]) => name))];
}

/** Whether a name on a host thread means the device's thing. gdb knows only the shadow of a `__device__` variable. */
async function isDeviceName(name: string, environment: Environment, link: HostLink): Promise<boolean> {
  const binding = environment.scope.lookup(name);
  const isHip = HIP_NAMES.includes(name) && speaksHip(environment.settings.language);
  if (!binding && !isHip) return false;
  if (binding?.kind === 'type' || binding?.kind === 'namespace')
    return (await link.ask(`whatis ${name}`)) === undefined;
  const hostSymbol = await link.ask(`info address ${name}`);
  if (hostSymbol === undefined) return true;
  if (binding?.kind === 'functions') return binding.functions.some((each) => each.isKernel);
  const isGlobal = /static storage|without debugging|optimized out/.test(hostSymbol);
  if (isHip) return isGlobal || /constant/.test(hostSymbol);
  return isGlobal && binding?.kind === 'variable' && binding.variable.locate().kind !== 'constant';
}

/** The kept values that an expression reads. A variable that it only assigns to does not count. */
function valuesRead(tokens: readonly Token[], environment: Environment): KeptValue[] {
  const read = tokens[1]?.text === '=' ? tokens.slice(1) : tokens;
  return keptNames(read, environment).map((name) => environment.values.kept(name));
}

/** gdb cannot call the methods of a copy that is in no memory, as in `$1(2, 5)`. */
function operatesOnKeptMdspan(tokens: readonly Token[], environment: Environment): boolean {
  const operands = tokens.filter((_, index) => ['(', '[', '.'].includes(tokens[index + 1]?.text));
  return keptNames(operands, environment).some((name) => {
    const kept = environment.values.kept(name);
    const value = isHostValue(kept) ? attemptNow(() => kept.imported()) : kept;
    return value !== undefined && asMdspan(value.type) !== undefined;
  });
}

/** The text to hand to gdb, or undefined if the expression is ours. The history and variables must be up to date. */
export async function textForHost(
  expression: string,
  environment: Environment,
  link: HostLink,
): Promise<string | undefined> {
  const tokens = tokensOf(expression);
  const kept = valuesRead(tokens, environment);
  if (speaksPython(expression, environment) && !kept.some((each) => isHostValue(each) && !each.isScalar))
    return undefined;
  const namesSpace = tokens.some((token) => token.kind === 'operator' && token.text === '#');
  if (namesSpace || kept.some((each) => link.gdbLacks(each))) return undefined;
  if (operatesOnKeptMdspan(tokens, environment)) return undefined;
  const names = freeNames(tokens);
  if (isOnWave(environment)) {
    const usesRegister = tokens.some(
      (token) => token.kind === 'dollar' && registerNamed(token.text.slice(1), environment),
    );
    const usesLane = usesRegister || names.some((name) => name !== 'sizeof');
    if (usesLane || !kept.some(isHostValue)) return undefined;
  }
  for (const name of names) {
    if (await isDeviceName(name, environment, link)) return undefined;
  }
  return withOurVariables(expression, tokens, environment);
}

function isOnWave({ place, whyNoLane }: Environment): boolean {
  return place !== undefined || whyNoLane !== undefined;
}

/**
 * Asks gdb for the names in an expression of ours that are the host's. A wave sees the host's globals. A host thread
 * sees all its own names, and its locals hide the device's globals.
 */
export async function withHostNames(root: Node, environment: Environment, link: HostLink): Promise<Environment> {
  const { scope, settings, whyNoLane } = environment;
  const onWave = isOnWave(environment);
  const hostNames = new Map<string, Value>();
  for (const name of unboundNames(root, settings.language)) {
    if (onWave && namesOuterLocal(name, environment)) continue;
    const mayBeHosts = PLAIN_NAME.test(name) && !HIP_NAMES.includes(name);
    const value = mayBeHosts ? await link.variable(onWave ? name.replace(/^(::)?/, '::') : name) : undefined;
    if (!value)
      throw (
        whyNoLane ??
        (environment.symbols.functionSites(name).length > 0 ? expressionErrors.noCode() : unknownName(name, scope))
      );
    hostNames.set(name, value);
  }
  for (const node of onWave ? [] : nodesOf(root)) {
    const isVariable =
      node.kind === 'name' && (node.binding?.kind === 'variable' || isHipName(node, settings.language));
    if (!isVariable || !PLAIN_NAME.test(node.name) || (await isDeviceName(node.name, environment, link))) continue;
    const value = await link.variable(node.name);
    if (value) hostNames.set(node.name, value);
  }
  return { ...environment, hostNames };
}

/** Puts in the values of `$_lane`, `$_thread` and their kin, which gdb lacks or counts in its own way. */
function withOurVariables(expression: string, tokens: readonly Token[], environment: Environment): string {
  const settings = { ...environment.settings, outputRadix: 10 } as const;
  return tokens.reduceRight((text, { kind, start, end, text: word }) => {
    const name = word.slice(1);
    if (kind !== 'dollar' || !BUILT_IN_VARIABLES.includes(name)) return text;
    const value = builtInVariable(name, environment);
    const isSet = STRING_VARIABLES.has(name) || value.type.kind !== 'void';
    return isSet ? text.slice(0, start) + valueText(environment.store, value, settings) + text.slice(end) : text;
  }, expression);
}
