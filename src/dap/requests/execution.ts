import type { DebugProtocol } from '@vscode/debugprotocol';
import { attempt } from '../../common/user-error.js';
import type { Debuggee } from '../debuggee.js';

type Step = (debuggee: Debuggee, args: DebugProtocol.NextArguments) => Promise<void>;

function stepping(byLine: string, byInstruction = byLine): Step {
  return (debuggee, { threadId, granularity }) => {
    debuggee.session.threads.setFocus(debuggee.threads.byId(threadId));
    return debuggee.move(granularity === 'instruction' ? byInstruction : byLine);
  };
}

/** All threads go on, so it does no harm if the one that was named has ended. */
async function resume(debuggee: Debuggee, threadId: number, command: string): Promise<void> {
  await attempt(async () => debuggee.session.threads.setFocus(debuggee.threads.byId(threadId)));
  await debuggee.move(command);
}

export const EXECUTION_REQUESTS = {
  next: stepping('next', 'nexti'),
  stepIn: stepping('step', 'stepi'),
  stepOut: stepping('finish'),
  stepBack: stepping('reverse-next', 'reverse-nexti'),

  reverseContinue: (debuggee: Debuggee, { threadId }: DebugProtocol.ReverseContinueArguments): Promise<void> =>
    resume(debuggee, threadId, 'reverse-continue'),

  async continue(debuggee: Debuggee, { threadId }: DebugProtocol.ContinueArguments): Promise<object> {
    await resume(debuggee, threadId, 'continue');
    return { allThreadsContinued: !debuggee.session.settings.nonStop };
  },

  pause: ({ session }: Debuggee): Promise<void> => session.control.interrupt({ all: true }),

  async terminate({ session }: Debuggee): Promise<void> {
    for (const inferior of session.inferiors.live) await inferior.kill();
  },

  exceptionInfo(
    { exceptions, threads }: Debuggee,
    { threadId }: DebugProtocol.ExceptionInfoArguments,
  ): DebugProtocol.ExceptionInfoResponse['body'] {
    const { id = 'none', description = 'This thread did not stop for a fault or finding.' } =
      exceptions.get(threads.byId(threadId)) ?? {};
    return { exceptionId: id, description, breakMode: 'always' };
  },
};
