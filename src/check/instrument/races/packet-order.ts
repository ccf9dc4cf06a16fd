/**
 * Orders the dispatches that no call of HIP's has enqueued. A packet follows those before it in its queue, those whose
 * signals it waited for, and those that the host had seen complete when it wrote the packet.
 */

import { cached, lastAtOrBefore } from '../../../common/collections.js';
import type { PacketRef } from '../../../gpu/contract.js';
import type { SeenMark } from '../../../gpu/instrument-contract.js';

/** This maps a queue's id to how many of its packets are known to be done. */
export type Progress = ReadonlyMap<number, number>;

function joined(a: Progress, b: Progress): Progress {
  const result = new Map(a);
  for (const [queue, count] of b) result.set(queue, Math.max(count, a.get(queue) ?? 0));
  return result;
}

interface Queue {
  after: Progress;
  /** Each entry says what the host knew when it wrote the packets from an index on. */
  readonly sightings: { readonly from: number; readonly known: Progress }[];
}

export class PacketOrder {
  private readonly queues = new Map<number, Queue>();
  private readonly bySignal = new Map<number, { readonly mark: number; readonly done: Progress }>();
  private readonly byMark = new Map<number, Progress>();
  private host: Progress = new Map();
  private marks = 0;

  /** Returns what a packet follows. */
  before(packet: PacketRef): Progress {
    return this.advanceTo(packet).after;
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

  private queueOf(id: number): Queue {
    return cached(this.queues, id, () => ({ after: this.host, sightings: [] }));
  }

  private advanceTo({ queueId, packetId }: PacketRef): Queue {
    const queue = this.queueOf(queueId);
    const seen = queue.sightings.splice(0, lastAtOrBefore(queue.sightings, packetId, ({ from }) => from) + 1);
    queue.after = joined(joined(queue.after, seen.at(-1)?.known ?? queue.after), new Map([[queueId, packetId]]));
    return queue;
  }
}
