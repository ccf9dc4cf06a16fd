/** Works a launch out from the copies of its packet and kernel descriptor in a queue's record. */

import { KERNEL_DESCRIPTOR_BYTES, type KernelDescriptor, readKernelDescriptor } from '../binary/kernel-descriptor.js';
import { offsetOfWord, plus, storedOffset, toAddress, type WordIndex } from '../common/addresses.js';
import { alignUp } from '../common/ranges.js';
import type { Target, WaveSize } from '../isa/targets.js';
import { CALL_RECORD_BYTES, FIRST_SPARE_ROW, WaveField } from '../jit/layout.js';
import type { Arena } from './arena.js';
import { PACKET_BYTES, PacketField, QueueField } from './host-interface.js';
import { DYNAMIC_STACK_BYTES, type Launch, mapAxes } from './launch.js';
import type { Dispatch, Wave } from './model.js';
import { Control, GROUP_RECORD_BYTES, QueueRecord } from './records.js';

/** A kernel that preloads arguments starts with this much code for firmware that cannot, which we skip. */
const PRELOAD_FALLBACK_BYTES = 256;

function readDispatch(arena: Arena, record: WordIndex, descriptor: KernelDescriptor): Dispatch {
  const { data, words } = arena;
  const packet = offsetOfWord(plus(record, QueueRecord.packet));
  const dimensions = data.getUint16(packet + PacketField.setup, true) & 3;
  const descriptorAddress = arena.readLong(plus(packet, PacketField.descriptor));
  const skipped = descriptor.preload.count > 0 ? PRELOAD_FALLBACK_BYTES : 0;
  const queue = storedOffset(words[record + QueueRecord.address]);
  const packetId = arena.readLong(offsetOfWord(plus(record, QueueRecord.packetId)));
  const packetIndex = packetId % data.getUint32(queue + QueueField.packetCount, true);
  const privateBytes = Math.max(data.getUint32(packet + PacketField.privateBytes, true), descriptor.privateBytes);
  return {
    id: words[record + QueueRecord.dispatchId],
    agentId: words[record + QueueRecord.agentId],
    queueId: words[record + QueueRecord.id],
    packetId,
    header: data.getUint16(packet, true),
    dimensions,
    gridSize: mapAxes((axis) =>
      axis < dimensions ? data.getUint32(packet + PacketField.gridSize + axis * 4, true) : 1,
    ),
    groupSize: mapAxes((axis) =>
      axis < dimensions ? data.getUint16(packet + PacketField.groupSize + axis * 2, true) : 1,
    ),
    localBytes: Math.max(data.getUint32(packet + PacketField.localBytes, true), descriptor.localBytes),
    spareBytes: descriptor.spareBytes || undefined,
    privateBytes,
    stackBytes: alignUp(Math.max(privateBytes, descriptor.usesDynamicStack ? DYNAMIC_STACK_BYTES : 0), 4),
    descriptorAddress,
    entryAddress: descriptorAddress + descriptor.entryOffset + skipped,
    packetAddress: arena.readLong(plus(queue, QueueField.ring)) + packetIndex * PACKET_BYTES,
    queueAddress: toAddress(queue),
    kernargAddress: arena.readLong(plus(packet, PacketField.kernarg)),
    completionSignal: arena.readLong(plus(packet, PacketField.completionSignal)),
  };
}

function countRegisters(target: Target, descriptor: KernelDescriptor, waveSize: WaveSize): Wave['registerCounts'] {
  const vectors = (descriptor.vectorGranules + 1) * (target.hasUnifiedRegisters || waveSize === 32 ? 8 : 4);
  const vector = Math.min(vectors, target.hasUnifiedRegisters ? descriptor.accumulatorOffset : 256);
  // In a file of their own, there are as many accumulators as vector registers.
  const accumulators = target.hasUnifiedRegisters ? Math.min(vectors - vector, 256) : vector;
  return {
    scalar: target.hasFixedScalarCount ? 106 : Math.min((descriptor.scalarGranules + 1) * 8, 102),
    vector,
    accumulator: target.hasAccumulators ? accumulators : 0,
  };
}

export function readLaunch(arena: Arena, record: WordIndex, target: Target): Launch {
  const descriptorAt = (record + QueueRecord.descriptor) * 4;
  const descriptor = readKernelDescriptor(arena.bytes.subarray(descriptorAt, descriptorAt + KERNEL_DESCRIPTOR_BYTES));
  const dispatch = readDispatch(arena, record, descriptor);
  const waveSize = descriptor.wave32 && target.hasWave32 ? 32 : 64;
  const [x, y, z] = dispatch.groupSize;
  const wavesPerGroup = Math.ceil((x * y * z) / waveSize);

  const { stackBytes } = dispatch;
  // A function that calls another keeps at least a word on the stack, so the stack overflows before this does.
  const callCapacity = 64 + stackBytes / 4;
  const callStackOffset = WaveField.vectors + (FIRST_SPARE_ROW + arena.words[Control.spareRows]) * waveSize * 4;
  const privateOffset = alignUp(callStackOffset + callCapacity * CALL_RECORD_BYTES, 256);
  // An odd multiple of 256 keeps the same register of different waves out of one cache set.
  const waveBytes = alignUp(privateOffset + stackBytes * waveSize, 512) + 256;
  const firstWaveOffset = alignUp(GROUP_RECORD_BYTES + dispatch.localBytes + descriptor.spareBytes, 256);
  return {
    dispatch,
    descriptor,
    waveSize,
    groupCounts: mapAxes((axis) => Math.ceil(dispatch.gridSize[axis] / dispatch.groupSize[axis])),
    wavesPerGroup,
    registerCounts: countRegisters(target, descriptor, waveSize),
    firstWaveOffset,
    waveBytes,
    slotBytes: firstWaveOffset + wavesPerGroup * waveBytes,
    callStackOffset,
    callCapacity,
    privateOffset,
  };
}
