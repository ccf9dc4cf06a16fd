/** What a watchpoint looks at, and how its value is read. */

import { isDeepStrictEqual } from 'node:util';
import { hex } from '../../common/hex.js';
import { attempt } from '../../common/user-error.js';
import type { Frame, LaneRef } from '../../source/frames/model.js';
import type { Value } from '../../source/values/model.js';
import type { Context, Contexts } from '../context.js';
import type { WatchedExpression, WatchSample } from '../expressions/model.js';
import type { Inferior } from '../inferior.js';
import type { ThreadList } from '../thread-list.js';
import type { WaveThread } from '../threads.js';
import { focusOn } from '../threads.js';

export interface WatchTarget {
  /** The frame whose variables it names, and where that frame returns to. */
  readonly frame?: Frame;
  readonly returnAddress?: number;
  readonly lane?: LaneRef;
  /** What is left to watch once the frame has ended: the memory that it stood for, unless that is private. */
  readonly afterFrame?: WatchTarget;
  /** For shared memory, this gives the same place as another wave of the work-group sees it. */
  readonly inWave?: (context: Context) => Promise<WatchTarget>;
  /** A variable of a Triton kernel is read when its wave is at one of these addresses, until its frame `isOver`. */
  readonly stops?: readonly number[];
  readonly isOver?: () => boolean;
  sample(): Promise<WatchSample>;
}

/** An expression of the device's side, in the frame in focus. */
export async function deviceTarget(context: Context, expression: string, byLocation: boolean): Promise<WatchTarget> {
  const { evaluator } = context;
  const watched = await evaluator.watch(expression, byLocation);
  const { frame } = watched;
  const location = frame ? await attempt(() => evaluator.watch(expression, true)) : watched;
  const ranges = context.inferior.whilePaused(() => location?.sample().ownRanges ?? []);
  const isIn = (space: string): boolean => ranges.length > 0 && ranges.every((range) => range.space === space);
  const pointer = isIn('local') ? await attempt(() => evaluator.evaluate(`&(${expression})`)) : undefined;
  const inWave = pointer && ((other: Context) => pointedTarget(other, pointer));
  if (!frame) return { ...adapt(context, watched), inWave };
  const afterFrame =
    location && (isIn('global') || isIn('local')) ? { ...adapt(context, location), inWave } : undefined;
  const returnAddress = frame.wave.calls()[frame.depth - 1]?.returnAddress;
  return { ...adapt(context, watched), frame, returnAddress, afterFrame };
}

async function pointedTarget(context: Context, pointer: Value): Promise<WatchTarget> {
  await context.evaluator.setVariables({ _wavebreak_watch: pointer });
  return deviceTarget(context, '*$_wavebreak_watch', true);
}

/** An expression of the host's side. Undefined unless it lies in memory that the device can reach. */
export async function sharedTarget(
  context: Context,
  expression: string,
  number: number,
): Promise<WatchTarget | undefined> {
  const { host, device } = context;
  if (!host || !device) return undefined;
  // gdb keeps the typed pointer, so the value is shown as gdb shows it, whichever frame has the focus later.
  const pointer = `$_wavebreak_watch${number}`;
  const start = Number(await attempt(() => host.evaluate(`(unsigned long) (${pointer} = &(${expression}))`)));
  if (Number.isNaN(start)) return undefined;
  const size = Number(await host.evaluate(`sizeof *${pointer}`));
  if (!device.memory.read(start, size)) return undefined;
  const ranges = [{ space: 'global', start, end: start + size }] as const;
  const inPast = (): Promise<string> => textInPast(context, pointer, start, size);
  return {
    async sample(): Promise<WatchSample> {
      const bytes = context.device?.memory.read(start, size);
      const shown = (): Promise<string> => (context.inferior.inPast ? inPast() : host.evaluate(`*${pointer}`));
      const text = (bytes && (await attempt(shown))) ?? '<unreadable>';
      return {
        key: Buffer.from(bytes ?? []).toString('latin1'),
        text,
        ranges,
        ownRanges: ranges,
      };
    },
  };
}

/** gdb sees only the present. A type that the device does not know is shown as bytes. */
async function textInPast(context: Context, pointer: string, start: number, size: number): Promise<string> {
  const { evaluator } = context;
  const typeBy = async (command: string): Promise<string> =>
    (await context.requireHost().console(`${command} ${pointer}`)).replace('type = ', '').trim();
  const textAs = async (type: string): Promise<string> =>
    (await evaluator.watch(`*(${type}) ${hex(start)}`, true)).sample().text;
  return (
    (await attempt(async () => textAs(await typeBy('whatis')))) ??
    (await attempt(async () => textAs(await typeBy('ptype')))) ??
    textAs(`unsigned char (*)[${size}]`)
  );
}

/** Whether the frame or the wave that a target was made in has ended. */
export function hasLapsed(inferior: Inferior, { frame, lane, isOver }: WatchTarget): boolean {
  if (isOver) return inferior.whilePaused(isOver);
  const wave = (frame ?? lane)?.wave;
  return wave !== undefined && !inferior.whilePaused(() => wave.alive && wave.depth >= (frame?.depth ?? 0));
}

/** What takes over from a target that has lapsed, if the memory that it last stood for lives on. */
export async function successorOf(
  { threads, contexts }: { readonly threads: ThreadList; readonly contexts: Contexts },
  inferior: Inferior,
  target: WatchTarget,
  last: WatchSample,
): Promise<WatchTarget | undefined> {
  let rest = target.frame ? target.afterFrame : target;
  const owner = rest?.lane?.wave;
  if (owner && !owner.alive) {
    const isSibling = ({ wave }: WaveThread): boolean =>
      wave.dispatch.id === owner.dispatch.id && `${wave.groupId}` === `${owner.groupId}`;
    const sibling = threads.residentWaves(inferior).find(isSibling);
    rest = sibling && (await rest?.inWave?.(contexts.atPaused(focusOn(sibling, 0, 0))));
  }
  return isDeepStrictEqual((await rest?.sample())?.ownRanges, last.ownRanges) ? rest : undefined;
}

function adapt(context: Context, watched: WatchedExpression): WatchTarget {
  return { lane: watched.lane, sample: async () => context.inferior.whilePaused(() => watched.sample()) };
}
