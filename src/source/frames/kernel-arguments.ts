/** A kernel's arguments stay in the kernarg segment, whatever the optimiser does with its copies. */
import type { KernelArgument } from '../../binary/code-object.js';
import { partsOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import { OPENCL_BODY_PREFIX } from '../symbols/function-symbol.js';
import type { FunctionSymbol } from '../symbols/model.js';
import { codeLines } from '../symbols/source-text.js';
import { builtinType, byteArray } from './builtin-types.js';
import { OPTIMIZED_OUT } from './locations.js';
import type { Variable } from './model.js';
import { inWave, type Locator } from './variable-locations.js';
import type { CodePoint } from './wave-machine.js';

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

/** Whether the kernel's source assigns to a parameter, or to a member of it. */
function isAssigned({ name }: Variable, kernel: FunctionSymbol): boolean {
  const { declaredAt, code, entry, ranges } = kernel;
  const text = declaredAt && codeLines(declaredAt.file);
  if (!text || !/^\w+$/.test(name)) return false;
  const own = { start: entry - code.loadBias, end: (ranges.at(-1)?.end ?? entry) - code.loadBias };
  const spans = code.image.linesAround(own.start)?.within(own) ?? [];
  const lines = spans
    .filter(({ start }) => code.levelsAt(start + code.loadBias)[0]?.function === kernel)
    .filter(({ file }) => file.path === declaredAt.file.path);
  const last = lines.reduce((highest, { line }) => Math.max(highest, line), declaredAt.line);
  const declaration = text.slice(declaredAt.line - 1, last).join('\n');
  const body = declaration.slice(declaration.indexOf('{'));
  const variable = String.raw`(?<![\w.]|->)${name}(\.\w+)*(?!\w)`;
  const assignment = String.raw`(?<!\*\s*)${variable}\s*([-+*/%&|^]|<<|>>)?=(?!=)`;
  return new RegExp(String.raw`${assignment}|${variable}\s*(\+\+|--)|(\+\+|--)\s*${variable}(?!\s*(\[|->))`).test(body);
}

/**
 * Fills in the parameters that have no location. One that the kernel may have changed since stays optimized out, and
 * is followed by `NAME@entry`, as in gdb.
 */
export function withKernelArguments(
  parameters: readonly Variable[],
  kernel: FunctionSymbol,
  point: CodePoint,
): readonly Variable[] {
  const args = argumentsOf(kernel);
  if (!args) return parameters;
  const passed = parameters.length === args.length ? parameters : parameters.filter(({ type }) => !isEmptyRecord(type));
  if (passed.length !== args.length) return parameters;
  return parameters.flatMap((parameter): Variable[] => {
    const argument = args[passed.indexOf(parameter)];
    if (!argument || argument.size !== sizeOf(parameter.type)) return [parameter];
    const { name, locate } = parameter;
    const onEntry = passedValue(name, argument);
    if (point.pc > point.owner.bodyStart && isAssigned(parameter, kernel)) {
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
    return name
      ? [{ name, type: typeOfArgument(argument), livesInFrame: true, locate: passedValue(name, argument) }]
      : [];
  });
}
