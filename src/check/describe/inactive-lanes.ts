/** Words a shuffle that had no value to give, and the use of what it gave instead. */

import { isInToolchain, whereText } from '../../source/stacks/symbolize.js';
import type { Actor, Violation } from '../contract.js';
import type { Backtrace, Description } from '../findings/model.js';
import type { Lack, LaneDoubt, LaneUse } from '../lane-contract.js';

const USES: Readonly<Record<LaneUse, string>> = {
  branch: 'decides a branch',
  address: 'is used in an address',
  'store-to-host': 'is stored for the host',
  kept: 'reaches the host through the store',
};

const DOUBTS: Readonly<Record<LaneDoubt, string>> = {
  added:
    'AMD GPUs give 0 for such a lane, so a sum that needs nothing from it is right. HIP leaves the value undefined.',
  surplus: "The wave's first lane stored a good value. This is harmless if the host ignores the other lanes' results.",
  'lower-half': 'This is harmless if the thread is meant to see the votes of only the first 32 lanes.',
  defined: 'This instruction gives what a register held before, which is harmless if that is the value that you meant.',
};

const TOGETHER = 'Let all the lanes that hold data reach the shuffle together, and branch or return after it.';
const PARTIAL =
  'Make the block a multiple of warpSize, pass the width that the block has, or drop the lanes past its end.';
const WIDE = 'A shuffle never leaves its wave. Use warpSize, and combine the waves through __shared__ memory.';
const WHOLE_MASK = 'Keep the mask in an unsigned long long, and use __popcll and __ffsll on it.';
const WAVE_64 = 'A wave has 64 lanes here. Code that was written for warps of 32 has to pass 32 as the width.';

function lackText(lack: Lack): string {
  switch (lack.reason) {
    case 'inactive':
      return `a shuffle reads lane ${lack.lane}, which has returned or taken another branch`;
    case 'absent':
      return `a shuffle reads lane ${lack.lane}, which does not exist in a partial wave of ${lack.lanes}`;
    case 'unsent':
      return 'a permute gives a lane nothing, as no active lane sends to it';
    case 'cut':
      return 'a ballot of 64 lanes is cut to 32 bits, which drops the votes of lanes 32 to 63';
    case 'width':
      return `a shuffle of width ${lack.asked} is wider than the wave, which has ${lack.lanes} lanes`;
    case 'distance':
      return `a shuffle by ${lack.asked} lanes is wider than the wave of ${lack.lanes}, and gives each lane its own value`;
    case 'lane':
      return `a shuffle that reads lane ${lack.asked} is wider than the wave, which has ${lack.lanes} lanes`;
  }
}

function adviceFor(lack: Lack, { lane = 0 }: Actor): string[] {
  if (lack.reason === 'unsent') return [TOGETHER];
  if (lack.reason === 'cut') return [WHOLE_MASK];
  if ('asked' in lack) return [WIDE];
  const crossesHalves = (lane ^ lack.lane) >= 32;
  return [lack.reason === 'absent' ? PARTIAL : TOGETHER, ...(crossesHalves ? [WAVE_64] : [])];
}

function atLine(backtrace: Backtrace, line: number): Backtrace {
  const [own, ...callers] = backtrace.stack.slice(backtrace.stack.findIndex((frame) => !isInToolchain(frame)));
  if (!own?.position || own.position.line === line) return backtrace;
  return { ...backtrace, stack: [{ ...own, position: { ...own.position, line }, column: undefined }, ...callers] };
}

export function describeInactiveLane(
  { actor, lack, use }: Extract<Violation, { kind: 'inactive-lane' }>,
  backtraceOf: (action: string, actor: Actor) => Backtrace,
): Description {
  const shuffled =
    lack.reason === 'cut'
      ? atLine(backtraceOf('voted', { ...actor, stack: [lack.place.pc, ...actor.stack.slice(1)] }), lack.place.line)
      : backtraceOf('shuffled', actor);
  const hints = adviceFor(lack, actor);
  if (!use) return { message: lackText(lack), backtraces: [shuffled], hints };
  const used = backtraceOf(use.how === 'kept' ? 'stored' : 'used', use.actor);
  return {
    message: `${lackText(lack)}; the value ${USES[use.how]}${whereText(used.stack)}`,
    backtraces: [shuffled, used],
    hints: [...(use.doubt ? [DOUBTS[use.doubt]] : []), ...hints],
  };
}
