/** The statements of a kernel that keeps its values, and which of them a program instance is at. See table.ts. */
import { posix } from 'node:path';
import { cached } from '../../common/collections.js';
import type { Wave } from '../../gpu/contract.js';
import type { BreakpointSite, CodeSymbols, FunctionSymbol, SourceFile, SourcePosition } from '../symbols/model.js';
import { fileMatcher } from '../symbols/source-text.js';
import type { CallEntry, MarkerEntry, Table } from './table.js';

/** One instruction lies between a marker's first barrier and its stop. */
const BYTES_BEFORE_STOP = 4;

/** From its stop on, this many bytes are sure to hold the marker's note of its number, and nothing of the next one. */
const BYTES_OF_NOTE = 28;

export interface Call extends Omit<CallEntry, 'caller' | 'file'> {
  readonly file: SourceFile;
  readonly symbol: FunctionSymbol;
  readonly caller?: Marker;
}

export interface Marker extends Omit<MarkerEntry, 'call' | 'callee'> {
  readonly call: Call;
  readonly callee?: Call;
  readonly position: SourcePosition;
}

/** Whether a step may end there. */
export function isStatement({ kind }: Marker): boolean {
  return kind === 'first' || kind === 'statement' || kind === 'exit';
}

/** The marker, and then those of the calls that led to it. */
export function stackOf(marker: Marker): Marker[] {
  return marker.call.caller ? [marker, ...stackOf(marker.call.caller)] : [marker];
}

/** The first wave of a program instance stops and steps for all of them. */
export function isLeader({ indexInGroup }: Wave): boolean {
  return indexInGroup === 0;
}

export class Markers {
  /** By the address on the device. */
  readonly stops: ReadonlyMap<number, Marker>;
  private readonly calls = new Map<number, Call>();
  private readonly markers = new Map<number, Marker>();
  private readonly entryStop: number;

  constructor(
    readonly table: Table,
    private readonly code: CodeSymbols,
  ) {
    this.stops = new Map(Array.from(table.stops, ([own, number]) => [own + code.loadBias, this.marker(number)]));
    this.entryStop = this.stopsOf(({ kind }) => kind === 'entry')[0];
  }

  stopsOf(isWanted: (marker: Marker) => boolean): number[] {
    return [...this.stops].flatMap(([address, marker]) => (isWanted(marker) ? [address] : []));
  }

  /** The stop that a wave is about to come to, if the whole program instance has finished the statement before. */
  stopAhead(wave: Wave): number | undefined {
    const address = wave.pc + BYTES_BEFORE_STOP;
    return this.stops.has(address) && !wave.atBarrier ? address : undefined;
  }

  /** The marker that a wave's program instance has passed last. */
  current(wave: Wave): Marker {
    const from = this.stopAhead(wave) ?? wave.pc;
    for (let back = 0; back < BYTES_OF_NOTE; back += 4) {
      const marker = this.stops.get(from - back);
      if (marker) return marker;
    }
    // Until the first note is made, spare memory holds what an earlier program instance has left.
    const hasStarted = wave.depth > 0 || wave.pc > this.entryStop;
    const note = hasStarted ? readSpare(wave, 0, 4) : undefined;
    const number = note ? Buffer.from(note).readUInt32LE() : 0;
    return this.marker(number < this.table.markers.length ? number : 0);
  }

  /** A line between statements slides to the next, and one of a function's heading to its first. */
  lineSites(file: string, line: number): BreakpointSite[] {
    const isNamed = fileMatcher(file);
    return this.sitesOf(({ kind, call, line: own }) => {
      if ((kind !== 'first' && kind !== 'statement') || line < call.line || !isNamed(call.file)) return false;
      const holder = call.statements.find(([, last]) => line <= last);
      return holder?.[0] === own && (kind === 'first' || line >= call.statements[0][0]);
    });
  }

  functionSites(name: string, file?: string): BreakpointSite[] {
    const isNamed = file === undefined ? undefined : fileMatcher(file);
    return this.sitesOf(
      ({ kind, call }) =>
        kind === 'first' && [call.name, call.symbol.linkageName].includes(name) && isNamed?.(call.file) !== false,
    );
  }

  private sitesOf(isWanted: (marker: Marker) => boolean): BreakpointSite[] {
    return [...this.stops]
      .filter(([, marker]) => isWanted(marker))
      .map(([address, { call, position }]) => ({ address, function: call.symbol, position }));
  }

  private marker(number: number): Marker {
    return cached(this.markers, number, () => {
      const entry = this.table.markers[number];
      const call = this.call(entry.call);
      const callee = entry.callee !== undefined && this.table.calls[entry.callee] ? this.call(entry.callee) : undefined;
      return { ...entry, call, callee, position: { file: call.file, line: entry.line } };
    });
  }

  private call(number: number): Call {
    return cached(this.calls, number, () => {
      const entry = this.table.calls[number];
      const caller = entry.caller === undefined ? undefined : this.marker(entry.caller);
      const file = this.fileNamed(entry.file);
      return { ...entry, file, caller, symbol: this.symbolOf(number, file) };
    });
  }

  private fileNamed(path: string): SourceFile {
    const described = this.code.sourceFiles(path).at(0);
    return { ...described, name: posix.basename(path), path: described?.path ?? path };
  }

  private symbolOf(number: number, file: SourceFile): FunctionSymbol {
    const { calls, markers } = this.table;
    const { name, line, caller } = calls[number];
    const { code } = this;
    const [kernel] = code.image.codeObject.kernels;
    const { entry, ranges } = code.functionsNamed(kernel?.name ?? name)[0] ?? { entry: code.loadBias, ranges: [] };
    const isKernel = caller === undefined;
    const [first] = [...this.table.stops].filter(
      ([, at]) => markers[at].kind === 'first' && markers[at].call === number,
    );
    return {
      name,
      signature: name,
      linkageName: (isKernel && kernel?.name) || name,
      isKernel,
      isOptimized: false,
      isInlined: !isKernel,
      entry,
      ranges,
      bodyStart: first ? first[0] + code.loadBias : entry,
      declaredAt: { file, line },
      code,
    };
  }
}

export function readSpare(wave: Wave, offset: number, length: number): Uint8Array | undefined {
  return wave.read('local', wave.dispatch.localBytes + offset, length, 0);
}
