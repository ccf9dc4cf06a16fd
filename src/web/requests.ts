/** Checks that a request has the fields that its call takes. */
import { errors } from './errors.js';
import type { Calls } from './protocol.js';

type Test = (value: unknown) => boolean;

const text: Test = (value) => typeof value === 'string';
const flag: Test = (value) => typeof value === 'boolean';
const whole =
  (least: number, most = Number.MAX_SAFE_INTEGER): Test =>
  (value) =>
    Number.isInteger(value) && Number(value) >= least && Number(value) <= most;
const optional =
  (test: Test): Test =>
  (value) =>
    value === undefined || test(value);
const listOf =
  (test: Test, most: number): Test =>
  (value) =>
    Array.isArray(value) && value.length <= most && value.every(test);

const ARRAY = { expression: text, field: optional(text) };

const FIELDS: { readonly [Name in keyof Calls]: Record<keyof Parameters<Calls[Name]>[0], Test> } = {
  state: {},
  source: { path: text },
  values: {
    ...ARRAY,
    scope: (value) => value === 'wave' || value === 'block',
    showsMemory: flag,
    columns: optional(whole(1)),
  },
  cells: { ...ARRAY, starts: listOf(whole(0), 512), count: whole(1, 512) },
  outlier: { ...ARRAY, kind: (value) => value === 'nan' || value === 'infinity', after: whole(-1) },
  complete: { line: text },
  command: {
    lines: listOf((line) => text(line) && !/[\r\n]/.test(String(line)), 10_000),
    atOnce: optional(flag),
    opensUsersFrame: optional(flag),
  },
  start: {},
  interrupt: {},
};

export function isCall(name: string): name is keyof Calls {
  return Object.hasOwn(FIELDS, name);
}

export function checkRequest(name: keyof Calls, request: unknown): void {
  if (typeof request !== 'object' || request === null) throw errors.malformed('it is not an object');
  for (const [field, test] of Object.entries<Test>(FIELDS[name])) {
    if (!test(Reflect.get(request, field))) throw errors.malformed(`"${field}" is missing or wrong`);
  }
}
