/** Turns a move backwards into what a trip has to do, once it is known to be possible. */
import { type Move, stepperOf } from '../control/moves.js';
import { errors as sessionErrors } from '../errors.js';
import type { Session } from '../session.js';
import type { ListedThread, WaveEntry } from '../thread-list.js';
import { errors } from './errors.js';
import { finishBack, instructionBack, lineBack } from './steps-back.js';
import type { GoalFinder, Trip, TripStop } from './trip.js';

/** A program that has ended has no present, so the last instruction stands for it. */
export function lastOf(trip: Trip): TripStop & { readonly thread: WaveEntry } {
  const span = trip.lastOfProgram(trip.history.log.end);
  if (!span) throw errors.noWaveRecorded();
  return trip.stopIn(span, span.end - 1, { kind: 'history-edge', edge: 'exit' });
}

export function planBack(
  session: Session,
  focused: ListedThread | undefined,
  move: Move,
): (trip: Trip) => Promise<TripStop> {
  if (move.kind === 'continue') return (trip) => trip.continueBack();
  if (focused?.kind === 'host' && focused.state !== 'exited') throw errors.hostThread();
  const chosen = focused?.kind === 'wave' ? focused : undefined;
  const selected = chosen?.state === 'stopped' ? session.focusedFrame() : undefined;
  if (move.kind === 'finish' && (!chosen || !selected)) throw sessionErrors.threadExited();
  if (move.kind === 'finish' && chosen && selected?.level === session.framesOf(chosen).length - 1) {
    throw sessionErrors.outermostFrame();
  }
  return async (trip) => {
    const from = trip.search.tick;
    const thread = chosen ?? lastOf(trip).thread;
    if (!chosen) trip.search.moveTo(Math.min(from, trip.search.tick + 1));
    const byInstruction = move.kind === 'stepi' || move.kind === 'nexti';
    const stepper = stepperOf(session, thread);
    thread.showsWave = byInstruction || stepper.lane === undefined;
    if (!byInstruction && (stepper.lane ?? 0) >= thread.wave.usedLanes) throw sessionErrors.laneNeverRuns(thread.lane);
    const finder = (): GoalFinder => {
      const [start] = thread.wave.alive ? session.framesOf(thread) : [];
      if (selected && move.kind === 'finish') return (trail) => finishBack(trail, stepper, selected);
      const back = byInstruction ? instructionBack : lineBack;
      return (trail) => back(trail, stepper, start, move.kind === 'step' || move.kind === 'stepi');
    };
    return trip.stepBack(thread, byInstruction ? undefined : stepper.lane, 'count' in move ? move.count : 1, finder);
  };
}
