/** Reads a process's log of calls, makes its operations, and tells the instrument of them. operation.ts has the terms. */
import { withoutAlias } from '../../common/addresses.js';
import { type AddressRange, contains } from '../../common/ranges.js';
import type { Client } from '../../runtime/contract.js';
import type { LogEntry } from '../../runtime/order-log.js';
import { CopyEnd, HostAccess, type LogKind, Work } from '../../runtime/order-protocol.js';
import type { Enqueued, Operation, OrderMessage, RangeAccess } from '../operation.js';
import type { Accessors } from './accessors.js';
import { type Graph, type GraphNode, Graphs } from './graphs.js';
import type { HandOvers } from './hand-overs.js';
import { type Stream, Streams } from './streams.js';
import { type Point, Timeline } from './timeline.js';
import { type Transfer, transferOf } from './transfers.js';

/** HIP takes up to this much pageable memory into a buffer of its own, and need not wait for the upload then. */
const STAGED_BYTES = 1 << 20;

/** A thread is in a call that enqueues, or in a host function. */
interface Activity {
  readonly operation: Operation;
  readonly call: number;
  readonly end: Point;
  /** The call returns only once its work is done. */
  readonly waits: boolean;
  /** Its arguments, or its graph's nodes, tell all that it copies and fills. HIP may do that in pieces, or with the CPU. */
  readonly hasOwnTransfers: boolean;
  readonly transfer: Transfer;
}

export class ProcessOrder {
  private readonly timeline = new Timeline();
  private readonly streams = new Streams(this.timeline);
  private readonly graphs: Graphs;
  /** These three are by thread. */
  private readonly calling = new Map<number, Activity>();
  private readonly calledBack = new Map<number, Activity>();
  private readonly latest = new Map<number, Operation>();
  private readonly callbacks = new Map<number, Activity & { readonly start: Point }>();
  private readonly registered = new Map<number, AddressRange>();
  private readonly readers: Record<LogKind, (entry: LogEntry) => void>;
  private messages: OrderMessage[] = [];
  private toldBase = 0;

  constructor(
    private readonly client: Client,
    private readonly accessors: Accessors,
    private readonly handOvers: HandOvers,
    private readonly tell: (messages: readonly OrderMessage[]) => void,
  ) {
    this.graphs = new Graphs(client);
    this.readers = this.makeReaders();
  }

  /** Tells whether there is work that the host has not waited for. */
  get isBusy(): boolean {
    return this.timeline.base < this.timeline.last;
  }

  /** Returns the operation that a thread has enqueued last. A call on a stream that is being captured makes none. */
  lastOf(threadId: number): Operation | undefined {
    return this.latest.get(threadId);
  }

  /** Returns the operation that stands for what the host does now. */
  now(): Operation {
    return this.timeline.now();
  }

  read(entries: readonly LogEntry[]): void {
    for (const entry of entries) this.readers[entry.kind](entry);
    const { base, last } = this.timeline;
    if (base !== this.toldBase) this.messages.push({ kind: 'progress', base, last });
    this.toldBase = base;
    if (this.messages.length > 0) this.tell(this.messages);
    this.messages = [];
  }

  private makeReaders(): Record<LogKind, (entry: LogEntry) => void> {
    const { timeline, streams, graphs } = this;
    const streamOf = ({ values: [handle, device], threadId }: LogEntry): Stream => streams.at(handle, device, threadId);
    return {
      streamMade: ({ values: [handle, device, flags] }) => streams.make(handle, device, flags),
      enqueued: ({ values, text, threadId }) => this.enqueue(values, this.accessors.numberOf('call', text), threadId),
      returned: ({ values: [status], threadId }) => {
        const activity = this.calling.get(threadId);
        if (activity && status === 0) this.transfer(activity.transfer, activity.operation, activity.call);
        if (activity?.waits && status === 0) timeline.learn(activity.end);
        this.calling.delete(threadId);
      },
      recorded: (entry) => {
        const end = streams.endOf(streamOf(entry));
        streams.advance(streamOf(entry), end);
        streams.record(entry.values[2], end);
      },
      awaited: (entry) =>
        streams.advance(
          streamOf(entry),
          timeline.join(streams.endOf(streamOf(entry)), streams.pointOf(entry.values[2])),
        ),
      streamDone: (entry) => timeline.learn(streams.endOf(streamOf(entry))),
      eventDone: ({ values: [, , first, second] }) =>
        timeline.learn(timeline.join(streams.pointOf(first), streams.pointOf(second))),
      deviceDone: ({ values: [, device] }) => timeline.learn(streams.endOfDevice(device)),
      allDone: () => timeline.learnAll(),
      packets: ({ values: [queueId, start, count], threadId }) => {
        const id = this.calling.get(threadId)?.operation.id;
        if (id) this.messages.push({ kind: 'packets', id, queueId, indices: { start, end: start + count } });
      },
      transfer: ({ values, threadId }) => {
        const activity = this.calling.get(threadId);
        const [to, from] = values.map(withoutAlias);
        if (activity) this.messages.push({ kind: 'transfer', operation: activity.operation, to, from });
        if (activity && !activity.hasOwnTransfers) this.transfer(transferOf(values), activity.operation, activity.call);
      },
      callbackBegan: ({ values: [key], threadId }) => this.callBack(key, threadId, true),
      callbackEnded: ({ values: [key], threadId }) => this.callBack(key, threadId, false),
      hostAccess: ({ values: [start, size, flags], text, threadId }) =>
        this.hostAccess({ start, end: start + size }, flags, text, threadId),
      registered: ({ values: [start, size] }) => this.registered.set(start, { start, end: start + size }),
      unregistered: ({ values: [start] }) => this.registered.delete(start),
      nodeMade: ({ values, text }) => graphs.nodeMade(values, this.accessors.numberOf('call', text)),
      nodeChanged: ({ values }) => graphs.nodeChanged(values),
      graph: ({ values, threadId }) => graphs.begin(values, threadId),
      node: ({ values, text, threadId }) => graphs.addNode(values, text, threadId),
      edge: ({ values, threadId }) => graphs.addEdge(values, threadId),
      kernelChanged: ({ values, threadId }) => graphs.kernelChanged(values, threadId),
      graphChanged: ({ values }) => graphs.changed(values),
      graphDestroyed: ({ values }) => graphs.destroyed(values),
    };
  }

  private enqueue(
    [handle, device, work, to, from, size, ...events]: readonly number[],
    call: number,
    threadId: number,
  ): void {
    const { timeline, streams } = this;
    const stream = streams.at(handle, device, threadId, (work & (Work.copies | Work.fills)) !== 0);
    const graph = work & Work.graph ? this.graphs.get(to) : undefined;
    const awaited = graph?.awaited.map((event) => streams.pointOf(event)) ?? [];
    const start = awaited.reduce((all, each) => timeline.join(all, each), streams.endOf(stream));
    const branches = graph && this.launchBranches(graph, start, call);
    const { operation, end } = timeline.add(branches?.end ?? start, (work & Work.gate) !== 0);
    streams.advance(stream, end);
    for (const event of [...events, ...(graph?.recorded ?? [])]) streams.record(event, end);
    // Only HIP knows where a symbol lies.
    const known = to === CopyEnd.device ? 0 : size;
    const hasOwnTransfers = known > 0 || (branches !== undefined && !graph?.hasOtherTransfers);
    const transfer = transferOf([to, from, known]);
    const activity = { operation, call, end, waits: this.waitsFor(work, to, from, size), hasOwnTransfers, transfer };
    this.calling.set(threadId, activity);
    this.latest.set(threadId, operation);
    if (work & Work.callback) this.callbacks.set(to, { ...activity, start });
    if (work & Work.callback || graph?.hasHostNodes) this.handOvers.mayHold(operation, graph !== undefined);
    if (work & Work.signals) this.transfer(transferOf([to, 0, 4]), operation, call);
    const isGraph = (work & Work.graph) !== 0;
    const enqueued = { operation, isGraph, call: hasOwnTransfers ? undefined : call, nodes: branches?.nodes };
    this.messages.push({ kind: 'enqueued', enqueued });
    this.handOvers.enqueued(operation, call);
  }

  /** Returns undefined if the graph has no branches. */
  private launchBranches(
    graph: Graph,
    start: Point,
    launch: number,
  ): { end: Point; nodes: Enqueued['nodes'] } | undefined {
    if (!graph.branches?.length) return undefined;
    const { timeline } = this;
    const ends = new Map<GraphNode, Point>();
    let last = start;
    const nodes = graph.branches.flatMap((node) => {
      const { operation, end } = timeline.add(
        node.before.reduce((all, each) => timeline.join(all, ends.get(each) ?? all), start),
      );
      ends.set(node, end);
      last = timeline.join(last, end);
      this.handOvers.enqueued(operation, launch);
      for (const { transfer, call } of node.transfers) this.transfer(transfer, operation, call ?? launch);
      for (const address of node.frees) this.messages.push({ kind: 'nodeFrees', address, operation });
      return node.kernels.map((kernel) => ({ kernel, operation }));
    });
    return { end: last, nodes };
  }

  /** Tells whether HIP waits for a copy or a fill whatever the device is doing, as was measured on releases 5 to 7. */
  private waitsFor(work: number, to: number, from: number, size: number): boolean {
    if (!(work & (Work.copies | Work.fills))) return false;
    const [target, source = target] = (work & Work.copies ? [to, from] : [to]).map((address) => this.memoryAt(address));
    const mayReturnEarly = (work & Work.mayReturnEarly) !== 0 && target === 'device';
    if (work & Work.synchronous) {
      const isInside = (work & Work.fills) !== 0 && this.client.device.memory.allocationAt(to)?.address !== to;
      return !mayReturnEarly || source !== 'device' || isInside;
    }
    if (work & Work.fills) return false;
    if (source === 'pageable') return !mayReturnEarly || size > STAGED_BYTES;
    return target === 'pageable' || (target === 'pinned' && source === 'pinned');
  }

  private memoryAt(address: number): 'device' | 'pinned' | 'pageable' {
    if (address === CopyEnd.device) return 'device';
    const { memory } = this.client.device;
    const allocation = memory.allocationAt(address);
    if (allocation) return allocation.kind === 'host' ? 'pinned' : 'device';
    const own = memory.hostAddressOf(address);
    return [...this.registered.values()].some((range) => contains(range, own)) ? 'pinned' : 'pageable';
  }

  private transfer({ written, read }: Transfer, operation: Operation, call: number): void {
    this.accessed({ operation, call, isWrite: false }, read);
    this.accessed({ operation, call, isWrite: true }, written);
  }

  private accessed(access: RangeAccess, ranges: readonly AddressRange[]): void {
    if (ranges.length > 0) this.messages.push({ kind: 'accessed', access, ranges });
  }

  /** A host function may tell other threads how far its stream has come. */
  private callBack(key: number, threadId: number, begins: boolean): void {
    const callback = this.callbacks.get(key);
    if (!callback) return;
    this.timeline.learn(begins ? callback.start : callback.end);
    if (begins) this.calledBack.set(threadId, callback);
    else {
      this.calledBack.delete(threadId);
      this.callbacks.delete(key);
      this.handOvers.released(callback.operation);
    }
  }

  private hostAccess(range: AddressRange, flags: number, text: string, threadId: number): void {
    const isWrite = (flags & (HostAccess.writes | HostAccess.unseen)) !== 0;
    const activity = this.calling.get(threadId);
    if (flags & HostAccess.byGraph || (activity?.hasOwnTransfers && !(flags & HostAccess.unseen))) return;
    // HIP makes some copies with the CPU.
    if (activity && !(flags & HostAccess.unseen)) {
      this.accessed({ operation: activity.operation, call: activity.call, isWrite }, [range]);
      return;
    }
    const kind = flags & HostAccess.unseen ? 'unseen' : flags & HostAccess.atomic ? 'host-atomic' : 'host';
    const callback = kind === 'unseen' ? undefined : this.calledBack.get(threadId);
    const operation = callback?.operation ?? this.timeline.now();
    const call = this.accessors.numberOf(kind, text);
    this.accessed({ operation, call, isWrite, sequence: this.handOvers.tick() }, [range]);
  }
}
