/** Launches Triton's kernels for a Python that has no HIP. There is one launch at a time. */

import type { Kernel } from '../../binary/code-object.js';
import { lazy } from '../../common/collections.js';
import { alignUp } from '../../common/ranges.js';
import { UserError } from '../../common/user-error.js';
import type { Allocation, Fault, PacketRef } from '../../gpu/contract.js';
import { MAX_GROUP_SIZE, SHADER_CLOCK_MHZ, SignalField } from '../../gpu/contract.js';
import { allocateBlock, type Block, bytesAt } from '../arena.js';
import type { DeviceClient } from '../device-client.js';
import { dispatch, type LaunchShape, nextPacket, usesHostcalls, writeHiddenArguments } from '../dispatching.js';
import { HOSTCALL_BYTES, Hostcalls } from '../hostcalls.js';
import { addressOf } from '../loader.js';
import { codeObjectIn } from '../process-memory.js';
import { u64 } from '../protocol.js';
import { type HardwareQueue, MIN_QUEUE_PACKETS } from '../queues.js';
import { errors } from './errors.js';
import type { TritonLaunch } from './model.js';
import type { LaunchRequest, TritonRequest } from './requests.js';
import { Storages } from './storages.js';

/** A recording can go back to earlier launches, so their records and their arguments stay for a while. */
const LAUNCHES_KEPT = 4096;
const KERNARG_RING_BYTES = 2 ** 22;
const KERNARG_ALIGNMENT = 64;
/** After the signature's arguments come pointers to scratch memory, which Triton leaves null on AMD's chips. */
const MOST_SCRATCH_POINTERS = 2;
/** Python notices Ctrl-C, and prints what the kernel has, only between two waits. */
const POLL_NANOSECONDS = 200e6;
const REGISTERS_PER_BLOCK = 65536;
const MEMORY_BUS_BITS = 4096;

interface Running {
  readonly launch: TritonLaunch;
  readonly blocks: readonly Allocation[];
  readonly completion: BigInt64Array;
  readonly hostcallTimer?: NodeJS.Timeout;
  fault?: Fault | 'queue_error';
}

const keyOf = ({ queueId, packetId }: PacketRef): string => `${queueId} ${packetId}`;

export class TritonLauncher {
  private readonly storages: Storages;
  /** The keys are the addresses of their descriptors. */
  private readonly kernels = new Map<number, Kernel>();
  /** The oldest comes first. */
  private readonly launches = new Map<string, TritonLaunch>();
  private readonly kernargRing = lazy(() => this.allocate(KERNARG_RING_BYTES, 'host', "the kernels' arguments"));
  private kernargOffset = 0;
  private queue?: HardwareQueue;
  private hostcalls?: Hostcalls;
  private running?: Running;

  constructor(
    private readonly client: DeviceClient,
    private readonly pid: number,
    private readonly destroyQueue: (address: number) => Promise<void>,
  ) {
    this.storages = new Storages(client);
    client.observe({ gone: () => clearInterval(this.running?.hostcallTimer) });
  }

  /** Python raises an `error` as an exception. */
  async answer(request: TritonRequest): Promise<object> {
    try {
      switch (request.kind) {
        case 'describe':
          return this.describe();
        case 'load':
          return await this.load(request.name, request.address, request.size);
        case 'place':
          for (const address of request.freed) await this.storages.free(address);
          return { addresses: await this.storages.allocate(request.sizes) };
        case 'launch':
          return await this.launch(request);
        case 'poll':
          return { output: this.hostcalls?.takeOutput() ?? [] };
        case 'finish':
          return await this.finish();
      }
    } catch (error) {
      if (error instanceof UserError) return { error: error.message };
      throw error;
    }
  }

  launchOf(packet: PacketRef): TritonLaunch | undefined {
    return this.launches.get(keyOf(packet));
  }

  /** Ends Python's wait, which then raises an exception. It returns false if the queue is another's. */
  faulted(queueId: number, fault: Fault | 'queue_error'): boolean {
    if (queueId !== this.queue?.id || !this.running) return false;
    this.running.fault ??= fault;
    Atomics.store(this.running.completion, 0, -1n);
    return true;
  }

  private allocate(size: number, kind: Allocation['kind'], purpose: string): Block {
    return allocateBlock(this.client.device.memory, size, kind, purpose);
  }

  /** The fields are those of Triton's `get_device_properties`, and `memory`. */
  private describe(): object {
    const { target, computeUnits, memory } = this.client.device;
    if (!target.isKnownToTriton) return { refusal: errors.unknownTarget(target.name) };
    return {
      arch: target.name + target.idSuffix,
      warpSize: target.defaultWaveSize,
      max_shared_mem: target.localBytes,
      max_num_regs: REGISTERS_PER_BLOCK,
      max_threads_per_sm: target.wavesPerComputeUnit * target.defaultWaveSize,
      multiprocessor_count: computeUnits,
      sm_clock_rate: 1000 * SHADER_CLOCK_MHZ,
      mem_clock_rate: 1000 * SHADER_CLOCK_MHZ,
      mem_bus_width: MEMORY_BUS_BITS,
      cooperativeLaunch: 1,
      memory: memory.capacity,
    };
  }

  private async load(name: string, address: number, size: number): Promise<object> {
    const { codeObject, uri } = codeObjectIn(this.pid, address, size);
    const kernel = codeObject.kernels.find((each) => each.name === name);
    const symbol = codeObject.elf.dynamicSymbols.find((each) => each.name === kernel?.symbol);
    if (!kernel || !symbol) throw errors.noSuchKernel(name);
    const descriptor = addressOf(symbol, (await this.client.load(codeObject, uri)).loadBias);
    this.kernels.set(descriptor, kernel);
    return {
      function: descriptor,
      registers: kernel.vectorRegisters ?? 1,
      spills: kernel.privateBytes / 4,
      mostThreads: kernel.maxGroupSize ?? MAX_GROUP_SIZE,
    };
  }

  private async launch(request: LaunchRequest): Promise<object> {
    const { client } = this;
    const { device } = client;
    const { grid, threads, args, stack, signal } = request;
    const kernel = this.kernels.get(request.function) as Kernel;
    const block = [threads, 1, 1];
    if (grid.some((groups, axis) => groups < 0 || groups * block[axis] >= 2 ** 32)) {
      throw errors.badGrid(kernel.name, grid, threads);
    }
    const shape = { kernel, grid, block, dimensions: 3, localBytes: kernel.localBytes + request.sharedBytes };
    this.queue ??= client.queues.create(MIN_QUEUE_PACKETS, 0, 0);
    const { queue } = this;
    const kernarg = this.layOutArguments(request, shape, queue);

    const launch = { kernel: kernel.name, grid, args, stack };
    const blocks = request.blocks.flatMap((address) => device.memory.allocationAt(address) ?? []);
    this.launches.set(keyOf(nextPacket(queue)), launch);
    if (this.launches.size > LAUNCHES_KEPT) this.launches.delete(this.launches.keys().next().value as string);
    await client.notify((observer) => observer.willLaunch?.(launch, blocks));
    if (client.closed) return {};

    const { buffer, byteOffset } = bytesAt(device.memory, signal + SignalField.value, 8);
    // They are served here, so that a wave which prints can be stepped while Python is stopped.
    const hostcallTimer = usesHostcalls(kernel) ? setInterval(() => this.hostcalls?.serve(), 1) : undefined;
    this.running = { launch, blocks, completion: new BigInt64Array(buffer, byteOffset, 1), hostcallTimer };
    Atomics.store(this.running.completion, 0, 1n);
    dispatch(device, queue, shape, { descriptor: request.function, kernarg: kernarg.address, completion: signal });
    return { pollNanoseconds: POLL_NANOSECONDS };
  }

  private layOutArguments({ args }: LaunchRequest, shape: LaunchShape, queue: HardwareQueue): Block {
    const { kernel } = shape;
    const values = args.flatMap(({ bits }) => (bits === undefined ? [] : BigInt(bits)));
    const slots = kernel.args.filter(({ hidden }) => !hidden);
    if (slots.length < values.length || slots.length > values.length + MOST_SCRATCH_POINTERS) {
      throw errors.otherArguments(kernel.name, values.length, slots.length);
    }
    const size = alignUp(kernel.kernargBytes, KERNARG_ALIGNMENT);
    const start = this.kernargOffset + size < KERNARG_RING_BYTES ? this.kernargOffset : 0;
    this.kernargOffset = start + size;
    const ring = this.kernargRing();
    const kernarg = { address: ring.address + start, bytes: ring.bytes.subarray(start, start + size).fill(0) };
    for (const [index, value] of values.entries()) {
      kernarg.bytes.set(u64(value).subarray(0, slots[index].size), slots[index].offset);
    }
    if (usesHostcalls(kernel)) {
      this.hostcalls ??= new Hostcalls(this.allocate(HOSTCALL_BYTES, 'system', 'the output of device_print'), () =>
        this.client.device.ringDoorbell(),
      );
    }
    writeHiddenArguments(kernarg, shape, { queue, hostcalls: this.hostcalls?.block });
    return kernarg;
  }

  private async finish(): Promise<object> {
    const { running, queue, hostcalls, client } = this;
    if (!running || !queue) return { output: [] };
    const { launch, blocks, fault } = running;
    const isComplete = fault === undefined && Atomics.load(running.completion, 0) === 0n;
    clearInterval(running.hostcallTimer);
    this.running = undefined;
    if (!isComplete) {
      hostcalls?.serve();
      // Its waves go with the queue, and may hold packets of the hostcall buffer.
      this.queue = this.hostcalls = undefined;
      await this.destroyQueue(queue.address);
      if (hostcalls && !client.closed) client.device.memory.free(hostcalls.block.address);
    }
    if (fault) await client.notify((observer) => observer.recovered?.());
    if (isComplete) await client.notify((observer) => observer.launchEnded?.(launch, blocks));
    return { output: hostcalls?.takeOutput() ?? [], fault: fault && errors.faulted(launch.kernel, fault) };
  }
}
