/**
 * Times a kernel through a launcher: launcher.hip on wavebreak, or opencl-launcher.ts on a peer. Both take
 * `CODE KERNEL REPEATS GRID_X GRID_Y BLOCK_X BLOCK_Y ARGUMENT...`, where an argument is four bytes in hexadecimal or the
 * absolute path of a buffer's bytes. They restore the buffers before each launch, print each launch's milliseconds,
 * and write the last argument back to its file.
 */
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fromRoot } from '../test/support/paths.ts';
import { buildHip, buildKernel } from '../test/support/toolchain.ts';

type Argument = { readonly int: number } | { readonly float: number } | Float32Array | Int32Array | Uint16Array;

export interface Launch {
  /** In work-groups. */
  readonly grid: readonly [number, number];
  readonly block: readonly [number, number];
  /** The last one is the buffer that holds the result. */
  readonly args: readonly Argument[];
}

export interface Launcher {
  /** Up to and including CODE. */
  readonly command: readonly string[];
  readonly environment?: Readonly<Record<string, string>>;
  readonly repeats: number;
}

export interface Timing {
  readonly milliseconds: readonly number[];
  readonly result: ArrayBuffer;
  readonly stderr: string;
}

/** V8 is still optimising during the first few launches of a short kernel. */
const REPEATS = 20;

export const WAVEBREAK = [process.execPath, fromRoot('dist/cli/main.js')];

export function debugging(commands: readonly string[]): string[] {
  return ['debug', '--batch', ...commands.flatMap((command) => ['-ex', command]), '--args'];
}

/** `command` is such as `run --jobs 1`. */
export async function onWavebreak(source: string, target: string, command: readonly string[]): Promise<Launcher> {
  const launcher = await buildHip('bench/launcher.hip', { level: 2, toolchain: 'newer' });
  const code = await buildKernel(source, { target, level: 2, toolchain: 'newer' });
  const [verb, ...options] = command;
  return { command: [...WAVEBREAK, verb, '--gpu', target, ...options, launcher, code], repeats: REPEATS };
}

export const PEERS = {
  pocl: {
    title: 'PoCL',
    repeats: REPEATS,
    environment: { OCL_ICD_VENDORS: 'pocl.icd', POCL_MAX_PTHREAD_COUNT: '1', POCL_CPU_MAX_CU_COUNT: '1' },
  },
  // An interpreter has nothing to warm up, and one launch takes it many seconds.
  oclgrind: {
    title: 'Oclgrind',
    repeats: 1,
    environment: { OCL_ICD_VENDORS: '/usr/lib/oclgrind/liboclgrind-rt-icd.so', OCLGRIND_NUM_THREADS: '1' },
  },
} as const;

export type Peer = keyof typeof PEERS;

export function onPeer(source: string, peer: Peer): Launcher {
  const launcher = [process.execPath, '--import', 'tsx', fromRoot('bench/opencl-launcher.ts')];
  return { ...PEERS[peer], command: [...launcher, fromRoot(source)] };
}

function encode(argument: Argument, file: string): string {
  if (ArrayBuffer.isView(argument)) {
    writeFileSync(file, argument);
    return file;
  }
  const { buffer } = 'int' in argument ? Int32Array.of(argument.int) : Float32Array.of(argument.float);
  return new Uint32Array(buffer)[0].toString(16);
}

export async function timeLaunches(launcher: Launcher, kernel: string, launch: Launch): Promise<Timing> {
  const folder = mkdtempSync(join(tmpdir(), 'wavebreak-bench-'));
  try {
    const args = launch.args.map((argument, index) => encode(argument, join(folder, String(index))));
    const [program, ...options] = launcher.command;
    const shape = [launcher.repeats, ...launch.grid, ...launch.block].map(String);
    const { stdout, stderr } = await promisify(execFile)(program, [...options, kernel, ...shape, ...args], {
      cwd: fromRoot(),
      env: { ...process.env, ...launcher.environment },
    });
    const result = new Uint8Array(readFileSync(args[args.length - 1])).buffer;
    return { milliseconds: (stdout.match(/^[\d.]+$/gm) ?? []).map(Number), result, stderr };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
