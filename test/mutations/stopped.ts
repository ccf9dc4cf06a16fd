// A session inside this process, so that a thousand inputs cost one start of the program.

import { CommandInterpreter } from '../../dist/commands/interpreter.js';
import { Output } from '../../dist/commands/output.js';
import { Service } from '../../dist/service/index.js';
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
  const service = new Service({});
  const interpreter = new CommandInterpreter(service, {}, new Output(() => {}));
  process.on('exit', () => service.killNow());
  async function execute(line, milliseconds = CALL_MILLISECONDS) {
    const timer = setTimeout(() => interpreter.interrupt(), milliseconds);
    let outcome = {};
    await interpreter.topLevel(async () => {
      outcome = await interpreter.out.capture(() => interpreter.execute(line));
    });
    clearTimeout(timer);
    if (outcome.failure) throw outcome.failure;
    return outcome.text;
  }
  return { interpreter, execute };
}

export async function stoppedIn(scene) {
  const [path, ...commands] = await SCENES[scene]();
  const { interpreter, execute } = openSession();
  const { service } = interpreter;
  await service.programs.load(service.selection.inferior, path);
  for (const command of commands) await execute(command, 100 * CALL_MILLISECONDS);
  if (!interpreter.here.waveFrame()) throw new Error(`${scene} did not stop in a wave`);
  // To swap a loaded code object for a changed one is nothing that the service offers.
  const { contexts, threads } = service.session;
  return { context: contexts.at(threads.selection), interpreter, execute };
}
