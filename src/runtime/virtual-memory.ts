/**
 * HSA's virtual memory API. A handle is memory with no address, and a mapping shows it in a part of a reservation. A
 * mapping is an allocation of the arena for as long as any agent has access to it.
 *
 * The contents of a handle with one such mapping are the arena's own pages, like any allocation's. At all other times, and
 * once it has been exported, they are in its file, which its mappings show as overlays.
 */

import { closeSync } from 'node:fs';
import { GRANULE_BYTES } from '../common/addresses.js';
import { type AddressRange, contains, overlaps } from '../common/ranges.js';
import type { Allocation, GlobalMemory } from '../gpu/contract.js';
import { isGpu } from './agents.js';
import type { Callers } from './contract.js';
import type { DeviceClient } from './device-client.js';
import { PointerType, Status } from './hsa.js';
import { kindOf, type Pools } from './pools.js';
import { refuse } from './protocol.js';
import { createSharedFile, openSharedFile, type SharedFile } from './shared-files.js';

const NO_ACCESS = 0;
/** This bit of a permission allows writing. */
const WRITE_ACCESS = 2;
/** Handles look like addresses, since HIP keeps them in its table of those. None lies in any process. */
const FIRST_HANDLE = 2 ** 52;

interface Handle {
  readonly id: number;
  readonly size: number;
  readonly pool: number;
  /** This is the `hsa_amd_memory_type_t`. */
  readonly type: number;
  readonly isImported: boolean;
  readonly mappings: Set<Mapping>;
  references: number;
  isShared: boolean;
  file?: SharedFile;
}

interface Mapping extends AddressRange {
  readonly handle: Handle;
  readonly callers: Callers;
  /** The keys are the agents that have any access. */
  readonly access: Map<number, number>;
  allocation?: Allocation;
}

function isGranular(value: number): boolean {
  return value > 0 && value % GRANULE_BYTES === 0;
}

export class VirtualMemory {
  private readonly memory: GlobalMemory;
  /** The keys of these two are starts. */
  private readonly reservations = new Map<number, AddressRange>();
  private readonly mappings = new Map<number, Mapping>();
  private readonly handles = new Map<number, Handle>();
  private nextHandle = FIRST_HANDLE;

  constructor(
    private readonly client: DeviceClient,
    private readonly pools: Pools,
    private readonly pid: number,
  ) {
    this.memory = client.device.memory;
  }

  reserve(size: number, alignment: number): number {
    if (size === 0 || (alignment > 0 && !Number.isInteger(Math.log2(alignment)))) refuse(Status.INVALID_ARGUMENT);
    const start = this.memory.reserve(size, alignment) ?? refuse(Status.OUT_OF_RESOURCES);
    this.reservations.set(start, { start, end: start + size });
    return start;
  }

  unreserve(start: number, size: number): void {
    const reservation = this.reservations.get(start) ?? refuse(Status.INVALID_ALLOCATION);
    if (reservation.end !== start + size) refuse(Status.INVALID_ARGUMENT);
    if (this.isInUse(reservation)) refuse(Status.RESOURCE_FREE);
    this.reservations.delete(start);
    this.memory.unreserve(start);
  }

  create(pool: number, size: number, type: number): number {
    const kind = kindOf(pool);
    if (!isGranular(size)) refuse(Status.INVALID_ARGUMENT);
    if (!this.memory.charge(kind, size)) refuse(Status.OUT_OF_RESOURCES);
    return this.add({ size, pool, type, isImported: false, isShared: false });
  }

  release(id: number): Promise<void> {
    const handle = this.handleOf(id);
    if (handle.references === 0) refuse(Status.INVALID_ALLOCATION);
    handle.references--;
    return this.dropIfUnused(handle);
  }

  retain(address: number): number {
    const { handle } = this.mappingAt(address);
    handle.references++;
    return handle.id;
  }

  poolAndTypeOf(id: number): [pool: number, type: number] {
    const { pool, type } = this.handleOf(id);
    return [pool, type];
  }

  map(start: number, size: number, id: number, callers: Callers): void {
    const handle = this.handles.get(id) ?? refuse(Status.INVALID_ARGUMENT);
    const range = { start, end: start + size };
    const isReserved = [...this.reservations.values()].some((each) => contains(each, start) && range.end <= each.end);
    const fits = isGranular(start) && isGranular(size) && size <= handle.size;
    if (!isReserved || !fits || this.isInUse(range)) refuse(Status.INVALID_ARGUMENT);
    const mapping = { ...range, handle, callers, access: new Map() };
    this.mappings.set(start, mapping);
    handle.mappings.add(mapping);
  }

  async unmap(start: number, size: number, callers: Callers): Promise<void> {
    const mappings = this.mappingsFrom(start, size);
    if (mappings.at(-1)?.end !== start + size) refuse(Status.INVALID_ALLOCATION);
    for (const mapping of mappings) {
      this.mappings.delete(mapping.start);
      mapping.handle.mappings.delete(mapping);
      await this.hide(mapping, callers);
      await this.dropIfUnused(mapping.handle);
    }
  }

  async setAccess(start: number, size: number, agent: number, permission: number, callers: Callers): Promise<void> {
    for (const mapping of this.mappingsFrom(start, size)) {
      if (permission === NO_ACCESS) mapping.access.delete(agent);
      else mapping.access.set(agent, permission);
      await (mapping.access.size > 0 ? this.show(mapping) : this.hide(mapping, callers));
      const isWritable = [...mapping.access].some(([each, given]) => isGpu(each) && given & WRITE_ACCESS);
      if (mapping.allocation && !this.client.closed) this.memory.setReadOnly(mapping.allocation, !isWritable);
    }
  }

  accessOf(address: number, agent: number): number {
    return this.mappingAt(address).access.get(agent) ?? NO_ACCESS;
  }

  /** Returns our descriptor of the handle's file. */
  async export(id: number): Promise<number> {
    const handle = this.handleOf(id);
    if (handle.isImported) refuse(Status.INCOMPATIBLE_ARGUMENTS);
    handle.isShared = true;
    const { fd } = this.fileOf(handle);
    const shown = this.allocationsOf(handle);
    for (const allocation of shown) this.memory.overlay(allocation, fd);
    for (const { address } of shown) await this.client.notify((observer) => observer.shared?.(address));
    return fd;
  }

  /** The memory goes on counting against the process that made it. */
  import(descriptor: number): number {
    const file = openSharedFile(this.pid, descriptor);
    return this.add({ size: file.size, pool: file.pool, type: 0, isImported: true, isShared: true, file });
  }

  close(): void {
    for (const { file } of this.handles.values()) if (file) closeSync(file.fd);
    this.handles.clear();
  }

  private add(properties: Omit<Handle, 'id' | 'mappings' | 'references'>): number {
    const id = this.nextHandle;
    this.nextHandle += properties.size;
    this.handles.set(id, { ...properties, id, mappings: new Set(), references: 1 });
    return id;
  }

  private handleOf(id: number): Handle {
    return this.handles.get(id) ?? refuse(Status.INVALID_ALLOCATION);
  }

  private fileOf(handle: Handle): SharedFile {
    handle.file ??= createSharedFile(handle.size, handle.pool);
    return handle.file;
  }

  private allocationsOf({ mappings }: Handle): Allocation[] {
    return [...mappings].flatMap(({ allocation }) => allocation ?? []);
  }

  private isInUse(range: AddressRange): boolean {
    return [...this.mappings.values()].some((mapping) => overlaps(mapping, range));
  }

  private mappingAt(address: number): Mapping {
    return [...this.mappings.values()].find((each) => contains(each, address)) ?? refuse(Status.INVALID_ALLOCATION);
  }

  /** Each has to begin where the last ends. */
  private mappingsFrom(start: number, size: number): Mapping[] {
    if (size === 0) refuse(Status.INVALID_ARGUMENT);
    const found: Mapping[] = [];
    for (let at = start; at < start + size; at = found[found.length - 1].end) {
      found.push(this.mappings.get(at) ?? refuse(Status.INVALID_ALLOCATION));
    }
    return found;
  }

  private async show(mapping: Mapping): Promise<void> {
    const { memory, client } = this;
    const { start, end, handle, callers } = mapping;
    if (mapping.allocation || client.closed) return;
    const allocation = memory.allocateAt(start, end - start, kindOf(handle.pool)) as Allocation;
    mapping.allocation = allocation;
    const shown = this.allocationsOf(handle);
    if (handle.isShared || shown.length > 1) for (const each of shown) memory.overlay(each, this.fileOf(handle).fd);
    else if (handle.file) memory.takeFrom(allocation, handle.file.fd);
    this.pools.noteMapped(start, handle.pool, PointerType.HSA_VMEM);
    const block = { ...allocation, callers, handle: { id: handle.id, size: handle.size }, isShared: handle.isShared };
    await client.notify((observer) => observer.allocated?.(block));
  }

  private async hide(mapping: Mapping, callers: Callers): Promise<void> {
    const { memory, client } = this;
    const { allocation, handle } = mapping;
    if (!allocation) return;
    await client.notify((observer) => observer.willFree?.(allocation.address, callers));
    if (client.closed) return;
    mapping.allocation = undefined;
    const isWanted = handle.references > 0 || handle.mappings.size > 0;
    if (isWanted && memory.touchedParts(mapping).length > 0) memory.saveTo(allocation, this.fileOf(handle).fd);
    this.pools.forgetMapped(allocation.address);
    memory.free(allocation.address);
  }

  private async dropIfUnused(handle: Handle): Promise<void> {
    if (handle.references > 0 || handle.mappings.size > 0 || !this.handles.delete(handle.id)) return;
    if (handle.file) closeSync(handle.file.fd);
    if (!handle.isImported) this.memory.charge(kindOf(handle.pool), -handle.size);
    await this.client.notify((observer) => observer.handleReleased?.(handle.id));
  }
}
