/** Builds the shell command that runs a process to a finding in the debugger. */
import { readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { shellQuote } from '../../common/shell.js';
import type { Client, Program } from '../../runtime/contract.js';
import { withoutOurPython } from '../../runtime/stand-in.js';

export type DebugCommand = (diagnosticId: string) => string;

const RUN_OPTIONS = ['gpu', 'gpus', 'memory', 'seed', 'kinds'] as const;
const KERNEL_OPTIONS = ['cflags', 'kernel', 'grid', 'block', 'arg'] as const;

/** This says how the user started `wavebreak check`. */
export interface Invocation {
  readonly program: Program;
  /** These are the program's name and its arguments, as they were typed. */
  readonly words: readonly string[];
  readonly options: { readonly [Name in (typeof RUN_OPTIONS | typeof KERNEL_OPTIONS)[number]]?: unknown };
}

/** wavebreak or a shell sets these variables anew. */
const SET_FOR_EACH_RUN = /^(WAVEBREAK_\w+|LD_PRELOAD|ASAN_OPTIONS|PWD|OLDPWD|SHLVL|_)$/;

/** wavebreak sets these unless the user has. */
const SET_BY_DEFAULT = [
  'GPU_MAX_HW_QUEUES',
  'ROCM_TARGET_LST',
  'DEBUG_HIP_MEM_POOL_VMHEAP',
  'PYTORCH_NO_CUDA_MEMORY_CACHING',
  'PYTORCH_NO_HIP_MEMORY_CACHING',
];

interface Start {
  /** These words come before `wavebreak`. */
  readonly prefix: readonly string[];
  readonly words: readonly string[];
}

/**
 * Returns how a descendant of PROGRAM was started. It is undefined for PROGRAM itself, and for a process that has gone.
 */
function startOfDescendant(pid: number, program: Program, args: readonly string[]): Start | undefined {
  const list = (name: string): string[] => readFileSync(`/proc/${pid}/${name}`, 'utf8').split('\0').slice(0, -1);
  try {
    const [executable, folder] = ['exe', 'cwd'].map((name) => readlinkSync(`/proc/${pid}/${name}`));
    const ownArgs = list('cmdline').slice(1);
    const isProgram = program.kind === 'host' && executable === realpathSync(program.executable);
    if (isProgram && ownArgs.join('\0') === [program.script ?? [], args].flat().join('\0')) return undefined;
    const settings = list('environ').flatMap((setting) => {
      const [, name, whole] = /^([A-Za-z_]\w*)=(.*)$/s.exec(setting) ?? [];
      const value = name === 'PYTHONPATH' ? withoutOurPython(whole) : whole;
      if (value === undefined) return [];
      const isOurs = SET_FOR_EACH_RUN.test(name) || (SET_BY_DEFAULT.includes(name) && process.env[name] === undefined);
      return name && !isOurs && process.env[name] !== value ? [`${name}=${shellQuote(value)}`] : [];
    });
    const move = folder === process.cwd() ? [] : ['cd', shellQuote(folder), '&&'];
    return { prefix: [...move, ...settings], words: [executable, ...ownArgs] };
  } catch {
    return undefined;
  }
}

/** Returns undefined unless the process's stdin is a file, which can be read again. */
function inputFileOf(pid: number): string | undefined {
  try {
    const path = readlinkSync(`/proc/${pid}/fd/0`);
    return statSync(path).isFile() ? path : undefined;
  } catch {
    return undefined;
  }
}

/** Call this while the process is alive. */
export function debugCommandFor(client: Client, { program, words: typed, options }: Invocation): DebugCommand {
  const descendant = client.pid === undefined ? undefined : startOfDescendant(client.pid, program, typed.slice(1));
  const { prefix, words } = descendant ?? { prefix: [], words: typed };
  const names = [...RUN_OPTIONS, ...(descendant ? [] : KERNEL_OPTIONS)];
  const flags = names.flatMap((name) => [options[name] ?? []].flat().flatMap((value) => [`--${name}`, `${value}`]));
  const [path, ...args] = words;
  const name = path.startsWith('-') ? `./${path}` : path;
  const input = client.pid === undefined ? undefined : inputFileOf(client.pid);
  const target = input
    ? ['-iex', ['set args', ...args.map(shellQuote), '<', shellQuote(input)].join(' '), name]
    : [...(args.length > 0 ? ['--args'] : []), name, ...args];
  return (diagnosticId) =>
    [...prefix, ...['wavebreak', 'debug', '--finding', diagnosticId, ...flags, ...target].map(shellQuote)].join(' ');
}
