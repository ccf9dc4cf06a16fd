/** Answers the requests of one process. */

import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Grain } from '../common/grain.js';
import type { Allocation, Device, Fault, Overlay, PacketRef } from '../gpu/contract.js';
import { agentInfo, GPU_AGENT, GPU_ISA, isaInfo, isGpu, listAgents, systemInfo } from './agents.js';
import { allocateBlock } from './arena.js';
import { parseCallResult } from './call-results.js';
import type { Callers, ClientObserver, Copy } from './contract.js';
import { type Announce, CopyEngine, letHostCopy } from './copies.js';
import { DeviceClient } from './device-client.js';
import { Executables } from './executables.js';
import { ExitWait } from './exit-wait.js';
import { PointerType, Status } from './hsa.js';
import { Ipc } from './ipc.js';
import { ManagedMemory } from './managed.js';
import { OrderLog } from './order-log.js';
import { listPools, listRegions, Pools, poolAccessInfo } from './pools.js';
import { codeObjectIn } from './process-memory.js';
import {
  type Answer,
  CPU_AGENT,
  EventKind,
  type Operation,
  type OperationApart,
  parseCallers,
  type Request,
  refuse,
  u32,
  u64,
  u64List,
} from './protocol.js';
import type { TritonLauncher } from './triton/launcher.js';
import type { TritonLaunch } from './triton/model.js';
import { VirtualMemory } from './virtual-memory.js';

// biome-ignore lint/suspicious/noConfusingVoidType: a call that has no result has no answer
type Handler = (args: readonly number[], name: string) => Answer | void | Promise<Answer | void>;

const TRACER_MILLISECONDS = 2000;

const callersIn = (name: string): Callers => parseCallers(name).callers;

function statusOf(fault: Fault | 'queue_error'): number {
  if (fault === 'queue_error') return Status.INVALID_PACKET_FORMAT;
  switch (fault.kind) {
    case 'memory':
      return fault.cause === 'unmapped' ? Status.MEMORY_FAULT : Status.MEMORY_APERTURE_VIOLATION;
    case 'bad_jump':
      return Status.MEMORY_FAULT;
    case 'trap':
    case 'arithmetic':
      return Status.EXCEPTION;
    default:
      return Status.ILLEGAL_INSTRUCTION;
  }
}

export class ProcessClient extends DeviceClient {
  readonly grainAt: (address: number) => Grain;
  private readonly handlers: Record<Exclude<Operation, 'attach' | 'listen' | OperationApart>, Handler>;
  private readonly eventSocket: Promise<Socket>;
  private readonly exitWait = new ExitWait(
    this,
    (message) => void this.notify((observer) => observer.exitDelayed?.(message)),
  );
  private readonly orderLog = new OrderLog(this.device.memory);
  private triton?: TritonLauncher;
  /** The program has these mapped. */
  private overlays: readonly Overlay[] = [];
  /** Takes the socket on which the stand-in waits for events. */
  listen!: (socket: Socket) => void;
  /** This is set while another process's debugger runs the waves. Each call resolves once that has acknowledged it. */
  borrower?: { catchUp(): Promise<void>; queueEnds(id: number): Promise<void> };

  constructor(
    device: Device,
    readonly pid: number,
    /** Its kernels may use any of its memory, as with `HSA_XNACK=1`. */
    sharesHeap: boolean,
  ) {
    super(device);
    letHostCopy(device.memory, true);
    if (sharesHeap) device.memory.mapProcess(pid);
    this.eventSocket = new Promise((resolve) => {
      this.listen = resolve;
    });
    const pools = new Pools(device.memory, device.target, pid);
    const engine = new CopyEngine(device.memory, pid);
    const executables = new Executables(this);
    const virtual = new VirtualMemory(this, pools, pid);
    const ipc = new Ipc(this, pools, pid);
    this.observe({
      gone: () => {
        this.orderLog.read();
        virtual.close();
        ipc.close();
      },
    });
    const managed = new ManagedMemory(device, pid);
    this.grainAt = (address) => managed.grainAt(address, pools.grainAt(address));
    // HIP maps whole pages, and gives the size that the program asked for with its first advice.
    const unsized = new Set<number>();
    const allocated = async (address: number, name: string): Promise<Answer> => {
      const allocation = device.memory.allocationAt(address) as Allocation;
      await this.notify((observer) => observer.allocated?.({ ...allocation, callers: callersIn(name) }));
      return u64(address);
    };
    // HIP tells by a pointer's type that it is no pool's, and then asks the advice for its grain.
    const allocateManaged = (size: number, alignment: number, type: number): number => {
      const [pool] = listPools(CPU_AGENT);
      const address = pools.allocate(pool, size, alignment);
      pools.noteMapped(address, pool, type);
      managed.add(address);
      return address;
    };
    const free = async (address: number, name: string): Promise<void> => {
      // Mappings and attached memory are not for a pool to free.
      if (pools.ownerOf(address) === undefined) refuse(Status.INVALID_ALLOCATION);
      await this.notify((observer) => observer.willFree?.(address, callersIn(name)));
      ipc.revoke(address);
      pools.forgetMapped(address);
      managed.delete(address);
      unsized.delete(address);
      if (!this.closed) pools.free(address);
    };
    const withAliases = (ranges: Copy['read']): Copy['read'] =>
      ranges.flatMap((range) => [range, ...device.memory.aliasesOf(range)]);
    const copied = ({ written, read }: Copy): Promise<void> =>
      this.notify((observer) => observer.copied?.({ written: withAliases(written), read: withAliases(read) }));
    const announcer =
      (name: string): Announce =>
      async (copy) => {
        const callers = callersIn(name);
        await this.notify((observer) => observer.willCopy?.(copy, callers));
        return this.closed ? undefined : callers;
      };

    this.handlers = {
      systemInfo: ([attribute]) => systemInfo(device, attribute),
      listAgents: () => u64List(listAgents(device)),
      agentInfo: ([agent, attribute]) => agentInfo(device, agent, attribute),
      listIsas: ([agent]) => (isGpu(agent) ? u64(GPU_ISA) : u64()),
      isaInfo: ([isa, attribute]) => isaInfo(device.target, isa, attribute),

      listPools: ([agent]) => u64List(listPools(agent)),
      listRegions: ([agent]) => u64List(listRegions(agent)),
      poolInfo: ([pool, attribute]) => pools.info(pool, attribute),
      poolAccessInfo: ([agent, pool, attribute]) => poolAccessInfo(agent, pool, attribute),
      allocate: ([pool, size], name) => allocated(pools.allocate(pool, size), name),
      allocateOnHost: ([size, alignment], name) =>
        allocated(allocateManaged(size, alignment, PointerType.RESERVED_ADDR), name),
      allocateSignals: ([size]) => u64(allocateBlock(device.memory, size, 'system', 'signals').address),
      allocateImages: ([size]) => u64(allocateBlock(device.memory, size, 'system', 'images').address),
      free: ([address], name) => free(address, name),
      lock: ([address, size, pool]) => u64(pools.lock(address, size, pool)),
      unlock: ([address]) => pools.unlock(address),
      pointerInfo: ([address]) => pools.pointerInfo(address),

      mapManaged: ([size]) => {
        const address = allocateManaged(size, 0, PointerType.UNKNOWN);
        unsized.add(address);
        return u64(address);
      },
      // To align a mapping, HIP unmaps its ends.
      unmapManaged: ([address, size], name) =>
        size >= (device.memory.allocationAt(address)?.size ?? 0) ? free(address, name) : undefined,
      setRangeAttribute: async ([address, size, attribute, value], name) => {
        managed.set(address, size, attribute, value);
        if (!unsized.delete(address)) return;
        device.memory.trim?.(address, size);
        await allocated(address, name);
      },
      rangeAttribute: ([address, size, attribute, value]) => u64(...managed.get(address, size, attribute, value)),
      prefetch: ([address, size, agent]) => managed.prefetch(address, size, agent),

      reserve: ([size, alignment]) => u64(virtual.reserve(size, alignment)),
      unreserve: ([address, size], name) =>
        pools.ownerOf(address) === undefined ? virtual.unreserve(address, size) : free(address, name),
      createHandle: ([pool, size, type]) => u64(virtual.create(pool, size, type)),
      releaseHandle: ([handle]) => virtual.release(handle),
      retainHandle: ([address]) => u64(virtual.retain(address)),
      handleInfo: ([handle]) => u64(...virtual.poolAndTypeOf(handle)),
      map: ([address, size, handle], name) => virtual.map(address, size, handle, callersIn(name)),
      unmap: ([address, size], name) => virtual.unmap(address, size, callersIn(name)),
      setAccess: ([address, size, agent, permission], name) =>
        virtual.setAccess(address, size, agent, permission, callersIn(name)),
      accessInfo: ([address, agent]) => u32(virtual.accessOf(address, agent)),
      exportHandle: async ([handle]) => u32(await virtual.export(handle)),
      importHandle: ([descriptor]) => u64(virtual.import(descriptor)),

      exportMemory: ([address, size]) => ipc.exportMemory(address, size),
      attachMemory: async ([mark, serial], name) => u64(await ipc.attachMemory(mark, serial, callersIn(name))),
      detachMemory: ([address], name) => ipc.detachMemory(address, callersIn(name)),
      createIpcSignal: () => u64(ipc.createSignal()),
      exportSignal: ([address]) => ipc.exportSignal(address),
      attachSignal: ([mark, serial]) => u64(ipc.attachSignal(mark, serial)),
      destroyIpcSignal: ([address]) => ipc.destroySignal(address),
      takeRemaps: () => this.takeRemaps(),

      copy: async ([to, from, rowBytes, rows, slices, toRow, toSlice, fromRow, fromSlice], name) =>
        copied(
          await engine.copy(
            { address: to, rowPitch: toRow, slicePitch: toSlice },
            { address: from, rowPitch: fromRow, slicePitch: fromSlice },
            { rowBytes, rows, slices },
            announcer(name),
          ),
        ),
      fill: async ([address, value, words], name) => {
        if (!pools.knows(address)) refuse(Status.INVALID_ALLOCATION);
        await copied(await engine.fill(address, value, words, announcer(name)));
      },
      note: ([address, size, threadId, ...values], name) =>
        this.notify((observer) => observer.called?.({ address, size, threadId, values, ...parseCallers(name) })),
      callResult: (args, name) => this.notify((observer) => observer.returned?.(parseCallResult(pid, args, name))),

      createQueue: ([agent, packets, type, doorbell]) =>
        isGpu(agent)
          ? u64(this.queues.create(packets, type, doorbell, agent - GPU_AGENT).address)
          : refuse(Status.INVALID_QUEUE_CREATION),
      destroyQueue: ([address]) => this.destroyQueue(address),
      triton: async (_, request) => {
        const { TritonLauncher } = await import('./triton/launcher.js');
        this.triton ??= new TritonLauncher(this, pid, (address) => this.destroyQueue(address));
        return Buffer.from(JSON.stringify(await this.triton.answer(JSON.parse(request))));
      },
      exiting: () => u64(Number(this.exitWait.mustWait(this.borrower !== undefined))),
      sawMark: ([mark]) => device.noteHostSaw(mark),
      openLog: () => this.orderLog.open(),
      flushLog: ([reason, threadId]) => this.orderLog.flush(reason, threadId),

      createExecutable: ([profile, rounding, frozen]) => u64(executables.create(profile, rounding, frozen !== 0)),
      destroyExecutable: ([executable]) => executables.destroy(executable),
      defineVariable: ([executable, address, agent], name) => executables.define(executable, agent, name, address),
      loadCode: async ([executable, address, size, agent]) => {
        const { codeObject, uri } = codeObjectIn(pid, address, size);
        const { loadBias } = await executables.load(executable, agent, codeObject, uri);
        pools.noteCode(loadBias, agent);
        return u64(loadBias);
      },
      freezeExecutable: ([executable]) => executables.freeze(executable),
      executableInfo: ([executable, attribute]) => executables.info(executable, attribute),
      symbolTable: ([executable]) => executables.symbolTable(executable),
    };
  }

  override observe(observer: ClientObserver): void {
    if ((observer.willCopy || observer.copied) && !this.closed) letHostCopy(this.device.memory, false);
    if (observer.order) this.orderLog.observer = observer.order;
    super.observe(observer);
  }

  async answer({ operation, args, name }: Request): Promise<Answer> {
    const handler = this.handlers[operation as keyof typeof this.handlers] ?? refuse(Status.INVALID_ARGUMENT);
    this.orderLog.read();
    const answer = await handler(args, name);
    if (this.borrower) await this.borrower.catchUp();
    return answer ?? undefined;
  }

  /** Lets a process and its descendants trace this one. A process that is stopped does so only when it goes on. */
  async allowTracer(tracer: number | 'any'): Promise<void> {
    const answered = this.eventSocket.then((socket) => new Promise((resolve) => socket.once('data', resolve)));
    this.send(EventKind.allowTracer, tracer === 'any' ? 0 : tracer, 0);
    await Promise.race([answered, sleep(TRACER_MILLISECONDS, undefined, { ref: false })]);
  }

  deliverFault(queueId: number, fault: Fault | 'queue_error'): void {
    if (this.triton?.faulted(queueId, fault)) return;
    this.exitWait.faulted();
    this.send(EventKind.queueError, this.queues.addressOf(queueId) ?? 0, statusOf(fault));
  }

  tritonLaunch(packet: PacketRef): TritonLaunch | undefined {
    return this.triton?.launchOf(packet);
  }

  letExit(): void {
    this.exitWait.end();
  }

  terminate(): void {
    this.send(EventKind.terminate, 0, 0);
  }

  private async destroyQueue(address: number): Promise<void> {
    await this.borrower?.queueEnds(this.queues.idOf(address) ?? 0);
    if (!this.closed) this.queues.destroy(address);
  }

  /** Returns a `remap_t` for each overlay that has gone or come since the last call. */
  private takeRemaps(): Answer {
    const { fd, overlays } = this.device.memory;
    const gone = this.overlays.filter((overlay) => !overlays.includes(overlay));
    const come = overlays.filter((overlay) => !this.overlays.includes(overlay));
    this.overlays = overlays;
    return u64List([
      ...gone.flatMap(({ start, end }) => [start, end, fd, start]),
      ...come.flatMap((overlay) => [overlay.start, overlay.end, overlay.fd, 0]),
    ]);
  }

  private send(kind: number, queue: number, status: number): void {
    void this.eventSocket.then((socket) => socket.write(u64(kind, queue, status)));
  }
}
