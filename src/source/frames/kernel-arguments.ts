/** A kernel's arguments stay in the kernarg segment, whatever the optimiser does with its copies. */
import type { KernelArgument } from '../../binary/code-object.js';
import { lazy } from '../../common/collections.js';
import type { Die } from '../../dwarf/die.js';
import { partsOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { OPENCL_BODY_PREFIX } from '../symbols/function-symbol.js';
import type { FunctionSymbol } from '../symbols/model.js';
import { builtinType, byteArray } from './builtin-types.js';
import { currencyOf } from './currency/currency.js';
import { OPTIMIZED_OUT, readWhole } from './locations.js';
import type { Variable } from './model.js';
import { inWave, type Locator } from './variable-locations.js';
import type { CodePoint } from './wave-machine.js';

interface Parameter extends Variable {
  readonly die: Die;
}

function argumentsOf({ code, linkageName }: FunctionSymbol): KernelArgument[] | undefined {
  return code.image.kernelNamed(linkageName.replace(OPENCL_BODY_PREFIX, ''))?.args.filter(({ hidden }) => !hidden);
}

/** A copy, because the kernel has loaded the argument already and would not see a change. */
function passedValue(name: string, { offset, size }: KernelArgument): Locator {
  return inWave(name, ({ wave, lane }) => {
    const bytes = wave.read('global', wave.dispatch.kernargAddress + offset, size, lane);
    return bytes ? { kind: 'constant', bytes } : OPTIMIZED_OUT;
  });
}

export function isEmptyRecord(type: Type): boolean {
  const bare = underlying(type);
  return 'members' in bare && partsOf(bare).every((part) => isEmptyRecord(part.type));
}

function isAsPassed(parameter: Parameter, kernel: FunctionSymbol, { owner, pc, resumesAt = pc }: CodePoint): boolean {
  const { code, die } = kernel;
  if (!die || pc < owner.bodyStart) return true;
  // The size of a wave changes only how wide some operands are.
  const currency = currencyOf(analysisOf(code.image, 64), die, parameter.die, parameter.type);
  return currency?.isAsPassed(resumesAt - code.loadBias) ?? pc === owner.bodyStart;
}

/** The argument in the kernarg segment for each parameter that has one. */
function launchedValues(parameters: readonly Variable[], kernel: FunctionSymbol): Map<Variable, Locator> {
  const args = argumentsOf(kernel) ?? [];
  const passed = parameters.length === args.length ? parameters : parameters.filter(({ type }) => !isEmptyRecord(type));
  const pairs = passed.length === args.length ? passed.map((each, index) => [each, args[index]] as const) : [];
  const fitting = pairs.filter(([{ type }, { size }]) => size === sizeOf(type));
  return new Map(fitting.map(([parameter, argument]) => [parameter, passedValue(parameter.name, argument)]));
}

/** A kernel's arguments as they were launched. They have no names. */
export function argumentsAtLaunch(kernel: FunctionSymbol): Variable[] {
  const types = kernel.type?.parameters ?? [];
  const parameters = types.map(
    (type): Variable => ({ name: '', type, livesInFrame: true, locate: () => OPTIMIZED_OUT }),
  );
  const launched = launchedValues(parameters, kernel);
  return parameters.map((each) => ({ ...each, locate: launched.get(each) ?? each.locate }));
}

/** Any other parameter has the value that was passed for as long as the source has not changed it. */
function unchangedValue(parameter: Parameter, owner: FunctionSymbol, point: CodePoint): Locator {
  const isUnchanged = lazy(() => isAsPassed(parameter, owner, point));
  return inWave(parameter.name, (activation) => {
    const bytes = isUnchanged() && readWhole(parameter.locate(activation), sizeOf(parameter.type) ?? 0, activation);
    return bytes ? { kind: 'constant', bytes } : OPTIMIZED_OUT;
  });
}

/**
 * Fills in the parameters that have no location. One that the kernel may have changed since stays optimized out, and
 * is followed by `NAME@entry`, as in gdb.
 */
export function withKernelArguments(
  parameters: readonly Parameter[],
  kernel: FunctionSymbol,
  point: CodePoint,
): readonly Variable[] {
  const launched = launchedValues(parameters, kernel);
  return parameters.flatMap((declared): Variable[] => {
    const onEntry = launched.get(declared);
    const parameter = { ...declared, atEntry: onEntry ?? unchangedValue(declared, kernel, point) };
    if (!onEntry) return [parameter];
    const { name, locate } = parameter;
    if (!isAsPassed(parameter, kernel, point)) {
      const hasLocation = locate().kind !== 'optimized_out';
      return hasLocation ? [parameter] : [parameter, { ...parameter, name: `${name}@entry`, locate: onEntry }];
    }
    const eitherOne: Locator = (activation) => {
      const location = locate(activation);
      return location.kind === 'optimized_out' || location.kind === 'pieces' ? onEntry(activation) : location;
    };
    return [{ ...parameter, locate: eitherOne }];
  });
}

function typeOfArgument({ typeName = '', valueKind, size }: KernelArgument): Type {
  const named = builtinType(typeName.replace(/\*$/, ''));
  if (valueKind === 'by_value') return named && sizeOf(named) === size ? named : byteArray(size);
  const space = valueKind === 'dynamic_shared_pointer' ? 'local' : undefined;
  return { kind: 'pointer', size, target: named ?? { kind: 'void' }, space };
}

/** For a kernel without debug info, the arguments that its metadata names. */
export function namedArguments(kernel: FunctionSymbol): Variable[] {
  return (argumentsOf(kernel) ?? []).flatMap((argument) => {
    const name = argument.name?.replace(/\.coerce$/, '');
    if (!name) return [];
    const locate = passedValue(name, argument);
    return [{ name, type: typeOfArgument(argument), livesInFrame: true, locate, atEntry: locate }];
  });
}
