/** The names of a Triton frame, from spare memory or, in exact code, from what is known of the launch. */
import { UserError } from '../../common/user-error.js';
import type { Wave } from '../../gpu/contract.js';
import type { TritonArgument, TritonLaunch } from '../../runtime/triton/model.js';
import type { FunctionSymbol } from '../symbols/model.js';
import { type Marker, readSpare } from './markers.js';
import type { Table, ValueEntry } from './table.js';
import type { TritonScope, TritonValue, TritonVariable } from './values.js';

type TensorEntry = Extract<ValueEntry, { kind: 'tensor' }>;

const OPTIMIZED_OUT: TritonValue = { kind: 'unavailable', reason: 'optimized out' };

const PLAIN_VALUES: Readonly<Record<string, (text: string) => bigint | number | boolean | string | null>> = {
  NoneType: () => null,
  bool: (text) => text === 'True',
  int: (text) => BigInt(text),
  float: (text) => Number(text.replace('inf', 'Infinity')),
  str: (text) => text,
};

export function bytesOf({ dtype, shape }: Pick<TensorEntry, 'dtype' | 'shape'>): number {
  const bits = dtype.startsWith('*') ? 64 : Number(/\d+/.exec(dtype));
  return shape.reduce((product, size) => product * size, Math.ceil(bits / 8));
}

/** `path` names the value as a launch does, as in `pair[0]`. */
function assemble(
  entry: ValueEntry | undefined,
  path: string,
  tensor: (entry: TensorEntry, path: string) => TritonValue,
): TritonValue {
  switch (entry?.kind) {
    case 'tensor':
      return tensor(entry, path);
    case 'constant':
      return { kind: 'constant', text: entry.text, value: PLAIN_VALUES[entry.type ?? '']?.(entry.value ?? '') };
    case 'tuple':
      return { ...entry, items: entry.items.map((item, index) => assemble(item, `${path}[${index}]`, tensor)) };
    default:
      return entry ?? OPTIMIZED_OUT;
  }
}

export function keptValue(wave: Wave, entry: ValueEntry | undefined): TritonValue {
  return assemble(entry, '', ({ dtype, shape, offset }) => {
    if (offset === undefined) return { kind: 'unavailable', reason: 'being assigned' };
    const read = (): Uint8Array => {
      const bytes = readSpare(wave, offset, bytesOf({ dtype, shape }));
      if (!bytes) throw new UserError('The values of this program instance cannot be read.');
      return bytes;
    };
    return { kind: 'tensor', dtype, shape, read };
  });
}

function variablesOf(
  names: readonly string[],
  parameters: readonly string[],
  value: (name: string) => TritonValue,
): TritonVariable[] {
  return names.map((name) => ({ name, isArgument: parameters.includes(name), value: () => value(name) }));
}

function scopeOf(
  wave: Wave,
  launch: TritonLaunch | undefined,
  variables: readonly TritonVariable[],
  table?: Table,
  globals: Readonly<Record<string, number>> = {},
): TritonScope {
  const { gridSize, groupSize } = wave.dispatch;
  const [x, y, z] = gridSize.map((size, axis) => size / groupSize[axis]);
  return {
    variables,
    globals: variablesOf(Object.keys(globals), [], (name) => keptValue(wave, table?.values[globals[name]])),
    programId: wave.groupId,
    grid: [x, y, z],
    launch,
  };
}

export function keptScope(wave: Wave, table: Table, marker: Marker, launch?: TritonLaunch): TritonScope {
  const { call, variables } = marker;
  const known = new Set([...call.parameters, ...call.assigned, ...Object.keys(variables)]);
  const value = (name: string): TritonValue =>
    marker.kind === 'entry'
      ? passedValue(table.values[variables[name]], name, launch)
      : keptValue(wave, table.values[variables[name]]);
  const names = [...known].filter((name) => Object.hasOwn(variables, name));
  return scopeOf(wave, launch, variablesOf(names, call.parameters, value), table, call.globals);
}

/** Only the kernel's own arguments are known, and of those only the ones that it never assigns. */
export function exactScope(
  wave: Wave,
  table: Table | undefined,
  symbol: FunctionSymbol | undefined,
  launch?: TritonLaunch,
): TritonScope {
  const { file, line } = symbol?.declaredAt ?? {};
  const isKernel = symbol?.isKernel === true;
  const call = isKernel ? table?.calls[0] : table?.calls.find((each) => each.line === line && each.file === file?.path);
  if (!call) return scopeOf(wave, launch, []);
  const value = (name: string): TritonValue =>
    isKernel && !call.assigned.includes(name)
      ? passedValue(table?.values[call.arguments[name]], name, launch)
      : OPTIMIZED_OUT;
  const names = [...new Set([...call.parameters, ...call.assigned])];
  return scopeOf(wave, launch, variablesOf(names, call.parameters, value), table, call.globals);
}

function passedValue(entry: ValueEntry | undefined, name: string, launch: TritonLaunch | undefined): TritonValue {
  return assemble(entry, name, ({ dtype, shape }, path) => {
    const argument = launch?.args.find((each) => each.name === path);
    const bytes = argument && shape.length === 0 ? passedBytes(dtype, argument) : undefined;
    return bytes ? { kind: 'tensor', dtype, shape, read: () => bytes } : OPTIMIZED_OUT;
  });
}

function passedBytes(dtype: string, { tensor, text = '' }: TritonArgument): Uint8Array | undefined {
  const number = PLAIN_VALUES.float(text) as number;
  if (dtype === 'fp32' || dtype === 'fp64') {
    const isNumber = !Number.isNaN(number) || text === 'nan';
    return isNumber ? new Uint8Array((dtype === 'fp32' ? Float32Array : Float64Array).of(number).buffer) : undefined;
  }
  const digits = tensor ? String(tensor.address) : text.replace('True', '1').replace('False', '0');
  if (!/^[*iu]/.test(dtype) || !/^-?\d+$/.test(digits)) return undefined;
  return new Uint8Array(BigInt64Array.of(BigInt(digits)).buffer, 0, bytesOf({ dtype, shape: [] }));
}
