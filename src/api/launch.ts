import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { bytesOf, isBuffer, kernelOptions } from './kernel-options.js';
import { type LaunchOptions, WavebreakError } from './model.js';

const MAIN = fileURLToPath(new URL('../cli/main.js', import.meta.url));

/**
 * Runs a kernel of a `.cl`, `.s`, `.hsaco` or `.co` file, and puts the results into the typed arrays among its
 * arguments. `output` is what it printed. A fault, a timeout or a finding throws, and leaves the arrays as they were.
 */
export async function launch(path: string, options: LaunchOptions): Promise<{ output: string; warnings: string }> {
  const { gpu, memory, seed, cflags, timeout, check, args = [] } = options;
  const folder = await mkdtemp(join(tmpdir(), 'wavebreak-launch-'));
  try {
    const buffers = args.flatMap((array, index) =>
      isBuffer(array) ? { array, index, file: join(folder, `${index}.out`) } : [],
    );
    const save = buffers.map(({ index, file }) => `${index}=${file}`);
    const flags = Object.entries({
      ...(await kernelOptions(options, folder)),
      gpu,
      memory,
      seed,
      cflags,
      timeout,
      save,
    }).flatMap(([name, value]) => [value ?? []].flat().map((each) => `--${name}=${each}`));
    const child = spawn(process.execPath, [MAIN, check ? 'check' : 'run', ...flags, resolve(path)], {
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const [stdout, stderr, [status, signal]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    if (status !== 0) throw new WavebreakError(stderr.trimEnd() || `wavebreak ended with ${status ?? signal}`);
    for (const { array, file } of buffers) bytesOf(array).set((await readFile(file)).subarray(0, array.byteLength));
    // The last lines show the buffers.
    const printed = stdout.split(/(?<=\n)/);
    return { output: printed.slice(0, printed.length - buffers.length).join(''), warnings: stderr };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
