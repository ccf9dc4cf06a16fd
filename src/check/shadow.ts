/** Words in a cell: the wave's serial, its group's clock, and the details of races/cells.ts. */
export const CELL_WORDS = 3;

export type CellKind = 'writes' | 'reads' | 'olderReads' | 'atomics' | 'olderAtomics';

/**
 * What is known about each word of a block, a work-group's LDS or a wave's scratch. An array is made when it is first
 * needed, and the system gives it memory only where it is written.
 */
export class Shadow {
  /** A bit for each bit. Undefined while all of them are. */
  defined: Int32Array | undefined = undefined;
  /** Where a word's undefined bits came from, or 0 if nothing has written them. */
  origins: Int32Array | undefined = undefined;
  /** A cell for each word. The older ones hold an access that the latest does not follow. */
  writes: Int32Array | undefined = undefined;
  reads: Int32Array | undefined = undefined;
  olderReads: Int32Array | undefined = undefined;
  atomics: Int32Array | undefined = undefined;
  olderAtomics: Int32Array | undefined = undefined;

  constructor(readonly words: number) {}

  cells(kind: CellKind): Int32Array {
    this[kind] ??= new Int32Array(this.words * CELL_WORDS);
    return this[kind];
  }

  definedBits(): Int32Array {
    this.defined ??= new Int32Array(this.words).fill(-1);
    return this.defined;
  }

  originWords(): Int32Array {
    this.origins ??= new Int32Array(this.words);
    return this.origins;
  }

  /** Makes a range of words as they were before anything wrote them. */
  undefine(start: number, end: number): void {
    if (!this.defined && start === 0 && end === this.words) this.defined = new Int32Array(this.words);
    else this.definedBits().fill(0, start, end);
    this.origins?.fill(0, start, end);
  }

  forgetAccesses(): void {
    this.writes = this.reads = this.olderReads = this.atomics = this.olderAtomics = undefined;
  }
}
