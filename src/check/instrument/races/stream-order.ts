/**
 * Works out which dispatches follow which, however they happened to run. One that HIP has enqueued has an operation
 * (check/operation.ts), and any other is ordered by its packets.
 */

import { cached, lastAtOrBefore } from '../../../common/collections.js';
import { type AddressRange, contains } from '../../../common/ranges.js';
import type { PacketRef } from '../../../gpu/contract.js';
import { INTERNAL_IDS } from '../../../gpu/contract.js';
import type { Launch, SeenMark, WorkerContext } from '../../../gpu/instrument-contract.js';
import { areOrdered, type Enqueued, follows, type KernelNode, type Operation } from '../../operation.js';
import { PacketOrder, type Progress } from './packet-order.js';

/** Older dispatches count as having ended before anything else began. */
const RUNS_KEPT = 8192;

/** All runs of a kernel share these, since a shortcut may keep a later run's accesses from being seen. */
interface KernelFacts {
  /** See `KernelAccess`. */
  mayUseFlags: boolean;
}

/** A run is one dispatch, whose waves have the serials from `first` up to `end`, in the order of the grid. */
export class KernelRun {
  readonly end: number;
  /** The run follows every wave with a lower serial. */
  floor = 0;

  constructor(
    readonly launch: Launch,
    readonly first: number,
    readonly kernel: KernelFacts,
    readonly operation: Operation | undefined,
    private readonly after: Progress | undefined,
  ) {
    this.end = first + waveCount(launch);
  }

  follows({ launch: { dispatch }, operation, first }: KernelRun): boolean {
    if (first >= this.first) return false;
    if (this.operation || operation) return !this.operation || !operation || areOrdered(this.operation, operation);
    return !this.after || dispatch.packetId < (this.after.get(dispatch.queueId) ?? 0);
  }
}

function waveCount({ groupCounts: [x, y, z], wavesPerGroup }: Launch): number {
  return x * y * z * wavesPerGroup;
}

interface Call extends Enqueued {
  /** These nodes have not been dispatched yet. */
  readonly waiting: NonNullable<Enqueued['nodes']>[number][];
}

export class StreamOrder {
  /** The keys are dispatch ids. */
  readonly running = new Map<number, KernelRun>();
  /** These are in the order of their serials. */
  private readonly runs: KernelRun[] = [];
  private readonly kernels = new Map<number, KernelFacts>();
  private readonly packets = new PacketOrder();
  /** The keys are the ids of operations, and then those of queues. */
  private readonly calls = new Map<number, Call>();
  private readonly owners = new Map<number, { readonly indices: AddressRange; readonly call: Call }[]>();
  /** This has the last floor of each chain and of each queue, from which the search for the next one starts. */
  private readonly floors = new Map<string, { readonly floor: number; readonly operation?: Operation }>();
  private nextSerial = 1;
  private needsPackets: boolean | undefined = undefined;

  constructor(private readonly arena: WorkerContext['arena']) {}

  /** Serials have 31 bits. Returns whether they start again, which outdates every shadow cell. */
  makeRoomFor(launch: Launch): boolean {
    if (this.running.size > 0 || this.nextSerial + waveCount(launch) < 2 ** 30) return false;
    this.nextSerial = 1;
    this.runs.length = 0;
    this.floors.clear();
    return true;
  }

  enqueued(enqueued: Enqueued): void {
    const { id } = enqueued.operation;
    this.needsPackets ??= false;
    this.calls.set(id, { ...enqueued, waiting: [...(enqueued.nodes ?? [])] });
    // Only a call that has not returned can write more packets, and there is at most one for each thread.
    for (const old of this.calls.keys()) {
      if (this.calls.size <= RUNS_KEPT) break;
      this.calls.delete(old);
    }
  }

  owns(id: number, queueId: number, indices: AddressRange): void {
    const call = this.calls.get(id);
    if (call) cached(this.owners, queueId, () => []).push({ indices, call });
  }

  /** Returns the call that has written a packet. */
  ownerOf({ queueId, packetId }: PacketRef): Enqueued | undefined {
    return this.callOf(queueId, packetId);
  }

  start(launch: Launch): KernelRun {
    const { dispatch } = launch;
    const call = this.callOf(dispatch.queueId, dispatch.packetId);
    const node = call?.waiting.findIndex(({ kernel }) => this.isLaunchOf(kernel, launch)) ?? -1;
    const operation = node >= 0 ? call?.waiting.splice(node, 1)[0].operation : call?.operation;
    if (!operation && dispatch.id < INTERNAL_IDS) this.needsPackets = true;
    const after = operation || this.needsPackets === false ? undefined : this.packets.before(dispatch);
    const kernel = cached(this.kernels, dispatch.entryAddress, () => ({ mayUseFlags: false }));
    const run = new KernelRun(launch, this.nextSerial, kernel, operation, after);
    run.floor = operation
      ? this.floorOf(operation, 'running')
      : this.search(`${dispatch.queueId}`, (each) => run.follows(each));
    this.nextSerial = run.end;
    if (this.runs.push(run) > 2 * RUNS_KEPT) this.runs.splice(0, RUNS_KEPT);
    this.running.set(dispatch.id, run);
    return run;
  }

  /** Returns a serial below which every wave is ordered with an operation, which is running or has just been called for. */
  floorOf(operation: Operation, stage: 'running' | 'called'): number {
    const key = `${stage} ${operation.chain}`;
    const last = this.floors.get(key)?.operation;
    if (last && !follows(operation, last)) this.floors.delete(key);
    return this.search(key, (run) => !run.operation || follows(operation, run.operation), operation);
  }

  /** Returns the mark for the packet's signal. */
  packetDone(packet: PacketRef, awaited: readonly number[], signal: number): number {
    const owners = this.owners.get(packet.queueId);
    while (owners?.length && owners[0].indices.end <= packet.packetId + 1) owners.shift();
    return this.needsPackets === false ? 0 : this.packets.packetDone(packet, awaited, signal);
  }

  hostSaw(seen: SeenMark): void {
    this.packets.hostSaw(seen);
  }

  runOf(serial: number): KernelRun | undefined {
    const run = this.runs[lastAtOrBefore(this.runs, serial, (each) => each.first)];
    return run && serial < run.end ? run : undefined;
  }

  private search(key: string, isBefore: (run: KernelRun) => boolean, operation?: Operation): number {
    const { runs } = this;
    let index = lastAtOrBefore(runs, (this.floors.get(key)?.floor ?? 0) - 1, (run) => run.first) + 1;
    while (index < runs.length && isBefore(runs[index])) index++;
    const floor = runs[index]?.first ?? this.nextSerial;
    this.floors.set(key, { floor, operation });
    return floor;
  }

  private callOf(queueId: number, packetId: number): Call | undefined {
    return this.owners.get(queueId)?.find(({ indices }) => contains(indices, packetId))?.call;
  }

  private isLaunchOf({ descriptors, groupCounts, args }: KernelNode, launch: Launch): boolean {
    const { descriptorAddress, kernargAddress } = launch.dispatch;
    if (!descriptors.includes(descriptorAddress) || `${groupCounts}` !== `${launch.groupCounts}`) return false;
    return args.every(({ offset, bytes }) => {
      const given = this.arena.view(kernargAddress + offset, bytes.length);
      return given !== undefined && Buffer.compare(given, bytes) === 0;
    });
  }
}
