import type { AllocationKind, GlobalMemory } from '../gpu/contract.js';
import { errors } from './errors.js';

/** An allocation of the runtime's own, with its bytes. */
export interface Block {
  readonly address: number;
  readonly bytes: Buffer;
}

export function allocateAddress(
  memory: GlobalMemory,
  size: number,
  kind: AllocationKind,
  purpose: string,
  alignment?: number,
): number {
  const allocation = memory.allocate(Math.max(size, 1), kind, alignment);
  if (!allocation) throw errors.outOfMemory(purpose, size);
  return allocation.address;
}

/** The range must be allocated, and no longer than a buffer can be. */
export function bytesAt(memory: GlobalMemory, address: number, size: number): Buffer {
  const { buffer, byteOffset } = memory.view(address, size) as Uint8Array;
  return Buffer.from(buffer, byteOffset, size);
}

export function allocateBlock(...request: Parameters<typeof allocateAddress>): Block {
  const [memory, size] = request;
  const address = allocateAddress(...request);
  return { address, bytes: bytesAt(memory, address, size) };
}
