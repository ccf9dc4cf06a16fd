/**
 * A worker's main loop. Dispatches take turns, within a dispatch its work-groups do, and within a work-group its waves.
 * Every turn is counted in instructions, so one worker repeats the same schedule however long anything takes.
 */
import type { GroupRef, WaveRef } from '../common/addresses.js';
import type { Arena } from './arena.js';
import { canRun } from './barriers.js';
import { DispatchTable } from './dispatch-table.js';
import type { InstrumentModule } from './instrument.js';
import { waveIn } from './launch.js';
import { MainLink } from './main-link.js';
import type { WorkerStart } from './messages.js';
import { PacketProcessor } from './packet-processor.js';
import { Control, GroupRecord, queueRecord } from './records.js';
import type { RunningDispatch } from './running-dispatch.js';
import { NO_GROUP } from './running-dispatch.js';
import { Outcome, WaveRunner } from './wave-runner.js';

/** A wave's turn. It takes about a third of a millisecond, which is how late a pause can come. */
const SLICE_INSTRUCTIONS = 20_000;

/** A dispatch's turn, after which the queues are read again. */
const DISPATCH_INSTRUCTIONS = 50_000;

/** Starting the other workers pays once this many instructions have run. */
const INSTRUCTIONS_BEFORE_HELP = 1_000_000;

/** These are milliseconds. The next launch often comes at once, and a sleep would double the time that it takes. */
const IDLE_SPIN = 0.1;
const IDLE_SLEEP = 200;

/** Naps grow from the first length to the second while waves or queues wait for a store that wakes nobody. */
const FIRST_NAP = 0.05;
const LONGEST_NAP = 4;

/** Naps are at least this many times as long as the look at the waves between them, which bounds the CPU used. */
const NAP_TO_WORK = 30;

export class Scheduler {
  private readonly words: Int32Array;
  private readonly link: MainLink;
  private readonly dispatches: DispatchTable;
  private readonly runner: WaveRunner;
  private readonly packets: PacketProcessor | undefined;
  private readonly seeded: boolean;
  private wantsHelp: boolean;
  private nap = FIRST_NAP;

  constructor(
    private readonly arena: Arena,
    private readonly start: WorkerStart,
    instrument?: InstrumentModule,
  ) {
    const { options, index } = start;
    this.words = arena.words;
    this.link = new MainLink(arena.words, start);
    this.dispatches = new DispatchTable(arena, options, index);
    this.runner = new WaveRunner(arena, start, this.link, this.dispatches, instrument);
    this.packets =
      index === 0 ? new PacketProcessor(arena, options, this.link, this.dispatches, this.runner.instrument) : undefined;
    this.seeded = options.seed !== undefined;
    this.wantsHelp = index === 0 && options.jobs > 1;
  }

  runForever(): never {
    const { words } = this;
    this.servePause();
    for (;;) {
      const epoch = this.packets ? this.arena.deviceEpoch : Atomics.load(words, Control.work);
      const began = performance.now();
      let moved = this.packets?.poll() ?? false;
      let waiting = this.packets?.waitsForSignal ?? false;
      if (this.link.pauseWanted) this.servePause();
      for (let index = 0; index < words[Control.queueCount]; index++) {
        const dispatch = this.dispatches.at(queueRecord(index));
        if (!dispatch) continue;
        waiting = true;
        if (this.runDispatch(dispatch)) moved = true;
      }
      if (moved) this.nap = FIRST_NAP;
      else this.idle(epoch, waiting, performance.now() - began);
    }
  }

  /** Returns false only if every work-group has had a turn, and none got anywhere. */
  private runDispatch(dispatch: RunningDispatch): boolean {
    const { runner, link } = this;
    const end = runner.executed + DISPATCH_INSTRUCTIONS;
    let moved = false;
    let quietTurns = 0;
    link.receiveMessages();
    for (let slot = dispatch.changeTurn(NO_GROUP, true); slot !== 0; ) {
      const { executedAtFollower } = runner;
      const groupMoved = this.seeded ? this.runGroupShuffled(dispatch, slot) : this.runGroup(dispatch, slot, end);
      const othersEnded = runner.executedAtFollower !== executedAtFollower;
      moved ||= groupMoved || othersEnded;
      if (this.words[(slot >> 2) + GroupRecord.liveWaves] > 0) runner.instrument?.turnEnded?.(slot, dispatch.launch);
      quietTurns = groupMoved ? 0 : othersEnded ? 1 : quietTurns + 1;
      // Two rounds, as the first may have begun before this worker looked, and a new round admits more groups.
      const goesOn = moved
        ? runner.executed < end && (groupMoved || quietTurns <= dispatch.admitted)
        : quietTurns <= 2 * dispatch.admitted;
      slot = dispatch.changeTurn(slot, goesOn);
    }
    runner.publishCounts();
    if (!dispatch.finished) {
      if (moved) this.shareWork(dispatch);
      return moved;
    }
    if (moved && !this.packets) this.arena.wakeDevice();
    return moved || this.packets !== undefined;
  }

  private shareWork({ launch }: RunningDispatch): void {
    if (this.start.options.jobs === 1 || launch.groupCounts.every((count) => count === 1)) return;
    Atomics.add(this.words, Control.work, 1);
    Atomics.notify(this.words, Control.work);
    if (this.wantsHelp && this.runner.executed > INSTRUCTIONS_BEFORE_HELP) {
      this.wantsHelp = false;
      this.link.tell({ kind: 'needs_help' });
    }
  }

  /**
   * Goes round a group's waves for as long as they only wait for each other. Returns whether any got anywhere. Until
   * `dispatchEnd`, generated code may go on to the group's followers, and the result is then that of the last.
   */
  private runGroup(dispatch: RunningDispatch, slot: GroupRef, dispatchEnd: number): boolean {
    const { words, runner } = this;
    const { launch } = dispatch;
    const count = words[(slot >> 2) + GroupRecord.waveCount];
    const first = waveIn(slot, launch, 0);
    const last = waveIn(slot, launch, count);
    const ends = { group: runner.executed + SLICE_INSTRUCTIONS * count, dispatch: dispatchEnd };
    let moved = false;
    for (let again = true; again && runner.executed < ends.group && words[(slot >> 2) + GroupRecord.liveWaves] > 0; ) {
      let blocked = false;
      let gaveWay = false;
      for (let wave = first; wave < last; wave = (wave + launch.waveBytes) as WaveRef) {
        let { executed: before, executedAtFollower } = runner;
        wave = runner.runRounds(dispatch, slot, wave, SLICE_INSTRUCTIONS, ends);
        if (runner.executedAtFollower !== executedAtFollower) {
          before = runner.executedAtFollower;
          ends.group = before + SLICE_INSTRUCTIONS * count;
          [moved, blocked, gaveWay] = [false, false, false];
        }
        blocked ||= runner.executed !== before;
        const outcome = wave < last ? this.runWave(wave, SLICE_INSTRUCTIONS, runner.finishTurn(wave)) : undefined;
        blocked ||= outcome === Outcome.blocked;
        gaveWay ||= outcome === Outcome.yielded || outcome === Outcome.dormant;
        moved ||= blocked || outcome === Outcome.yielded;
      }
      again = blocked && !gaveWay;
    }
    return moved;
  }

  /** With a seed, a group's turn is one round, in a random order and with slices of random lengths. */
  private runGroupShuffled(dispatch: RunningDispatch, slot: GroupRef): boolean {
    let moved = false;
    for (const index of shuffled(this.words[(slot >> 2) + GroupRecord.waveCount], dispatch)) {
      const outcome = this.runWave(waveIn(slot, dispatch.launch, index), dispatch.randomSlice(), undefined);
      moved ||= outcome === Outcome.blocked || outcome === Outcome.yielded;
    }
    return moved;
  }

  /**
   * `soFar` is the outcome of a turn that has begun. Returns undefined if the wave cannot run. A stop does not end a
   * wave's turn, so the device's breakpoints change no schedule.
   */
  private runWave(wave: WaveRef, slice: number, soFar: Outcome | undefined): Outcome | undefined {
    const { runner, words } = this;
    if (soFar === undefined && words[Control.pause] !== 0) this.servePause();
    let outcome = soFar ?? (canRun(words, wave) ? runner.run(wave, slice) : undefined);
    while (outcome === Outcome.stopped) {
      const { budget } = runner;
      this.servePause(wave);
      outcome = canRun(words, wave) ? runner.run(wave, budget) : Outcome.blocked;
    }
    return outcome;
  }

  /** Parks while the device is paused, and then runs out of turn the wave that the debugger chose, if it chose one. */
  private servePause(interrupted?: WaveRef, wait?: () => void): void {
    const { words, link, arena } = this;
    this.runner.publishCounts();
    this.runner.instrument?.flush?.(false);
    link.park(wait);
    for (;;) {
      const ahead = link.takeRunAhead();
      if (ahead) {
        for (const wave of ahead) if (canRun(words, wave)) this.runner.runAhead(wave, SLICE_INSTRUCTIONS);
        this.runner.publishCounts();
        link.park();
        continue;
      }
      const only = words[Control.onlyWave];
      const chosen = (only || words[Control.firstWave]) as WaveRef;
      words[Control.firstWave] = 0;
      if (only === 0 && (chosen === 0 || chosen === interrupted)) return;
      const epoch = arena.deviceEpoch;
      const outcome = this.packets && canRun(words, chosen) ? this.runner.run(chosen, SLICE_INSTRUCTIONS) : undefined;
      const idle = only !== 0 && (outcome === undefined || outcome === Outcome.dormant);
      if (idle) link.park(() => arena.sleepDevice(epoch, LONGEST_NAP));
      else if (link.pauseWanted) link.park();
    }
  }

  private idle(epoch: number, waiting: boolean, workTime: number): void {
    const { arena, words } = this;
    const duration = waiting ? this.nap : IDLE_SLEEP;
    this.nap = Math.min(this.nap * 2, Math.max(LONGEST_NAP, Math.min(workTime * NAP_TO_WORK, IDLE_SLEEP)));
    const spinEnd = duration === FIRST_NAP || this.nap === 2 * FIRST_NAP ? performance.now() + IDLE_SPIN : 0;
    this.servePause(undefined, () => {
      if (!this.packets) return void Atomics.wait(words, Control.work, epoch, duration);
      while (arena.deviceEpoch === epoch && performance.now() < spinEnd);
      if (arena.deviceEpoch === epoch) arena.sleepDevice(epoch, duration, !waiting);
    });
  }
}

function shuffled(count: number, dispatch: RunningDispatch): number[] {
  const order: number[] = [];
  for (let index = 0; index < count; index++) order.splice(dispatch.random(index + 1), 0, index);
  return order;
}
