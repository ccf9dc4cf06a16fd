/** The commands that resume the program. They take the same operands as the console's. */

import type { ResumeParser } from '../../commands/groups/running.js';
import { located, parseContinue, parseFinish, parseJump, STEPS } from '../../commands/groups/running.js';
import { sessionErrors } from '../../service/index.js';
import { type Commands, forward, type Handler } from '../command.js';
import { errors } from '../errors.js';
import { takeOptions } from '../input.js';
import { selectedFrameFields } from '../records/frames.js';

function resuming(parse: ResumeParser): Handler {
  return async (mi, { words, all, group }, { focus }) => {
    const { service, console } = mi;
    const { options, operands } = takeOptions(words, '--reverse --all');
    const reverse = options.has('--reverse') || undefined;
    const isMany = service.settings.nonStop && !reverse && (all || group !== undefined || options.has('--all'));
    mi.movedByExec = true;
    if (isMany && parse === parseContinue)
      return service.resume({ ...focus, all: group === undefined ? 'session' : 'inferior' });
    const resume = await console.silently(async () => parse(console, operands.join(' ')));
    if (resume) await service.resume({ ...focus, ...resume, reverse });
  };
}

function resumingAt(parse: ResumeParser): Handler {
  return async (mi, { words }, { focus }) => {
    mi.movedByExec = true;
    await mi.service.resume({ ...focus, ...(await parse(mi.console, words.join(' '))) });
  };
}

export const EXECUTION_COMMANDS: Commands = {
  'exec-continue': resuming(parseContinue),
  'exec-next': resuming(STEPS.next),
  'exec-step': resuming(STEPS.step),
  'exec-next-instruction': resuming(STEPS.nexti),
  'exec-step-instruction': resuming(STEPS.stepi),
  'exec-finish': resuming(parseFinish),
  'exec-until': resumingAt(located('until')),
  'exec-jump': resumingAt(parseJump),

  'exec-run': (mi, { words, all }, { focus }) => {
    const { options, operands } = takeOptions(words, '--start --all');
    if (operands.length > 0) throw errors.misuse(`Invalid argument: ${operands[0]}`);
    if ((all || options.has('--all')) && mi.service.inferiors.length > 1) throw errors.runsSeveral();
    mi.movedByExec = true;
    return mi.service.programs.run(focus.inferior, { stopsAt: options.has('--start') ? 'main' : undefined });
  },

  'exec-interrupt': ({ service }, { all, group }) =>
    service.interrupt({ all: group !== undefined ? 'inferior' : all ? 'session' : undefined }),

  'exec-abort': ({ service }, _, { focus: { inferior } }) => {
    if (!inferior.live || inferior.corePath) throw sessionErrors.notRunning();
    return service.programs.kill(inferior);
  },

  'exec-return': async (mi, request, view) => {
    const { service } = mi;
    const onWave = await view.prepareReturn(request.words.join(' '));
    if (onWave) onWave.perform();
    else await forward(mi, request, view);
    service.select({ ...view.focus, frame: 0 });
    return { frame: await selectedFrameFields(service) };
  },
};
