/** Each command that resumes the program is one of the console's. */
import { errors as sessionErrors } from '../../session/errors.js';
import { type Commands, forward, type Handler } from '../command.js';
import { errors } from '../errors.js';
import { takeOptions } from '../input.js';
import type { Interpreter } from '../interpreter.js';
import { focusedFrameFields } from '../records/frames.js';

async function move(mi: Interpreter, line: string): Promise<void> {
  mi.movedByExec = true;
  await mi.terminal.quietly(line);
}

function reversible(command: string): Handler {
  return (mi, { words }) => {
    const { options, operands } = takeOptions(words, '--reverse --all');
    return move(mi, [options.has('--reverse') ? `reverse-${command}` : command, ...operands].join(' '));
  };
}

const continueMany: Handler = (mi, request) => {
  const { session, terminal } = mi;
  const { words, all, group } = request;
  const isMany = session.settings.nonStop && (all || group !== undefined || words.includes('--all'));
  if (!isMany || words.includes('--reverse')) return reversible('continue')(mi, request);
  mi.movedByExec = true;
  const only = group === undefined ? undefined : session.inferior;
  return terminal.resume(() => session.control.resume({ kind: 'continue', all: true, only }), true);
};

export const EXECUTION_COMMANDS: Commands = {
  'exec-continue': continueMany,
  'exec-next': reversible('next'),
  'exec-step': reversible('step'),
  'exec-next-instruction': reversible('nexti'),
  'exec-step-instruction': reversible('stepi'),
  'exec-finish': reversible('finish'),
  'exec-until': (mi, { words }) => move(mi, `until ${words.join(' ')}`),
  'exec-jump': (mi, { words }) => move(mi, `jump ${words.join(' ')}`),

  'exec-run': (mi, { words, all }) => {
    const { options, operands } = takeOptions(words, '--start --all');
    if (operands.length > 0) throw errors.misuse(`Invalid argument: ${operands[0]}`);
    if ((all || options.has('--all')) && mi.session.inferiors.all.length > 1) throw errors.runsSeveral();
    return move(mi, options.has('--start') ? 'start' : 'run');
  },

  'exec-interrupt': ({ session }, { all, group }) =>
    session.control.interrupt(group === undefined ? { all } : { all: true, only: session.inferior }),

  'exec-abort': async ({ terminal }) => void (await terminal.quietly('kill')),

  'exec-return': async (mi, request) => {
    if (mi.session.focus?.thread.kind === 'wave') throw sessionErrors.needsHostThread('"return"');
    await forward(mi, request);
    mi.session.threads.resetFrames();
    return { frame: await focusedFrameFields(mi.session) };
  },
};
