/** Finding and running other programs. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, statSync } from 'node:fs';
import { basename, delimiter, resolve } from 'node:path';
import { markOfOurs, temporaryFolder } from '../common/temporary.js';
import { errors } from './errors.js';

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function pathFolders(): string[] {
  return (process.env.PATH ?? '').split(delimiter);
}

export function findCommand(name: string, folders: readonly string[] = pathFolders()): string | undefined {
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

/** All that the compiler says goes to stderr, since stdout belongs to the program. */
export async function runCompiler(compiler: string, args: readonly string[], source: string): Promise<void> {
  // Without HIP_PLATFORM, hipcc picks nvcc if that is installed.
  const env = { ...process.env, ...markOfOurs(), HIP_PLATFORM: 'amd', TMPDIR: temporaryFolder() };
  const child = spawn(compiler, args, { stdio: ['ignore', 2, 2], env });
  const [status] = await once(child, 'exit').catch(() => []);
  if (status !== 0) throw errors.compileFailed(source, basename(compiler));
}

export function findPython(): string | undefined {
  return findCommand('python') ?? findCommand('python3');
}
