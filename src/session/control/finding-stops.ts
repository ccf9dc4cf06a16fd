/** `set check on`: stops an inferior at the first case of each finding, or at the one case that `check-from` names. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { DeviceChecker, Diagnostic, Finding } from '../../check/index.js';
import { causeOf, findingOf, findingText, isSettledBug, mergeDiagnostics, ProcessChecker } from '../../check/index.js';
import type { InstrumentStop, Wave } from '../../gpu/contract.js';
import type { Client } from '../../runtime/contract.js';
import { laneBit } from '../../source/lanes.js';
import { userFrame } from '../../source/stacks/symbolize.js';
import type { StopReason } from '../events.js';
import type { HostSlot } from '../host/slot.js';
import type { Inferior } from '../inferior.js';
import type { Checking } from '../launch.js';
import type { SessionState } from '../state.js';
import type { WaveThread } from '../threads.js';
import type { StopControl } from './stop-control.js';

interface Needs extends Pick<SessionState, 'settings' | 'events' | 'threads'> {
  readonly stops: Pick<StopControl, 'stopWave' | 'stopHost'>;
  readonly hosts: Pick<HostSlot, 'current'>;
}

interface WaveFinding {
  readonly thread: WaveThread;
  readonly reason: StopReason;
}

/** What excuses a warning is known only at the end. */
function asItStands(found: Diagnostic): Finding {
  return findingOf({ ...found, warningHint: undefined }, 1);
}

export class FindingStops {
  private readonly checks: ProcessChecker;
  /** The causes that the user has heard of. */
  private readonly shown = new Set<string>();
  /** Until this moment comes, nothing else stops the program. */
  private awaited: string | undefined;
  /** What the wave that the device has just stopped for has run into. */
  private atHand?: { readonly diagnostics: Diagnostic[]; wave?: Wave; lane?: number };
  private forHost: Diagnostic[] = [];
  private hostStop: Promise<void> = Promise.resolve();
  private isFinished = false;
  private expectsFaults = false;

  constructor(
    private readonly needs: Needs,
    private readonly inferior: Inferior,
    private readonly client: Client,
    { kinds, hearsOfCalls }: Checking,
  ) {
    this.awaited = needs.settings.checkFrom || undefined;
    this.checks = new ProcessChecker(client, kinds, {
      hearsOfCalls,
      isRunning: () => inferior.isRunning && !inferior.inPast,
      allocated: (leak) => this.allocated(leak),
      awaitsConflict: () => needs.settings.check && this.awaited !== undefined && !/\.\d/.test(this.awaited),
      expectFaults: (areExpected) => this.expectFaults(areExpected),
      inCall: () => this.inCall(),
    })
      .on('found', (found, wave, lane) => this.noticed(found, wave, lane))
      .on('revised', (found) => this.noticed(found));
  }

  get checker(): DeviceChecker {
    return this.checks.checker;
  }

  /** All so far, those that stopped nothing included. */
  get findings(): Finding[] {
    return mergeDiagnostics(this.checks.diagnostics).map(({ finding }) => finding);
  }

  /** Undefined if the wave may go on. */
  stopped(stop: InstrumentStop): WaveFinding | undefined {
    const atHand: FindingStops['atHand'] = { diagnostics: [] };
    this.atHand = atHand;
    try {
      this.checks.stopped(stop);
    } finally {
      this.atHand = undefined;
    }
    return atHand.wave && this.atWave(atHand.diagnostics, atHand.wave, atHand.lane);
  }

  /** Prints what came too late for a stop, as leaks do. */
  finish(): void {
    if (this.isFinished) return;
    this.isFinished = true;
    this.checks.finish();
    if (this.expectsFaults) void this.expectFaults(false).catch(() => {});
    if (!this.needs.settings.check) return;
    const unheard = this.checks.diagnostics.filter(
      (each) => !this.shown.has(causeOf(each)) || this.forHost.includes(each),
    );
    for (const { finding } of mergeDiagnostics(unheard)) this.needs.events.print(`${findingText(finding)}\n`);
    const isAlone = !this.inferior.isGuest && this.inferior.pid === this.client.pid;
    if (this.awaited && isAlone) this.needs.events.warn(`Finding ${this.awaited} did not come up in this run.`);
  }

  private isAwaited({ id, diagnosticId }: Pick<Diagnostic, 'id' | 'diagnosticId'>): boolean {
    return this.awaited === diagnosticId || this.awaited === id;
  }

  /** A deadlock stops the program whenever it is resumed, as nothing else ever will. */
  private isWanted(found: Diagnostic): boolean {
    if (this.isFinished || !this.needs.settings.check) return false;
    const isNew = !this.awaited && isSettledBug(found) && !this.shown.has(causeOf(found));
    return isNew || this.isAwaited(found) || found.kind === 'deadlock';
  }

  private take(found: Diagnostic): void {
    if (this.isAwaited(found)) this.awaited = undefined;
    this.shown.add(causeOf(found));
  }

  private noticed(found: Diagnostic, wave?: Wave, lane?: number): void {
    if (found.kind === 'leak' || !this.isWanted(found)) return;
    this.take(found);
    if (wave && this.atHand) {
      this.atHand.diagnostics.push(found);
      this.atHand.wave ??= wave;
      this.atHand.lane ??= lane;
    } else if (wave) {
      this.client.device.pause();
      const { thread, reason } = this.atWave([found], wave, lane);
      this.needs.stops.stopWave(thread, reason);
    } else this.stopHost(found);
  }

  private atWave(diagnostics: readonly Diagnostic[], wave: Wave, lane: number | undefined): WaveFinding {
    const thread = this.needs.threads.threadOf(this.inferior, wave);
    thread.chooseLane(lane === undefined ? undefined : laneBit(lane));
    thread.hiddenFrames = 0;
    const own = userFrame(diagnostics[0].backtraces[0].stack)?.function;
    const frameLevel = thread.frames().findIndex((frame) => frame.function?.name === own);
    const findings = diagnostics.map(asItStands);
    return { thread, reason: { kind: 'finding', findings, isPast: false, frameLevel: Math.max(frameLevel, 0) } };
  }

  /** News comes in while the device is being paused, which is no time to stop anything. */
  private stopHost(found: Diagnostic): void {
    if (this.forHost.push(found) > 1) return;
    const isPast = found.backtraces[0].block !== undefined;
    const threadId = this.checks.ordering.pausedThread;
    this.hostStop = sleep(0).then(() => {
      if (this.isFinished || this.client.pid === undefined) return undefined;
      const findings = this.forHost.splice(0).map(asItStands);
      return this.needs.stops.stopHost(this.inferior, { kind: 'finding', findings, isPast }, threadId);
    });
  }

  /** A leak is reopened where its block is allocated. */
  private allocated(leak: () => Diagnostic): Promise<void> | undefined {
    const found = this.awaited && this.needs.settings.check ? leak() : undefined;
    if (!found || !this.isAwaited(found)) return undefined;
    this.take(found);
    this.stopHost(found);
    return this.hostStop;
  }

  private async expectFaults(areExpected: boolean): Promise<void> {
    this.expectsFaults = areExpected;
    await this.needs.hosts.current?.passFaults(areExpected);
  }

  private async inCall(): Promise<void> {
    if (this.needs.settings.check) await this.checks.caughtUp();
    await this.hostStop;
  }
}
