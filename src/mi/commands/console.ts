/** The console's commands, settings, and what the interpreter says of itself. */

import { completeLine } from '../../commands/completion.js';
import { isInEffect, settingNamed } from '../../commands/groups/settings.js';
import { QuitRequest } from '../../commands/jumps.js';
import { versionText } from '../../commands/version.js';
import { attempt, UserError } from '../../common/user-error.js';
import type { Mi } from '../command.js';
import { type Commands, forward } from '../command.js';
import { errors } from '../errors.js';
import { parseRequest } from '../input.js';
import { selectedFrameFields } from '../records/frames.js';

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

/** The settings that only this interpreter has. Returns whether `text` was one. */
function setOwn(mi: Mi, text: string): boolean {
  const [, name, value] = /^(\S*)\s*(.*)$/s.exec(text) ?? [];
  if (name === 'inferior-tty') mi.console.setProgramTerminal(value || undefined);
  return name === 'inferior-tty';
}

/** Runs a line of the console's, and tells of the changes that the client could not know of. */
export async function runConsole(mi: Mi, line: string): Promise<void> {
  const { service, console, writer } = mi;
  const focusOf = ({ thread, frame } = service.selection): string => `${thread?.number} ${thread?.lane} ${frame}`;
  const setting = /^\s*set\s+(.*)$/s.exec(line.replace(/^\s*tty\b/, 'set inferior-tty'))?.[1];
  if (setting && setOwn(mi, setting)) return;
  const valueNow = async (): Promise<string | undefined> =>
    setting && attempt(async () => settingNamed(console, setting));
  const before = { focus: focusOf(), value: await valueNow(), resumes: mi.resumes };
  mi.movedByExec = false;
  try {
    await console.submit(line);
  } catch (error) {
    if (error instanceof UserError) writer.stream('&', `${error.message}\n`);
    throw error;
  }
  const value = await valueNow();
  if (value !== before.value) {
    writer.record('=cmd-param-changed', { param: console.table.resolve(line).node.name.replace(/^set /, ''), value });
  }
  const thread = service.selection.thread;
  // As in ROCgdb, a lane that is chosen is told of even if it had the focus.
  const { node, argument } = console.table.resolve(line);
  const isChosen = focusOf() !== before.focus || (node.name === 'lane' && argument !== '');
  if (!thread || mi.resumes !== before.resumes || !isChosen) return;
  mi.notices.announce();
  writer.record('=thread-selected', {
    id: thread.number,
    'lane-id': thread.lane,
    frame: await selectedFrameFields(service),
  });
}

async function runNested(mi: Mi, line: string): Promise<void> {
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

  'gdb-set': async (mi, { text }, view) => {
    if (setOwn(mi, text)) return;
    // A client sets up gdb's side whatever the program is, and a lone kernel has no such side.
    const isSetting = /^(?!var)[a-z][\w-]*\s+[\w/"]/.test(text);
    if (!view.host && isSetting && settingNamed(mi.console, text) === undefined) return;
    await mi.service.whileSelected(view.focus, () => mi.console.submit(`set ${text}`));
  },

  'gdb-show': async (mi, request, view) => {
    const { text } = request;
    if (text === 'version') return mi.writer.stream('~', versionText());
    const value = settingNamed(mi.console.readerAt(view), text);
    if (value === undefined) return forward(mi, request, view);
    if (!text.startsWith('amdgpu ')) return { value };
    const verbose = isInEffect(view.focus.inferior, text, value) ? 'enabled' : 'disabled';
    return { value, verbose, 'effective-value': verbose === 'enabled' ? 'on' : 'off' };
  },

  complete: async ({ console }, { words }, view) => {
    if (words.length !== 1) throw errors.usage('-complete COMMAND');
    const all = await completeLine(console.readerAt(view), words[0]);
    const [first, last] = [all[0], all.at(-1) ?? ''];
    const shared = first && [...first].findIndex((letter, index) => letter !== last[index]);
    return {
      completion: first?.slice(0, shared === -1 ? undefined : Number(shared)),
      matches: all.slice(0, MOST_COMPLETIONS),
      max_completions_reached: Number(all.length > MOST_COMPLETIONS),
    };
  },

  'gdb-exit': () => Promise.reject(new QuitRequest(0)),
  'gdb-version': ({ writer }) => writer.stream('~', versionText()),
  'list-features': () => ({ features: FEATURES }),
  'list-target-features': ({ console, service }) => ({
    features: [...(console.preferences.miAsync ? ['async'] : []), ...(service.settings.recording ? ['reverse'] : [])],
  }),
  'trace-status': () => ({ supported: 0 }),
  'enable-timings': () => {},
  'enable-frame-filters': () => {},
  'enable-pretty-printing': async (mi, request, view) => {
    mi.variables.usesPrinters = true;
    return view.host ? forward(mi, request, view) : undefined;
  },
  'fix-multi-location-breakpoint-output': ({ writer }) => {
    writer.listsLocations = true;
  },
  'fix-breakpoint-script-output': ({ writer }) => {
    writer.listsScripts = true;
  },
};
