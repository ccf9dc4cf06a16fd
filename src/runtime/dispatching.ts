/** What HIP does for a launch, for the kernels that run without it: lone kernels, and Triton's. */

import type { Kernel } from '../binary/code-object.js';
import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../common/address-space.js';
import type { Device, PacketRef } from '../gpu/contract.js';
import { DYNAMIC_STACK_BYTES, PACKET_BYTES, PacketType, QueueField } from '../gpu/contract.js';
import type { Block } from './arena.js';
import { u16, u32, u64 } from './protocol.js';
import type { HardwareQueue } from './queues.js';

/** A kernel dispatch, with system-scope fences before and after. */
const DISPATCH_HEADER = PacketType.dispatch | (2 << 9) | (2 << 11);

export interface LaunchShape {
  readonly kernel: Kernel;
  /** It counts work-groups. */
  readonly grid: readonly number[];
  readonly block: readonly number[];
  readonly dimensions: number;
  /** It includes the kernel's static LDS. */
  readonly localBytes: number;
}

export function usesHostcalls(kernel: Kernel): boolean {
  return kernel.args.some((arg) => arg.valueKind === 'hidden_hostcall_buffer');
}

/** Those that are left out are zero: offsets, remainders, and the heap, which only the HIP runtime has. */
export function writeHiddenArguments(
  kernarg: Block,
  { kernel, grid, block, dimensions, localBytes }: LaunchShape,
  blocks: { readonly queue: Block; readonly printf?: Block; readonly hostcalls?: Block },
): void {
  const perAxis = [...'xyz'].flatMap((axis, index) => [
    [`hidden_block_count_${axis}`, grid[index]],
    [`hidden_group_size_${axis}`, block[index]],
  ]);
  const hidden: Record<string, number | undefined> = {
    ...Object.fromEntries(perAxis),
    hidden_grid_dims: dimensions,
    hidden_dynamic_lds_size: localBytes - kernel.localBytes,
    hidden_printf_buffer: blocks.printf?.address,
    hidden_hostcall_buffer: blocks.hostcalls?.address,
    hidden_private_base: PRIVATE_APERTURE,
    hidden_shared_base: LOCAL_APERTURE,
    hidden_queue_ptr: blocks.queue.address,
  };
  for (const arg of kernel.args.filter((each) => each.hidden)) {
    kernarg.bytes.set(u64(hidden[arg.valueKind] ?? 0).subarray(0, arg.size), arg.offset);
  }
}

export function nextPacket(queue: HardwareQueue): PacketRef {
  return { queueId: queue.id, packetId: Number(queue.bytes.readBigUInt64LE(QueueField.writeIndex)) };
}

/** The queue must have room. */
export function dispatch(
  device: Device,
  queue: HardwareQueue,
  { kernel, grid, block, dimensions, localBytes }: LaunchShape,
  addresses: { readonly descriptor: number; readonly kernarg: number; readonly completion: number },
): void {
  const { packetId } = nextPacket(queue);
  const packet = queue.ring.subarray((packetId * PACKET_BYTES) % queue.ring.length);
  const privateBytes = kernel.privateBytes + (kernel.usesDynamicStack ? DYNAMIC_STACK_BYTES : 0);
  const body = Buffer.concat([
    u16(dimensions, ...block, 0),
    u32(...grid.map((groups, axis) => groups * block[axis]), privateBytes, localBytes),
    u64(addresses.descriptor, addresses.kernarg, 0, addresses.completion),
  ]);
  // The header makes the packet valid, so it goes last.
  packet.set(body, 2);
  Atomics.store(new Uint16Array(packet.buffer, packet.byteOffset, 1), 0, DISPATCH_HEADER);
  const writeIndex = new BigUint64Array(queue.bytes.buffer, queue.bytes.byteOffset + QueueField.writeIndex, 1);
  Atomics.add(writeIndex, 0, 1n);
  device.ringDoorbell();
}
