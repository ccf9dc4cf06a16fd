/** `help` and docs/commands.md, both made from the command table. */
import type { Category, Command } from './command.js';

export const CATEGORY_TITLES: Readonly<Record<Exclude<Category, 'hidden'>, string>> = {
  running: 'Running and stepping',
  reverse: 'Going backwards',
  breakpoints: 'Breakpoints and watchpoints',
  threads: 'Threads, waves and lanes',
  stack: 'The stack',
  data: 'Data, source and machine code',
  status: 'The device',
  settings: 'Settings',
  scripts: 'Scripts',
  support: 'The debugger itself',
  user: 'Commands made with "define"',
};

export function synopsisOf({ name, usage }: Command): string {
  return usage ? `${name} ${usage}` : name;
}

export function commandReference(commands: readonly Command[]): string {
  const plain = (text: string): string =>
    text
      .replace(/"([^"\n]+)"/g, '`$1`')
      .replace(/`[^`]*`|[*<_]/g, (token) => (token.length > 1 ? token : `\\${token}`));
  const entryOf = (command: Command): string => {
    const aliases = command.aliases?.length ? `Also ${command.aliases.map((alias) => `\`${alias}\``).join(', ')}.` : '';
    const text = [plain(command.summary), plain(command.details ?? ''), aliases].filter(Boolean).join(' ');
    return `- \`${synopsisOf(command)}\`\\\n  ${text.replaceAll('\n', '\n  ')}\n`;
  };
  const sections = Object.entries(CATEGORY_TITLES).flatMap(([category, title]) => {
    const entries = commands.filter((command) => command.category === category).map(entryOf);
    return entries.length > 0 ? [`## ${title}\n\n${entries.join('')}`] : [];
  });
  const introduction =
    '<!-- Generated from the command table. To update it, run the tests with UPDATE_TRANSCRIPTS=1. -->\n\n' +
    '# Commands\n\nThese are the commands of `wavebreak debug`. Any word may be cut to a prefix that is not ambiguous, and ' +
    'Enter repeats a\ncommand such as `next`. A command that is not listed goes to gdb, and works on host threads.\n';
  return [introduction, ...sections].join('\n');
}
