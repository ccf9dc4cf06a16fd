import { basename } from 'node:path';
import type { DebugProtocol } from '@vscode/debugprotocol';
import { realPath } from '../../common/real-path.js';
import { UserError } from '../../common/user-error.js';
import type { Breakpoint, CodeRequest, Service } from '../../service/index.js';
import { addressText, resolved } from '../../service/index.js';
import type { BreakpointSets, Datum, Requested, Target } from '../breakpoint-sets.js';
import type { Debuggee } from '../debuggee.js';
import { errors } from '../errors.js';
import { logFormat } from '../log-message.js';
import { parseReference } from '../memory-reference.js';
import { childNamed } from '../variables.js';

const ACCESSES: Readonly<Record<string, NonNullable<Breakpoint['access']>>> = {
  read: 'read',
  write: 'write',
  readWrite: 'access',
};

/** One that matches nothing is kept, as a library or a code object may yet bring its place. */
function create({ breakpoints, selection }: Service, request: CodeRequest): Promise<Breakpoint> {
  return breakpoints.create(selection, { ...request, condition: request.condition?.trim() || undefined }, () => true);
}

/** The editor and the compiler may have reached one file through different links. */
function compiledPath(service: Service, path: string): string {
  const { symbols } = service.at(service.selection);
  const wanted = realPath(path);
  const files = [path, wanted].flatMap((each) => symbols.sourceFiles(basename(each)));
  return files.find((file) => realPath(file.path) === wanted)?.path ?? path;
}

function lineLocation(service: Service, path: string, line: number): string {
  const mark = path.includes('"') ? "'" : '"';
  return `-source ${mark}${compiledPath(service, path)}${mark} -line ${line}`;
}

/** The filters that are named after an event of `catch`. */
const CAUGHT = ['throw', 'hiperr'];

/** These are taken before a launch too. */
export const BREAKPOINT_REQUESTS: Readonly<Record<string, (sets: BreakpointSets, args: never) => unknown>> = {
  setBreakpoints: (sets, { source, breakpoints, lines = [] }: DebugProtocol.SetBreakpointsArguments) => {
    if (source.path === undefined) throw errors.noSourcePath();
    const path = sets.client.fromPath(source.path);
    const requests: DebugProtocol.SourceBreakpoint[] = breakpoints ?? lines.map((line) => ({ line }));
    const requested = requests.map((request): Requested => {
      const { condition, logMessage } = request;
      const line = sets.client.fromLine(request.line);
      const make = ({ service }: Target): Promise<Breakpoint> => {
        const format = logMessage ? logFormat(logMessage) : undefined;
        return create(service, { location: lineLocation(service, path, line), condition, format });
      };
      return { request, reason: 'breakpoint', source, make };
    });
    return sets.replace(`source ${path}`, requested);
  },

  setFunctionBreakpoints: (sets, { breakpoints = [] }: DebugProtocol.SetFunctionBreakpointsArguments) => {
    const requested = breakpoints.map((request): Requested => {
      const code = { location: request.name.trim(), condition: request.condition };
      return { request, reason: 'function breakpoint', make: ({ service }) => create(service, code) };
    });
    return sets.replace('functions', requested);
  },

  setInstructionBreakpoints: (sets, { breakpoints = [] }: DebugProtocol.SetInstructionBreakpointsArguments) => {
    const requested = breakpoints.map((request): Requested => {
      const make = ({ service }: Target): Promise<Breakpoint> => {
        const { address } = parseReference(service, request.instructionReference, request.offset);
        return create(service, { location: `*${addressText(address)}`, condition: request.condition });
      };
      return { request, reason: 'instruction breakpoint', make };
    });
    return sets.replace('instructions', requested);
  },

  setDataBreakpoints: (sets, { breakpoints = [] }: DebugProtocol.SetDataBreakpointsArguments) => {
    const requested = breakpoints.map((request): Requested => {
      const make = ({ service, data }: Target): Promise<Breakpoint> => {
        const datum = data.get(request.dataId);
        if (!datum) throw errors.staleData();
        const watch = {
          ...datum,
          access: ACCESSES[request.accessType ?? 'write'],
          condition: request.condition || undefined,
        };
        return service.breakpoints.watch(datum.focus, watch);
      };
      return { request, reason: 'data breakpoint', make };
    });
    return sets.replace('data', requested);
  },

  async setExceptionBreakpoints(
    sets,
    { filters = [] }: DebugProtocol.SetExceptionBreakpointsArguments,
  ): Promise<object> {
    await sets.stopAtFindings(filters.includes('check'));
    const events = CAUGHT.filter((event) => filters.includes(event));
    const requested = events.map((event) => ({
      request: { event, hitCondition: undefined },
      reason: 'exception',
      make: ({ service }: Target) => service.breakpoints.catch(service.selection, event),
    }));
    const { breakpoints } = await sets.replace('exceptions', requested);
    return { breakpoints: filters.map((name) => breakpoints[events.indexOf(name)] ?? { verified: name === 'check' }) };
  },
};

async function datumOf(debuggee: Debuggee, args: DebugProtocol.DataBreakpointInfoArguments): Promise<Datum> {
  const { service, containers } = debuggee;
  const { name, variablesReference, frameId, bytes, asAddress } = args;
  const span = (address: string): string => `*(unsigned char (*)[${bytes ?? 1}]) ${address}`;
  if (asAddress) {
    const { address, focus } = parseReference(service, name);
    return { focus, expression: span(addressText(address)), byLocation: true };
  }
  const container = variablesReference ? containers.get(variablesReference) : undefined;
  const focus = container?.focus ?? debuggee.viewOf(frameId).focus;
  const node = await (container ? childNamed(container, name) : service.at(focus).tree.evaluate(name));
  if (!node.expression) throw errors.unnamed(name);
  if (bytes !== undefined) return { focus, expression: span(`&(${node.expression})`), byLocation: true };
  // A variable of the frame is watched by name, so that the watch ends with it. Anything else outlives the frame.
  const address = await node.address();
  const isPrivate = !address || resolved(address).space === 'private_lane';
  return { focus, expression: node.expression, byLocation: !isPrivate && !/^\w+$/.test(node.expression) };
}

export const DATA_BREAKPOINT_REQUESTS = {
  async dataBreakpointInfo(
    debuggee: Debuggee,
    args: DebugProtocol.DataBreakpointInfoArguments,
  ): Promise<DebugProtocol.DataBreakpointInfoResponse['body']> {
    try {
      const datum = await datumOf(debuggee, args);
      const { thread, frame, lane = thread?.lane } = datum.focus;
      const dataId = `${datum.expression} ${thread?.number ?? 0}.${lane ?? 0}.${frame}.${debuggee.resumes}`;
      debuggee.data.set(dataId, { ...datum, focus: { ...datum.focus, lane } });
      return { dataId, description: datum.expression, accessTypes: ['write', 'read', 'readWrite'], canPersist: false };
    } catch (error) {
      if (error instanceof UserError) return { dataId: null, description: error.message };
      throw error;
    }
  },
};
