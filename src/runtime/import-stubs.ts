/** Stubs for the HSA functions that a library which is about to be opened imports, and that the stand-in lacks. */

import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ElfFile, type ElfSymbol, isElf64 } from '../binary/elf.js';
import { Source } from '../binary/source.js';
import { cached } from '../common/collections.js';
import { attemptNow } from '../common/user-error.js';
import { installedLibraries, linkedLibraries } from './libraries.js';
import { compileLibrary, STAND_IN } from './stand-in.js';

/** Only ROCm's own libraries call HSA, and some others have a million symbols to read. */
const MAY_IMPORT = /^lib(amdhip|amdocl|hsa-amd|omptarget|rccl|rocm|rocprof|roctracer)/;

function hsaSymbols(path: string): readonly ElfSymbol[] {
  // The loader says what is wrong with a file that cannot be read.
  const symbols = attemptNow(() => {
    const source = Source.fromFile(path);
    return isElf64(source) ? new ElfFile(source).dynamicSymbols : [];
  });
  return symbols?.filter(({ name }) => /^hsa_\w+$/.test(name)) ?? [];
}

export class ImportStubs {
  /** Several processes may ask for the same stubs at once. */
  private readonly built = new Map<string, Promise<string>>();

  /** `folder` holds the stand-in, and takes the stubs. */
  constructor(private readonly folder: string) {}

  /** `name` is as `dlopen` takes it. */
  forLibrary(name: string): Promise<string | undefined> {
    return name.includes('/')
      ? this.build(name, linkedLibraries(name))
      : this.build(undefined, installedLibraries([name]));
  }

  /** Returns the path of a library of stubs, if any is needed. */
  private async build(first: string | undefined, libraries: readonly string[]): Promise<string | undefined> {
    const importers = [first ?? [], libraries.filter((path) => MAY_IMPORT.test(basename(path)))].flat();
    const symbols = [join(this.folder, STAND_IN), ...importers].flatMap(hsaSymbols);
    const missing = new Set(symbols.filter(({ binding }) => binding !== 'weak').map(({ name }) => name));
    for (const { name, sectionIndex } of symbols) if (sectionIndex !== 0) missing.delete(name);
    if (missing.size === 0) return undefined;
    const stubs = Array.from(missing, (name) => `int ${name}(void) { return hsa_wavebreak_unsupported("${name}"); }\n`);
    const text = `int hsa_wavebreak_unsupported(const char *);\n${stubs.join('')}`;
    return cached(this.built, text, async () => {
      const library = join(this.folder, `stubs-${this.built.size}.so`);
      writeFileSync(`${library}.c`, text);
      await compileLibrary(`${library}.c`, library);
      return library;
    });
  }
}
