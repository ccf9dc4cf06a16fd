/** Takes on a process that `wavebreak run` has started: gdb gets its threads, and the session borrows its device. */
import { Attachment } from '../runtime/attach/borrower.js';
import type { Program } from '../runtime/contract.js';
import { programIfValid } from '../runtime/program.js';
import { errors } from './errors.js';
import type { Session } from './session.js';

function programOf(pid: number): Program {
  // The process's own link still leads to a program that has been rebuilt or removed.
  const executable = `/proc/${pid}/exe`;
  return programIfValid(executable) ?? { kind: 'host', executable, files: () => [], codeObjects: () => [] };
}

/** It becomes the current inferior's process, and is stopped. `loaded` is called once its program has been read. */
export async function attach(session: Session, pid: number, loaded?: (pid: number) => Promise<void>): Promise<void> {
  const attachment = await Attachment.open(pid);
  try {
    await session.load(programOf(attachment.pid));
    await loaded?.(attachment.pid);
  } catch (error) {
    await attachment.close();
    throw error;
  }
  const { inferior, host, control } = session;
  session.lastExit = undefined;
  await inferior.begin(async (launch) => {
    inferior.pid = attachment.pid;
    inferior.isAttached = true;
    await launch.borrow(attachment);
    const refusal = host ? await host.processes.attach(inferior) : session.whyNoHost;
    if (!refusal) return;
    session.warn(errors.deviceOnly(refusal.message).message);
    void launch.awaitEnd(attachment.pid);
  });
  control.takeStopped();
}
