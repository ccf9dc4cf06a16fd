/** What `thread apply`, `lane apply` and `frame apply` share. */

import { UserError } from '../../common/user-error.js';
import type { Focus } from '../../service/index.js';
import type { Interpreter } from '../command.js';

export const APPLY_FLAGS = ['-q', '-c', '-s'];

export const APPLY_DETAILS =
  '-q leaves the headings out, -c goes on after an error, and -s passes silently over errors and empty answers.';

export interface Target {
  readonly focus: Focus;
  heading(): string | Promise<string>;
}

export async function applyTo(
  interpreter: Interpreter,
  targets: readonly Target[],
  flags: Set<string>,
  command: string,
): Promise<void> {
  const { service, out } = interpreter;
  for (const target of targets) {
    await interpreter.checkInterrupt();
    if (target.focus.thread?.state === 'exited') continue;
    const heading = flags.has('-q') ? '' : `${await target.heading()}\n`;
    const { text, failure } = await out.capture(() =>
      service.whileSelected(target.focus, () => interpreter.execute(command)),
    );
    if (failure && !(failure instanceof UserError)) throw failure;
    if (flags.has('-s') && (failure || !text)) continue;
    out.write(heading + text);
    if (failure instanceof UserError && flags.has('-c')) out.line(failure.message);
    else if (failure) throw failure;
  }
}
