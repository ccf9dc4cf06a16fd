/** Expressions in watches and hovers, and the console, which takes both expressions and commands. */

import type { DebugProtocol } from '@vscode/debugprotocol';
import { completeLine } from '../../commands/completion.js';
import { completeExpression } from '../../commands/data/completion.js';
import type { EditorConsole } from '../../commands/editor-console.js';
import { lanesText } from '../../commands/present/threads.js';
import { attempt, UserError } from '../../common/user-error.js';
import type { ValueNode, View } from '../../service/index.js';
import { mayHaveEffect } from '../../service/index.js';
import type { Debuggee } from '../debuggee.js';
import { errors } from '../errors.js';
import { detailsOf, factNode } from '../variables.js';

type Result = DebugProtocol.EvaluateResponse['body'];

/** The habit of those who come from other adapters for gdb. */
const COMMAND_PREFIX = /^(-exec\s+|`)/;

const MOST_COMPLETIONS = 200;

/** `lanes EXPRESSION` opens to a row for each value that the wave's lanes have. */
async function nodeFor({ expressions, tree }: View, expression: string): Promise<ValueNode> {
  const [, all, rest] = /^lanes\s+(-all\s+)?([\w$(*&].*)$/s.exec(expression) ?? [];
  if (rest === undefined) return tree.evaluate(expression);
  const groups = await expressions.inLanes(rest, undefined, all !== undefined);
  const rows = groups.map(({ lanes, text = '<inactive>' }) => factNode(lanesText(lanes), text));
  return factNode(expression, rows.length === 1 ? await rows[0].text() : `${rows.length} values`, rows);
}

async function evaluate(debuggee: Debuggee, view: View, args: DebugProtocol.EvaluateArguments): Promise<Result> {
  const { expression, context, format } = args;
  const letter = format?.hex ? 'x' : undefined;
  if (context === 'clipboard')
    return { result: await view.expressions.output(expression.replaceAll('\n', ' '), letter), variablesReference: 0 };
  const node = await nodeFor(view, expression);
  return { result: await node.text(letter), ...(await detailsOf(debuggee, view.focus, node)) };
}

/** A variable wins over a command, so that to type `n` or `next` does not step when it was meant to show a value. */
async function isCommand({ table, here }: EditorConsole, line: string): Promise<boolean> {
  const word = /^[A-Za-z_][\w-]*(?=$|[\s/])/.exec(line)?.[0];
  if (word === undefined) return /^[!|#]/.test(line);
  if (line.includes('\n')) return true;
  const isOurs = await attempt(async () => table.resolve(line).node.name !== '');
  if (!isOurs && !(await attempt(async () => here.host?.console(`help ${word}`)))) return false;
  return !(await here.expressions.startsWithVariable(word, line));
}

async function runCommand(debuggee: Debuggee, line: string): Promise<Result> {
  const { service, console, client } = debuggee;
  const placeOf = ({ thread } = service.selection): string => `${thread?.number} ${thread?.lane}`;
  const before = { place: placeOf(), resumes: debuggee.resumes };
  const { text: printed, failure } = await console.out.capture(() => console.submit(line));
  if (debuggee.resumes === before.resumes) debuggee.afterResponse(placeOf() === before.place ? 'values' : 'focus');
  if (failure) {
    client.print(printed);
    throw failure;
  }
  return { result: printed.trimEnd(), variablesReference: 0 };
}

async function runConsole(debuggee: Debuggee, args: DebugProtocol.EvaluateArguments): Promise<Result> {
  const { service, console } = debuggee;
  const line = args.expression.trim();
  if (args.frameId !== debuggee.consoleFrame) {
    // A command needs no frame, so one that is gone is no error.
    const view = await attempt(async () => debuggee.viewOf(args.frameId));
    if (view) service.select(view.focus);
    debuggee.consoleFrame = args.frameId;
  }
  const isPlainCommand =
    COMMAND_PREFIX.test(line) || line === '' || ((await attempt(() => isCommand(console, line))) ?? true);
  if (isPlainCommand) return runCommand(debuggee, line.replace(COMMAND_PREFIX, ''));
  try {
    return await evaluate(debuggee, console.here, args);
  } catch (error) {
    // Two words in a row are more likely a misspelt command, for which the console has suggestions.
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
    const view = debuggee.viewOf(args.frameId);
    if (args.context === 'hover' && view.expressions.mayHaveEffect(expression)) throw errors.hoverHasEffect();
    return evaluate(debuggee, view, args);
  },

  async completions(debuggee: Debuggee, args: DebugProtocol.CompletionsArguments): Promise<object> {
    const { console, client } = debuggee;
    const line = args.text.split('\n')[(args.line ?? client.firstLine) - client.firstLine] ?? '';
    const typed = line.slice(0, args.column - client.firstColumn);
    const reader = console.readerAt(debuggee.viewOf(args.frameId));
    const lines = [
      ...(await completeLine(reader, typed)),
      ...((await attempt(() => completeExpression(reader, typed))) ?? []),
    ];
    const start = typed.search(/\w*$/);
    const labels = new Set(lines.filter((each) => each.startsWith(typed)).map((each) => each.slice(start)));
    // Editors disagree on where `start` counts from. Without it, all of them replace the word before the cursor.
    return { targets: [...labels].slice(0, MOST_COMPLETIONS).map((label) => ({ label })) };
  },
};
