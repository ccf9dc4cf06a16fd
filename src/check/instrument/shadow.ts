import { alignUp } from '../../common/ranges.js';
import { Cells } from './races/cells.js';
import { SHADOW_WORDS, ShadowWords, writeLong } from './records.js';
import { DefinedBits } from './uninitialized/defined-bits.js';
import { VIEW_WORDS, WordTable } from './word-table.js';

const CELL_KINDS = ['writes', 'reads', 'olderReads', 'atomics', 'olderAtomics'] as const;
type CellKind = (typeof CELL_KINDS)[number];
const OLDER = { writes: undefined, reads: 'olderReads', atomics: 'olderAtomics' } as const;

/** An LDS's log of reads (shortcuts/race-code.ts) has this much room. */
export const LOG_WORDS = 24 << 10;

/**
 * A shadow holds what is known about each word of a block, a work-group's LDS or a wave's scratch. An array is made
 * when it is first needed, and the system gives it memory only where it is written.
 */
export class Shadow {
  /** There is none while all bits are defined. */
  defined: DefinedBits | undefined = undefined;
  /** A word's origin says where its undefined bits came from, and is 0 if nothing has written them. */
  origins: Int32Array | undefined = undefined;
  /** Each of these has a cell for each word. An older cell holds an access that the latest does not follow. */
  writes: Cells | undefined = undefined;
  reads: Cells | undefined = undefined;
  olderReads: Cells | undefined = undefined;
  atomics: Cells | undefined = undefined;
  olderAtomics: Cells | undefined = undefined;
  /** The arrays start at this word. It is 0 unless the shadow is longer than `VIEW_WORDS`. */
  first = 0;
  /** This holds all of what `origins` shows. */
  originTable: WordTable | undefined = undefined;

  /** Another process may write any word at any time, so all of them stay defined. */
  isShared = false;

  /** Some of its memory has had an earlier owner, so a word that is not zero may be uninitialized all the same. */
  isReused = false;

  /** Shortcuts know the shadow by its record of `ShadowWords`. */
  private readonly recordTable = new WordTable(SHADOW_WORDS);
  readonly record = this.recordTable.view(0);
  readonly pointer = this.recordTable.pointer;
  private log: WordTable | undefined = undefined;

  constructor(readonly words: number) {}

  /** Moves the arrays of a long shadow, so that they show a word and at least half of `VIEW_WORDS` after it. */
  show(word: number): void {
    const first = word - (word % (VIEW_WORDS / 2));
    if (first === this.first) return;
    this.first = first;
    this.defined?.show(first);
    this.origins = this.originTable?.view(first);
    for (const kind of CELL_KINDS) this[kind]?.show(first);
  }

  /** Returns the cells of a kind, which are made together with their older ones. */
  cells(kind: keyof typeof OLDER): Cells {
    const known = this[kind];
    if (known) return known;
    const older = OLDER[kind];
    if (older) this.makeCells(older);
    return this.makeCells(kind);
  }

  /** An LDS must have a log by the time that it has cells for reads. */
  keepLog(): void {
    if (this.log) return;
    this.log = new WordTable(LOG_WORDS);
    writeLong(this.record, ShadowWords.log, this.log.pointer);
    this.record[ShadowWords.sliceShift] = Math.max(Math.ceil(Math.log2((4 * this.words) / 64)), 2);
  }

  definedBits(startsDefined = true): DefinedBits {
    if (this.defined) return this.defined;
    this.defined = new DefinedBits(this.words, this.first, startsDefined, this.record);
    return this.defined;
  }

  originWords(): Int32Array {
    return this.origins ?? this.wholeOrigins().view(this.first);
  }

  wholeOrigins(): WordTable {
    this.originTable ??= new WordTable(this.words);
    this.origins = this.originTable.view(this.first);
    return this.originTable;
  }

  /** Marks whole tiles, or all words, as never written. Only a new shadow may be longer than `VIEW_WORDS`. */
  undefine(start: number, end: number): void {
    if (!this.defined && start === 0 && end === this.words) this.definedBits(false);
    else this.definedBits().undefine(start, end);
    this.origins?.fill(0, start, end);
  }

  /** Marks a range of bytes as never written, whatever they hold. */
  reuse(start: number, end: number): void {
    this.isReused = true;
    this.definedBits().undefineBytes(start, end);
    this.originTable?.fill(false, alignUp(start, 4), alignUp(end, 4));
  }

  defineAll(): void {
    this.defined?.release();
    this.originTable?.release();
    this.defined = this.origins = this.originTable = undefined;
  }

  forgetAccesses(): void {
    this.record.fill(0, ShadowWords.writes, ShadowWords.whole);
    for (const kind of CELL_KINDS) {
      this[kind]?.release();
      this[kind] = undefined;
    }
  }

  private makeCells(kind: CellKind): Cells {
    this[kind] = new Cells(this.words, this.first, this.record, ShadowWords[kind]);
    return this[kind];
  }
}
