/** Checks that a request has the fields that its call takes. */
import * as v from 'valibot';
import { errors } from './errors.js';
import type { Calls } from './protocol.js';

const Line = v.pipe(v.string(), v.regex(/^[^\r\n]*$/));
const Flag = v.optional(v.boolean());
const whole = (least: number, most = Number.MAX_SAFE_INTEGER): v.GenericSchema<number> =>
  v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
const listOf = <T>(item: v.GenericSchema<T>, most: number): v.GenericSchema<T[]> =>
  v.pipe(v.array(item), v.maxLength(most));

const ARRAY = { expression: v.string(), field: v.optional(v.string()), plane: v.optional(listOf(whole(0), 16)) };

const Action = v.variant('kind', [
  v.object({
    kind: v.literal('resume'),
    step: v.optional(v.picklist(['line', 'instruction', 'out'])),
    into: Flag,
    reverse: Flag,
  }),
  v.object({ kind: v.picklist(['run', 'up', 'down', 'present']) }),
  v.object({ kind: v.picklist(['advance', 'break']), location: Line }),
  v.object({ kind: v.literal('delete'), numbers: listOf(whole(1), 10_000) }),
  v.object({
    kind: v.literal('thread'),
    thread: v.pipe(v.string(), v.regex(/^(\d+\.)?\d+$/)),
    lane: v.optional(whole(0)),
  }),
  v.object({ kind: v.literal('frame'), level: whole(0) }),
  v.object({ kind: v.picklist(['record', 'check']), on: v.boolean() }),
  v.object({ kind: v.literal('check-from'), id: Line }),
  v.object({ kind: v.literal('dispatch'), id: whole(0) }),
  v.object({ kind: v.literal('origin'), expression: Line }),
  v.object({ kind: v.literal('assign'), variable: Line, expression: Line }),
]);

const REQUESTS: { readonly [Name in keyof Calls]: v.GenericSchema<unknown, Parameters<Calls[Name]>[0]> } = {
  state: v.object({}),
  source: v.object({ path: v.string() }),
  values: v.object({
    ...ARRAY,
    scope: v.picklist(['wave', 'block']),
    showsMemory: v.boolean(),
    columns: v.optional(whole(1)),
  }),
  cells: v.object({ ...ARRAY, starts: listOf(whole(0), 512), count: whole(1, 512) }),
  outlier: v.object({ ...ARRAY, kind: v.picklist(['nan', 'infinity']), after: whole(-1) }),
  complete: v.object({ line: v.string() }),
  command: v.object({ lines: listOf(Line, 10_000) }),
  act: v.object({ actions: listOf(Action, 100), atOnce: Flag, opensUsersFrame: Flag }),
  start: v.object({}),
  interrupt: v.object({}),
};

export function isCall(name: string): name is keyof Calls {
  return Object.hasOwn(REQUESTS, name);
}

export function checkedRequest(name: keyof Calls, request: unknown): unknown {
  const { issues: [issue] = [], output } = v.safeParse(REQUESTS[name], request);
  if (!issue) return output;
  throw errors.malformed(issue.path ? `"${issue.path[0].key}" is missing or wrong` : 'it is not an object');
}
