/** Expressions in watches and hovers, and the console, which takes both expressions and commands. */
import type { DebugProtocol } from '@vscode/debugprotocol';
import { attempt, UserError } from '../../common/user-error.js';
import { laneValues } from '../../session/inspection/lane-values.js';
import type { Viewpoint } from '../../session/session.js';
import type { ValueNode } from '../../session/tree/model.js';
import { mayHaveEffect } from '../../session/tree/value-tree.js';
import { completeExpression } from '../../terminal/commands/data/completion.js';
import { completeLine } from '../../terminal/completion.js';
import { lanesText } from '../../terminal/present/threads.js';
import type { Debuggee } from '../debuggee.js';
import { errors } from '../errors.js';
import { detailsOf, factNode } from '../variables.js';

type Result = DebugProtocol.EvaluateResponse['body'];

/** The habit of those who come from other adapters for gdb. */
const COMMAND_PREFIX = /^(-exec\s+|`)/;

const MOST_COMPLETIONS = 200;

function viewpointOf({ frames }: Debuggee, frameId: number | undefined): Viewpoint {
  return frameId === undefined ? {} : frames.get(frameId);
}

/** `lanes EXPRESSION` opens to a row for each value that the wave's lanes have. */
async function nodeFor({ session, tree }: Debuggee, expression: string): Promise<ValueNode> {
  const [, all, rest] = /^lanes\s+(-all\s+)?([\w$(*&].*)$/s.exec(expression) ?? [];
  if (rest === undefined) return tree.evaluate(expression);
  const groups = await laneValues(session, rest, undefined, all !== undefined);
  const rows = groups.map((group) => factNode(lanesText(group.lanes), group.text));
  return factNode(expression, groups.length === 1 ? groups[0].text : `${groups.length} values`, rows);
}

function evaluate(debuggee: Debuggee, viewpoint: Viewpoint, args: DebugProtocol.EvaluateArguments): Promise<Result> {
  const { expression, context, format } = args;
  return debuggee.session.withFocus(viewpoint, async () => {
    if (context === 'clipboard') {
      const result = await debuggee.terminal.quietly(`output${format?.hex ? '/x' : ''} ${expression}`);
      return { result, variablesReference: 0 };
    }
    const node = await nodeFor(debuggee, expression);
    const result = await node.text(format?.hex ? 'x' : undefined);
    return { result, ...(await detailsOf(debuggee, viewpoint, node)) };
  });
}

/** A variable wins over a command, so that to type `n` or `next` does not step when it was meant to show a value. */
async function isCommand({ terminal, session }: Debuggee, line: string): Promise<boolean> {
  const word = /^[A-Za-z_][\w-]*(?=$|[\s/])/.exec(line)?.[0];
  if (word === undefined) return /^[!|#]/.test(line);
  if (line.includes('\n')) return true;
  const isOurs = await attempt(async () => terminal.table.resolve(line).node.name !== '');
  if (!isOurs && !(await attempt(async () => session.host?.console(`help ${word}`)))) return false;
  const frame = session.focusedFrame();
  const typeOf = (expression: string): Promise<string | undefined> =>
    attempt(() => terminal.quietly(`whatis ${expression}`));
  const isVariable = frame
    ? frame.scope.lookup(word)?.kind === 'variable'
    : /a variable|optimized out|static storage/.test(
        (await attempt(async () => session.host?.console(`info address ${word}`))) ?? '',
      );
  return !isVariable || (await typeOf(line)) === undefined;
}

async function runCommand(debuggee: Debuggee, line: string): Promise<Result> {
  const { session, terminal, client } = debuggee;
  const placeOf = (): string => {
    const thread = session.focus?.thread;
    return `${thread && debuggee.threads.idOf(thread)} ${thread?.kind === 'wave' && thread.lane}`;
  };
  const before = { place: placeOf(), resumes: debuggee.resumes };
  const { text: printed, failure } = await terminal.out.capture(() => terminal.submit(line));
  if (debuggee.resumes === before.resumes) debuggee.afterResponse(placeOf() === before.place ? 'values' : 'focus');
  if (failure) {
    client.print(printed);
    throw failure;
  }
  return { result: printed.trimEnd(), variablesReference: 0 };
}

async function runConsole(debuggee: Debuggee, args: DebugProtocol.EvaluateArguments): Promise<Result> {
  const { session } = debuggee;
  const line = args.expression.trim();
  if (args.frameId !== debuggee.consoleFrame) {
    // A command needs no frame, so one that is gone is no error.
    const { thread, frameLevel } = (await attempt(async () => viewpointOf(debuggee, args.frameId))) ?? {};
    if (thread) session.threads.setFocus(thread, frameLevel);
    debuggee.consoleFrame = args.frameId;
  }
  const isPlainCommand =
    COMMAND_PREFIX.test(line) || line === '' || ((await attempt(() => isCommand(debuggee, line))) ?? true);
  if (isPlainCommand) return runCommand(debuggee, line.replace(COMMAND_PREFIX, ''));
  try {
    return await evaluate(debuggee, { thread: session.focus?.thread, frameLevel: session.focus?.frameLevel }, args);
  } catch (error) {
    // Two words in a row are more likely a misspelt command, for which the terminal has suggestions.
    if (error instanceof UserError && /^[a-z-]+ +[\w$]/.test(line)) return runCommand(debuggee, line);
    throw error;
  } finally {
    if (mayHaveEffect(line)) debuggee.afterResponse('values');
  }
}

export const CONSOLE_REQUESTS = {
  evaluate(debuggee: Debuggee, args: DebugProtocol.EvaluateArguments): Promise<Result> {
    const { expression } = args;
    if (args.context === 'repl') return runConsole(debuggee, args);
    if (args.context === 'hover' && mayHaveEffect(expression)) throw errors.hoverHasEffect();
    return evaluate(debuggee, viewpointOf(debuggee, args.frameId), args);
  },

  async completions(debuggee: Debuggee, args: DebugProtocol.CompletionsArguments): Promise<object> {
    const { session, terminal, client } = debuggee;
    const line = args.text.split('\n')[(args.line ?? client.firstLine) - client.firstLine] ?? '';
    const typed = line.slice(0, args.column - client.firstColumn);
    const lines = await session.withFocus(viewpointOf(debuggee, args.frameId), async () => [
      ...(await completeLine(terminal, typed)),
      ...((await attempt(() => completeExpression(terminal, typed))) ?? []),
    ]);
    const start = typed.search(/\w*$/);
    const labels = new Set(lines.filter((each) => each.startsWith(typed)).map((each) => each.slice(start)));
    // Editors disagree on where `start` counts from. Without it, all of them replace the word before the cursor.
    return { targets: [...labels].slice(0, MOST_COMPLETIONS).map((label) => ({ label })) };
  },
};
