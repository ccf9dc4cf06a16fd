/** Which shared libraries a program would get. The loader itself is asked. */

import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { realPath } from '../common/real-path.js';

export const ROCM = process.env.ROCM_PATH || '/opt/rocm';

const LOADER = '/lib64/ld-linux-x86-64.so.2';
const HIP_NAMES = [9, 8, 7, 6, 5].map((release) => `libamdhip64.so.${release}`);

/** Where AMD's wheels, and PyTorch's, keep HIP within a folder of Python's packages. */
const IN_WHEELS = ['_rocm_sdk_core/lib', 'torch/lib'];

function listed(args: readonly string[], env: NodeJS.ProcessEnv): string[] {
  const { stdout } = spawnSync(LOADER, args, { env: { ...env, LD_TRACE_LOADED_OBJECTS: '1' }, encoding: 'utf8' });
  return Array.from((stdout ?? '').matchAll(/=> (\/.*) \(0x\w+\)$/gm), ([, path]) => path);
}

export function linkedLibraries(path: string): string[] {
  return listed(['--list', path], process.env);
}

/** Those of the libraries that can be found by their names alone, with all that they need. */
export function installedLibraries(names: readonly string[] = HIP_NAMES): string[] {
  const LD_LIBRARY_PATH = [process.env.LD_LIBRARY_PATH, join(ROCM, 'lib')].filter(Boolean).join(':');
  return listed(['/bin/true'], { LD_PRELOAD: names.join(':'), LD_LIBRARY_PATH });
}

export const isHipLibrary = (path: string): boolean => /(^|\/)libamdhip64\.so[^/]*$/.test(path);

/** The HIP libraries that pip has installed for the Python that is first in the PATH. */
export function hipInWheels(): string[] {
  const { stdout } = spawnSync('python3', ['-c', 'import sys; print(*sys.path, sep="\\n")'], { encoding: 'utf8' });
  const packages = (stdout ?? '').split('\n').filter(Boolean);
  const folders = packages.flatMap((root) => IN_WHEELS.map((folder) => join(root, folder))).filter(existsSync);
  const paths = folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  return [...new Set(paths.filter(isHipLibrary).map(realPath))];
}
