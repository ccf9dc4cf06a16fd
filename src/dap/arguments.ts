/** What the arguments of each request must be like. Each message completes the sentence `"NAME" must be ...`. */
import * as v from 'valibot';
import { errors } from './errors.js';

const Text = v.string('a string');
const Flag = v.boolean('true or false');
const Integer = v.pipe(v.number('a whole number'), v.safeInteger('a whole number'));
const Count = v.pipe(Integer, v.minValue(0, '0 or more'));

/** Clients in Lisp and Lua say `null` for what they leave out. */
const maybe = (schema: v.GenericSchema): v.GenericSchema =>
  v.pipe(
    v.nullish(schema),
    v.transform((value) => value ?? undefined),
  );
const record = (entries: v.ObjectEntries): v.GenericSchema => v.looseObject(entries, 'an object');
const list = (item: v.GenericSchema): v.GenericSchema => maybe(v.array(item, 'a list'));

const thread = { threadId: Integer };
const frame = { frameId: maybe(Integer) };
const format = { format: maybe(record({})) };
const memory = { memoryReference: Text, offset: maybe(Integer) };
const breakpointsWith = (entries: v.ObjectEntries): v.ObjectEntries => ({
  breakpoints: list(record({ ...entries, condition: maybe(Text), hitCondition: maybe(Text) })),
});

const ARGUMENTS: Readonly<Record<string, v.ObjectEntries>> = {
  setBreakpoints: {
    source: record({ path: maybe(Text) }),
    lines: list(Count),
    ...breakpointsWith({ line: Count, logMessage: maybe(Text) }),
  },
  setFunctionBreakpoints: breakpointsWith({ name: Text }),
  setInstructionBreakpoints: breakpointsWith({ instructionReference: Text, offset: maybe(Integer) }),
  setDataBreakpoints: breakpointsWith({
    dataId: Text,
    accessType: maybe(v.picklist(['read', 'write', 'readWrite'], '"read", "write" or "readWrite"')),
  }),
  setExceptionBreakpoints: { filters: list(Text) },
  dataBreakpointInfo: { name: Text, variablesReference: maybe(Integer), bytes: maybe(Count), ...frame },
  next: thread,
  stepIn: thread,
  stepOut: thread,
  stepBack: thread,
  exceptionInfo: thread,
  stackTrace: { startFrame: maybe(Count), levels: maybe(Count), ...thread, ...format },
  source: { source: maybe(record({ sourceReference: maybe(Integer) })), sourceReference: maybe(Integer) },
  scopes: { frameId: Integer },
  variables: { variablesReference: Integer, filter: maybe(Text), start: maybe(Count), count: maybe(Count), ...format },
  setVariable: { variablesReference: Integer, name: Text, value: Text, ...format },
  setExpression: { expression: Text, value: Text, ...frame, ...format },
  evaluate: { expression: Text, ...frame, ...format },
  completions: { text: Text, column: Count, line: maybe(Count), ...frame },
  readMemory: { count: Count, ...memory },
  writeMemory: { data: Text, allowPartial: maybe(Flag), ...memory },
  disassemble: { instructionCount: Count, instructionOffset: maybe(Integer), ...memory },
};

export function checkedArguments(command: string, args: unknown): unknown {
  if (!Object.hasOwn(ARGUMENTS, command)) return args;
  const { issues: [issue] = [], output } = v.safeParse(record(ARGUMENTS[command]), args);
  if (!issue) return output;
  throw errors.badArgument(v.getDotPath(issue) ?? 'arguments', issue.input === undefined ? 'given' : issue.message);
}
