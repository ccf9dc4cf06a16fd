/**
 * Decides how long a process that exits waits for the work in its queues (native/exit.c). It waits while that work
 * gets on, since some programs leave a kernel that never ends.
 */
import type { Client } from './contract.js';
import { runningKernel } from './running-kernels.js';

const QUIET_MILLISECONDS = 2000;
/** For so long, no work-group may end and no packet complete. */
const STALLED_MILLISECONDS = 10_000;
/** HIP aborts when it is told of a fault. If the program goes on instead, the queue will never be empty. */
const ABORT_MILLISECONDS = 1000;
/** A longer gap between two questions is a stop in the debugger. */
const LONGEST_GAP_MILLISECONDS = 200;

export class ExitWait {
  private isOver = false;
  private hasFaulted = false;
  private hasSpoken = false;
  private lastAsked?: number;
  private position = '';
  private waited = 0;
  private stalled = 0;

  constructor(
    private readonly client: Client,
    private readonly tell: (message: string) => void,
  ) {}

  faulted(): void {
    this.hasFaulted = true;
    this.stalled = 0;
  }

  end(): void {
    this.isOver = true;
  }

  /** `isLent` if a debugger in another process runs the waves. */
  mustWait(isLent: boolean): boolean {
    const { device, pid } = this.client;
    const queues = device.queues();
    if (this.isOver || queues.every(({ readIndex, writeIndex }) => readIndex >= writeIndex)) return false;
    const now = performance.now();
    const elapsed = Math.min(now - (this.lastAsked ?? now), LONGEST_GAP_MILLISECONDS);
    this.lastAsked = now;
    if (!this.hasFaulted && (isLent || device.paused)) return true;

    const position = `${queues.map(({ readIndex }) => readIndex)} ${device.progress?.().map(({ done }) => done)}`;
    this.stalled = position === this.position ? this.stalled + elapsed : 0;
    this.position = position;
    if (this.hasFaulted) return this.stalled < ABORT_MILLISECONDS;
    this.waited += elapsed;
    if (this.waited < QUIET_MILLISECONDS) return true;
    if (!this.hasSpoken)
      this.tell(`process ${pid} is exiting, and waits for ${runningKernel(this.client) ?? 'the GPU'}`);
    this.hasSpoken = true;
    if (this.stalled < STALLED_MILLISECONDS) return true;
    this.stalled = 0;
    // In non-stop mode, the user may be looking at a wave.
    if (device.whilePaused(() => device.waves().some(({ held }) => held))) return true;
    this.end();
    return false;
  }
}
