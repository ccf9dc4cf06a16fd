import { MAX_PID } from '../../runtime/process-tree.js';
import { attach } from '../../session/attach.js';
import { describeWaves } from '../../session/fault-report.js';
import { errors } from '../errors.js';
import { mirrorAll } from '../loading.js';
import { showFrame } from '../present/frames.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';

export async function attachTo(terminal: Terminal, pid: number): Promise<void> {
  const { session, out } = terminal;
  const question = 'A program is being debugged already.  Kill it?';
  if (session.inferior.live && !(await terminal.confirm(question))) throw errors.notConfirmed();
  await attach(session, pid, async (chosen) => {
    await mirrorAll(terminal);
    out.line(`Attaching to process ${chosen}`);
  });
  const { client } = session.inferior;
  if (client && session.threads.residentWaves().length > 0) {
    out.line(`On the GPU:\n${session.whilePaused(() => describeWaves([client]))}`);
  }
  if (session.focus) await showFrame(terminal, { numbered: false });
}

export const ATTACH_COMMAND: TerminalCommand = {
  name: 'attach',
  category: 'running',
  usage: 'PID',
  summary: 'Stop and debug a process that "wavebreak run" has started.',
  details:
    'PID may also be that of "wavebreak run" itself, if only one of its processes uses the GPU. "detach" and "quit" ' +
    'let the process go on.',
  repeat: false,
  run(terminal, argument): Promise<void> {
    if (!argument) throw errors.argumentRequired('process-id to attach');
    if (!/^[1-9]\d*$/.test(argument) || Number(argument) > MAX_PID) throw errors.badId('process', argument);
    return attachTo(terminal, Number(argument));
  },
};
