import type { DebugProtocol } from '@vscode/debugprotocol';
import { attempt } from '../../common/user-error.js';
import type { Debuggee } from '../debuggee.js';

type Step = (debuggee: Debuggee, args: DebugProtocol.NextArguments) => Promise<void>;

function stepping(how: { readonly into?: boolean; readonly reverse?: boolean }): Step {
  return (debuggee, { threadId, granularity }) => {
    const thread = debuggee.service.threads.byNumber(threadId);
    return debuggee.resume({ thread, step: granularity === 'instruction' ? 'instruction' : 'line', ...how });
  };
}

/** All threads go on, so it does no harm if the one that was named has ended. */
async function resumeAll(debuggee: Debuggee, threadId: number, reverse?: boolean): Promise<void> {
  await debuggee.resume({ thread: await attempt(async () => debuggee.service.threads.byNumber(threadId)), reverse });
}

export const EXECUTION_REQUESTS = {
  next: stepping({}),
  stepIn: stepping({ into: true }),
  stepBack: stepping({ reverse: true }),

  stepOut: (debuggee: Debuggee, { threadId }: DebugProtocol.StepOutArguments): Promise<void> =>
    debuggee.resume({ thread: debuggee.service.threads.byNumber(threadId), step: 'out' }),

  reverseContinue: (debuggee: Debuggee, { threadId }: DebugProtocol.ReverseContinueArguments): Promise<void> =>
    resumeAll(debuggee, threadId, true),

  async continue(debuggee: Debuggee, { threadId }: DebugProtocol.ContinueArguments): Promise<object> {
    await resumeAll(debuggee, threadId);
    return { allThreadsContinued: !debuggee.service.settings.nonStop };
  },

  pause: ({ service }: Debuggee): Promise<void> => service.interrupt({ all: 'session' }),

  async terminate({ service }: Debuggee): Promise<void> {
    for (const inferior of service.liveInferiors) await service.programs.kill(inferior);
  },

  exceptionInfo(
    { exceptions, service }: Debuggee,
    { threadId }: DebugProtocol.ExceptionInfoArguments,
  ): DebugProtocol.ExceptionInfoResponse['body'] {
    const { id = 'none', description = 'This thread did not stop for a fault or finding.' } =
      exceptions.get(service.threads.byNumber(threadId)) ?? {};
    return { exceptionId: id, description, breakMode: 'always' };
  },
};
