/**
 * The optimiser takes a lambda or a functor apart, and leaves nothing of `this`. If the object was launched with the
 * kernel and cannot change, its bytes are still where the launch put them.
 */
import { cached } from '../../common/collections.js';
import { At, Tag } from '../../dwarf/constants.js';
import { partsOf, type RecordType, type Type, underlying } from '../../dwarf/types.js';
import type { CodeSymbols, FunctionSymbol } from '../symbols/model.js';
import { argumentsAtLaunch } from './kernel-arguments.js';
import { flatMemory, OPTIMIZED_OUT, offsetLocation } from './locations.js';
import type { Activation, Location, Variable } from './model.js';
import { targetOf } from './variables.js';

/** Kokkos passes a functor that is too large for the kernarg segment in one of two other ways. */
const KOKKOS_LAUNCH = /^Kokkos::Impl::hip_parallel_launch_(global|constant)_memory</;
const KOKKOS_BUFFER = 'kokkos_impl_hip_constant_memory_buffer';

function launchedObjects(kernel: FunctionSymbol): Pick<Variable, 'type' | 'locate'>[] {
  const { code, die, name } = kernel;
  const [, way] = KOKKOS_LAUNCH.exec(name) ?? [];
  if (!way) return argumentsAtLaunch(kernel);
  if (way === 'global') return argumentsAtLaunch(kernel).flatMap((pointer) => targetOf(pointer) ?? []);
  const [driver] = die?.origins.flatMap((each) => each.childrenTagged(Tag.templateTypeParameter)) ?? [];
  const type = driver && code.image.debugInfo()?.types.typeOf(driver);
  const buffers = code.image.objects().filter((each) => each.name.includes(KOKKOS_BUFFER));
  return type && buffers.length === 1 ? [{ type, locate: () => flatMemory(buffers[0].start + code.loadBias) }] : [];
}

/** A class that holds the functor may come from the host's debug info, which has its own entry for the functor. */
function isSameClass(a: RecordType, b: RecordType): boolean {
  if (a === b) return true;
  const shapeOf = ({ name, size, members }: RecordType): string =>
    `${name} ${size} ${members.map((each) => each.name)}`;
  if (a.name !== b.name || shapeOf(a) !== shapeOf(b)) return false;
  const isOtherFile = a.die?.unit.sections !== b.die?.unit.sections;
  return a.name !== undefined || (isOtherFile && a.die?.number(At.declLine) === b.die?.number(At.declLine));
}

/** The offsets of the objects of a class within a type. NaN stands for any number of them, in an array or behind a pointer. */
function offsetsOf(wanted: RecordType, type: Type, followsPointers = true): number[] {
  const bare = underlying(type);
  const inner = bare.kind === 'array' ? bare.element : followsPointers && 'target' in bare ? bare.target : undefined;
  if (inner) return offsetsOf(wanted, inner, followsPointers && bare.kind === 'array').map(() => Number.NaN);
  if (!('members' in bare)) return [];
  if (isSameClass(bare, wanted)) return [0];
  return partsOf(bare).flatMap((part) =>
    offsetsOf(wanted, part.type, followsPointers).map((offset) => offset + part.bitOffset / 8),
  );
}

/** Finds the object of this class among what the wave's kernel was launched with, if there is exactly one. */
export function launchedFunctor(code: CodeSymbols, record: RecordType): (activation: Activation) => Location {
  const byKernel = new Map<number, Variable['locate']>();
  const find = (entry: number): Variable['locate'] => {
    const kernel = code.functionAt(entry);
    const found = (kernel ? launchedObjects(kernel) : []).flatMap(({ type, locate }) =>
      offsetsOf(record, type).map((offset) => ({ offset, locate })),
    );
    if (found.length !== 1 || Number.isNaN(found[0].offset)) return () => OPTIMIZED_OUT;
    return (activation) => offsetLocation(found[0].locate(activation), found[0].offset);
  };
  return (activation) => {
    const entry = activation.wave.dispatch.entryAddress;
    return cached(byKernel, entry, () => find(entry))(activation);
  };
}
