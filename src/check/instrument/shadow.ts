import { Cells } from './races/cells.js';
import type { ReadLog } from './races/read-log.js';
import { VIEW_WORDS, WordTable } from './word-table.js';

const CELL_KINDS = ['writes', 'reads', 'olderReads', 'atomics', 'olderAtomics'] as const;
type CellKind = (typeof CELL_KINDS)[number];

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
  /** The arrays start at this word. It is 0 unless the shadow is longer than `VIEW_WORDS`. */
  first = 0;
  /** These hold all of what `defined` and `origins` show. */
  definedTable: WordTable | undefined = undefined;
  originTable: WordTable | undefined = undefined;

  /** Another process may write any word at any time, so all of them stay defined. */
  isShared = false;

  constructor(readonly words: number) {}

  /** Moves the arrays of a long shadow, so that they show a word and at least half of `VIEW_WORDS` after it. */
  show(word: number): void {
    const first = word - (word % (VIEW_WORDS / 2));
    if (first === this.first) return;
    this.first = first;
    this.defined = this.definedTable?.view(first);
    this.origins = this.originTable?.view(first);
    for (const kind of CELL_KINDS) this[kind]?.show(first);
  }

  cells(kind: CellKind): Cells {
    this[kind] ??= new Cells(this.words, this.first);
    return this[kind];
  }

  definedBits(): Int32Array {
    return this.defined ?? this.wholeDefined().view(this.first);
  }

  wholeDefined(startsDefined = true): WordTable {
    if (this.definedTable) return this.definedTable;
    const table = new WordTable(this.words);
    if (startsDefined) table.fill(true, 0, 4 * this.words);
    this.definedTable = table;
    this.defined = table.view(this.first);
    return table;
  }

  originWords(): Int32Array {
    return this.origins ?? this.wholeOrigins().view(this.first);
  }

  wholeOrigins(): WordTable {
    this.originTable ??= new WordTable(this.words);
    this.origins = this.originTable.view(this.first);
    return this.originTable;
  }

  /** Marks a range of words as never written. Only a new shadow may be longer than `VIEW_WORDS`. */
  undefine(start: number, end: number): void {
    if (!this.defined && start === 0 && end === this.words) this.wholeDefined(false);
    else this.definedBits().fill(0, start, end);
    this.origins?.fill(0, start, end);
  }

  defineAll(): void {
    this.definedTable?.release();
    this.originTable?.release();
    this.defined = this.origins = this.definedTable = this.originTable = undefined;
  }

  forgetAccesses(): void {
    for (const kind of CELL_KINDS) {
      this[kind]?.table.release();
      this[kind] = undefined;
    }
  }
}
