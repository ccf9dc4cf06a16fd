/** Names the functions and variables of a host process, from the symbol tables of the files that it has mapped. */
import { demangle } from '../../binary/demangle.js';
import { ElfFile, SegmentType } from '../../binary/elf.js';
import { Source } from '../../binary/source.js';
import { cached, lastAtOrBefore } from '../../common/collections.js';
import { UserError } from '../../common/user-error.js';
import { type FileMapping, fileMappings } from '../../runtime/process-memory.js';
import type { NamedRange } from './image.js';
import type { ElfSymbolAt } from './model.js';

const PAGE_BYTES = 4096;

/** An array of pointers asks for one name after another, and the process maps little in such a time. */
const FRESH_MILLISECONDS = 50;

export class HostSymbols {
  /** The start of each file's image, by rising address. */
  private images: FileMapping[] = [];
  private readAt = Number.NEGATIVE_INFINITY;
  private readonly tables = new Map<string, NamedRange[]>();

  constructor(readonly pid: number) {}

  symbolAt(address: number): ElfSymbolAt | undefined {
    if (performance.now() > this.readAt + FRESH_MILLISECONDS) {
      this.images = fileMappings(this.pid).filter(({ offset, path }) => offset === 0 && !path.startsWith('/dev/'));
      this.readAt = performance.now();
    }
    const image = this.images[lastAtOrBefore(this.images, address, ({ start }) => start)];
    if (!image) return undefined;
    const table = cached(this.tables, `${image.inode} ${image.path}`, () => tableOf(image.path));
    const own = address - image.start;
    const symbol = table[lastAtOrBefore(table, own, ({ start }) => start)];
    if (!symbol || own >= symbol.end) return undefined;
    return { name: demangle(symbol.name), linkageName: symbol.name, offset: own - symbol.start };
  }
}

/** Addresses count from the start of the image. A file that has gone, or is no ELF file, has no symbols. */
function tableOf(path: string): NamedRange[] {
  try {
    const { segments, symbols } = new ElfFile(Source.fromFile(path));
    const lowest = segments.find(({ type }) => type === SegmentType.load)?.address ?? 0;
    const base = lowest - (lowest % PAGE_BYTES);
    return symbols
      .filter(({ kind, sectionIndex, size }) => kind !== 'other' && sectionIndex !== 0 && size > 0)
      .map(({ name, value, size }) => ({ name, start: value - base, end: value - base + size }))
      .sort((a, b) => a.start - b.start);
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}
