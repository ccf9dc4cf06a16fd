/** `wavebreak run`. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { spareProcesses } from '../common/temporary.js';
import { systemReason } from '../common/user-error.js';
import { awaitBackground, backgroundOf } from '../runtime/background.js';
import type { DeviceSettings, HostProgram, KernelProgram, Program } from '../runtime/contract.js';
import { errors as runtimeErrors } from '../runtime/errors.js';
import { processesToSignal, signalAll } from '../runtime/process-tree.js';
import { DEFAULT_TARGET } from '../runtime/target-choice.js';
import { errors } from './errors.js';
import { exitOnEndingSignal, KILLED, onEndingSignal, say, statusOfSignal } from './exit.js';
import { prepareRun } from './prepare-run.js';
import type { PlainRunOptions } from './requests.js';
import { Supervisor } from './supervisor.js';

/** How long a process that was asked to end may take to write out its stdout. */
const FLUSH_MILLISECONDS = 500;

/** A shell keeps quiet about these too. */
const QUIET_SIGNALS: readonly string[] = ['SIGINT', 'SIGPIPE'];

/** A shell must not go on to its next command while the GPU's users write out what they have printed. */
async function endAll(pids: readonly number[], supervisor: Supervisor): Promise<void> {
  const others = pids.filter((pid) => !supervisor.usesDevice(pid));
  signalAll(others, 'SIGKILL');
  await Promise.race([supervisor.terminateClients(), sleep(FLUSH_MILLISECONDS)]);
  signalAll(pids, 'SIGKILL');
}

async function runHost(
  program: HostProgram,
  args: string[],
  settings: DeviceSettings,
  supervisor: Supervisor,
): Promise<number> {
  const { startServer } = await import('../runtime/server.js');
  const server = await startServer(program, settings, supervisor);
  try {
    const child = spawn(program.executable, program.script ? [program.script, ...args] : args, {
      stdio: 'inherit',
      env: { ...process.env, ...server.environment },
    });
    const exited = once(child, 'exit').catch((error) => {
      throw runtimeErrors.cannotRun(program.executable, systemReason(error));
    });
    let endingSignal: NodeJS.Signals | undefined;
    const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
    const processes = (): number[] =>
      child.pid !== undefined && isRunning() ? processesToSignal(child.pid) : backgroundOf(server);
    onEndingSignal((signal) => {
      endingSignal = signal;
      supervisor.letClientsExit();
      signalAll(processes(), signal);
    });

    let mustEnd = false;
    const ending = supervisor.mustEnd().then(() => {
      mustEnd = true;
    });
    await Promise.race([exited, ending]);
    const hasExitedByItself = child.exitCode !== null && !endingSignal;
    if (hasExitedByItself)
      await awaitBackground(server, { say, isCancelled: () => mustEnd || endingSignal !== undefined });
    if (mustEnd) await endAll(processes(), supervisor);
    const [status, signal] = await exited;
    if (hasExitedByItself && endingSignal) return statusOfSignal(endingSignal);
    // What a script leaves running on purpose, such as a daemon, is its own affair.
    if (hasExitedByItself && !mustEnd) spareProcesses();
    if (signal && !endingSignal && !supervisor.hasExplained && !QUIET_SIGNALS.includes(signal)) {
      // HIP 5 aborts when it meets code for another device.
      const mayBeTarget = signal === 'SIGABRT' && server.hasGuessedTarget;
      const hint = mayBeTarget ? `. Its device was ${DEFAULT_TARGET.name}, and --gpu chooses another` : '';
      say(`${signal} ended the program${hint}`);
    }
    return status ?? statusOfSignal(signal);
  } finally {
    await server.close();
  }
}

async function runKernel(program: KernelProgram, settings: DeviceSettings, supervisor: Supervisor): Promise<number> {
  const { startKernel } = await import('../runtime/lone/launch.js');
  const kernel = await startKernel(program, settings);
  try {
    supervisor.connected(kernel.client);
    void supervisor.mustEnd().then(() => supervisor.terminateClients());
    let ending: NodeJS.Signals = 'SIGABRT';
    // What the kernel has printed so far is still shown.
    onEndingSignal((signal) => {
      ending = signal;
      kernel.client.terminate();
      exitOnEndingSignal();
    });
    const { end, output } = await kernel.run();
    process.stdout.write(output);
    return end === 'completed' ? 0 : statusOfSignal(ending);
  } finally {
    await kernel.close();
  }
}

/** Returns the program's own status, once every device has closed. */
export async function runProgram(
  program: Program,
  args: string[],
  settings: DeviceSettings,
  supervisor: Supervisor,
): Promise<number> {
  const status = await (program.kind === 'host'
    ? runHost(program, args, settings, supervisor)
    : runKernel(program, settings, supervisor));
  await supervisor.finish(status > KILLED);
  return status;
}

export async function run(command: string, args: string[], options: PlainRunOptions): Promise<number> {
  const { core, seed, jobs = seed === undefined ? availableParallelism() : 1 } = options;
  if (seed !== undefined && jobs > 1) throw errors.seedWithJobs();
  exitOnEndingSignal();

  const program = await prepareRun(command, args, options);
  const supervisor = new Supervisor(options.timeout);
  if (core !== undefined) supervisor.on('failure', (await import('./core-dumps.js')).dumpCoresTo(core, command, args));
  // A core is for the debugger, which needs every register and lane.
  const status = await runProgram(program, args, { seed, jobs, tracksLanes: core !== undefined }, supervisor);
  if (options.stats) supervisor.printStatistics();
  return supervisor.status ?? status;
}
