/** Turns the return addresses of a host thread into frames, without gdb. */
import { basename } from 'node:path';
import { demangle } from '../../binary/demangle.js';
import { ElfFile, SegmentType } from '../../binary/elf.js';
import { Source } from '../../binary/source.js';
import { cached, lazy } from '../../common/collections.js';
import { contains } from '../../common/ranges.js';
import { Tag } from '../../dwarf/constants.js';
import { DebugInfo } from '../../dwarf/debug-info.js';
import type { Unit } from '../../dwarf/die.js';
import { qualifiedName } from '../../dwarf/names.js';
import { Sections } from '../../dwarf/sections.js';
import type { Callers } from '../../runtime/contract.js';
import { type FileMapping, fileMappings } from '../../runtime/process-memory.js';
import type { PythonFrame } from '../../runtime/triton/model.js';
import { callPosition } from '../symbols/image.js';
import { LineIndex } from '../symbols/line-index.js';
import { markLibraryFrames } from './library-frames.js';
import type { SymbolizedFrame } from './model.js';
import { ifReadable } from './readable.js';
import { columnOf, isInToolchain } from './symbolize.js';

const STAND_IN = /\/lib(hsa-runtime64|wavebreak-hip-calls)\.so[^/]*$/;
const SANITIZER = /\/lib(clang_rt\.)?[atm]san[.-][^/]*$/;
const RUNTIME = /\/lib(amdhip64|omptarget|omp|amdocl64)[.][^/]*$/;
const C_LIBRARY = /\/(lib(c|pthread|stdc\+\+)[.-]|ld-linux)[^/]*$/;

/** A stack's symbols are read only if they are asked for, which may be after the process has gone. */
export interface HostStack {
  /** These are the files of the frames outside wavebreak's own libraries, innermost first. */
  readonly files: readonly string[];
  /** Returns the frames from the program's call of the runtime outwards. The runtime's own threads have none. */
  frames(): readonly SymbolizedFrame[];
  /** Returns the runtime's function that the program called, if its name is exported. */
  entry(): string | undefined;
}

export function isRuntimeFile(path: string): boolean {
  return RUNTIME.test(path) || STAND_IN.test(path);
}

export function isCLibrary(path: string): boolean {
  return C_LIBRARY.test(path);
}

export function pythonStack(stack: readonly PythonFrame[]): HostStack {
  const frames = stack.map(({ file, line, function: name }) => ({
    function: name,
    position: { file: { path: file, name: basename(file) }, line },
    module: file,
    offset: 0,
  }));
  return { files: stack.map(({ file }) => file), frames: () => frames, entry: () => undefined };
}

class HostFile {
  private readonly elf?: ElfFile;
  private readonly lines = new Map<Unit, LineIndex | undefined>();
  private readonly debugInfo = lazy(() => new DebugInfo(new Sections((name) => this.elf?.sectionData(name))));

  constructor(readonly path: string) {
    this.elf = ifReadable(() => new ElfFile(Source.fromFile(path)));
  }

  framesAt(fileOffset: number): SymbolizedFrame[] {
    const segment = ifReadable(() => this.elf?.segments)?.find(
      ({ type, offset, fileSize }) =>
        type === SegmentType.load && fileOffset >= offset && fileOffset < offset + fileSize,
    );
    const frame = { module: this.path, offset: fileOffset + (segment ? segment.address - segment.offset : 0) };
    const described = ifReadable(() => this.described(frame));
    return described?.length ? described : [{ ...frame, function: ifReadable(() => this.symbolAt(frame.offset)) }];
  }

  private symbolAt(address: number): string | undefined {
    const symbol = this.elf?.symbols.find(
      ({ kind, value, size }) => kind === 'function' && address >= value && address < value + size,
    );
    return symbol && demangle(symbol.name);
  }

  private described(frame: SymbolizedFrame): SymbolizedFrame[] {
    const info = this.debugInfo();
    const unit = info?.unitAt(frame.offset);
    if (!info || !unit) return [];
    const lines = cached(this.lines, unit, () => {
      const table = unit.lineTable();
      return table && new LineIndex(table);
    });
    const span = lines?.at(frame.offset);
    const dies = info.scopesAt(frame.offset).filter(({ tag }) => tag !== Tag.lexicalBlock);
    // gcc defines a lambda inside its function, where no search by address looks.
    return (dies.length > 0 ? dies.reverse() : [undefined]).map((die, level) => ({
      ...frame,
      function: (die && qualifiedName(die)) ?? this.symbolAt(frame.offset),
      position: level > 0 ? callPosition(dies[level - 1]) : span && { file: span.file, line: span.line },
      column: columnOf(lines, frame.offset, dies[level - 1]),
    }));
  }
}

export class HostStacks {
  private mappings: readonly FileMapping[] = [];
  private readonly files = new Map<string, HostFile>();
  private readonly stacks = new Map<string, HostStack>();

  constructor(private readonly pid: number | undefined) {}

  /** Call this while the thread is alive. Equal callers give the same object. */
  stackOf(callers: Callers): HostStack {
    return cached(this.stacks, callers.join(), () => {
      if (this.pid !== undefined && !callers.every((address) => this.mappingAt(address))) {
        // A process that has gone has none, and its last calls may be heard of only then.
        const mappings = fileMappings(this.pid);
        if (mappings.length > 0) this.mappings = mappings;
      }
      // A sanitizer replaces `backtrace`, whose frame then comes first, and may lie in the program's own file.
      const ours = callers.findIndex((address) => STAND_IN.test(this.mappingAt(address)?.path ?? ''));
      const calls = callers.slice(Math.max(ours, 0)).flatMap((address) => {
        const mapping = this.mappingAt(address);
        if (!mapping || STAND_IN.test(mapping.path) || SANITIZER.test(mapping.path)) return [];
        const file = cached(this.files, mapping.path, () => new HostFile(mapping.path));
        // The byte before a return address is in the call.
        return [{ file, offset: address - 1 - mapping.start + mapping.offset }];
      });
      const files = calls.map(({ file }) => file.path);
      const isProgramFile = (path: string): boolean => !isRuntimeFile(path) && !isCLibrary(path);
      const first = files.findIndex(isProgramFile);
      const frames = lazy(() => {
        const own = calls.filter(({ file }) => isProgramFile(file.path));
        const all = own.flatMap(({ file, offset }) => file.framesAt(offset));
        // HIP's header wraps some of its functions.
        const start = all.findIndex((frame) => !frame.position || !isInToolchain(frame));
        const end = all.findIndex((frame) => frame.function === 'main') + 1 || undefined;
        return markLibraryFrames(all.slice(Math.max(start, 0), end));
      });
      const entry = lazy(() => calls[first - 1]?.file.framesAt(calls[first - 1].offset)[0].function);
      return { files, frames, entry };
    });
  }

  /** Equal frames give the same object. */
  ofPython(frames: readonly PythonFrame[]): HostStack {
    return cached(this.stacks, JSON.stringify(frames), () => pythonStack(frames));
  }

  private mappingAt(address: number): FileMapping | undefined {
    return this.mappings.find((mapping) => contains(mapping, address));
  }
}
