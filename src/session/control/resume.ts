/** The ways to resume a thread, and what each means on either side. */

import { deviceAddressesOf } from '../breakpoints/location.js';
import type { Context } from '../context.js';
import { errors } from '../errors.js';
import type { Settings } from '../settings.js';
import type { WaveThread } from '../threads.js';
import { jump } from './redirects.js';
import { signalOf } from './signals.js';
import { treatmentOf } from './skips.js';
import { leaveFrame, stepStatement } from './statement-plans.js';
import { finish, runTo, type StepContext, stepInstruction, stepLine, type ThreadPlan } from './thread-plans.js';

export type Resume = { readonly reverse?: boolean } & (
  | {
      /** With no step, the thread continues. */
      readonly step?: undefined;
      /** In non-stop mode, this resumes all threads: those of one inferior, or those of the whole session. */
      readonly all?: 'inferior' | 'session';
      /** `0` withholds the signal that the thread stopped for. */
      readonly signal?: string;
    }
  /** Calls are passed over, unless `into` is set. */
  | { readonly step: 'line' | 'instruction'; readonly into?: boolean; readonly count?: number }
  | { readonly step: 'out' }
  /** `until` may go with an empty location. */
  | { readonly step: 'until' | 'advance' | 'jump'; readonly location: string }
);

/** Begins the plan for one step. A count of steps calls it that many times. */
export type PlanMaker = () => ThreadPlan;

export function isContinue(resume: Resume): resume is Resume & { readonly step?: undefined } {
  return !resume.step && resume.signal === undefined;
}

export function countOf(resume: Resume): number {
  return ('count' in resume && resume.count) || 1;
}

/** GDB's command for it, without arguments. */
export function commandOf(resume: Resume): string {
  if (!resume.step) return resume.signal === undefined ? 'continue' : 'signal';
  if (resume.step === 'line') return resume.into ? 'step' : 'next';
  if (resume.step === 'instruction') return resume.into ? 'stepi' : 'nexti';
  return resume.step === 'out' ? 'finish' : resume.step;
}

export function hostCommandOf(resume: Resume): string {
  const argument = !resume.step ? resume.signal : 'location' in resume ? resume.location : countOf(resume);
  return resume.step === 'out' ? commandOf(resume) : `${commandOf(resume)} ${argument}`;
}

export function stepContextOf(settings: Settings, thread: WaveThread): StepContext {
  const symbols = thread.inferior.code.loaded;
  return {
    thread,
    symbols,
    lane: settings.laneDivergence && !thread.tritonCode ? thread.lane : undefined,
    treatmentOf: (callee) => treatmentOf(settings, callee),
  };
}

/** Undefined if the wave just runs. `context` has the focus on the wave. */
export async function planFor(context: Context, thread: WaveThread, resume: Resume): Promise<PlanMaker | undefined> {
  const { settings } = context;
  const stepping = stepContextOf(settings, thread);
  if (!resume.step) {
    const { signal = '0' } = resume;
    if (signal !== '0' && signal !== (thread.fault && signalOf(thread.fault))) throw errors.unsupportedSignal(signal);
    thread.showsWave = false;
    return undefined;
  }
  if (resume.step === 'jump') return void (await jump(context, thread, resume.location));
  thread.showsWave = resume.step === 'instruction' || !settings.laneDivergence;
  if (resume.step === 'instruction') return () => stepInstruction(stepping, resume.into ?? false);
  if (stepping.lane !== undefined && stepping.lane >= thread.wave.usedLanes) throw errors.laneNeverRuns(stepping.lane);
  if (resume.step === 'line' && !thread.frames()[0].function) throw errors.noFunctionBounds();
  const markers = thread.tritonCode?.markers();
  const byLine = (kind: 'step' | 'next' | 'until'): PlanMaker =>
    markers ? () => stepStatement(stepping, markers, kind) : () => stepLine(stepping, thread.frames()[0], kind);
  if (resume.step === 'line') return byLine(resume.into ? 'step' : 'next');

  const frames = thread.frames();
  const selected = frames[context.focus.frame] ?? frames[0];
  if (resume.step === 'out') {
    if (selected === frames.at(-1)) throw errors.outermostFrame();
    return () => (markers ? leaveFrame(stepping, markers, selected) : finish(stepping, selected));
  }
  if (!('location' in resume) || !resume.location) return byLine('until');
  const addresses = await deviceAddressesOf(context, resume.location);
  const kind = resume.step === 'until' ? 'until' : 'advance';
  return () =>
    markers ? leaveFrame(stepping, markers, selected, addresses) : runTo(stepping, selected, addresses, kind);
}
