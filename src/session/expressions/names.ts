/** What a name stands for, with or without a `$`. */

import { framesOf } from '../../source/frames/index.js';
import type { Activation, Variable } from '../../source/frames/model.js';
import type { Value } from '../../source/values/model.js';
import { globalAddress, isNull } from '../../source/values/pointers.js';
import { asRecord, pointerTo } from '../../source/values/types.js';
import { integerValue, locatedValue, memoryValue, targetOf } from '../../source/values/value.js';
import { functionValue } from './calls.js';
import { isBuiltInCall } from './convenience-functions.js';
import type { Environment } from './environment.js';
import { expressionErrors } from './errors.js';
import { splitName, unknownName } from './parser.js';
import { LARGEST_WAVE, type Register, registersOf, registerValue } from './registers.js';
import { type NameNode, type Node, nodesOf } from './syntax.js';
import { isHistoryName } from './user-values.js';
import { BUILT_IN_VARIABLES, builtInVariable, HIP_NAMES, hipValue, speaksHip } from './wave-variables.js';

/** HIP's headers declare `threadIdx` as an empty object whose members are really calls. */
function isHipPlaceholder({ name, binding }: NameNode): boolean {
  if (binding?.kind !== 'variable' || binding.variable.livesInFrame) return false;
  return (
    name === 'warpSize' || (HIP_NAMES.includes(name) && /^__hip/i.test(asRecord(binding.variable.type)?.name ?? ''))
  );
}

/** Whether it is `threadIdx` or one of its kin, and no variable of the program's hides that. */
export function isHipName(node: NameNode, language: string): boolean {
  return speaksHip(language) && HIP_NAMES.includes(node.name) && (!node.binding || isHipPlaceholder(node));
}

/** The names that mean nothing to the device. */
export function unboundNames(root: Node, language: string): string[] {
  const nodes = nodesOf(root);
  const builtIn = new Set(nodes.filter(isBuiltInCall).map((call) => call.operands[0]));
  const names = nodes.filter((node) => node.kind === 'name').filter((node) => !builtIn.has(node));
  const unbound = names.filter((node) => (!node.binding || isHipPlaceholder(node)) && !isHipName(node, language));
  return [...new Set(unbound.map((node) => node.name))];
}

export function nameValue(node: NameNode, environment: Environment): Value {
  const { name, binding } = node;
  const fromHost = environment.hostNames?.get(name);
  if (fromHost) return fromHost;
  if (isHipName(node, environment.settings.language)) return hipValue(name, environment);
  if (!binding || isHipPlaceholder(node)) return outerLocal(name, environment) ?? fail(name, environment);
  if (binding.kind === 'enumerator') return integerValue(binding.type, binding.value);
  if (binding.kind === 'functions') return functionValue(binding.functions);
  const outer = binding.variable.livesInFrame ? outerLocal(name, environment) : undefined;
  return outer ?? variableValue(binding.variable, environment.place?.activation, environment);
}

function fail(name: string, { scope }: Environment): never {
  throw unknownName(name, scope);
}

export function variableValue(variable: Variable, activation: Activation | undefined, environment: Environment): Value {
  if (environment.typesOnly) return memoryValue(variable.type, { space: 'global', offset: 0n });
  if (variable.pointerAddress !== undefined) {
    const pointer = memoryValue(pointerTo(variable.type), globalAddress(variable.pointerAddress));
    const address = targetOf(environment.store, pointer);
    if (isNull(address)) throw expressionErrors.notLoaded();
    return memoryValue(variable.type, address);
  }
  if (variable.livesInFrame && !activation) throw expressionErrors.needsWave(variable.name);
  return locatedValue(variable.type, environment.locate?.(variable, activation) ?? variable.locate(activation));
}

/** Whether the name has the form `function::local`. */
export function namesOuterLocal(name: string, { scope }: Environment): boolean {
  const owner = splitName(name)?.[0];
  return owner !== undefined && scope.lookup(owner)?.kind === 'functions';
}

/** `function::local`, in the innermost call of that function. */
function outerLocal(name: string, environment: Environment): Value | undefined {
  const [owner, local] = splitName(name) ?? [];
  const binding = owner ? environment.scope.lookup(owner) : undefined;
  if (!owner || !local || binding?.kind !== 'functions') return undefined;
  const { place, symbols } = environment;
  const frames = place ? framesOf(symbols, place.activation.wave, place.activation.lane) : [];
  const frame = frames.find((each) => binding.functions.some((named) => named.name === each.function?.name));
  if (!frame) throw expressionErrors.noFrameFor(owner);
  const variable = [...frame.scope.locals(), ...frame.scope.parameters()].find((each) => each.name === local);
  return variable && variableValue(variable, frame, environment);
}

export function registerNamed(name: string, { place, target }: Environment): Register | undefined {
  return place && registersOf(place.activation.wave, target).get(name);
}

export function isUserVariable(name: string, environment: Environment): boolean {
  return !isHistoryName(name) && !BUILT_IN_VARIABLES.includes(name) && !registerNamed(name, environment);
}

export function dollarValue(name: string, environment: Environment): Value {
  const { place, whyNoLane, values } = environment;
  if (whyNoLane && registersOf(LARGEST_WAVE, environment.target).has(name)) throw whyNoLane;
  if (BUILT_IN_VARIABLES.includes(name)) return builtInVariable(name, environment);
  const register = registerNamed(name, environment);
  if (!register || !place) return values.value(name);
  environment.onRegister?.(false);
  const onWrite = (warning?: string): void => {
    if (warning) environment.warn(warning);
    environment.onRegister?.(true);
  };
  return registerValue(register, place.activation, onWrite, environment.store);
}
