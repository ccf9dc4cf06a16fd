import { hex } from '../common/hex.js';
import { type AddressRange, contains } from '../common/ranges.js';
import type { Target } from '../isa/targets.js';
import { MAX_GROUP_SIZE } from './host-interface.js';
import type { Launch } from './launch.js';
import { GROUP_STORAGE } from './records.js';

/** No target has more user registers. */
const MAX_PRELOADED = 32;

/** It fails the queue, and nothing else. */
export class PacketError extends Error {}

export function checkLaunch(
  { dispatch, descriptor, slotBytes }: Launch,
  target: Target,
  code: readonly AddressRange[],
): void {
  if (!code.some((range) => contains(range, dispatch.entryAddress))) {
    throw new PacketError(`A packet's kernel at ${hex(dispatch.descriptorAddress)} is not one of any loaded code.`);
  }
  if (descriptor.preload.count > MAX_PRELOADED) {
    throw new PacketError(`A kernel preloads ${descriptor.preload.count} words of its arguments. Build it again.`);
  }
  if (dispatch.dimensions === 0) throw new PacketError('A grid has no dimensions. Give it from 1 to 3.');
  const [x, y, z] = dispatch.groupSize;
  if (x * y * z === 0 || x * y * z > MAX_GROUP_SIZE) {
    throw new PacketError(`A work-group of ${x}x${y}x${z} cannot run. Give it from 1 to ${MAX_GROUP_SIZE} work-items.`);
  }
  if (dispatch.localBytes > target.localBytes && !dispatch.spareBytes) {
    throw new PacketError(
      `A kernel asks for ${dispatch.localBytes} bytes of shared memory, and may have ${target.localBytes}.`,
    );
  }
  if (slotBytes > GROUP_STORAGE.end - GROUP_STORAGE.start) {
    throw new PacketError(
      `${dispatch.privateBytes} bytes of private memory a work-item are too many. Use smaller work-groups.`,
    );
  }
}
