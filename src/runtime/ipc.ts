/**
 * IPC handles, for memory and for signals. An allocation moves into a file when it is exported, and each process that
 * attaches shows that file as an overlay. Its memory therefore lasts until the last of them lets go, as on a GPU.
 */

import { closeSync } from 'node:fs';
import { GRANULE_BYTES } from '../common/addresses.js';
import { cached } from '../common/collections.js';
import { alignUp } from '../common/ranges.js';
import type { Allocation, GlobalMemory } from '../gpu/contract.js';
import { SIGNAL_BYTES } from '../gpu/contract.js';
import { allocateAddress } from './arena.js';
import type { Callers } from './contract.js';
import type { DeviceClient } from './device-client.js';
import { errors } from './errors.js';
import { PointerType, Status } from './hsa.js';
import { PAGE_BYTES, type Pools } from './pools.js';
import { isAlive } from './process-tree.js';
import { refuse, u64 } from './protocol.js';
import { createSharedFile, OWN_MARK, type SharedFile } from './shared-files.js';

/** A signal comes from none. */
const NO_POOL = 0;

interface Export {
  readonly pid: number;
  readonly allocation: Allocation;
  readonly file: SharedFile;
}

/** What all of this wavebreak's processes have exported and not yet freed, by serial. */
const exported = new Map<number, Export>();
let serials = 0;

export class Ipc {
  private readonly memory: GlobalMemory;
  /** These are the serials of this process's exports, by address. */
  private readonly serials = new Map<number, number>();
  private readonly attached = new Set<number>();

  constructor(
    private readonly client: DeviceClient,
    private readonly pools: Pools,
    private readonly pid: number,
  ) {
    this.memory = client.device.memory;
  }

  /** Returns an `hsa_amd_ipc_memory_t`. */
  async exportMemory(address: number, size: number): Promise<Uint8Array> {
    const pool = this.pools.ownerOf(address) ?? refuse(Status.INVALID_ARGUMENT);
    // HIP 5 rounds the size up to the pool's granule.
    const most = alignUp((this.memory.allocationAt(address) as Allocation).size, GRANULE_BYTES);
    if (size === 0 || size > most) refuse(Status.INVALID_ARGUMENT);
    const handle = this.export(address, pool);
    await this.client.notify((observer) => observer.shared?.(address));
    return handle;
  }

  async attachMemory(mark: number, serial: number, callers: Callers): Promise<number> {
    const { allocation: original, file } = find(mark, serial);
    if (file.pool === NO_POOL) refuse(Status.INVALID_ARGUMENT);
    // Only the process that made the memory is charged for it.
    const address = this.memory.reserve(file.size) ?? refuse(Status.OUT_OF_RESOURCES);
    const allocation = this.memory.allocateAt(address, original.size, original.kind) as Allocation;
    this.memory.overlay(allocation, file.fd);
    this.attached.add(address);
    this.pools.noteMapped(address, file.pool, PointerType.IPC);
    await this.client.notify((observer) => observer.allocated?.({ ...allocation, callers, isShared: true }));
    return address;
  }

  async detachMemory(address: number, callers: Callers): Promise<void> {
    if (!this.attached.delete(address)) refuse(Status.INVALID_ARGUMENT);
    await this.client.notify((observer) => observer.willFree?.(address, callers));
    if (this.client.closed) return;
    this.pools.forgetMapped(address);
    this.memory.free(address);
    this.memory.unreserve(address);
  }

  /** Such a signal has a page to itself. */
  createSignal(): number {
    return allocateAddress(this.memory, SIGNAL_BYTES, 'system', 'a signal');
  }

  exportSignal(address: number): Uint8Array {
    return this.export(address, NO_POOL);
  }

  attachSignal(mark: number, serial: number): number {
    const { file } = find(mark, serial);
    if (file.pool !== NO_POOL) refuse(Status.INVALID_ARGUMENT);
    const address = this.createSignal();
    this.memory.overlay(this.memory.allocationAt(address) as Allocation, file.fd);
    return address;
  }

  destroySignal(address: number): void {
    this.revoke(address);
    this.memory.free(address);
  }

  /** No process can attach to it from now on. */
  revoke(address: number): void {
    const serial = this.serials.get(address) ?? 0;
    const file = exported.get(serial)?.file;
    if (file) closeSync(file.fd);
    exported.delete(serial);
    this.serials.delete(address);
  }

  close(): void {
    for (const address of this.serials.keys()) this.revoke(address);
  }

  private export(address: number, pool: number): Uint8Array {
    const serial = cached(this.serials, address, () => {
      const allocation = this.memory.allocationAt(address) as Allocation;
      const file = createSharedFile(alignUp(allocation.size, PAGE_BYTES), pool);
      this.memory.overlay(allocation, file.fd);
      exported.set(++serials, { pid: this.pid, allocation, file });
      return serials;
    });
    return u64(OWN_MARK, serial, 0, 0);
  }
}

function find(mark: number, serial: number): Export {
  if (mark !== OWN_MARK) throw errors.foreignIpcHandle();
  const found = exported.get(serial);
  // We may not have heard yet that the process has ended.
  if (!found || !isAlive(found.pid)) throw errors.staleIpcHandle();
  return found;
}
