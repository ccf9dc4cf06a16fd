/** Processes that run already, and cores. */
import { asConsole, type Commands } from '../command.js';
import { errors } from '../errors.js';
import { focusedFrameFields } from '../records/frames.js';
import { inferiorNamed } from '../records/threads.js';

export const TARGET_COMMANDS: Commands = {
  'target-attach': asConsole('attach'),

  'target-select': async ({ session, terminal }, { words: [type, ...rest] }) => {
    if (type === undefined) throw errors.usage('TYPE [PARAMETER]...');
    // It is the one that "run" takes in any case.
    if (type === 'native') return {};
    await terminal.quietly(`target ${type} ${rest.join(' ')}`);
    return { frame: await focusedFrameFields(session) };
  },

  'target-detach': async ({ session, terminal }, { words: [id] }) => {
    const byPid = session.inferiors.live.find(({ pid }) => String(pid) === id);
    if (/^\d/.test(id ?? '') && !byPid) throw errors.misuse('Thread group is empty');
    const { number } = byPid ?? (id === undefined ? session.inferior : inferiorNamed(session, id));
    await terminal.quietly(number === session.inferior.number ? 'detach' : `detach inferiors ${number}`);
  },
};
