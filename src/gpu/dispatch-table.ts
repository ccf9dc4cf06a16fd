import type { AddressRange } from '../common/ranges.js';
import type { Arena } from './arena.js';
import type { DeviceOptions } from './contract.js';
import { LaunchPad } from './launch-pad.js';
import { Control, GroupRecord, QueueRecord, queueRecord, WaveRecord } from './records.js';
import { RunningDispatch } from './running-dispatch.js';

/** One thread's handles on the dispatches that are running. */
export class DispatchTable {
  private readonly handles = new Map<number, RunningDispatch>();
  private readonly pad: LaunchPad;

  constructor(
    private readonly arena: Arena,
    private readonly options: DeviceOptions,
    thread: number,
  ) {
    this.pad = new LaunchPad(arena.memory, thread);
  }

  /** The dispatch that a queue is running. */
  at(record: number): RunningDispatch | undefined {
    const { words } = this.arena;
    const id = Atomics.load(words, record + QueueRecord.dispatchId);
    if (id === 0) return undefined;
    const known = this.handles.get(record);
    if (known?.launch.dispatch.id === id) return known;
    // The lock keeps the dispatch from being retired, and its record reused, while it is read.
    while (Atomics.compareExchange(words, record + QueueRecord.lock, 0, 1) !== 0);
    const handle =
      words[record + QueueRecord.dispatchId] === id
        ? new RunningDispatch(this.arena, this.pad, this.options, record)
        : undefined;
    Atomics.store(words, record + QueueRecord.lock, 0);
    if (handle) this.handles.set(record, handle);
    return handle;
  }

  ofWave(wave: number): RunningDispatch {
    const { words } = this.arena;
    const dispatch = this.at(words[(words[(wave >> 2) + WaveRecord.group] >> 2) + GroupRecord.queue]);
    if (!dispatch) throw new Error('A wave outlived its dispatch');
    return dispatch;
  }

  /** The slots that work-groups have been in. */
  storageInUse(): AddressRange[] {
    const { words } = this.arena;
    return this.all().map(({ record, launch }) => {
      const start = words[record + QueueRecord.poolStart];
      return { start, end: start + words[record + QueueRecord.slotsTouched] * launch.slotBytes };
    });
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
