/** What a watchpoint looks at, and how its value is read. */
import { isDeepStrictEqual } from 'node:util';
import { hex } from '../../common/hex.js';
import { attempt } from '../../common/user-error.js';
import type { Frame, LaneRef } from '../../source/frames/model.js';
import type { Value } from '../../source/values/model.js';
import type { WatchedExpression, WatchSample } from '../expressions/model.js';
import type { Session } from '../session.js';
import type { WaveEntry } from '../thread-list.js';

export interface WatchTarget {
  /** The frame whose variables it names, and where that frame returns to. */
  readonly frame?: Frame;
  readonly returnAddress?: number;
  readonly lane?: LaneRef;
  /** What is left to watch once the frame has ended: the memory that it stood for, unless that is private. */
  readonly afterFrame?: WatchTarget;
  /** For shared memory: the same place as another wave of the work-group sees it. */
  readonly inWave?: (thread: WaveEntry) => Promise<WatchTarget>;
  sample(): Promise<WatchSample>;
}

/** An expression of the device's side, in the frame in focus. */
export async function deviceTarget(session: Session, expression: string, byLocation: boolean): Promise<WatchTarget> {
  const { evaluator } = session;
  const watched = await evaluator.watch(expression, byLocation);
  const { frame } = watched;
  const location = frame ? await attempt(() => evaluator.watch(expression, true)) : watched;
  const ranges = session.whilePaused(() => location?.sample().ownRanges ?? []);
  const isIn = (space: string): boolean => ranges.length > 0 && ranges.every((range) => range.space === space);
  const pointer = isIn('local') ? await attempt(() => evaluator.evaluate(`&(${expression})`)) : undefined;
  const inWave = pointer && ((thread: WaveEntry) => pointedTarget(session, pointer, thread));
  if (!frame) return { ...adapt(session, watched), inWave };
  const afterFrame =
    location && (isIn('global') || isIn('local')) ? { ...adapt(session, location), inWave } : undefined;
  const returnAddress = frame.wave.calls()[frame.depth - 1]?.returnAddress;
  return { ...adapt(session, watched), frame, returnAddress, afterFrame };
}

function pointedTarget(session: Session, pointer: Value, thread: WaveEntry): Promise<WatchTarget> {
  return session.inspect({ thread, lane: 0 }, async () => {
    await session.evaluator.setVariables({ _wavebreak_watch: pointer });
    return deviceTarget(session, '*$_wavebreak_watch', true);
  });
}

/** An expression of the host's side. Undefined unless it lies in memory that the device can reach. */
export async function sharedTarget(
  session: Session,
  expression: string,
  number: number,
): Promise<WatchTarget | undefined> {
  const { host, device } = session;
  if (!host || !device) return undefined;
  // gdb keeps the typed pointer, so the value is shown as gdb shows it, whichever frame has the focus later.
  const pointer = `$_wavebreak_watch${number}`;
  const start = Number(await attempt(() => host.evaluate(`(unsigned long) (${pointer} = &(${expression}))`)));
  if (Number.isNaN(start)) return undefined;
  const size = Number(await host.evaluate(`sizeof *${pointer}`));
  if (!device.memory.read(start, size)) return undefined;
  const ranges = [{ space: 'global', start, end: start + size }] as const;
  const inPast = (): Promise<string> => textInPast(session, pointer, start, size);
  return {
    async sample(): Promise<WatchSample> {
      const bytes = session.device?.memory.read(start, size);
      const shown = (): Promise<string> => (session.timeTravel.inPast ? inPast() : host.evaluate(`*${pointer}`));
      const text = (bytes && (await attempt(shown))) ?? '<unreadable>';
      return {
        key: Buffer.from(bytes ?? []).toString('latin1'),
        text,
        ranges,
        ownRanges: ranges,
        readsRegisters: false,
      };
    },
  };
}

/** gdb sees only the present. A type that the device does not know is shown as bytes. */
async function textInPast(session: Session, pointer: string, start: number, size: number): Promise<string> {
  const { evaluator } = session;
  const typeBy = async (command: string): Promise<string> =>
    (await session.requireHost().console(`${command} ${pointer}`)).replace('type = ', '').trim();
  const textAs = async (type: string): Promise<string> =>
    (await evaluator.watch(`*(${type}) ${hex(start)}`, true)).sample().text;
  return (
    (await attempt(async () => textAs(await typeBy('whatis')))) ??
    (await attempt(async () => textAs(await typeBy('ptype')))) ??
    textAs(`unsigned char (*)[${size}]`)
  );
}

/** Whether the frame or the wave that a target was made in has ended. */
export function hasLapsed(session: Session, { frame, lane }: WatchTarget): boolean {
  const wave = (frame ?? lane)?.wave;
  return wave !== undefined && !session.whilePaused(() => wave.alive && wave.depth >= (frame?.depth ?? 0));
}

/** What takes over from a target that has lapsed, if the memory that it last stood for lives on. */
export async function successorOf(
  session: Session,
  target: WatchTarget,
  last: WatchSample,
): Promise<WatchTarget | undefined> {
  let rest = target.frame ? target.afterFrame : target;
  const owner = rest?.lane?.wave;
  if (owner && !owner.alive) {
    const isSibling = ({ wave }: WaveEntry): boolean =>
      wave.dispatch.id === owner.dispatch.id && `${wave.groupId}` === `${owner.groupId}`;
    const sibling = session.threads.residentWaves().find(isSibling);
    rest = sibling && (await rest?.inWave?.(sibling));
  }
  return isDeepStrictEqual((await rest?.sample())?.ownRanges, last.ownRanges) ? rest : undefined;
}

function adapt(session: Session, watched: WatchedExpression): WatchTarget {
  return { lane: watched.lane, sample: async () => session.whilePaused(() => watched.sample()) };
}
