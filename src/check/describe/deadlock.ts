/** Says who waits for what, on a device where no wave can go on. */

import { cached } from '../../common/collections.js';
import { counted } from '../../common/counted.js';
import type { Wave } from '../../gpu/contract.js';
import { activeLanes, lanesOf, usedLanes } from '../../source/lanes.js';
import { deviceStack, userFrame, whereText } from '../../source/stacks/symbolize.js';
import type { Actor, Hang } from '../contract.js';
import { addressesOf } from '../evidence/variables.js';
import type { Backtrace, Description } from '../findings/model.js';
import type { Describer } from './describer.js';

const MAX_GROUPS = 8;

function actorOf(wave: Wave): Actor {
  const { dispatch, groupId, indexInGroup } = wave;
  return { dispatchId: dispatch.id, groupId, indexInGroup, stack: addressesOf(wave) };
}

/** A lane that holds a lock may be waiting for the rest of its own wave to leave the loop that takes it. */
function parkedLane(describer: Describer, wave: Wave): Backtrace[] {
  const lane = lanesOf(usedLanes(wave) & ~activeLanes(wave)).find((each) => wave.switchedOffAt(each));
  if (lane === undefined) return [];
  const frames = describer.parkedAt(wave, lane);
  const title = `thread (${wave.workItemId(lane)}) of that wave is switched off, and goes on here only after the loop`;
  return frames.some(({ position }) => position) ? [{ title, stack: frames }] : [];
}

function absentGroupsHint(waves: readonly Wave[], { dispatch }: Wave, noun: string): string[] {
  const total = dispatch.gridSize.reduce(
    (product, size, axis) => product * Math.ceil(size / dispatch.groupSize[axis]),
    1,
  );
  const present = new Set(waves.filter((wave) => wave.dispatch.id === dispatch.id).map(({ groupId }) => `${groupId}`));
  if (present.size === total) return [];
  return [
    `The launch has ${counted(total, noun)}, and ${total - present.size} of them have ended or found no room to start.`,
  ];
}

/** The device must be paused. Returns the wave to look at first too, or undefined if no wave is left. */
export function describeDeadlock(
  describer: Describer,
  waves: readonly Wave[],
  { polls }: Hang,
  hostWaits: readonly Backtrace['stack'][],
): { description: Description; wave: Wave; lane?: number } | undefined {
  const groups = new Map<string, Wave[]>();
  const stacks = new Map<string, string>();
  for (const wave of waves) {
    const { stack } = polls.get(wave.id)?.actor ?? actorOf(wave);
    const where = cached(stacks, `${stack}`, () => whereText(deviceStack(describer.symbols, stack)));
    cached(groups, `${wave.atBarrier} ${polls.has(wave.id)} ${where}`, () => []).push(wave);
  }
  const rank = ([first]: Wave[]): number => (polls.has(first.id) ? 0 : first.atBarrier ? 2 : 1);
  const ranked = [...groups.values()].sort((a, b) => rank(a) - rank(b));
  if (ranked.length === 0) return undefined;

  const described = ranked.slice(0, MAX_GROUPS).map(([wave, ...others]) => {
    const poll = polls.get(wave.id);
    const actor = poll?.actor ?? actorOf(wave);
    const backtrace = describer.backtrace('', actor);
    const target = poll && describer.describeAddress(poll, wave, [backtrace.stack]);
    const who =
      others.length > 0
        ? `${describer.words.actor(actor)} and ${counted(others.length, 'more wave')} wait`
        : `${describer.words.actor(actor)} waits`;
    const what = target
      ? `for a change in ${target.name}`
      : wave.atBarrier
        ? 'at a barrier'
        : 'in a loop that changes nothing';
    return { backtrace: { ...backtrace, title: `${who} ${what}` }, target };
  });
  const [[wave]] = ranked;
  const [first, ...rest] = described;
  const elsewhere = parkedLane(describer, wave).filter(
    ({ stack }) => userFrame(stack)?.position?.line !== userFrame(first.backtrace.stack)?.position?.line,
  );
  const description: Description = {
    message: `no wave can go on: ${first.backtrace.title}`,
    backtraces: [
      { ...first.backtrace, title: 'it waits here' },
      ...rest.map(({ backtrace }) => backtrace),
      ...elsewhere,
      ...describer.launchBacktrace(),
      ...hostWaits
        .filter((stack) => stack.length > 0 && !describer.launch)
        .map((stack) => ({ title: 'the host waits for the device', stack })),
      ...(first.target?.backtraces ?? []),
    ],
    hints: absentGroupsHint(waves, wave, describer.words.group),
  };
  return { description, wave, lane: polls.get(wave.id)?.actor.lane };
}
