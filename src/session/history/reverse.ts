/** Turns a resume backwards into what a replay has to do, once it is known to be possible. */
import type { Context } from '../context.js';
import type { Resume } from '../control/resume.js';
import { countOf, stepContextOf } from '../control/resume.js';
import { errors as sessionErrors } from '../errors.js';
import type { WaveThread } from '../threads.js';
import { errors } from './errors.js';
import type { GoalFinder, Replay, ReplayStop } from './replay.js';
import { finishBack, instructionBack, lineBack } from './reverse-steps.js';

/** A program that has ended has no present, so the last instruction stands for it. */
export function lastOf(replay: Replay): ReplayStop & { readonly thread: WaveThread } {
  const span = replay.lastOfProgram(replay.history.log.end);
  if (!span) throw errors.noWaveRecorded();
  return replay.stopIn(span, span.end - 1, { kind: 'history-edge', edge: 'exit' });
}

export function planBack(context: Context, resume: Resume): (replay: Replay) => Promise<ReplayStop> {
  if (!resume.step) return (replay) => replay.continueBack();
  const focused = context.focus.thread;
  if (focused?.kind === 'host' && focused.state !== 'exited') throw errors.hostThread();
  const chosen = focused?.kind === 'wave' ? focused : undefined;
  const selected = chosen?.state === 'stopped' ? context.focusedFrame() : undefined;
  if (resume.step === 'out') {
    if (!chosen || !selected) throw sessionErrors.threadExited();
    if (selected.level === chosen.frames().length - 1) throw sessionErrors.outermostFrame();
  }
  return async (replay) => {
    const from = replay.search.tick;
    const thread = chosen ?? lastOf(replay).thread;
    if (!chosen) replay.search.moveTo(Math.min(from, replay.search.tick + 1));
    const byInstruction = resume.step === 'instruction';
    const stepping = stepContextOf(context.settings, thread);
    thread.showsWave = byInstruction || stepping.lane === undefined;
    if (!byInstruction && (stepping.lane ?? 0) >= thread.wave.usedLanes) throw sessionErrors.laneNeverRuns(thread.lane);
    const finder = (): GoalFinder => {
      const [start] = thread.wave.alive ? thread.frames() : [];
      if (selected && resume.step === 'out') return (trace) => finishBack(trace, stepping, selected);
      const back = byInstruction ? instructionBack : lineBack;
      return (trace) => back(trace, stepping, start, Boolean('into' in resume && resume.into));
    };
    return replay.stepBack(thread, byInstruction ? undefined : stepping.lane, countOf(resume), finder);
  };
}
