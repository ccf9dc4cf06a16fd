/** Turns a resume backwards into what a replay has to do, once it is known to be possible. */
import type { Context } from '../context.js';
import type { Resume } from '../control/resume.js';
import { countOf, stepContextOf } from '../control/resume.js';
import { errors as sessionErrors } from '../errors.js';
import type { WaveThread } from '../threads.js';
import { errors } from './errors.js';
import type { GoalFinder, Replay, ReplayStop } from './replay.js';
import { finishBack, instructionBack, lineBack, statementBack } from './reverse-steps.js';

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
      const entersCalls = Boolean('into' in resume && resume.into);
      const markers = byInstruction ? undefined : thread.tritonCode?.markers();
      const left = resume.step === 'out' ? selected : undefined;
      if (markers) return (trace) => statementBack(trace, stepping, markers, entersCalls, left);
      if (left) return (trace) => finishBack(trace, stepping, left);
      const back = byInstruction ? instructionBack : lineBack;
      return (trace) => back(trace, stepping, start, entersCalls);
    };
    return replay.stepBack(thread, byInstruction ? undefined : stepping.lane, countOf(resume), finder);
  };
}
