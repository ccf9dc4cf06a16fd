/** The advice that a program gives about managed memory. No page ever moves, so it is only kept, to be asked about. */

import { isInArena } from '../common/addresses.js';
import type { Grain } from '../common/grain.js';
import { readProcess } from '../common/libc.js';
import { type AddressRange, alignUp, contains, overlaps } from '../common/ranges.js';
import type { Device } from '../gpu/contract.js';
import { isGpu, listAgents } from './agents.js';
import { Status, SvmAttribute, SvmGrain } from './hsa.js';
import { PAGE_BYTES } from './pools.js';
import { refuse } from './protocol.js';

interface Span extends AddressRange {
  readonly value: number;
}

/** A key is an attribute or, for an agent's access, that agent's handle made negative. No two spans of a key overlap. */
type Advice = Map<number, Span[]>;

const { AGENT_ACCESSIBLE, AGENT_ACCESSIBLE_IN_PLACE, AGENT_NO_ACCESS, ACCESS_QUERY } = SvmAttribute;
const { GLOBAL_FLAG, PREFERRED_LOCATION, PREFETCH_LOCATION, MIGRATION_GRANULARITY, GPU_EXEC } = SvmAttribute;

/** The driver moves 2 to this power pages at a time, unless it is told otherwise. */
const DEFAULT_GRANULARITY = 9;

function pagesOf(address: number, size: number): AddressRange {
  if (size === 0 || !Number.isSafeInteger(address + size)) refuse(Status.INVALID_ARGUMENT);
  return { start: address - (address % PAGE_BYTES), end: alignUp(address + size, PAGE_BYTES) };
}

function paint(advice: Advice, key: number, span: Span): void {
  const rest = (advice.get(key) ?? []).flatMap((old) => [
    { ...old, end: Math.min(old.end, span.start) },
    { ...old, start: Math.max(old.start, span.end) },
  ]);
  advice.set(key, [...rest.filter(({ start, end }) => start < end), span]);
}

/** Returns undefined unless all the pages agree. */
function valueIn(advice: Advice, key: number, pages: AddressRange, unset: number): number | undefined {
  const spans = (advice.get(key) ?? []).filter((span) => overlaps(span, pages));
  const bytes = spans.reduce((sum, { start, end }) => sum + Math.min(end, pages.end) - Math.max(start, pages.start), 0);
  const values = [...spans.map(({ value }) => value), ...(bytes < pages.end - pages.start ? [unset] : [])];
  return values.every((value) => value === values[0]) ? values[0] : undefined;
}

export class ManagedMemory {
  /** The keys are the addresses of managed allocations. */
  private readonly inArena = new Map<number, Advice>();
  private readonly elsewhere: Advice = new Map();

  constructor(
    private readonly device: Device,
    private readonly pid: number,
  ) {}

  add(address: number): void {
    this.inArena.set(address, new Map());
  }

  delete(address: number): void {
    this.inArena.delete(address);
  }

  set(address: number, size: number, attribute: number, value: number): void {
    const pages = pagesOf(address, size);
    const advice = this.adviceFor(pages) ?? refuse(Status.ERROR);
    if (attribute >= AGENT_ACCESSIBLE && attribute <= AGENT_NO_ACCESS) {
      if (isGpu(this.agent(value)) && attribute !== AGENT_NO_ACCESS && advice === this.elsewhere) this.admit(pages);
      paint(advice, -value, { ...pages, value: attribute });
      return;
    }
    if (attribute > GPU_EXEC || attribute === PREFETCH_LOCATION) refuse(Status.INVALID_ARGUMENT);
    if (attribute === GLOBAL_FLAG && value >= SvmGrain.INDETERMINATE) refuse(Status.INVALID_ARGUMENT);
    if (attribute === PREFERRED_LOCATION && value !== 0) this.agent(value);
    paint(advice, attribute, { ...pages, value });
  }

  /** Returns an attribute and its value. The answer about an agent's access is itself an attribute. */
  get(address: number, size: number, attribute: number, agent: number): [attribute: number, value: number] {
    const pages = pagesOf(address, size);
    const advice = this.adviceFor(pages) ?? refuse(Status.ERROR);
    if (attribute === ACCESS_QUERY) {
      const isOpen = !isGpu(this.agent(agent)) || this.device.memory.pageableOwner !== undefined;
      const access = valueIn(advice, -agent, pages, isOpen ? AGENT_ACCESSIBLE : AGENT_NO_ACCESS) ?? AGENT_NO_ACCESS;
      // Of the CPU, the driver keeps only whether it has access.
      return [access === AGENT_ACCESSIBLE_IN_PLACE && !isGpu(agent) ? AGENT_ACCESSIBLE : access, agent];
    }
    if (attribute > GPU_EXEC) refuse(Status.INVALID_ARGUMENT);
    const unset = attribute === MIGRATION_GRANULARITY ? DEFAULT_GRANULARITY : 0;
    const mixed = attribute === GLOBAL_FLAG ? SvmGrain.INDETERMINATE : unset;
    return [attribute, valueIn(advice, attribute, pages, unset) ?? mixed];
  }

  /** `pooled` is the grain that the pools know of there. Memory that takes advice is fine-grained until it is told. */
  grainAt(address: number, pooled: Grain | undefined): Grain {
    const { memory } = this.device;
    const managed = this.inArena.get(pooled?.start ?? 0);
    if (pooled && !managed) return pooled;
    const admitted = memory.inventory().mapped.find((range) => contains(range, address));
    const page = pagesOf(address, 1);
    const isOrdinary = !isInArena(address) && memory.pageableOwner !== undefined;
    const whole = pooled ?? admitted;
    if (!whole) return { ...page, isFixed: false };
    const spans = (managed ?? this.elsewhere).get(GLOBAL_FLAG) ?? [];
    const edges = [whole, ...spans].flatMap(({ start, end }) => [start, end]);
    const isCoarse = spans.some((span) => contains(span, address) && span.value === SvmGrain.COARSE_GRAINED);
    return {
      start: Math.max(...edges.filter((edge) => edge <= address)),
      end: Math.min(...edges.filter((edge) => edge > address)),
      fineMemory: isCoarse ? undefined : isOrdinary ? 'host' : 'managed',
      isFixed: false,
    };
  }

  /** As on hardware, a prefetch of memory that takes no advice does not fail. */
  prefetch(address: number, size: number, agent: number): void {
    const pages = pagesOf(address, size);
    const advice = this.adviceFor(pages);
    if (advice) paint(advice, PREFETCH_LOCATION, { ...pages, value: agent });
  }

  private agent(handle: number): number {
    return listAgents(this.device).includes(handle) ? handle : refuse(Status.INVALID_AGENT);
  }

  /** Device and pinned memory take no advice, and nor do addresses with nothing at them. */
  private adviceFor({ start, end }: AddressRange): Advice | undefined {
    const { memory } = this.device;
    if (isInArena(start)) {
      return memory.holds(start, end - start) ? this.inArena.get(memory.allocationAt(start)?.address ?? 0) : undefined;
    }
    return [start, end - 1].every((at) => readProcess(this.pid, at, new Uint8Array(1))) ? this.elsewhere : undefined;
  }

  /** Kernels reach these pages as they do registered memory. HIP 7 keeps its `__managed__` variables in such. */
  private admit(pages: AddressRange): void {
    const { memory } = this.device;
    const isMapped = memory.inventory().mapped.some(({ start, end }) => start === pages.start && end === pages.end);
    if (!isMapped && memory.pageableOwner === undefined) memory.mapHost(this.pid, pages);
  }
}
