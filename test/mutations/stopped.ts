// A session inside this process, so that a thousand inputs cost one start of the program.

import { Terminal } from '../../dist/commands/interpreter.js';
import { loadProgram } from '../../dist/service/programs.js';
import { Session } from '../../dist/session/session.js';
import { buildHip } from '../support/toolchain.ts';
import { lineOf, program } from '../values/programs.ts';

/** A changed expression may call a device function that never returns, as a user's may. */
const CALL_MILLISECONDS = 2000;

/** The programs of other tests, and the commands that bring each to a wave. */
const SCENES = {
  values: async () => [await program('values'), `break ${lineOf('values', 'all is set')}`, 'run', 'continue'],
  objects: async () => [
    await program('objects', 'gfx942'),
    `break ${lineOf('objects', 'all is set')}`,
    'run',
    'continue',
  ],
  optimized: async () => [
    await buildHip('test/dwarf/optimized.hip', { targets: ['gfx942'], level: 2, toolchain: 'newer' }),
    'break middle',
    'run',
    'stepi 10',
  ],
};

/** `execute` returns what a command prints, and throws what it throws. */
export function openSession() {
  const session = new Session({ jobs: 1, tracksLanes: true });
  const terminal = new Terminal(session, {});
  process.on('exit', () => session.killNow());
  terminal.out.sink = () => {};
  async function execute(line, milliseconds = CALL_MILLISECONDS) {
    const timer = setTimeout(() => terminal.interrupt(), milliseconds);
    let outcome = {};
    await terminal.topLevel(async () => {
      outcome = await terminal.out.capture(() => terminal.execute(line));
    });
    clearTimeout(timer);
    if (outcome.failure) throw outcome.failure;
    return outcome.text;
  }
  return { session, terminal, execute };
}

export async function stoppedIn(scene) {
  const [path, ...commands] = await SCENES[scene]();
  const { session, terminal, execute } = openSession();
  await loadProgram(terminal, path);
  for (const command of commands) await execute(command, 100 * CALL_MILLISECONDS);
  if (!session.focusedWave()) throw new Error(`${scene} did not stop in a wave`);
  return { session, terminal, execute };
}
