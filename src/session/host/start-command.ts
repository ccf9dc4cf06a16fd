/**
 * Has gdb start a program on our GPU. That takes gdb's shell and its exec-wrapper, so the user's own settings of those
 * are carried out here, and are as they were afterwards.
 */

import { shellQuote } from '../../common/shell.js';
import type { HostView } from './view.js';

export interface Start {
  /** The variables that lead the program to its GPU. */
  readonly environment: Readonly<Record<string, string>>;
  /** These are for a shell. They are empty if the program is to have our own streams. */
  readonly redirections: string;
  /** The arguments are as a shell would read them. */
  readonly args: string;
  readonly stopsAtEntry: boolean;
}

/** gdb holds our standard streams as descriptors 3 to 5. */
const OUR_STREAMS = '<&3 >&4 2>&5';
const CLOSE_OUR_STREAMS = '3<&- 4>&- 5>&-';

function exportsOf({ environment }: Start): string {
  return `export ${Object.entries(environment)
    .map(([name, value]) => shellQuote(`${name}=${value}`))
    .join(' ')}`;
}

/** What stands between a shell's `exec` and the program. gdb allows for just one more exec on the way. */
export function wrapperOf(start: Start, usersWrapper = ''): string {
  if (usersWrapper) return `${start.redirections}; ${exportsOf(start)}; exec ${usersWrapper}`;
  return `${start.redirections}/bin/sh -c ${shellQuote(`${exportsOf(start)}; exec "$0" "$@"`)}`;
}

export async function startInGdb(host: HostView, start: Start): Promise<void> {
  const [shell, wrapper, terminal] = await Promise.all(
    ['startup-with-shell', 'exec-wrapper', 'inferior-tty'].map((name) => host.show(name)),
  );
  const streams = terminal ? CLOSE_OUR_STREAMS : `${OUR_STREAMS} ${CLOSE_OUR_STREAMS}`;
  const redirections = `${streams} ${terminal ? '' : start.redirections}`;
  // With no shell, gdb splits the arguments at spaces, takes them as they are, and runs no wrapper.
  const hasShell = shell !== 'off';
  const args = hasShell ? start.args : (start.args.match(/\S+/g) ?? []).map(shellQuote).join(' ');
  try {
    await host.console('set startup-with-shell on');
    await host.console(`set exec-wrapper ${wrapperOf({ ...start, redirections }, hasShell ? wrapper : '')}`);
    await host.console(`set args ${args}`);
    await (start.stopsAtEntry ? host.console('starti &') : host.mi('-exec-run'));
  } finally {
    await host.tryConsole(`set startup-with-shell ${shell}`);
    await host.tryConsole(wrapper ? `set exec-wrapper ${wrapper}` : 'unset exec-wrapper');
  }
}
