import { MAX_PID } from '../../service/index.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { showFrame } from '../present/frames.js';
import { confirmKill } from './inferiors.js';

export async function attachTo(interpreter: Interpreter, pid: number): Promise<void> {
  const { service, out } = interpreter;
  const { inferior } = service.selection;
  await confirmKill(interpreter, inferior);
  const hadProgram = inferior.program !== undefined;
  await service.programs.attach(inferior, pid, (chosen) =>
    out.line(`Attaching to ${hadProgram ? `program: ${inferior.executable}, ` : ''}process ${chosen}`),
  );
  if (service.threads.waves(inferior).length > 0) out.line(`On the GPU:\n${inferior.describeWaves()}`);
  if (service.selection.thread) await showFrame(interpreter, { numbered: false });
}

export function parsePid(argument: string): number {
  if (!argument) throw errors.argumentRequired('process-id to attach');
  if (!/^[1-9]\d*$/.test(argument) || Number(argument) > MAX_PID) throw errors.badPid(argument);
  return Number(argument);
}

export const ATTACH_COMMAND: Command = {
  name: 'attach',
  category: 'running',
  usage: 'PID',
  summary: 'Stop and debug a process that "wavebreak run" has started.',
  details:
    'PID may also be that of "wavebreak run" itself, if only one of its processes uses the GPU. "detach" and "quit" ' +
    'let the process go on.',
  repeat: false,
  run: (interpreter, argument) => attachTo(interpreter, parsePid(argument)),
};
