/** Lays out `amd_queue_t` and its ring in the arena, and hands the queue to the device. */

import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../common/address-space.js';
import type { Device } from '../gpu/contract.js';
import { MAX_QUEUES, PACKET_BYTES, PacketType, QueueField } from '../gpu/contract.js';
import { allocateBlock, type Block } from './arena.js';
import { Status } from './hsa.js';
import { refuse, u32, u64 } from './protocol.js';

export const MIN_QUEUE_PACKETS = 64;
export const MAX_QUEUE_PACKETS = 1 << 17;

/** The ring starts on the page after the queue. */
const RING_OFFSET = 4096;
const KERNEL_DISPATCH_FEATURE = 1;

export interface HardwareQueue extends Block {
  readonly id: number;
  readonly ring: Buffer;
}

export class Queues {
  private readonly queues = new Map<number, HardwareQueue>();

  constructor(private readonly device: Device) {}

  create(wanted: number, type: number, doorbell: number, gpu = 0): HardwareQueue {
    if (wanted === 0 || wanted > MAX_QUEUE_PACKETS || wanted & (wanted - 1)) refuse(Status.INVALID_ARGUMENT);
    if (this.queues.size === MAX_QUEUES) refuse(Status.OUT_OF_RESOURCES);
    const packets = Math.max(wanted, MIN_QUEUE_PACKETS);
    const size = RING_OFFSET + packets * PACKET_BYTES;
    const { address, bytes } = allocateBlock(this.device.memory, size, 'system', 'a queue');
    const ring = bytes.subarray(RING_OFFSET);
    for (let at = 0; at < ring.length; at += PACKET_BYTES) ring[at] = PacketType.invalid;
    bytes.set(u32(type, KERNEL_DISPATCH_FEATURE), QueueField.type);
    bytes.set(u64(address + RING_OFFSET), QueueField.ring);
    bytes.set(u64(doorbell), QueueField.doorbell);
    bytes.set(u32(packets), QueueField.packetCount);
    bytes.set(u32(LOCAL_APERTURE, PRIVATE_APERTURE), QueueField.apertures);
    bytes.set(u32(QueueField.readIndex), QueueField.readIndexOffset);

    const queue = { id: this.device.addQueue(address, gpu), address, bytes, ring };
    bytes.set(u64(queue.id), QueueField.id);
    this.queues.set(address, queue);
    return queue;
  }

  destroy(address: number): void {
    const queue = this.queues.get(address) ?? refuse(Status.INVALID_QUEUE);
    this.queues.delete(address);
    this.device.removeQueue(queue.id);
    this.device.memory.free(address);
  }

  idOf(address: number): number | undefined {
    return this.queues.get(address)?.id;
  }

  addressOf(id: number): number | undefined {
    return [...this.queues.values()].find((queue) => queue.id === id)?.address;
  }
}
