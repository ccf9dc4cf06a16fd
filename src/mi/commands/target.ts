/** Processes that run already, and cores. */

import { parsePid } from '../../commands/groups/attach.js';
import { coreFile } from '../../commands/groups/cores.js';
import { unsupported } from '../../commands/groups/support.js';
import type { Commands } from '../command.js';
import { errors } from '../errors.js';
import { selectedFrameFields } from '../records/frames.js';
import { inferiorNamed } from '../records/threads.js';

export const TARGET_COMMANDS: Commands = {
  'target-attach': ({ service }, { words }, { focus }) =>
    service.programs.attach(focus.inferior, parsePid(words.join(' '))),

  'target-select': async ({ service, console }, { words: [type, ...rest] }) => {
    if (type === undefined) throw errors.usage('TYPE [PARAMETER]...');
    // It is the one that "run" takes in any case.
    if (type === 'native') return {};
    if (type === 'core') await console.silently(() => coreFile(console, rest.join(' ')));
    else if (type === 'record-full') service.history.start(service.selection.inferior);
    else throw unsupported('target');
    return { frame: await selectedFrameFields(service) };
  },

  'target-detach': ({ service }, { words: [id] }, { focus }) => {
    const byPid = service.liveInferiors.find(({ pid }) => String(pid) === id);
    if (/^\d/.test(id ?? '') && !byPid) throw errors.misuse('Thread group is empty');
    return service.programs.detach(byPid ?? (id === undefined ? focus.inferior : inferiorNamed(service, id)));
  },
};
