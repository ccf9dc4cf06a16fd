/** The editor's list of threads: all the host's, and only as many waves as a person can look through. */
import type { DebugProtocol } from '@vscode/debugprotocol';
import type { Session } from '../session/session.js';
import { waveNameOf } from '../session/target-ids.js';
import { chooseLane, type ListedThread, type WaveEntry } from '../session/thread-list.js';
import type { Client } from './client.js';

export class ShownThreads {
  /** Chosen at each stop, and kept while the program runs. */
  private waves: WaveEntry[] = [];
  private unlisted = 0;
  private announced = new Set<number>();

  constructor(
    private readonly session: Session,
    private readonly client: Client,
    private readonly maxWaves: number,
  ) {}

  idOf(thread: ListedThread): number {
    return thread.number;
  }

  byId(id: number): ListedThread {
    return this.session.threads.byNumber(id);
  }

  /** Whom to show a stop in, if the thread that stopped has ended. */
  standIn(): ListedThread | undefined {
    const { threads } = this.session;
    const stopped = [...threads.residentWaves(), ...threads.all()].filter(({ state }) => state === 'stopped');
    const chosen = stopped.find((each) => each.kind === 'wave' && !each.wave.atBarrier) ?? stopped[0];
    if (chosen?.kind === 'wave') chooseLane(chosen);
    return chosen;
  }

  /** The wave that stopped comes first, then its work-group, the waves that are shown already, and the oldest. */
  noteStop(thread: ListedThread | undefined): void {
    const all = this.session.threads.all().filter((each) => each.kind === 'wave');
    const stopped = thread?.kind === 'wave' ? thread.wave : undefined;
    const isSibling = ({ wave }: WaveEntry): boolean =>
      wave.dispatch.id === stopped?.dispatch.id && `${wave.groupId}` === `${stopped.groupId}`;
    const ranked = new Set([
      ...all.filter((each) => each === thread),
      ...all.filter(isSibling),
      ...all.filter((each) => each.stoppedAlone),
      ...all.filter((each) => this.waves.includes(each)),
      ...all,
    ]);
    this.waves = [...ranked].slice(0, this.maxWaves).sort((a, b) => this.idOf(a) - this.idOf(b));
    this.unlisted = all.length - this.waves.length;
  }

  announceChanges(): void {
    const now = new Set(this.listed().map((thread) => this.idOf(thread)));
    for (const threadId of this.announced)
      if (!now.has(threadId)) this.client.send('thread', { reason: 'exited', threadId });
    for (const threadId of now)
      if (!this.announced.has(threadId)) this.client.send('thread', { reason: 'started', threadId });
    this.announced = now;
  }

  async describe(): Promise<DebugProtocol.Thread[]> {
    const { session } = this;
    const hosts = await session.host?.describeThreads();
    const listed = this.listed();
    // An editor can pause only a thread, and a lone kernel has none before its first stop.
    if (listed.length === 0 && session.inferior.live) return [{ id: 1, name: 'program' }];
    return listed.map((thread) => {
      const id = this.idOf(thread);
      if (thread.kind === 'host')
        return { id, name: `${session.threads.idOf(thread)}: ${hosts?.get(thread.gdbId)?.name ?? 'thread'} (host)` };
      const { groupId, indexInGroup } = thread.wave;
      const rest = this.unlisted > 0 && thread === listed.at(-1) ? ` (and ${this.unlisted} more waves)` : '';
      const place = `block (${groupId}) wave ${indexInGroup} lane ${thread.lane}`;
      return { id, name: `${session.threads.idOf(thread)}: ${waveNameOf(session, thread)} ${place}${rest}` };
    });
  }

  private listed(): ListedThread[] {
    const { threads, control, settings } = this.session;
    // To ask whether a wave is alive would pause the device.
    const runs = control.running && !settings.nonStop;
    const waves = this.waves.filter((each) =>
      runs ? each.inferior.within(() => threads.known(each.wave)) === each : each.state !== 'exited',
    );
    return [...threads.hostThreads, ...waves];
  }
}
