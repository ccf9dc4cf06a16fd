/**
 * Works out which dispatches follow which, however they happened to run. A packet follows those before it in its queue,
 * those whose signals it waited for, and those that the host had seen complete when it wrote the packet.
 */

import { cached, lastAtOrBefore } from '../../../common/collections.js';
import type { PacketRef } from '../../../gpu/contract.js';
import type { Launch, SeenMark } from '../../../gpu/instrument-contract.js';

/** A queue's older dispatches count as having ended before anything else began. */
const RUNS_KEPT = 4096;

/** This maps a queue's id to how many of its packets are known to be done. */
type Progress = ReadonlyMap<number, number>;

function joined(a: Progress, b: Progress): Progress {
  const result = new Map(a);
  for (const [queue, count] of b) result.set(queue, Math.max(count, a.get(queue) ?? 0));
  return result;
}

/** A run is one dispatch, whose waves have the serials from `first` up to `end`, in the order of the grid. */
export class KernelRun {
  readonly end: number;

  constructor(
    readonly launch: Launch,
    readonly first: number,
    /** The run follows every wave with a lower serial. */
    readonly floor: number,
    private readonly after: Progress,
  ) {
    this.end = first + waveCount(launch);
  }

  follows({ launch: { dispatch } }: KernelRun): boolean {
    return dispatch.packetId < (this.after.get(dispatch.queueId) ?? 0);
  }
}

function waveCount({ groupCounts: [x, y, z], wavesPerGroup }: Launch): number {
  return x * y * z * wavesPerGroup;
}

interface Queue {
  after: Progress;
  /** Each entry says what the host knew when it wrote the packets from an index on. */
  readonly sightings: { readonly from: number; readonly known: Progress }[];
  readonly runs: KernelRun[];
}

export class StreamOrder {
  /** The keys are dispatch ids. */
  readonly running = new Map<number, KernelRun>();
  private readonly queues = new Map<number, Queue>();
  private readonly bySignal = new Map<number, { readonly mark: number; readonly done: Progress }>();
  private readonly byMark = new Map<number, Progress>();
  private host: Progress = new Map();
  private nextSerial = 1;
  private marks = 0;

  /** Serials have 31 bits. Returns whether they start again, which outdates every shadow cell. */
  makeRoomFor(launch: Launch): boolean {
    if (this.running.size > 0 || this.nextSerial + waveCount(launch) < 2 ** 30) return false;
    this.nextSerial = 1;
    for (const { runs } of this.queues.values()) runs.length = 0;
    return true;
  }

  start(launch: Launch): KernelRun {
    const queue = this.advanceTo(launch.dispatch);
    let floor = this.nextSerial;
    for (const [id, { runs }] of this.queues) {
      const done = lastAtOrBefore(runs, (queue.after.get(id) ?? 0) - 1, (run) => run.launch.dispatch.packetId);
      floor = Math.min(floor, runs[done + 1]?.first ?? floor);
    }
    const run = new KernelRun(launch, this.nextSerial, floor, queue.after);
    this.nextSerial = run.end;
    if (queue.runs.push(run) > 2 * RUNS_KEPT) queue.runs.splice(0, RUNS_KEPT);
    this.running.set(launch.dispatch.id, run);
    return run;
  }

  /** Returns the mark for the packet's signal. */
  packetDone(packet: PacketRef, awaited: readonly number[], signal: number): number {
    const queue = this.advanceTo(packet);
    // The host completes the signals of copies, and has seen by then what they waited for.
    for (const each of awaited)
      queue.after = joined(joined(queue.after, this.host), this.bySignal.get(each)?.done ?? this.host);
    if (signal === 0) return 0;
    const mark = ++this.marks;
    const done = joined(queue.after, new Map([[packet.queueId, packet.packetId + 1]]));
    this.byMark.delete(this.bySignal.get(signal)?.mark ?? 0);
    this.bySignal.set(signal, { mark, done });
    this.byMark.set(mark, done);
    return mark;
  }

  hostSaw({ mark, writeIndices }: SeenMark): void {
    const known = joined(this.host, this.byMark.get(mark) ?? this.host);
    for (const [id, from] of writeIndices) {
      const { sightings } = this.queueOf(id);
      if (sightings.at(-1)?.from === from) sightings.pop();
      sightings.push({ from, known });
    }
    this.host = known;
  }

  runOf(serial: number): KernelRun | undefined {
    for (const { runs } of this.queues.values()) {
      const run = runs[lastAtOrBefore(runs, serial, (each) => each.first)];
      if (run && serial < run.end) return run;
    }
    return undefined;
  }

  private queueOf(id: number): Queue {
    return cached(this.queues, id, () => ({ after: this.host, sightings: [], runs: [] }));
  }

  private advanceTo({ queueId, packetId }: PacketRef): Queue {
    const queue = this.queueOf(queueId);
    const seen = queue.sightings.splice(0, lastAtOrBefore(queue.sightings, packetId, ({ from }) => from) + 1);
    queue.after = joined(joined(queue.after, seen.at(-1)?.known ?? queue.after), new Map([[queueId, packetId]]));
    return queue;
  }
}
