import type { DebugProtocol } from '@vscode/debugprotocol';
import { hex } from '../../common/hex.js';
import { errors as sessionErrors } from '../../debugger/errors.js';
import { type MiTuple, tuplesOf } from '../../debugger/host/mi.js';
import type { SourcePosition } from '../../debugger/symbols/model.js';
import type { ListedThread } from '../../debugger/thread-list.js';
import { count } from '../arguments.js';
import type { Debuggee } from '../debuggee.js';

interface Row {
  readonly level: number;
  readonly name: string;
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

export const STACK_REQUESTS = {
  threads: async ({ threads }: Debuggee): Promise<object> => ({ threads: await threads.describe() }),

  async stackTrace(
    debuggee: Debuggee,
    { threadId, startFrame = 0, levels = 0 }: DebugProtocol.StackTraceArguments,
  ): Promise<DebugProtocol.StackTraceResponse['body']> {
    const { client, frames, threads, sources } = debuggee;
    const thread = threads.byId(threadId);
    if (thread.state === 'running') throw sessionErrors.threadRunning();
    const end = count(startFrame, 'startFrame') + (count(levels, 'levels') || Number.POSITIVE_INFINITY);
    const [rows, totalFrames] = await rowsOf(debuggee, thread, startFrame, end);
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
