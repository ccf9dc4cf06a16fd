import type { Architecture, WaveSize } from '../targets.js';
import { MAX_WORDS, type Words, withSettings } from './fields.js';
import type { Format } from './format.js';
import { formatsOf } from './formats.js';
import { type Opcode, OpcodeTable } from './opcode-table.js';

/** This many leading bits leave only a few formats to try. */
const INDEX_BITS = 9;
const INDEX_SHIFT = 32 - INDEX_BITS;

interface Candidate {
  readonly format: Format;
  readonly mask: Words;
  readonly value: Words;
}

export function candidateFor(format: Format): Candidate {
  const zero = new Uint32Array(MAX_WORDS);
  const ones = format.pattern.map(([field]) => [field, -1] as const);
  return { format, mask: withSettings(zero, ones), value: withSettings(zero, format.pattern) };
}

export function matches({ mask, value }: Candidate, words: Words): boolean {
  return (
    (((words[0] & mask[0]) ^ value[0]) | ((words[1] & mask[1]) ^ value[1]) | ((words[2] & mask[2]) ^ value[2])) === 0
  );
}

/** The formats and opcodes of one instruction set at one wave size. */
export class OpcodeFinder {
  private readonly candidates: readonly Candidate[];
  private readonly byLeadingBits: Candidate[][] = [];
  private readonly tables = new Map<Format, OpcodeTable>();

  private static readonly loaded = { 32: new Map<string, OpcodeFinder>(), 64: new Map<string, OpcodeFinder>() };

  static for(architecture: Architecture, waveSize: WaveSize): OpcodeFinder {
    const loaded = OpcodeFinder.loaded[waveSize];
    let finder = loaded.get(architecture.instructionSet);
    if (!finder) {
      finder = new OpcodeFinder(architecture, waveSize);
      loaded.set(architecture.instructionSet, finder);
    }
    return finder;
  }

  private constructor(
    private readonly architecture: Architecture,
    private readonly waveSize: WaveSize,
  ) {
    this.candidates = formatsOf(architecture).map(candidateFor);
  }

  find(words: Words): Opcode | undefined {
    for (const candidate of this.candidatesFor(words[0] >>> INDEX_SHIFT)) {
      const opcode = matches(candidate, words) && this.findIn(candidate.format, words);
      if (opcode) return opcode;
    }
    return undefined;
  }

  findIn(format: Format, words: Words): Opcode | undefined {
    return this.table(format).find(format.opcode.read(words));
  }

  all(): Opcode[] {
    const formats = this.candidates.flatMap(({ format }) => (format.partner ? [format, format.partner] : [format]));
    return formats.flatMap((format) => this.table(format).all());
  }

  private candidatesFor(leadingBits: number): Candidate[] {
    this.byLeadingBits[leadingBits] ??= this.candidates.filter(
      ({ mask, value }) => (leadingBits & (mask[0] >>> INDEX_SHIFT)) === value[0] >>> INDEX_SHIFT,
    );
    return this.byLeadingBits[leadingBits];
  }

  private table(format: Format): OpcodeTable {
    let table = this.tables.get(format);
    if (!table) {
      table = new OpcodeTable(this.architecture, this.waveSize, format);
      this.tables.set(format, table);
    }
    return table;
  }
}
