/** What a wavebreak tells its descendants about its device, and what one that is such a descendant makes of it. */

import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MAX_GPUS } from '../gpu/contract.js';
import type { HostProgram, ProgramOptions } from './contract.js';
import { Variable } from './protocol.js';

const GPU = 'WAVEBREAK_GPU';
const GPUS = 'WAVEBREAK_GPUS';
const MEMORY = 'WAVEBREAK_MEMORY';

/** ROCm's `rocm_agent_enumerator`, which hipcc and CMake ask for the machine's GPUs, prints the file that this names. */
const TARGET_LIST = 'ROCM_TARGET_LST';

/** The variables for a program's environment. Files go into `folder`. */
export function describeDevice(
  folder: string,
  { gpu, target, gpus = 1, memory }: HostProgram,
  inherited: NodeJS.ProcessEnv,
): Record<string, string> {
  const variables: Record<string, string> = { [GPUS]: String(gpus) };
  if (gpu) variables[GPU] = gpu.name + gpu.idSuffix;
  if (memory) variables[MEMORY] = String(memory);
  if (target && inherited[TARGET_LIST] === undefined) {
    variables[TARGET_LIST] = join(folder, 'target.lst');
    writeFileSync(variables[TARGET_LIST], `${target.name}\n`.repeat(gpus));
  }
  return variables;
}

/** The `--gpu`, `--gpus` and `--memory` of the wavebreak that this one descends from. */
export function outerDevice(): Pick<ProgramOptions, 'gpu' | 'gpus' | 'memory'> {
  const gpus = Number(process.env[GPUS]);
  const areSeveral = Number.isInteger(gpus) && gpus > 1 && gpus <= MAX_GPUS;
  return {
    gpu: process.env[GPU] || undefined,
    gpus: areSeveral ? gpus : undefined,
    memory: process.env[MEMORY] || undefined,
  };
}

/** Takes out the outer wavebreak's files. Its stand-in would come before ours, and may be of another release. */
export function withoutOuterDevice(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const socket = process.env[Variable.socket];
  if (socket === undefined) return environment;
  const isOwn = (path: string): boolean => dirname(path) !== dirname(socket);
  const list = environment[TARGET_LIST];
  return {
    ...environment,
    LD_PRELOAD: environment.LD_PRELOAD?.split(':').filter(isOwn).join(':') || undefined,
    [TARGET_LIST]: list !== undefined && isOwn(list) ? list : undefined,
  };
}
