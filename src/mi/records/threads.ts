import type { Inferior, Service, Thread, ThreadDescription } from '../../service/index.js';
import { errors } from '../errors.js';
import type { Fields } from '../output.js';
import { frameFields } from './frames.js';

export function groupOf({ number }: Pick<Inferior, 'number'>): string {
  return `i${number}`;
}

/** A lone kernel runs within wavebreak's own process. */
export function pidOf({ live, pid }: Inferior): number | undefined {
  return live ? (pid ?? process.pid) : undefined;
}

export async function threadFields(service: Service, threads: readonly Thread[]): Promise<Fields[]> {
  const described = await service.threads.describe(threads);
  const fieldsOf = ({ thread, targetId, name, record }: ThreadDescription): Fields[] => {
    const { number: id, state, wave } = thread;
    if (state === 'exited') return [];
    if (wave)
      return [
        {
          id,
          'target-id': targetId,
          name,
          frame: state === 'stopped' ? frameFields(wave.ownFrame(), true) : undefined,
          state,
        },
      ];
    // During a short step of a wave, the host's threads are left standing. That is not the client's concern.
    const runs = service.isRunning && !service.settings.nonStop;
    return record ? [{ ...record, id, ...(runs && { frame: undefined, state: 'running' }) }] : [];
  };
  return service.threads.whilePaused(() => described.flatMap(fieldsOf));
}

export function inferiorNamed({ inferiors }: Service, group: string): Inferior {
  const inferior = inferiors.find((each) => groupOf(each) === group);
  if (!inferior) throw errors.unknownGroup(group);
  return inferior;
}
