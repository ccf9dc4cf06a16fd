/** What a watchpoint looks at, and how its value is read. */
import { UserError } from '../../common/user-error.js';
import type { WatchedExpression, WatchSample } from '../expressions/model.js';
import type { Frame, LaneRef } from '../frames/model.js';
import type { Session } from '../session.js';

export interface WatchTarget {
  /** The frame whose variables it names, and where that frame returns to. */
  readonly frame?: Frame;
  readonly returnAddress?: number;
  readonly lane?: LaneRef;
  /** What is left to watch once the frame has ended: the memory that it stood for, unless that is private. */
  readonly afterFrame?: WatchTarget;
  sample(): Promise<WatchSample>;
}

/** An expression of the device's side, in the frame in focus. */
export async function deviceTarget(session: Session, expression: string, byLocation: boolean): Promise<WatchTarget> {
  const watched = await session.evaluator.watch(expression, byLocation);
  const { frame } = watched;
  const target = adapt(session, watched);
  if (!frame) return target;
  const location = await attempt(() => session.evaluator.watch(expression, true));
  const afterFrame = location && adapt(session, location);
  const ranges = (await afterFrame?.sample())?.ownRanges ?? [];
  const outlives = ranges.length > 0 && ranges.every((range) => range.space !== 'private_lane');
  const returnAddress = frame.wave.calls()[frame.depth - 1]?.returnAddress;
  return { ...target, frame, returnAddress, afterFrame: outlives ? afterFrame : undefined };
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
  return {
    async sample(): Promise<WatchSample> {
      const key = Buffer.from(session.device?.memory.read(start, size) ?? []).toString('latin1');
      const text = (await attempt(() => host.evaluate(`*${pointer}`))) ?? '<unreadable>';
      return { key, text, ranges, ownRanges: ranges, readsRegisters: false };
    },
  };
}

/** Undefined in place of a `UserError`. */
export async function attempt<T>(action: () => Promise<T>): Promise<T | undefined> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

function adapt(session: Session, watched: WatchedExpression): WatchTarget {
  return { lane: watched.lane, sample: async () => session.whilePaused(() => watched.sample()) };
}
