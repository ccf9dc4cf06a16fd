import { basename } from 'node:path';
import type { DebugProtocol } from '@vscode/debugprotocol';
import { realPath } from '../../common/real-path.js';
import { UserError } from '../../common/user-error.js';
import type { Breakpoint, Watchpoint } from '../../session/breakpoints/model.js';
import type { CodeRequest } from '../../session/breakpoints/table.js';
import { UnresolvedLocation } from '../../session/errors.js';
import type { Session, Viewpoint } from '../../session/session.js';
import { addressText, resolved } from '../../source/values/pointers.js';
import type { BreakpointSets, Wish } from '../breakpoint-sets.js';
import type { Debuggee } from '../debuggee.js';
import { errors } from '../errors.js';
import { logFormat } from '../log-message.js';
import { parseReference } from '../memory-reference.js';
import { childNamed } from '../variables.js';

/** What a `dataId` stands for. */
export interface Datum {
  readonly viewpoint: Viewpoint;
  readonly expression: string;
  readonly byLocation: boolean;
}

const ACCESSES: Readonly<Record<string, Watchpoint['access']>> = { read: 'read', write: 'write', readWrite: 'access' };

/** One that matches nothing is kept, as a library or a code object may yet bring its place. */
async function create({ breakpoints }: Session, request: CodeRequest): Promise<Breakpoint> {
  const whole = { ...request, condition: request.condition?.trim() || undefined };
  try {
    return await breakpoints.create(whole);
  } catch (error) {
    if (!(error instanceof UnresolvedLocation)) throw error;
    return breakpoints.create({ ...whole, allowsPending: true });
  }
}

/** The editor and the compiler may have reached one file through different links. */
function compiledPath({ symbols }: Session, path: string): string {
  const wanted = realPath(path);
  const files = [path, wanted].flatMap((each) => symbols.sourceFiles(basename(each)));
  return files.find((file) => realPath(file.path) === wanted)?.path ?? path;
}

function lineLocation(session: Session, path: string, line: number): string {
  const mark = path.includes('"') ? "'" : '"';
  return `-source ${mark}${compiledPath(session, path)}${mark} -line ${line}`;
}

async function catchThrows({ session, terminal }: Debuggee): Promise<Breakpoint> {
  const number = session.breakpoints.nextNumber;
  session.requireHost();
  await terminal.quietly('catch throw');
  return session.breakpoints.get(number);
}

/** These are taken before a launch too. */
export const BREAKPOINT_REQUESTS: Readonly<Record<string, (sets: BreakpointSets, args: never) => unknown>> = {
  setBreakpoints: (sets, { source, breakpoints, lines = [] }: DebugProtocol.SetBreakpointsArguments) => {
    if (source.path === undefined) throw errors.noSourcePath();
    const path = sets.client.fromPath(source.path);
    const requests: DebugProtocol.SourceBreakpoint[] = breakpoints ?? lines.map((line) => ({ line }));
    const wishes = requests.map((request): Wish => {
      const { condition, logMessage } = request;
      const line = sets.client.fromLine(request.line);
      const make = ({ session }: Debuggee): Promise<Breakpoint> => {
        const format = logMessage ? logFormat(logMessage) : undefined;
        return create(session, { location: lineLocation(session, path, line), condition, format });
      };
      return { request, reason: 'breakpoint', source, make };
    });
    return sets.replace(`source ${path}`, wishes);
  },

  setFunctionBreakpoints: (sets, { breakpoints = [] }: DebugProtocol.SetFunctionBreakpointsArguments) => {
    const wishes = breakpoints.map((request): Wish => {
      const code = { location: request.name.trim(), condition: request.condition };
      return { request, reason: 'function breakpoint', make: ({ session }) => create(session, code) };
    });
    return sets.replace('functions', wishes);
  },

  setInstructionBreakpoints: (sets, { breakpoints = [] }: DebugProtocol.SetInstructionBreakpointsArguments) => {
    const wishes = breakpoints.map((request): Wish => {
      const make = (debuggee: Debuggee): Promise<Breakpoint> => {
        const { address } = parseReference(debuggee, request.instructionReference, request.offset);
        return create(debuggee.session, { location: `*${addressText(address)}`, condition: request.condition });
      };
      return { request, reason: 'instruction breakpoint', make };
    });
    return sets.replace('instructions', wishes);
  },

  setDataBreakpoints: (sets, { breakpoints = [] }: DebugProtocol.SetDataBreakpointsArguments) => {
    const wishes = breakpoints.map((request): Wish => {
      const make = ({ session, data }: Debuggee): Promise<Breakpoint> => {
        const datum = data.get(request.dataId);
        if (!datum) throw errors.staleData();
        const watch = {
          ...datum,
          access: ACCESSES[request.accessType ?? 'write'],
          condition: request.condition || undefined,
        };
        return session.withFocus(datum.viewpoint, () => session.watchpoints.create(watch));
      };
      return { request, reason: 'data breakpoint', make };
    });
    return sets.replace('data', wishes);
  },

  async setExceptionBreakpoints(
    sets,
    { filters = [] }: DebugProtocol.SetExceptionBreakpointsArguments,
  ): Promise<object> {
    await sets.stopAtFindings(filters.includes('check'));
    const wishes = filters.includes('throw') ? [{ request: {}, reason: 'exception', make: catchThrows }] : [];
    const [thrown] = (await sets.replace('exceptions', wishes)).breakpoints;
    return { breakpoints: filters.map((name) => (name === 'throw' ? thrown : { verified: name === 'check' })) };
  },
};

async function datumOf(debuggee: Debuggee, args: DebugProtocol.DataBreakpointInfoArguments): Promise<Datum> {
  const { session, containers, frames, tree } = debuggee;
  const { name, variablesReference, frameId, bytes, asAddress } = args;
  const span = (address: string): string => `*(unsigned char (*)[${bytes ?? 1}]) ${address}`;
  if (asAddress) {
    const { address, viewpoint } = parseReference(debuggee, name);
    return { viewpoint, expression: span(addressText(address)), byLocation: true };
  }
  const container = variablesReference ? containers.get(variablesReference) : undefined;
  const viewpoint = container?.viewpoint ?? (frameId === undefined ? {} : frames.get(frameId));
  return session.withFocus(viewpoint, async () => {
    const node = await (container ? childNamed(container, name) : tree.evaluate(name));
    if (!node.expression) throw errors.unnamed(name);
    if (bytes !== undefined) return { viewpoint, expression: span(`&(${node.expression})`), byLocation: true };
    // A variable of the frame is watched by name, so that the watch ends with it. Anything else outlives the frame.
    const address = await node.address();
    const isPrivate = !address || resolved(address).space === 'private_lane';
    return { viewpoint, expression: node.expression, byLocation: !isPrivate && !/^\w+$/.test(node.expression) };
  });
}

export const DATA_BREAKPOINT_REQUESTS = {
  async dataBreakpointInfo(
    debuggee: Debuggee,
    args: DebugProtocol.DataBreakpointInfoArguments,
  ): Promise<DebugProtocol.DataBreakpointInfoResponse['body']> {
    try {
      const datum = await datumOf(debuggee, args);
      const { thread, frameLevel = 0 } = datum.viewpoint;
      const lane = thread?.kind === 'wave' ? (datum.viewpoint.lane ?? thread.lane) : undefined;
      const dataId = `${datum.expression} ${thread ? debuggee.threads.idOf(thread) : 0}.${lane ?? 0}.${frameLevel}.${debuggee.resumes}`;
      debuggee.data.set(dataId, { ...datum, viewpoint: { thread, frameLevel, lane } });
      return { dataId, description: datum.expression, accessTypes: ['write', 'read', 'readWrite'], canPersist: false };
    } catch (error) {
      if (error instanceof UserError) return { dataId: null, description: error.message };
      throw error;
    }
  },
};
