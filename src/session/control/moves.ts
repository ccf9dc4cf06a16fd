/** The ways to resume a thread, and what each means on either side. */

import type { Frame } from '../../source/frames/model.js';
import { deviceAddressesOf } from '../breakpoints/location.js';
import { errors } from '../errors.js';
import type { Inferior } from '../inferior.js';
import type { Session } from '../session.js';
import type { WaveEntry } from '../thread-list.js';
import { signalOf } from './signals.js';
import { isWorthEntering } from './skips.js';
import { finish, type Motion, runTo, type Stepper, stepInstruction, stepLine } from './stepping.js';

export type Move = Kind & { readonly reverse?: boolean };

type Kind =
  /** `only` narrows `all` to the threads of one inferior. */
  | { readonly kind: 'continue'; readonly all?: boolean; readonly only?: Inferior }
  | { readonly kind: 'step' | 'next' | 'stepi' | 'nexti'; readonly count: number }
  | { readonly kind: 'finish' }
  /** `until` may go without a location. */
  | { readonly kind: 'until' | 'advance' | 'jump'; readonly location: string }
  /** `0` withholds the signal that the thread stopped for. */
  | { readonly kind: 'signal'; readonly signal: string };

export function hostCommandOf(move: Move): string {
  if ('count' in move) return `${move.kind} ${move.count}`;
  if ('location' in move) return `${move.kind} ${move.location}`;
  return move.kind === 'signal' ? `signal ${move.signal}` : move.kind;
}

export function stepperOf(session: Session, thread: WaveEntry): Stepper {
  return {
    thread,
    symbols: session.code.loaded,
    lane: session.settings.laneDivergence ? thread.lane : undefined,
    isWorthEntering: (callee) => isWorthEntering(session, callee),
  };
}

/** Returns what begins each step. Undefined if the wave just runs. */
export async function motionOf(session: Session, thread: WaveEntry, move: Move): Promise<(() => Motion) | undefined> {
  const { settings } = session;
  const stepper = stepperOf(session, thread);
  const { kind } = move;
  if (kind === 'signal' && move.signal !== '0' && move.signal !== (thread.fault && signalOf(thread.fault))) {
    throw errors.unsupportedSignal(move.signal);
  }
  if (kind === 'jump') throw errors.needsHostThread('"jump"');
  if (kind === 'continue' || kind === 'signal') {
    thread.showsWave = false;
    return undefined;
  }
  thread.showsWave = kind === 'stepi' || kind === 'nexti' || !settings.laneDivergence;
  if (kind === 'stepi' || kind === 'nexti') return () => stepInstruction(stepper, kind === 'stepi');
  if (stepper.lane !== undefined && stepper.lane >= thread.wave.usedLanes) throw errors.laneNeverRuns(stepper.lane);

  const frames = session.framesOf(thread);
  const selected: Frame = frames[session.focus?.frameLevel ?? 0] ?? frames[0];
  if (kind === 'finish') {
    if (selected === frames.at(-1)) throw errors.outermostFrame();
    return () => finish(stepper, selected);
  }
  if ((kind === 'until' || kind === 'advance') && move.location) {
    const addresses = await deviceAddressesOf(session, move.location);
    return () => runTo(stepper, selected, addresses, kind);
  }
  return () => stepLine(stepper, session.framesOf(thread)[0], kind === 'advance' ? 'until' : kind);
}
