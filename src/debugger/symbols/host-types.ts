/** clang describes a class only beside its constructor or its vtable. For a Kokkos or RAJA view, that is on the host. */
import { ElfFile } from '../../binary/elf.js';
import { Source } from '../../binary/source.js';
import { cached } from '../../common/collections.js';
import { UserError } from '../../common/user-error.js';
import { DebugInfo } from '../../dwarf/debug-info.js';
import { Sections } from '../../dwarf/sections.js';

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
    try {
      const elf = new ElfFile(Source.fromFile(path));
      return new DebugInfo(new Sections((name) => elf.sectionData(name)), this.others);
    } catch (error) {
      // A script or a bundle has no debug info.
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }
}
