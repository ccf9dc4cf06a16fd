/** 64-bit little-endian ELF. Only the header is read up front. */
import { alignUp } from '../common/ranges.js';
import { type Compression, decompress } from './decompress.js';
import { errors } from './errors.js';
import { readWord, type Source } from './source.js';

export const Machine = { x86_64: 62, amdgpu: 224 } as const;
const SectionType = { symbols: 2, relocations: 4, note: 7, noBits: 8, dynamicSymbols: 11 } as const;
export const SectionFlag = { write: 1, allocate: 2, execute: 4, compressed: 0x800 } as const;
export const SegmentType = { load: 1, interpreter: 3 } as const;
export const SegmentFlag = { execute: 1, write: 2, read: 4 } as const;

const MAGIC = '\x7fELF';
const HEADER_BYTES = 64;
const SECTION_BYTES = 64;
const SEGMENT_BYTES = 56;
const SYMBOL_BYTES = 24;
const RELOCATION_BYTES = 24;
/** Stands in a 16-bit field whose real value is in section 0. */
const EXTENDED_INDEX = 0xffff;
const COMPRESSIONS: Record<number, Compression> = { 1: 'zlib', 2: 'zstd' };
const SYMBOL_KINDS: Record<number, ElfSymbol['kind']> = { 1: 'object', 2: 'function' };

export interface Section {
  readonly index: number;
  readonly name: string;
  readonly type: number;
  readonly flags: number;
  readonly address: number;
  readonly offset: number;
  readonly size: number;
  readonly link: number;
  readonly info: number;
}

export interface Segment {
  readonly type: number;
  readonly flags: number;
  readonly offset: number;
  readonly address: number;
  readonly fileSize: number;
  readonly memorySize: number;
  readonly alignment: number;
}

export interface ElfSymbol {
  readonly name: string;
  /** The address before loading. */
  readonly value: number;
  readonly size: number;
  readonly kind: 'function' | 'object' | 'other';
  readonly binding: 'local' | 'global' | 'weak';
  /** It is 0 if the symbol is undefined, and `ABSOLUTE_SECTION` if its value is no address. */
  readonly sectionIndex: number;
}

export const ABSOLUTE_SECTION = 0xfff1;

export interface Relocation {
  readonly offset: number;
  readonly type: number;
  readonly symbol?: ElfSymbol;
  readonly addend: bigint;
}

export interface Note {
  readonly owner: string;
  readonly type: number;
  readonly data: Buffer;
}

/** ELF that `ElfFile` reads: 64-bit and little-endian. */
export function isElf64(source: Source): boolean {
  return source.startsWith(`${MAGIC}\x02\x01`);
}

function records<T>(table: Buffer, size: number, parse: (at: number, index: number) => T): T[] {
  return Array.from({ length: Math.floor(table.length / size) }, (_, index) => parse(index * size, index));
}

export class ElfFile {
  readonly type: number;
  readonly machine: number;
  readonly abiVersion: number;
  readonly flags: number;
  private readonly header: Buffer;
  private sectionList?: Section[];
  private readonly contents = new Map<Section, Buffer>();
  private readonly symbolTables = new Map<Section, ElfSymbol[]>();

  constructor(readonly source: Source) {
    if (!isElf64(source)) throw errors.notElf(source.name);
    this.header = source.read(0, HEADER_BYTES);
    this.abiVersion = this.header[8];
    this.type = this.header.readUInt16LE(16);
    this.machine = this.header.readUInt16LE(18);
    this.flags = this.header.readUInt32LE(48);
  }

  get sections(): readonly Section[] {
    this.sectionList ??= this.readSections();
    return this.sectionList;
  }

  get segments(): readonly Segment[] {
    const table = this.source.read(readWord(this.header, 32), this.header.readUInt16LE(56) * SEGMENT_BYTES);
    return records(table, SEGMENT_BYTES, (at) => ({
      type: table.readUInt32LE(at),
      flags: table.readUInt32LE(at + 4),
      offset: readWord(table, at + 8),
      address: readWord(table, at + 16),
      fileSize: readWord(table, at + 32),
      memorySize: readWord(table, at + 40),
      alignment: readWord(table, at + 48),
    }));
  }

  section(name: string): Section | undefined {
    return this.sections.find((section) => section.name === name);
  }

  /** A section's bytes as stored, still unread. */
  sectionSource(section: Section): Source {
    return section.type === SectionType.noBits
      ? this.source.slice(0, 0)
      : this.source.slice(section.offset, section.size);
  }

  /** The bytes of the section of that name, decompressed if need be. They are read once. */
  sectionData(name: string): Buffer | undefined {
    const section = this.section(name);
    return section && this.contentsOf(section);
  }

  /** The full symbol table, or the dynamic one if the file is stripped. */
  get symbols(): readonly ElfSymbol[] {
    const [table] = this.sectionsOfType(SectionType.symbols);
    return table ? this.symbolsOf(table) : this.dynamicSymbols;
  }

  get dynamicSymbols(): readonly ElfSymbol[] {
    const [table] = this.sectionsOfType(SectionType.dynamicSymbols);
    return table ? this.symbolsOf(table) : [];
  }

  /** What a loader applies. */
  dynamicRelocations(): Relocation[] {
    return this.sectionsOfType(SectionType.relocations)
      .filter((section) => section.flags & SectionFlag.allocate)
      .flatMap((section) => this.relocationsOf(section));
  }

  notes(): Note[] {
    return this.sectionsOfType(SectionType.note).flatMap((section) => this.notesOf(section));
  }

  private sectionsOfType(type: number): Section[] {
    return this.sections.filter((section) => section.type === type);
  }

  private readSections(): Section[] {
    const start = readWord(this.header, 40);
    if (start === 0) return [];
    const first = this.source.read(start, SECTION_BYTES);
    const count = this.header.readUInt16LE(60) || readWord(first, 32);
    const shortIndex = this.header.readUInt16LE(62);
    const namesIndex = shortIndex === EXTENDED_INDEX ? first.readUInt32LE(40) : shortIndex;
    if (namesIndex >= count) throw errors.corrupt(this.source.name, 'its sections have no names');

    const table = this.source.read(start, count * SECTION_BYTES);
    const namesAt = namesIndex * SECTION_BYTES;
    const names = this.source.read(readWord(table, namesAt + 24), readWord(table, namesAt + 32));
    return records(table, SECTION_BYTES, (at, index) => ({
      index,
      name: this.stringAt(names, table.readUInt32LE(at)),
      type: table.readUInt32LE(at + 4),
      flags: table.readUInt32LE(at + 8),
      address: readWord(table, at + 16),
      offset: readWord(table, at + 24),
      size: readWord(table, at + 32),
      link: table.readUInt32LE(at + 40),
      info: table.readUInt32LE(at + 44),
    }));
  }

  private contentsOf(section: Section): Buffer {
    let bytes = this.contents.get(section);
    if (bytes) return bytes;
    const stored = this.sectionSource(section);
    if (section.flags & SectionFlag.compressed) {
      const header = stored.read(0, 24);
      bytes = decompress(COMPRESSIONS[header.readUInt32LE(0)], stored.read(24), readWord(header, 8), stored.name);
    } else {
      bytes = stored.read();
    }
    this.contents.set(section, bytes);
    return bytes;
  }

  private linkOf(section: Section): Section {
    const linked = this.sections[section.link];
    if (!linked) throw errors.corrupt(this.source.name, `section ${section.name} refers to a missing section`);
    return linked;
  }

  private stringAt(strings: Buffer, offset: number): string {
    const end = strings.indexOf(0, offset);
    if (end < 0) throw errors.corrupt(this.source.name, 'a name lies outside its string table');
    return strings.toString('utf8', offset, end);
  }

  private symbolsOf(section: Section): ElfSymbol[] {
    let symbols = this.symbolTables.get(section);
    if (symbols) return symbols;
    const table = this.sectionSource(section).read();
    const strings = this.contentsOf(this.linkOf(section));
    symbols = records(table, SYMBOL_BYTES, (at) => ({
      name: this.stringAt(strings, table.readUInt32LE(at)),
      kind: SYMBOL_KINDS[table[at + 4] & 15] ?? 'other',
      binding: (['local', 'global', 'weak'] as const)[table[at + 4] >> 4] ?? 'global',
      sectionIndex: table.readUInt16LE(at + 6),
      value: readWord(table, at + 8),
      size: readWord(table, at + 16),
    }));
    this.symbolTables.set(section, symbols);
    return symbols;
  }

  private relocationsOf(section: Section): Relocation[] {
    const table = this.sectionSource(section).read();
    const symbols = section.link === 0 ? [] : this.symbolsOf(this.linkOf(section));
    return records(table, RELOCATION_BYTES, (at) => {
      const index = table.readUInt32LE(at + 12);
      if (index !== 0 && !symbols[index]) throw errors.corrupt(this.source.name, 'a relocation has no symbol');
      return {
        offset: readWord(table, at),
        type: table.readUInt32LE(at + 8),
        symbol: index === 0 ? undefined : symbols[index],
        addend: table.readBigInt64LE(at + 16),
      };
    });
  }

  private notesOf(section: Section): Note[] {
    const source = this.sectionSource(section);
    const notes: Note[] = [];
    for (let at = 0; at + 12 <= source.size; ) {
      const header = source.read(at, 12);
      const [ownerBytes, dataBytes] = [header.readUInt32LE(0), header.readUInt32LE(4)];
      const dataAt = at + 12 + alignUp(ownerBytes, 4);
      const owner = source.read(at + 12, Math.max(ownerBytes - 1, 0)).toString();
      notes.push({ owner, type: header.readUInt32LE(8), data: source.read(dataAt, dataBytes) });
      at = dataAt + alignUp(dataBytes, 4);
    }
    return notes;
  }
}
