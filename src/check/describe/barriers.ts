/** Describes a barrier that part of a block misses. Where the block is split between two, it names the one at fault. */

import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { whereText } from '../../source/stacks/symbolize.js';
import type { Actor, Violation } from '../contract.js';
import { controlAround, isBranchedAround } from '../evidence/barriers.js';
import { sourceOrder } from '../findings/consequences.js';
import type { Backtrace, Description } from '../findings/model.js';
import type { DescribeContext } from './context.js';

type Divergence = Extract<Violation, { kind: 'barrier-divergence' }>;

const ABSENCES = {
  'switched-off': 'took another branch',
  ended: 'has ended without it',
  'at-another-barrier': 'is at another barrier',
};

const RETURNED = 'Those that miss it have returned. AMD GPUs let this pass, but the language leaves it undefined.';
const BRANCHED = 'Every thread of the block has to take the branches and loops around a barrier alike.';

/** The threads that skip a barrier go on to one with fewer branches around it, or else to a later one. */
function culpritFirst(describer: DescribeContext, { actor, absent, absentIs }: Divergence): [Actor, Actor] {
  if (absentIs !== 'at-another-barrier') return [actor, absent];
  const [own, other] = [actor, absent].map((each) => describer.backtrace('reached', each).stack);
  const order = controlAround(other).length - controlAround(own).length || sourceOrder(own, other);
  return order > 0 ? [absent, actor] : [actor, absent];
}

/** `parkedAt` gives the stack at which a switched-off lane will resume. */
export function describeDivergence(
  describer: DescribeContext,
  divergence: Divergence,
  parkedAt: (lane: number) => readonly SymbolizedFrame[],
): Description {
  const { absentIs } = divergence;
  const [actor, absent] = culpritFirst(describer, divergence);
  const who = absent.workItem ? `thread (${absent.workItem})` : `wave ${absent.indexInGroup}`;
  const reached = describer.backtrace('reached', actor);
  let absence: Backtrace = describer.backtrace('another barrier was reached', absent);
  if (absentIs === 'ended') absence = { ...absence, title: `${who} ended here` };
  else if (absentIs === 'switched-off') {
    const stack = absent.lane === undefined ? [] : parkedAt(absent.lane);
    absence = { ...absence, title: `${who} is switched off, and goes on here`, stack };
  }
  const isSplit = absentIs === 'at-another-barrier';
  const isElsewhere = isSplit || whereText(absence.stack) !== whereText(reached.stack);
  const isInLoop = controlAround(reached.stack).some((head) => /\b(for|while|do)\b/.test(head));
  return {
    message: `only part of a block reaches this barrier: ${who} ${ABSENCES[absentIs]}`,
    backtraces: [reached, ...(absence.stack.length > 0 && isElsewhere ? [absence] : [])],
    hints: [BRANCHED],
    warningHint: RETURNED,
    isCertain: isBranchedAround(reached.stack),
    unorders: isInLoop ? 'all' : isSplit ? 'later' : 'around',
    culprit: actor,
  };
}
