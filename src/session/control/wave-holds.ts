/** Holding and releasing many waves of the current inferior at once. */
import type { Session } from '../session.js';
import type { ListedThread, WaveEntry } from '../thread-list.js';

export function stopWaves(session: Session, chosen?: readonly (ListedThread | undefined)[]): WaveEntry[] {
  const stop = (): WaveEntry[] => {
    const waves = (chosen ?? session.threads.residentWaves()).filter(
      (thread): thread is WaveEntry => thread?.kind === 'wave' && thread.state === 'running',
    );
    for (const thread of waves) session.inferior.runner?.hold(thread);
    return waves;
  };
  return session.device?.whilePaused(stop) ?? [];
}

export function releaseHeldWaves(session: Session): void {
  const held = session.threads.numberedWaves.filter((wave) => wave.stoppedAlone);
  session.device?.whilePaused(() => held.map((wave) => session.inferior.runner?.release(wave)));
}

export function releaseWaves(session: Session, moved?: ListedThread): void {
  const { threads, watchpoints } = session;
  for (const thread of threads.numberedWaves) {
    const needsCare = thread.fault || thread.hiddenFrames > 0 || watchpoints.watchesRegistersOf(thread.wave);
    if (thread !== moved && needsCare && thread.wave.alive) session.inferior.runner?.release(thread);
  }
}
