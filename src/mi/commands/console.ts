/** The console's commands, settings, and what the interpreter says of itself. */
import { attempt, UserError } from '../../common/user-error.js';
import { settingText } from '../../terminal/commands/settings.js';
import { completeLine } from '../../terminal/completion.js';
import { Farewell } from '../../terminal/jumps.js';
import { versionText } from '../../terminal/version.js';
import { type Commands, forward } from '../command.js';
import { errors } from '../errors.js';
import { parseRequest } from '../input.js';
import type { Interpreter } from '../interpreter.js';
import { focusedFrameFields } from '../records/frames.js';
import { laneIdOf } from '../records/threads.js';

const FEATURES = [
  'frozen-varobjs',
  'pending-breakpoints',
  'thread-info',
  'data-read-memory-bytes',
  'breakpoint-notifications',
  'language-option',
  'info-gdb-mi-command',
  'undefined-command-error-code',
  'exec-run-start-option',
  'data-disassemble-a-option',
];

const MOST_COMPLETIONS = 200;

const ASYNC = /^(mi|target)-async\b\s*/;

/** The settings that only this interpreter has. Returns whether `text` was one. */
function setOwn(mi: Interpreter, text: string): boolean {
  const [, name, value] = /^(\S*)\s*(.*)$/s.exec(text) ?? [];
  if (ASYNC.test(name) && !/^(on|1|yes|enable|off|0|no|disable|)$/.test(value)) throw errors.onOrOff();
  if (ASYNC.test(name)) mi.isAsync = /^(on|1|yes|enable|)$/.test(value);
  else if (name === 'inferior-tty') mi.terminal.setProgramTerminal(value || undefined);
  else return false;
  return true;
}

/** Runs a line of the console's, and tells of the changes that the client could not know of. */
export async function runConsole(mi: Interpreter, line: string): Promise<void> {
  const { session, terminal, writer } = mi;
  const focusOf = (): string =>
    `${session.focus?.thread.number} ${laneIdOf(session.focus?.thread)} ${session.focus?.frameLevel}`;
  const setting = /^\s*set\s+(.*)$/s.exec(line.replace(/^\s*tty\b/, 'set inferior-tty'))?.[1];
  if (setting && setOwn(mi, setting)) return;
  const valueNow = async (): Promise<string | undefined> =>
    setting && attempt(async () => settingText(terminal, setting));
  const before = { focus: focusOf(), value: await valueNow(), resumes: mi.resumes };
  mi.movedByExec = false;
  try {
    await terminal.submit(line);
  } catch (error) {
    if (error instanceof UserError) writer.stream('&', `${error.message}\n`);
    throw error;
  }
  const value = await valueNow();
  if (value !== before.value) {
    writer.record('=cmd-param-changed', { param: terminal.table.resolve(line).node.name.replace(/^set /, ''), value });
  }
  const thread = session.focus?.thread;
  if (!thread || mi.resumes !== before.resumes || focusOf() === before.focus) return;
  mi.notices.announce();
  writer.record('=thread-selected', {
    id: thread.number,
    'lane-id': laneIdOf(thread),
    frame: await focusedFrameFields(session),
  });
}

async function runNested(mi: Interpreter, line: string): Promise<void> {
  const request = parseRequest(line);
  if (request.name === 'interpreter-exec') throw errors.misuse('it cannot run itself');
  mi.writer.record('^done', await mi.execute(request));
}

export const CONSOLE_COMMANDS: Commands = {
  'interpreter-exec': async (mi, { words: [interpreter, ...lines] }) => {
    if (lines.length === 0) throw errors.usage('-interpreter-exec interp command');
    if (!/^(console|mi[2-4]?)$/.test(interpreter)) throw errors.misuse(`could not find interpreter "${interpreter}"`);
    for (const line of lines) await (interpreter === 'console' || line[0] !== '-' ? runConsole : runNested)(mi, line);
  },

  'gdb-set': async (mi, { text }) => {
    if (setOwn(mi, text)) return;
    // A client sets up gdb's side whatever the program is, and a lone kernel has no such side.
    const isSetting = /^(?!var)[a-z][\w-]*\s+[\w/"]/.test(text);
    if (!mi.session.host && isSetting && settingText(mi.terminal, text) === undefined) return;
    await mi.terminal.submit(`set ${text}`);
  },

  'gdb-show': (mi, request) => {
    const { text } = request;
    if (ASYNC.test(text)) return { value: mi.isAsync ? 'on' : 'off' };
    if (text === 'version') return mi.writer.stream('~', versionText());
    const value = settingText(mi.terminal, text);
    if (value === undefined) return forward(mi, request);
    if (!text.startsWith('amdgpu ')) return { value };
    const verbose = text.includes('precise-memory') ? 'enabled' : 'disabled';
    return { value, verbose, 'effective-value': verbose === 'enabled' ? 'on' : 'off' };
  },

  complete: async ({ terminal }, { words }) => {
    if (words.length !== 1) throw errors.usage('-complete COMMAND');
    const all = await completeLine(terminal, words[0]);
    const [first, last] = [all[0], all.at(-1) ?? ''];
    const shared = first && [...first].findIndex((letter, index) => letter !== last[index]);
    return {
      completion: first?.slice(0, shared === -1 ? undefined : Number(shared)),
      matches: all.slice(0, MOST_COMPLETIONS),
      max_completions_reached: Number(all.length > MOST_COMPLETIONS),
    };
  },

  'gdb-exit': () => Promise.reject(new Farewell(0)),
  'gdb-version': ({ writer }) => writer.stream('~', versionText()),
  'list-features': () => ({ features: FEATURES }),
  'list-target-features': ({ isAsync, session }) => ({
    features: [...(isAsync ? ['async'] : []), ...(session.timeTravel.recording ? ['reverse'] : [])],
  }),
  'trace-status': () => ({ supported: 0 }),
  'enable-timings': () => {},
  'enable-frame-filters': () => {},
  'enable-pretty-printing': async (mi, request) => (mi.session.host ? forward(mi, request) : undefined),
  'fix-multi-location-breakpoint-output': ({ writer }) => {
    writer.listsLocations = true;
  },
  'fix-breakpoint-script-output': ({ writer }) => {
    writer.listsScripts = true;
  },
};
