import { Cells } from './races/cells.js';
import type { ReadLog } from './races/read-log.js';

type CellKind = 'writes' | 'reads' | 'olderReads' | 'atomics' | 'olderAtomics';

/**
 * A shadow holds what is known about each word of a block, a work-group's LDS or a wave's scratch. An array is made
 * when it is first needed, and the system gives it memory only where it is written.
 */
export class Shadow {
  /** A bit is set here if the data's bit is defined. There is no array while all of them are. */
  defined: Int32Array | undefined = undefined;
  /** A word's origin says where its undefined bits came from, and is 0 if nothing has written them. */
  origins: Int32Array | undefined = undefined;
  /** Each of these has a cell for each word. An older cell holds an access that the latest does not follow. */
  writes: Cells | undefined = undefined;
  reads: Cells | undefined = undefined;
  olderReads: Cells | undefined = undefined;
  atomics: Cells | undefined = undefined;
  olderAtomics: Cells | undefined = undefined;
  readLog: ReadLog | undefined = undefined;

  constructor(readonly words: number) {}

  cells(kind: CellKind): Cells {
    this[kind] ??= new Cells(this.words);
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

  /** Marks a range of words as never written. */
  undefine(start: number, end: number): void {
    if (!this.defined && start === 0 && end === this.words) this.defined = new Int32Array(this.words);
    else this.definedBits().fill(0, start, end);
    this.origins?.fill(0, start, end);
  }

  forgetAccesses(): void {
    this.writes = this.reads = this.olderReads = this.atomics = this.olderAtomics = undefined;
  }
}
