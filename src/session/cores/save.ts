/** Writes a core. It asks the device only what the debugger could, so the arena's layout never reaches the file. */
import { cached } from '../../common/collections.js';
import { hex } from '../../common/hex.js';
import { type AddressRange, alignUp } from '../../common/ranges.js';
import { replaceFile } from '../../common/replace-file.js';
import type { Allocation, Device, Dispatch, Fault, GlobalMemory, Wave } from '../../gpu/contract.js';
import { FIRST_ACCUMULATOR } from '../../isa/registers.js';
import type { LoadedCode } from '../../runtime/contract.js';
import { dataMappings } from '../../runtime/process-memory.js';
import { hostTypeSections } from '../../source/symbols/host-types.js';
import { CoreWriter } from './container.js';
import type * as Format from './format.js';
import { MOST_TYPE_BYTES, SAVED_SCALARS } from './format.js';

const PAGE_BYTES = 4096;
const LOCAL_GRANULE = 16;

export interface CoreContents {
  readonly command: string;
  /** The host program, if there is one. */
  readonly executable?: string;
  readonly cause: Format.CoreIndex['cause'];
  /** Paused. */
  readonly device?: Device;
  readonly code: readonly LoadedCode[];
  /** The text of source files, by path. */
  readonly sources: ReadonlyMap<string, string>;
  readonly focus?: { readonly wave: Wave; readonly lane: number };
  faultOf(wave: Wave): Fault | undefined;
  laneOf?(wave: Wave): number | undefined;
}

function pick<T, K extends keyof T>(whole: T, ...keys: K[]): Pick<T, K> {
  return Object.fromEntries(keys.map((key) => [key, whole[key]])) as Pick<T, K>;
}

function allocationEntry(allocation: Allocation): Format.AllocationEntry {
  return pick(allocation, 'address', 'size', 'kind');
}

function dispatchEntry(dispatch: Dispatch): Format.DispatchEntry {
  return {
    ...pick(dispatch, 'id', 'agentId', 'queueId', 'packetId', 'header', 'dimensions', 'gridSize', 'groupSize'),
    ...pick(dispatch, 'localBytes', 'spareBytes', 'privateBytes', 'stackBytes', 'descriptorAddress', 'entryAddress'),
    ...pick(dispatch, 'packetAddress', 'queueAddress', 'kernargAddress', 'completionSignal'),
  };
}

function vectorRegisters({ registerCounts: { vector, accumulator } }: Wave): number[] {
  return Array.from({ length: vector + accumulator }, (_, row) =>
    row < vector ? row : FIRST_ACCUMULATOR + row - vector,
  );
}

function staleRegisters(wave: Wave): Format.WaveEntry['stale'] {
  const scalar = SAVED_SCALARS.flatMap((index, place) => (wave.isStale?.('scalar', index) ? [place] : []));
  const vector = vectorRegisters(wave).flatMap((index, row) => (wave.isStale?.('vector', index) ? [row] : []));
  return scalar.length + vector.length > 0 ? { scalar, vector } : undefined;
}

function registersOf(wave: Wave): Uint8Array {
  const vectors = vectorRegisters(wave);
  const words = new Uint32Array(SAVED_SCALARS.length + vectors.length * wave.size);
  words.set(SAVED_SCALARS.map((index) => wave.scalar(index)));
  let at = SAVED_SCALARS.length;
  for (const index of vectors) {
    for (let lane = 0; lane < wave.size; lane++) words[at++] = wave.vector(index, lane);
  }
  return new Uint8Array(words.buffer);
}

/** A wave reaches all of `stackBytes` only once its stack has outgrown `privateBytes`. */
function scratchOf(wave: Wave): Uint8Array {
  const read = (laneBytes: number): Uint8Array | undefined =>
    wave.read('private_wave', 0, alignUp(laneBytes, 4) * wave.size, 0);
  return read(wave.dispatch.stackBytes) ?? read(wave.dispatch.privateBytes) ?? new Uint8Array();
}

function switchedOffLanes(wave: Wave): Format.WaveEntry['switchedOff'] {
  const places = new Map<string, { lanes: bigint; pc: number; depth: number }>();
  for (let lane = 0; lane < wave.usedLanes; lane++) {
    const place = wave.switchedOffAt(lane);
    if (!place) continue;
    const { pc, depth } = place;
    cached(places, `${pc} ${depth}`, () => ({ lanes: 0n, pc, depth })).lanes |= 1n << BigInt(lane);
  }
  return Array.from(places.values(), (place) => ({ ...place, lanes: hex(place.lanes) }));
}

function waveEntry(writer: CoreWriter, wave: Wave, contents: CoreContents): Format.WaveEntry {
  const fault = contents.faultOf(wave);
  return {
    ...pick(wave, 'id', 'indexInGroup', 'size', 'usedLanes', 'registerCounts', 'atBarrier', 'pc', 'depth'),
    registers: writer.add(registersOf(wave)),
    scratch: writer.add(scratchOf(wave)),
    calls: wave.calls().map((call) => ({
      ...pick(call, 'returnAddress', 'stackPointer', 'framePointer'),
      firstArgument: hex(call.firstArgument),
      exec: hex(call.exec),
    })),
    switchedOff: switchedOffLanes(wave),
    stale: staleRegisters(wave),
    fault: fault?.kind === 'memory' ? { ...withoutOtherLanes(fault), address: hex(fault.address) } : fault,
    lane: contents.laneOf?.(wave),
  };
}

function deviceEntry(writer: CoreWriter, device: Device, contents: CoreContents): Format.DeviceEntry {
  const groups = new Map<string, Wave[]>();
  for (const wave of device.waves()) cached(groups, `${wave.dispatch.id} ${wave.groupId}`, () => []).push(wave);
  return {
    target: device.target.name + device.target.idSuffix,
    ...pick(device, 'computeUnits', 'gpus', 'firstAgentId'),
    queues: device
      .queues()
      .map((queue) => pick(queue, 'id', 'agentId', 'ringAddress', 'ringBytes', 'readIndex', 'writeIndex')),
    dispatches: device.dispatches().map(dispatchEntry),
    groups: Array.from(groups.values(), (waves) => {
      const [first] = waves;
      const { localBytes, spareBytes = 0 } = first.dispatch;
      const local = first.read('local', 0, alignUp(localBytes + spareBytes, LOCAL_GRANULE), 0);
      return {
        dispatch: first.dispatch.id,
        id: first.groupId,
        local: writer.add(local ?? new Uint8Array()),
        waves: waves.map((wave) => waveEntry(writer, wave, contents)),
      };
    }),
  };
}

function pagesOf({ start, end }: AddressRange): AddressRange {
  return { start: start - (start % PAGE_BYTES), end: alignUp(Math.max(end, start + 1), PAGE_BYTES) };
}

/** Sorts the ranges, and joins those that touch. */
function joined(ranges: readonly AddressRange[]): AddressRange[] {
  const result: { start: number; end: number }[] = [];
  for (const range of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && range.start <= last.end) last.end = Math.max(last.end, range.end);
    else result.push({ ...range });
  }
  return result;
}

type MemoryEntries = Pick<Format.CoreIndex, 'allocations' | 'freed' | 'hostMemory'>;

function memoryEntries(writer: CoreWriter, memory: GlobalMemory): MemoryEntries {
  const { allocations, freed, mapped } = memory.inventory();
  const onHost = memory.pageableOwner === undefined ? mapped : dataMappings(memory.pageableOwner);
  const blobOf = ({ start, end }: AddressRange, parts: readonly AddressRange[]): Format.Blob =>
    writer.addSparse(
      end - start,
      parts.map((part) => ({ start: part.start - start, end: part.end - start })),
      (at, length) => memory.view(start + at, length) ?? memory.read(start + at, length) ?? new Uint8Array(length),
    );
  // A program can unmap what it has registered.
  const isThere = ({ start, end }: AddressRange): boolean => Boolean(memory.read(start, 1) && memory.read(end - 1, 1));
  return {
    allocations: allocations
      .toSorted((a, b) => a.address - b.address)
      .map((allocation) => {
        const pages = pagesOf({ start: allocation.address, end: allocation.address + allocation.size });
        return { ...allocationEntry(allocation), bytes: blobOf(pages, memory.touchedParts(pages)) };
      }),
    freed: freed.map(allocationEntry),
    hostMemory: joined(onHost.map(pagesOf).filter(isThere)).map((range) => ({
      address: range.start,
      bytes: blobOf(range, [range]),
    })),
  };
}

export function saveCore(path: string, contents: CoreContents): void {
  const { command, cause, device, code, sources, focus } = contents;
  replaceFile(path, (fd) => {
    const writer = new CoreWriter(fd);
    writer.finish({
      command,
      cause,
      focus: focus && { wave: focus.wave.id, lane: focus.lane },
      device: device && deviceEntry(writer, device, contents),
      ...(device ? memoryEntries(writer, device.memory) : { allocations: [], freed: [], hostMemory: [] }),
      code: code.map(({ uri, loadBias, range, isInternal, codeObject }) => ({
        ...{ uri, loadBias, isInternal, start: range.start, end: range.end },
        elf: writer.add(codeObject.source.read()),
      })),
      sources: Array.from(sources, ([source, text]) => ({ path: source, text: writer.add(Buffer.from(text)) })),
      hostTypes: hostTypeSections(
        code.map(({ codeObject }) => codeObject),
        contents.executable,
        MOST_TYPE_BYTES,
      ).map((sections) => Array.from(sections, ([name, bytes]) => ({ name, bytes: writer.add(bytes) }))),
    });
  });
}

function withoutOtherLanes({ accesses: _, ...fault }: Fault & { kind: 'memory' }): Fault & { kind: 'memory' } {
  return fault;
}
