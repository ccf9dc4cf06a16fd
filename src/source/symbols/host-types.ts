/** clang describes a class only beside its constructor or its vtable. For a Kokkos or RAJA view, that is on the host. */
import type { CodeObject } from '../../binary/code-object.js';
import { ElfFile } from '../../binary/elf.js';
import { Source } from '../../binary/source.js';
import { cached } from '../../common/collections.js';
import { UserError } from '../../common/user-error.js';
import { DebugInfo } from '../../dwarf/debug-info.js';
import { Sections } from '../../dwarf/sections.js';

const TYPE_SECTIONS = /^\.debug_(info|abbrev|str|str_offsets|line|line_str|addr|ranges|rnglists)$/;

/** Undefined for a script or a bundle, and for a file that is gone. */
function ifReadable<T>(path: string, read: (elf: ElfFile) => T): T | undefined {
  try {
    return read(new ElfFile(Source.fromFile(path)));
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** For each host file that holds one of these code objects with debug info, the sections that its types take. */
export function hostTypeSections(
  code: readonly CodeObject[],
  executable: string | undefined,
  mostBytes: number,
): Map<string, Buffer>[] {
  const described = code.filter(({ elf }) => elf.sections.some(({ name }) => name === '.debug_info'));
  // What was decompressed has no file of its own, and a file that is all device code has no host half.
  const paths = described.flatMap(
    ({ source: { path, fileOffset } }) => (path === undefined ? executable : fileOffset > 0 && path) || [],
  );
  const read = (elf: ElfFile): Map<string, Buffer> | undefined => {
    const sections = elf.sections.filter(({ name }) => TYPE_SECTIONS.test(name));
    if (sections.length === 0 || sections.some(({ size }) => size > mostBytes)) return undefined;
    const contents = new Map(sections.map(({ name }) => [name, elf.sectionData(name) ?? Buffer.alloc(0)]));
    // A compressed section has grown.
    return [...contents.values()].some(({ length }) => length > mostBytes) ? undefined : contents;
  };
  return [...new Set(paths)].flatMap((path) => ifReadable(path, read) ?? []);
}

/** The debug info of a program's files, each read when a search for a type first comes to it. */
export class HostDebugInfo {
  private readonly files = new Map<string, DebugInfo | undefined>();

  /** `others` is the rest of the program, which may define what one of these files only declares. */
  constructor(private readonly others: () => Iterable<DebugInfo>) {}

  *of(paths: Iterable<string | undefined>): Generator<DebugInfo> {
    for (const path of paths) {
      const info = path === undefined ? undefined : cached(this.files, path, () => this.read(path));
      if (info) yield info;
    }
  }

  private read(path: string): DebugInfo | undefined {
    return ifReadable(path, (elf) => new DebugInfo(new Sections((name) => elf.sectionData(name)), this.others));
  }
}
