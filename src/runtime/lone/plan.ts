/** Checks the options of a lone kernel against its code, and turns them into a launch. */

import type { CodeObject, Kernel } from '../../binary/code-object.js';
import { alignUp } from '../../common/ranges.js';
import { checkWritable } from '../../common/replace-file.js';
import { systemReason } from '../../common/user-error.js';
import { canonicalName, splitName, withoutTemplateArguments } from '../../dwarf/names.js';
import type { Vector3 } from '../../gpu/contract.js';
import { MAX_GROUP_SIZE } from '../../gpu/contract.js';
import type { Target } from '../../isa/targets.js';
import { kernelAt } from '../kernels.js';
import { type Argument, isLocal, parseArgument } from './arguments.js';
import { ArgumentError, errors } from './errors.js';
import { byteLength } from './npy.js';
import { type Parameter, type Signature, signatureOf, sourceName } from './signature.js';

/** The options of the command line that describe a lone kernel's launch, as the user typed them. */
export interface KernelOptions {
  readonly kernel?: string;
  readonly grid?: string;
  readonly block?: string;
  readonly arg?: readonly string[];
  readonly save?: readonly string[];
}

interface FoundKernel {
  readonly codeObject: CodeObject;
  readonly kernel: Kernel;
  /** The descriptor's address before loading. */
  readonly descriptor: number;
}

export interface BoundArgument {
  readonly parameter: Parameter;
  readonly argument: Argument;
  /** Where a `local` argument lies in LDS. */
  readonly localAddress: number;
  readonly savePaths: readonly string[];
}

export interface KernelLaunch extends FoundKernel {
  readonly dimensions: number;
  /** It counts work-groups. */
  readonly grid: Vector3;
  readonly block: Vector3;
  readonly args: readonly BoundArgument[];
  /** Static and dynamic together. */
  readonly localBytes: number;
}

function findKernel(path: string, codeObjects: readonly CodeObject[], name: string | undefined): FoundKernel {
  const all = codeObjects.flatMap((codeObject) =>
    codeObject.elf.symbols.flatMap((symbol) => {
      const kernel = kernelAt(codeObject, symbol);
      return kernel ? [{ codeObject, kernel, descriptor: symbol.value }] : [];
    }),
  );
  if (all.length === 0) throw errors.noKernels(path);
  const spellings: ((kernel: Kernel) => string)[] = [
    (kernel) => kernel.name,
    sourceName,
    (kernel) => withoutTemplateArguments(splitName(sourceName(kernel)).path.at(-1) ?? ''),
  ];
  const matches =
    name === undefined
      ? all
      : spellings
          .map((spell) => all.filter(({ kernel }) => spell(kernel) === canonicalName(name)))
          .find((found) => found.length > 0);
  if (matches?.length === 1) return matches[0];

  const names = (matches ?? all).map(({ kernel }) => sourceName(kernel));
  if (!matches) throw errors.noSuchKernel(path, name ?? '', names);
  // Overloads differ only in their mangled names.
  throw errors.whichKernel(path, new Set(names).size < names.length ? matches.map(({ kernel }) => kernel.name) : names);
}

function parseSize(option: 'grid' | 'block', text: string | undefined): number[] {
  if (text === undefined) throw errors.missingSize(option);
  const sizes = text.split(',').map((part) => (/^\s*\d+\s*$/.test(part) ? Number(part) : 0));
  if (sizes.length > 3 || sizes.includes(0)) throw errors.badSize(option, text);
  return sizes;
}

function geometryOf(kernel: Kernel, options: KernelOptions): Pick<KernelLaunch, 'dimensions' | 'grid' | 'block'> {
  const given = [parseSize('grid', options.grid), parseSize('block', options.block)];
  const [grid, block] = given.map(([x, y = 1, z = 1]): Vector3 => [x, y, z]);
  const { requiredGroupSize: required, maxGroupSize: limit = MAX_GROUP_SIZE } = kernel;
  if (required?.some((size, axis) => size !== block[axis])) throw errors.blockIsFixed(sourceName(kernel), required);
  const items = block[0] * block[1] * block[2];
  if (items > limit) throw errors.blockTooLarge(items, sourceName(kernel), limit);
  if (grid.some((groups, axis) => groups * block[axis] >= 2 ** 32)) throw errors.gridTooLarge();
  return { dimensions: Math.max(given[0].length, given[1].length), grid, block };
}

/** The parameters that the texts are for, which for some kernels only the texts can tell. */
function parametersFor(
  { codeObject, kernel }: FoundKernel,
  signature: Signature,
  texts: readonly string[],
): Parameter[] {
  const parameters = [...signature.parameters];
  const last = texts.at(-1) ?? '';
  // Assembly with no metadata: buffers' addresses follow one another.
  if (!codeObject.kernels.includes(kernel)) {
    const count = texts.length - Number(isLocal(last));
    parameters.push(
      ...Array.from({ length: count }, (_, index) => ({ takes: 'buffer' as const, offset: 8 * index, size: 8 })),
    );
  }
  // HIP's `extern __shared__` array is no parameter, but it needs a size.
  const isOpenCl = kernel.args.some((arg) => arg.typeName);
  if (!isOpenCl && isLocal(last) && texts.length === parameters.length + 1) {
    parameters.push({ takes: 'local', offset: 0, size: 0, pointeeAlignment: 16 });
  }
  if (texts.length !== parameters.length) throw errors.argumentCount(parameters.length, texts.length, signature.text);
  return parameters;
}

/** Why a buffer cannot lie where it is said to, within another. */
function misplacement(argument: Argument, all: readonly BoundArgument[]): string | undefined {
  if (argument.kind !== 'buffer' || !argument.within) return undefined;
  const { index, offset } = argument.within;
  const owner = all[index]?.argument;
  if (owner?.kind !== 'buffer' || owner.within) return `lies in argument ${index}, which has no buffer of its own`;
  const fits = offset + byteLength(argument.layout) <= byteLength(owner.layout);
  return fits ? undefined : `reaches past the ${byteLength(owner.layout)} bytes of argument ${index}`;
}

function parseSave(
  text: string,
  parameters: readonly Parameter[],
  signature: Signature,
): { index: number; path: string } {
  const [, index, path] = /^(\d+)=(.+)$/s.exec(text) ?? [];
  if (!path) throw errors.badSave(text);
  if (parameters[Number(index)]?.takes !== 'buffer') throw errors.saveOfNoBuffer(index, signature.text);
  try {
    checkWritable(path);
  } catch (error) {
    throw errors.cannotSave(path, systemReason(error));
  }
  return { index: Number(index), path };
}

export function planLaunch(
  path: string,
  target: Target,
  codeObjects: readonly CodeObject[],
  options: KernelOptions,
): KernelLaunch {
  const found = findKernel(path, codeObjects, options.kernel);
  const signature = signatureOf(found.codeObject, found.kernel);
  const { arg: texts = [], save = [] } = options;
  const parameters = parametersFor(found, signature, texts);
  const saves = save.map((text) => parseSave(text, parameters, signature));

  let localBytes = found.kernel.localBytes;
  const args = parameters.map((parameter, index): BoundArgument => {
    try {
      const argument = parseArgument(texts[index].trim(), parameter);
      const localAddress = alignUp(localBytes, parameter.pointeeAlignment || 1);
      if (argument.kind === 'local') localBytes = localAddress + argument.size;
      const savePaths = saves.filter((each) => each.index === index).map((each) => each.path);
      return { parameter, argument, localAddress, savePaths };
    } catch (error) {
      throw error instanceof ArgumentError
        ? errors.badArgument(index, texts[index], error.message, signature.text)
        : error;
    }
  });
  for (const [index, { argument }] of args.entries()) {
    const reason = misplacement(argument, args);
    if (reason) throw errors.badArgument(index, texts[index], reason, signature.text);
  }
  if (localBytes > target.localBytes) throw errors.tooMuchLocal(localBytes, target.localBytes);
  return { ...found, ...geometryOf(found.kernel, options), args, localBytes };
}
