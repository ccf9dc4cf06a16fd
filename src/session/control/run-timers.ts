/** What has to happen if a resume lasts. A stop cancels it. */

/**
 * Waking the host threads and stopping them again takes longer than most steps of a wave. So they join in only once
 * waves have been stepped for this long without them.
 */
export const HOST_DELAY_MS = 30;

/** How often a wave that runs alone is checked for waiting at a barrier. */
const BARRIER_CHECK_MS = 250;

export class RunTimers {
  private hostDelay = HOST_DELAY_MS;
  private readonly cancels: (() => void)[] = [];

  /** The time counts over all the steps since the host last ran. */
  whenHostIsDue(wake: () => void): void {
    const start = performance.now();
    const timer = setTimeout(wake, this.hostDelay);
    this.cancels.push(() => {
      clearTimeout(timer);
      this.hostDelay = Math.max(this.hostDelay - (performance.now() - start), 1);
    });
  }

  hostWoke(): void {
    this.hostDelay = HOST_DELAY_MS;
  }

  whileWaveIsAlone(check: () => void): void {
    const timer = setInterval(check, BARRIER_CHECK_MS);
    this.cancels.push(() => clearInterval(timer));
  }

  cancel(): void {
    for (const cancel of this.cancels.splice(0)) cancel();
  }
}
