import { tuplesOf } from '../../session/host/mi.js';
import type { Inferior } from '../../session/inferior.js';
import type { Session } from '../../session/session.js';
import { waveNameOf, waveTargetId } from '../../session/target-ids.js';
import type { ListedThread, WaveEntry } from '../../session/thread-list.js';
import { activeLanes, lanesOf } from '../../source/lanes.js';
import { errors } from '../errors.js';
import type { Fields } from '../output.js';
import { frameFields } from './frames.js';

export function groupOf({ number }: Inferior): string {
  return `i${number}`;
}

/** A lone kernel runs within wavebreak's own process. */
export function pidOf({ live, pid }: Inferior): number | undefined {
  return live ? (pid ?? process.pid) : undefined;
}

export function laneIdOf(thread: ListedThread | undefined): number | undefined {
  return thread?.kind === 'wave' ? thread.lane : undefined;
}

/** The frame is where the wave is: in the remembered lane if that is on, else in one that is. */
function waveFields(session: Session, thread: WaveEntry): Fields {
  const { number, wave, state } = thread;
  const active = state === 'stopped' ? lanesOf(activeLanes(wave)) : [];
  const lane = active.includes(thread.lane) ? thread.lane : (active[0] ?? thread.lane);
  return {
    id: number,
    'target-id': waveTargetId(wave),
    name: waveNameOf(session, thread),
    frame: state === 'stopped' ? frameFields(session, session.framesOf(thread, lane, true)[0], true) : undefined,
    state,
  };
}

export async function threadFields(session: Session, threads: readonly ListedThread[]): Promise<Fields[]> {
  const hasHosts = threads.some(({ kind }) => kind === 'host');
  const hosts = hasHosts ? tuplesOf((await session.requireHost().gdb.ask('-thread-info')).fields.threads) : [];
  const fieldsOf = (thread: ListedThread): Fields[] => {
    if (thread.state === 'exited') return [];
    if (thread.kind === 'wave') return [thread.inferior.within(() => waveFields(session, thread))];
    const described = hosts.filter(({ id }) => Number(id) === thread.gdbId);
    // During a short step of a wave, the host's threads are left standing. That is not the client's concern.
    const runs = session.control.running && !session.settings.nonStop;
    return described.map((fields) => ({
      ...fields,
      id: thread.number,
      ...(runs && { frame: undefined, state: 'running' }),
    }));
  };
  return session.whilePaused(() => threads.flatMap(fieldsOf));
}

export function inferiorNamed({ inferiors }: Session, group: string): Inferior {
  const inferior = inferiors.all.find((each) => groupOf(each) === group);
  if (!inferior) throw errors.unknownGroup(group);
  return inferior;
}
