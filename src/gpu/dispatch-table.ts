import { type OffsetRange, rangeAt, storedOffset, type WaveRef, type WordIndex } from '../common/addresses.js';
import type { Arena } from './arena.js';
import type { DeviceOptions, Dispatch } from './model.js';
import { Control, QueueRecord, queueRecord } from './records.js';
import { RunningDispatch } from './running-dispatch.js';
import { WaveTemplate } from './wave-template.js';

/** One thread's handles on the dispatches that are running. */
export class DispatchTable {
  private readonly handles = new Map<WordIndex, RunningDispatch>();
  private readonly template: WaveTemplate;

  constructor(
    private readonly arena: Arena,
    private readonly options: DeviceOptions,
    thread: number,
  ) {
    this.template = new WaveTemplate(arena.memory, thread);
  }

  /** The dispatch that a queue is running. */
  at(record: WordIndex): RunningDispatch | undefined {
    const { words } = this.arena;
    const id = Atomics.load(words, record + QueueRecord.dispatchId);
    if (id === 0) return undefined;
    const known = this.handles.get(record);
    if (known?.launch.dispatch.id === id) return known;
    // The lock keeps the dispatch from being retired, and its record reused, while it is read.
    while (Atomics.compareExchange(words, record + QueueRecord.lock, 0, 1) !== 0);
    const handle =
      words[record + QueueRecord.dispatchId] === id
        ? new RunningDispatch(this.arena, this.template, this.options, record)
        : undefined;
    Atomics.store(words, record + QueueRecord.lock, 0);
    if (handle) this.handles.set(record, handle);
    return handle;
  }

  ofWave(wave: WaveRef): RunningDispatch {
    const { records } = this.arena;
    const dispatch = this.at(records.queueOf(records.groupOf(wave)));
    if (!dispatch) throw new Error('A wave outlived its dispatch');
    return dispatch;
  }

  /** The slots that work-groups have been in. */
  storageInUse(): OffsetRange[] {
    const { words } = this.arena;
    return this.all().map(({ record, launch }) => {
      const start = storedOffset(words[record + QueueRecord.poolStart]);
      return rangeAt(start, words[record + QueueRecord.slotsTouched] * launch.slotBytes);
    });
  }

  /** Returns the running dispatches in the order of their ids. */
  described(): Dispatch[] {
    return this.all()
      .map(({ launch }) => launch.dispatch)
      .sort((a, b) => a.id - b.id);
  }

  all(): RunningDispatch[] {
    const running: RunningDispatch[] = [];
    for (let index = 0; index < this.arena.words[Control.queueCount]; index++) {
      const dispatch = this.at(queueRecord(index));
      if (dispatch) running.push(dispatch);
    }
    return running;
  }
}
