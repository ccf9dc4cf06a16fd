/** What `thread apply`, `lane apply` and `frame apply` share. */
import { UserError } from '../../common/user-error.js';
import type { Viewpoint } from '../../session/session.js';
import type { Terminal } from '../terminal.js';

export const APPLY_FLAGS = ['-q', '-c', '-s'];

export const APPLY_DETAILS =
  '-q leaves the headings out, -c goes on after an error, and -s passes silently over errors and empty answers.';

export interface Target extends Viewpoint {
  heading(): string | Promise<string>;
}

export async function applyTo(
  terminal: Terminal,
  targets: readonly Target[],
  flags: Set<string>,
  command: string,
): Promise<void> {
  const { session, out } = terminal;
  for (const target of targets) {
    await terminal.breathe();
    if (target.thread?.state === 'exited') continue;
    const heading = flags.has('-q') ? '' : `${await target.heading()}\n`;
    const { text, failure } = await out.capture(() => session.withFocus(target, () => terminal.execute(command)));
    if (failure && !(failure instanceof UserError)) throw failure;
    if (flags.has('-s') && (failure || !text)) continue;
    out.write(heading + text);
    if (failure instanceof UserError && flags.has('-c')) out.line(failure.message);
    else if (failure) throw failure;
  }
}
