/** Reads a launch from the arguments of one of HIP's functions, and says why HIP may have refused it. */

import type { Kernel } from '../../binary/metadata.js';
import { counted } from '../../common/counted.js';
import { MAX_GROUP_SIZE } from '../../gpu/contract.js';
import type { Target } from '../../isa/targets.js';
import type { HostProcess } from './host-process.js';

export interface Launch {
  /** This is the address of the kernel's symbol in the host's code, or a handle from a module. */
  readonly kernel: number;
  /** The grid counts blocks. */
  readonly grid: readonly number[];
  readonly block: readonly number[];
  readonly sharedBytes: bigint;
}

const low = (word: bigint): number => Number(BigInt.asUintN(32, word));
/** A `dim3` is passed in two registers. */
const dim3 = ([xy, z]: readonly bigint[]): number[] => [low(xy), low(xy >> 32n), low(z)];
const product = (sizes: readonly number[]): number => sizes.reduce((all, size) => all * size, 1);

/** The value says which argument points at a `hipKernelNodeParams`. */
const NODE_PARAMETERS: Readonly<Record<string, number>> = {
  hipGraphAddKernelNode: 4,
  hipGraphKernelNodeSetParams: 1,
  hipGraphExecKernelNodeSetParams: 2,
};
const NODE_BYTES = 60;

function nodeLaunch(node: Buffer): Launch | undefined {
  if (node.length < NODE_BYTES) return undefined;
  const sizes = (at: number): number[] => [0, 4, 8].map((offset) => node.readUInt32LE(at + offset));
  const kernel = Number(node.readBigUInt64LE(24));
  return { kernel, grid: sizes(32), block: sizes(0), sharedBytes: BigInt(node.readUInt32LE(56)) };
}

export function launchOf(name: string, words: readonly bigint[], process: HostProcess): Launch | undefined {
  const kernel = Number(words[0]);
  if (name in NODE_PARAMETERS) return nodeLaunch(process.read(Number(words[NODE_PARAMETERS[name]]), NODE_BYTES));
  if (/^hip(Ext)?Launch(Cooperative)?Kernel$/.test(name)) {
    const sharedBytes = name.includes('Cooperative') ? BigInt(low(words[6])) : words[6];
    return { kernel, grid: dim3(words.slice(1)), block: dim3(words.slice(3)), sharedBytes };
  }
  if (!/^hip(Ext|Hcc)?ModuleLaunch(Cooperative)?Kernel$/.test(name)) return undefined;
  const [sizes, block] = [words.slice(1, 4).map(low), words.slice(4, 7).map(low)];
  if (name.startsWith('hipModule')) return { kernel, grid: sizes, block, sharedBytes: BigInt(low(words[7])) };
  const grid = sizes.map((threads, axis) => Math.ceil(threads / (block[axis] || 1)));
  return { kernel, grid, block, sharedBytes: words[7] };
}

export function sharedMemoryFault(
  { sharedBytes }: Launch,
  kernel: Kernel | undefined,
  target: Target,
): string | undefined {
  const fixed = kernel?.localBytes ?? 0;
  if (sharedBytes + BigInt(fixed) <= target.localBytes) return undefined;
  const asked = `${BigInt.asIntN(64, sharedBytes)} bytes of dynamic shared memory`;
  return `it asks for ${asked}${fixed ? ` and ${fixed} of static` : ''}, and ${target.name} has ${target.localBytes}`;
}

/** Returns undefined if nothing is seen to be wrong with the launch itself. */
export function launchFault(launch: Launch, kernel: Kernel | undefined, target: Target): string | undefined {
  const { grid, block } = launch;
  const threads = product(block);
  const blockText = `a block of (${block}) has ${counted(threads, 'thread')}`;
  if (grid.includes(0)) return `the grid of (${grid}) blocks is empty`;
  if (threads === 0) return `the block of (${block}) threads is empty`;
  if (threads > MAX_GROUP_SIZE) return `${blockText}, and the most is ${MAX_GROUP_SIZE}`;
  if (threads > (kernel?.maxGroupSize ?? MAX_GROUP_SIZE))
    return `${blockText}, and the kernel's launch bounds allow ${kernel?.maxGroupSize}`;
  if (grid.some((blocks, axis) => blocks * block[axis] >= 2 ** 32))
    return `a grid of (${grid}) blocks of (${block}) has 2^32 threads or more along one axis`;
  return sharedMemoryFault(launch, kernel, target);
}
