/** GDB's way of writing flags, and those of its flags that change nothing here. */

import { type Command, Option } from 'commander';

/** GDB takes each flag with one dash or two, and some under a short name. */
const SPELLINGS: Readonly<Record<string, string>> = {
  ex: 'eval-command',
  iex: 'init-eval-command',
  eiex: 'early-init-eval-command',
  x: 'command',
  ix: 'init-command',
  eix: 'early-init-command',
  b: 'baud',
  c: 'core',
  d: 'directory',
  D: 'data-directory',
  e: 'exec',
  s: 'exec',
  se: 'exec',
  symbols: 'exec',
  f: 'fullname',
  i: 'interpreter',
  ui: 'interpreter',
  l: 'remote-timeout',
  p: 'pid',
  q: 'quiet',
  silent: 'quiet',
  n: 'nx',
  nw: 'nowindows',
  r: 'readnow',
  statistics: 'stats',
  t: 'tty',
  w: 'windows',
};

/** They concern GDB's own files, serial lines and windows, or ask for what is so in any case. */
const IDLE_FLAGS = [
  '--data-directory <folder>',
  '--baud <rate>',
  '--remote-timeout <seconds>',
  '--readnow',
  '--readnever',
  '--nowindows',
  '--windows',
  '--binary-output',
  '--return-child-result',
];

const REFUSED_FLAGS = {
  tui: 'there is no text user interface. --web shows the source and the lanes in a browser',
  write: 'programs and cores are never written to',
};

export function addIdleGdbFlags(command: Command): Command {
  for (const flags of IDLE_FLAGS) command.addOption(new Option(flags).hideHelp());
  for (const [name, why] of Object.entries(REFUSED_FLAGS)) {
    command.addOption(new Option(`--${name}`).hideHelp());
    command.on(`option:${name}`, () => command.error(`error: --${name} is not supported: ${why}`));
  }
  return command;
}

/** A flag may be cut short as long as it is the only one that starts so. */
function optionNamed({ options }: Command, name: string): Option | undefined {
  const flag = `--${Object.hasOwn(SPELLINGS, name) ? SPELLINGS[name] : name}`;
  const longer = options.filter(({ long }) => long?.startsWith(flag));
  return longer.find(({ long }) => long === flag) ?? (longer.length === 1 ? longer[0] : undefined);
}

/** Rewrites GDB's spellings, and ends the options at the program that follows `--args`. */
export function normaliseFlags(command: Command, words: readonly string[]): string[] {
  const result: string[] = [];
  let takesArguments = false;
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    if (word === '--') return [...result, ...words.slice(index)];
    if (!word.startsWith('-') && takesArguments) return [...result, '--', ...words.slice(index)];
    const [, name, value = ''] = /^--?([a-zA-Z][\w-]*)(=.*)?$/s.exec(word) ?? [];
    const option = name === undefined ? undefined : optionNamed(command, name);
    result.push(option ? `${option.long}${value}` : word.replace(/^-help$/, '--help'));
    takesArguments ||= Boolean(option?.long?.endsWith('-args'));
    if (option?.required && !value && index + 1 < words.length) result.push(words[++index]);
  }
  return result;
}
