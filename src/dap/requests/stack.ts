import type { DebugProtocol } from '@vscode/debugprotocol';
import { hex } from '../../common/hex.js';
import { errors as sessionErrors } from '../../session/errors.js';
import { type MiTuple, tuplesOf } from '../../session/host/mi.js';
import type { ListedThread } from '../../session/thread-list.js';
import type { SourcePosition } from '../../source/symbols/model.js';
import type { Debuggee } from '../debuggee.js';
import { textOrError } from '../variables.js';

interface Row {
  readonly level: number;
  name: string;
  readonly pc: number;
  readonly position?: SourcePosition;
}

/** A host thread that has overflowed its stack has too many frames to count. */
const MOST_HOST_FRAMES = 10_000;

async function rowsOf({ session }: Debuggee, thread: ListedThread, from: number, to: number): Promise<[Row[], number]> {
  if (thread.kind === 'wave') {
    const rows = session.framesOf(thread).map(({ level, pc, position, parked, function: symbol }) => {
      const name = (symbol?.name ?? hex(pc)) + (parked && level === 0 ? ' (lane waits here)' : '');
      return { level, name, pc, position };
    });
    return [rows.slice(from, to), rows.length];
  }
  const ask = (...words: string[]): Promise<MiTuple> =>
    session.withFocus({ thread }, () => session.requireHost().mi(words.join(' ')));
  const depth = Number((await ask('-stack-info-depth', String(MOST_HOST_FRAMES))).depth);
  const frames =
    from < depth ? tuplesOf((await ask(`-stack-list-frames ${from} ${Math.min(to, depth) - 1}`)).stack) : [];
  const rows = frames.map(({ level, addr, func, from: library, fullname, line }) => ({
    level: Number(level),
    name: func === '??' && library ? `?? in ${String(library).split('/').at(-1)}` : String(func),
    pc: Number(addr),
    position:
      fullname && line ? { file: { name: String(fullname), path: String(fullname) }, line: Number(line) } : undefined,
  }));
  return [rows, depth];
}

async function formattedName(
  { session, tree }: Debuggee,
  thread: ListedThread,
  { level, name, position }: Row,
  format: DebugProtocol.StackFrameFormat,
): Promise<string> {
  const { parameterTypes: types = false, parameterNames: names = !types, parameterValues: values = false } = format;
  const describe = async (): Promise<string> => {
    const parts: string[] = [];
    for (const node of await tree.parameters()) {
      const label = [types && node.type, names && node.name].filter(Boolean).join(' ');
      parts.push([label, values && (await textOrError(node, format))].filter(Boolean).join(' = '));
    }
    return `(${parts.join(', ')})`;
  };
  const parameters = format.parameters ? await session.withFocus({ thread, frameLevel: level }, describe) : '';
  return `${name}${parameters}${format.line && position?.line ? ` line ${position.line}` : ''}`;
}

export const STACK_REQUESTS = {
  threads: async ({ threads }: Debuggee): Promise<object> => ({ threads: await threads.describe() }),

  async stackTrace(
    debuggee: Debuggee,
    { threadId, startFrame = 0, levels = 0, format = {} }: DebugProtocol.StackTraceArguments,
  ): Promise<DebugProtocol.StackTraceResponse['body']> {
    const { client, frames, threads, sources } = debuggee;
    const thread = threads.byId(threadId);
    if (thread.state === 'running') throw sessionErrors.threadRunning();
    const end = startFrame + (levels || Number.POSITIVE_INFINITY);
    const [rows, totalFrames] = await rowsOf(debuggee, thread, startFrame, end);
    for (const row of rows) row.name = await formattedName(debuggee, thread, row, format);
    const stackFrames = rows.map(({ level, name, pc, position }): DebugProtocol.StackFrame => {
      const source = position?.line ? sources.describe(client, position) : undefined;
      return {
        id: frames.add({ thread, frameLevel: level }),
        name,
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
