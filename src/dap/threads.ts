/** The editor's list of threads: all the host's, and only as many waves as a person can look through. */

import type { DebugProtocol } from '@vscode/debugprotocol';
import { instanceOf, programText } from '../commands/present/threads.js';
import type { Service, Thread } from '../service/index.js';
import type { Client } from './client.js';

function placeOf(thread: Thread): string {
  const { wave, lane } = thread;
  if (!wave) return '(host)';
  const instance = instanceOf(thread);
  return instance
    ? `${programText(instance)} wave ${wave.index}`
    : `block (${wave.block}) wave ${wave.index} lane ${lane}`;
}

export class ShownThreads {
  /** Chosen at each stop, and kept while the program runs. */
  private waves: Thread[] = [];
  private unlisted = 0;
  private announced = new Set<number>();

  constructor(
    private readonly service: Service,
    private readonly client: Client,
    private readonly maxWaves: number,
  ) {}

  /** The wave that stopped comes first, then its work-group, the waves that are shown already, and the oldest. */
  noteStop(thread: Thread | undefined): void {
    const all = this.service.threads.all().filter(({ wave }) => wave);
    const stopped = thread?.wave;
    const ranked = new Set([
      ...all.filter((each) => each === thread),
      ...all.filter(({ wave }) => stopped?.sharesBlockWith(wave)),
      ...all.filter((each) => each.wave?.isHeld),
      ...all.filter((each) => this.waves.includes(each)),
      ...all,
    ]);
    this.waves = [...ranked].slice(0, this.maxWaves).sort((a, b) => a.number - b.number);
    this.unlisted = all.length - this.waves.length;
  }

  announceChanges(): void {
    const now = new Set(this.listed().map(({ number }) => number));
    for (const threadId of this.announced)
      if (!now.has(threadId)) this.client.send('thread', { reason: 'exited', threadId });
    for (const threadId of now)
      if (!this.announced.has(threadId)) this.client.send('thread', { reason: 'started', threadId });
    this.announced = now;
  }

  async describe(): Promise<DebugProtocol.Thread[]> {
    const { threads, selection } = this.service;
    const listed = this.listed();
    // An editor can pause only a thread, and a lone kernel has none before its first stop.
    if (listed.length === 0 && selection.inferior.live) return [{ id: 1, name: 'program' }];
    return (await threads.describe(listed)).map(({ thread, name = 'thread' }) => {
      const rest = this.unlisted > 0 && thread === listed.at(-1) ? ` (and ${this.unlisted} more waves)` : '';
      return { id: thread.number, name: `${thread.id}: ${name} ${placeOf(thread)}${rest}` };
    });
  }

  private listed(): Thread[] {
    const { threads, inferiors, isRunning, settings } = this.service;
    // To ask whether a wave is alive would pause the device.
    const numbered =
      isRunning && !settings.nonStop ? new Set(inferiors.flatMap((inferior) => threads.numbered(inferior))) : undefined;
    return [...threads.onHost(), ...this.waves.filter((each) => numbered?.has(each) ?? each.state !== 'exited')];
  }
}
