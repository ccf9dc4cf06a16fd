/**
 * Detects that no wave can make progress: every resident work-group keeps returning to a state that it has been in,
 * while global memory stays as it is. A wave that counts as it spins never repeats a state, and so is not caught.
 */
import { type ArenaOffset, type GroupRef, plus } from '../../common/addresses.js';
import { groupChecksum, type Launch, type WorkerContext } from '../../gpu/instrument-contract.js';
import type { Hang, ObservedAccess } from '../contract.js';
import type { AccessBatch } from './access-batch.js';
import type { StreamOrder } from './races/stream-order.js';
import type { Waves } from './waves.js';

/** A turn can be far shorter than a group's checksum takes, so sampling gets only a small share of the time. */
const MILLISECONDS_BETWEEN_SAMPLES = 2;
const REST_FACTOR = 10;
const STATES_KEPT = 256;
const REPEATS = 2;

/** Waves that write more words than this are making progress. */
const MOST_WORDS_WRITTEN = 4096;

interface Samples {
  readonly launch: Launch;
  readonly states: Set<number>;
  repeats: number;
  nextSample: number;
}

export class HangDetector {
  /** The samples start anew whenever a group ends or memory changes. */
  private readonly samplesBySlot = new Map<GroupRef, Samples>();
  /** This holds each word's value from before it was written. It is kept only once some group has repeated a state. */
  private written: Map<ArenaOffset, number> | undefined = undefined;
  private isStuck = false;

  constructor(
    private readonly arena: WorkerContext['arena'],
    private readonly waves: Waves,
    private readonly streams: StreamOrder,
    private readonly tell: (hang: Hang | undefined) => void,
    private readonly beginsToWatch: () => void,
  ) {}

  /** While this holds, `noteWrite` has to hear of every write to global memory. */
  get watchesWrites(): boolean {
    return this.written !== undefined;
  }

  noteWrite(batch: AccessBatch): void {
    const { written } = this;
    if (!written) return;
    for (let index = 0; index < batch.count; index++) {
      const start = plus(batch.arenaStart, batch.offsetOf(batch.lanes[index]));
      for (let word = plus(start, -(start % 4)); word < start + batch.bytes; word = plus(word, 4)) {
        if (!written.has(word)) written.set(word, this.arena.wordAt(word));
      }
    }
    if (written.size > MOST_WORDS_WRITTEN) this.noteChange();
  }

  noteChange(): void {
    if (this.samplesBySlot.size > 0) this.samplesBySlot.clear();
    this.written = undefined;
    this.setStuck(false);
  }

  turnEnded(slot: GroupRef, launch: Launch): void {
    const now = performance.now();
    const samples = this.samplesBySlot.get(slot);
    if (!samples) {
      this.samplesBySlot.set(slot, {
        launch,
        states: new Set(),
        repeats: 0,
        nextSample: now + MILLISECONDS_BETWEEN_SAMPLES,
      });
      this.setStuck(false);
    } else if (now >= samples.nextSample) {
      this.sample(slot, samples);
      const rest = (performance.now() - now) * REST_FACTOR * this.samplesBySlot.size;
      samples.nextSample = now + Math.max(rest, MILLISECONDS_BETWEEN_SAMPLES);
    }
  }

  private sample(slot: GroupRef, samples: Samples): void {
    const { written } = this;
    const state = groupChecksum(this.arena, slot, samples.launch);
    if (state === undefined || (written && [...written].some(([word, value]) => this.arena.wordAt(word) !== value))) {
      this.noteChange();
    } else if (!samples.states.has(state)) {
      if (samples.states.size >= STATES_KEPT) samples.states.clear();
      samples.states.add(state);
      samples.repeats = 0;
      this.setStuck(false);
    } else if (!written) {
      this.written = new Map();
      this.beginsToWatch();
    } else if (++samples.repeats >= REPEATS && !this.isStuck) {
      const all = [...this.samplesBySlot.values()];
      const heardFrom = new Set(all.map(({ launch }) => launch.dispatch.id));
      this.setStuck(all.every(({ repeats }) => repeats >= REPEATS) && heardFrom.size === this.streams.running.size);
    }
  }

  private setStuck(isStuck: boolean): void {
    if (isStuck !== this.isStuck) this.tell(isStuck ? { polls: this.polls() } : undefined);
    this.isStuck = isStuck;
  }

  private polls(): Map<number, ObservedAccess> {
    const polls = new Map<number, ObservedAccess>();
    for (const wave of this.waves.running()) {
      const site = wave.lastSite;
      const { space, lane, address } = wave.lastAccess;
      if (wave.ended || !site || this.arena.records.hasReachedBarrier(wave.record)) continue;
      const { bytes, operation } = site.traits;
      const access = { space, address: BigInt(address), bytes, operation };
      polls.set(this.arena.records.waveId(wave.record), { actor: wave.actor(site.stack, lane), access });
    }
    return polls;
  }
}
