import { ElfFile, isElf64, Machine } from './elf.js';
import { errors } from './errors.js';
import { type Kernel, type Metadata, readMetadata } from './metadata.js';
import { type TargetId, targetIdOfFlags } from './processors.js';
import { Source } from './source.js';

export type { Kernel, KernelArgument } from './metadata.js';

/** The ELF file of an AMD GPU. Its addresses count from 0, and the loader adds the load address. */
export class CodeObject {
  readonly elf: ElfFile;
  /** 4 to 6. */
  readonly version: number;
  readonly target: TargetId;
  private parsedMetadata?: Metadata;

  constructor(readonly source: Source) {
    if (!isElf64(source)) throw errors.notCodeObject(source.name);
    this.elf = new ElfFile(source);
    if (this.elf.machine !== Machine.amdgpu) throw errors.notCodeObject(source.name);
    this.version = this.elf.abiVersion + 2;
    if (this.version < 4 || this.version > 6) throw errors.codeObjectVersion(source.name, this.version);
    this.target = targetIdOfFlags(this.elf.flags);
  }

  static fromFile(path: string): CodeObject {
    return new CodeObject(Source.fromFile(path));
  }

  get metadata(): Metadata {
    this.parsedMetadata ??= readMetadata(this.elf);
    return this.parsedMetadata;
  }

  get kernels(): readonly Kernel[] {
    return this.metadata.kernels;
  }
}
