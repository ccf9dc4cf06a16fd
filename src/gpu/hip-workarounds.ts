/** Faults of HIP 6 that would make a correct program hang or crash. Each is mended just before its dispatch starts. */

import { KERNEL_DESCRIPTOR_BYTES, readKernelDescriptor } from '../binary/kernel-descriptor.js';
import { toAddress, toOffset, type WordIndex } from '../common/addresses.js';
import type { Arena } from './arena.js';
import { GridInfo, PacketField, QueueField, STACK_LIMIT } from './host-interface.js';
import { DYNAMIC_STACK_BYTES, type Launch } from './launch.js';
import { QueueRecord } from './records.js';

/** Offsets in the hidden arguments of code object version 5, which are the last bytes of the kernarg segment. */
const Hidden = { gridInfo: 88, bytes: 256 } as const;

/** HIP accepts stack limits of nearly 128 KiB, but asks for no more than 16 KiB in a packet. This mends the queue's copy. */
export function restoreStackLimit({ data, words }: Arena, record: WordIndex): void {
  const field = record + QueueRecord.packet + PacketField.privateBytes / 4;
  if (words[field] !== DYNAMIC_STACK_BYTES) return;
  const descriptor = new Uint8Array(data.buffer, (record + QueueRecord.descriptor) * 4, KERNEL_DESCRIPTOR_BYTES);
  if (readKernelDescriptor(descriptor).usesDynamicStack) words[field] = Math.max(words[field], words[STACK_LIMIT >> 2]);
}

/**
 * For the dispatch that follows HIP's `initHeap` kernel. HIP has put the barrier of a cooperative grid into its pool of
 * arguments, emptied the pool after `initHeap`, and so handed out those bytes again. The grid gets a new barrier.
 */
export function replaceGridInfo(arena: Arena, { dispatch, descriptor, groupCounts }: Launch): void {
  if (descriptor.kernargBytes < Hidden.bytes) return;
  const { kernargAddress, queueAddress } = dispatch;
  const pointer = arena.offsetOf(kernargAddress + descriptor.kernargBytes - Hidden.bytes + Hidden.gridInfo, 8);
  if (pointer === undefined || arena.limitAt(arena.readLong(pointer)) !== arena.limitAt(kernargAddress)) return;
  const info = toOffset(queueAddress + QueueField.gridInfo);
  arena.bytes.fill(0, info, info + GridInfo.bytes);
  arena.data.setUint32(info + GridInfo.groupCount, groupCounts[0] * groupCounts[1] * groupCounts[2], true);
  arena.bytesAt(pointer, 8).set(new Uint8Array(BigUint64Array.of(BigInt(toAddress(info))).buffer));
}
