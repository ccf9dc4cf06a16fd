/** The options that every command which runs a program shares. */

import { type Command, InvalidArgumentError } from 'commander';
import { MAX_GPUS } from '../gpu/contract.js';
import type { ProgramOptions } from '../runtime/contract.js';

export interface SharedOptions extends ProgramOptions {
  readonly seed?: number;
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function addSharedOptions(command: Command): Command {
  return command
    .option('--gpu <target>', 'the device (default: the first supported target in PROGRAM)')
    .option('--gpus <n>', 'how many such devices there are (default: 1)', wholeNumber(1, MAX_GPUS))
    .option('--memory <size>', 'the device memory of each process, such as 64G (default: 3/4 of this machine)')
    .option('--seed <n>', 'the wave schedule; runs with one seed repeat', wholeNumber(0, 2 ** 32 - 1))
    .option('--cflags <flags>', 'more flags for compiling a source, after -g -O0')
    .option('--kernel <name>', 'the kernel to launch, when PROGRAM has no host code')
    .option('--grid <x[,y,z]>', 'how many work-groups that kernel gets')
    .option('--block <x[,y,z]>', 'how many work-items each work-group has')
    .option('--arg <value>', 'its next argument: 7, local[256], int[34], int[32]=iota, float[2]=1,2, @in.npy', collect)
    .option('--save <index=file>', 'write the buffer of argument INDEX, from 0, as .npy or raw bytes', collect);
}
