import type { AllocationKind, GlobalMemory } from '../gpu/contract.js';
import { errors } from './errors.js';

/** An allocation of the runtime's own, with its bytes. */
export interface Block {
  readonly address: number;
  readonly bytes: Buffer;
}

export function allocateBlock(
  memory: GlobalMemory,
  size: number,
  kind: AllocationKind,
  purpose: string,
  alignment?: number,
): Block {
  const allocation = memory.allocate(Math.max(size, 1), kind, alignment);
  const view = allocation && memory.view(allocation.address, Math.max(size, 1));
  if (!view) throw errors.outOfMemory(purpose, size);
  return { address: allocation.address, bytes: Buffer.from(view.buffer, view.byteOffset, size) };
}
