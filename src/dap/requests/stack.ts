import { basename } from 'node:path';
import type { DebugProtocol } from '@vscode/debugprotocol';
import { hex } from '../../common/hex.js';
import type { Frame, View } from '../../service/index.js';
import { sessionErrors } from '../../service/index.js';
import type { Debuggee } from '../debuggee.js';
import { textOrError } from '../variables.js';

/** A host thread that has overflowed its stack has too many frames to count. */
const MOST_FRAMES = 10_000;

function nameOf({ function: name, pc, library, isWaiting }: Frame): string {
  if (name === '??' && library) return `?? in ${basename(library)}`;
  return (name ?? hex(pc)) + (isWaiting ? ' (lane waits here)' : '');
}

async function formattedName({ tree }: View, frame: Frame, format: DebugProtocol.StackFrameFormat): Promise<string> {
  const { parameterTypes: types = false, parameterNames: names = !types, parameterValues: values = false } = format;
  const describe = async (): Promise<string> => {
    const parts: string[] = [];
    for (const node of await tree.parameters()) {
      const label = [types && node.type, names && node.name].filter(Boolean).join(' ');
      parts.push([label, values && (await textOrError(node, format))].filter(Boolean).join(' = '));
    }
    return `(${parts.join(', ')})`;
  };
  const parameters = format.parameters ? await describe() : '';
  const { position } = frame;
  return `${nameOf(frame)}${parameters}${format.line && position?.line ? ` line ${position.line}` : ''}`;
}

export const STACK_REQUESTS = {
  threads: async ({ threads }: Debuggee): Promise<object> => ({ threads: await threads.describe() }),

  async stackTrace(
    debuggee: Debuggee,
    { threadId, startFrame = 0, levels = 0, format = {} }: DebugProtocol.StackTraceArguments,
  ): Promise<DebugProtocol.StackTraceResponse['body']> {
    const { client, frames, service, sources } = debuggee;
    const thread = service.threads.byNumber(threadId);
    if (thread.state === 'running') throw sessionErrors.threadRunning();
    const totalFrames = await thread.depth(MOST_FRAMES);
    const end = Math.min(startFrame + (levels || totalFrames), totalFrames);
    const stack = startFrame < end ? await thread.stack(startFrame, end) : [];
    const names: string[] = [];
    for (const frame of stack) names.push(await formattedName(service.at(thread.focus(frame.level)), frame, format));
    const stackFrames = stack.map(({ level, pc, position }, index): DebugProtocol.StackFrame => {
      const source = position?.line ? sources.describe(client, position) : undefined;
      return {
        id: frames.add(thread.focus(level)),
        name: names[index],
        source,
        line: source ? client.toLine(position?.line ?? 1) : 0,
        column: source ? client.firstColumn : 0,
        instructionPointerReference: hex(pc),
        presentationHint: source && !source.presentationHint ? undefined : 'subtle',
      };
    });
    return { stackFrames, totalFrames };
  },

  source: ({ sources }: Debuggee, args: DebugProtocol.SourceArguments): object => ({
    content: sources.textOf(args.source?.sourceReference || args.sourceReference),
  }),
};
