// Reads the tables in ../generated. docs/device.md describes their notation.
import { createRequire } from 'node:module';
import type { Operands } from '../operands.js';
import type { Architecture, WaveSize } from '../targets.js';
import type { Format, OperandType, Slot } from './format.js';
import { IMPLICIT_SLOTS } from './slots.js';

/** The tables are CommonJS, which alone can be loaded on demand without waiting. */
const require = createRequire(import.meta.url);

export function generatedTable({ instructionSet }: Architecture, name: string): string {
  const tables: Readonly<Record<string, string>> = require(`../generated/${instructionSet}.cjs`);
  return tables[name] ?? '';
}

export interface OpcodeOperand {
  readonly slot: Slot;
  readonly role: keyof Operands | 'simm16';
  readonly type: OperandType;
}

export interface Opcode {
  readonly architecture: Architecture;
  readonly format: Format;
  readonly number: number;
  readonly name: string;
  /** Such as `_e32`. */
  readonly suffix: string;
  /** They come in the order of the text. */
  readonly operands: readonly OpcodeOperand[];
  /** The modifiers that LLVM prints, each with the bits of its field that it shows. */
  readonly spellings: ReadonlyMap<string, string | undefined>;
  readonly isAtomic: boolean;
}

const SOURCES = ['src0', 'src1', 'src2'] as const;
const FILES = ['sgpr', 'agpr'] as const;
const CONSTANT_TYPES = ['b64', 'i16', 'f16'] as const;
const SENDS_DATA = /_(store|atomic)_/;

/** Reads a word such as `src0.f16.half` or `sdst.1/2`. */
function parseType(properties: readonly string[], waveSize: WaveSize): OperandType {
  const widths = properties.find((property) => /^\d/.test(property))?.split('/') ?? ['1'];
  return {
    dwords: Number(widths.at(waveSize === 32 ? 0 : -1)),
    file: FILES.find((file) => properties.includes(file)),
    isNumber: properties.includes('number'),
    half: properties.includes('half'),
    constant: CONSTANT_TYPES.find((constant) => properties.includes(constant)),
  };
}

function parseOperands(text: string, format: Format, name: string, waveSize: WaveSize): OpcodeOperand[] {
  let sources = 0;
  return words(text).map((word) => {
    const [slotName, ...properties] = word.split('.');
    const slot = format.slots[slotName] ?? IMPLICIT_SLOTS[slotName];
    const type = parseType(properties, waveSize);
    if (slot.role === 'source') return { slot, role: SOURCES[sources++], type };
    if (slot.role === 'data') return { slot, role: SENDS_DATA.test(name) || type.isNumber ? 'data0' : 'dst', type };
    // The global wave sync keeps its data in the address field.
    return { slot, role: name.startsWith('ds_gws_') ? 'data0' : slot.role, type };
  });
}

function words(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}

/** One format's opcodes. A row is only parsed when code uses it. */
export class OpcodeTable {
  private readonly rows = new Map<number, { name: string; shape: string }>();
  private readonly parsed: Opcode[] = [];

  constructor(
    private readonly architecture: Architecture,
    private readonly waveSize: WaveSize,
    private readonly format: Format,
  ) {
    for (const [, shape, members] of generatedTable(architecture, format.name).matchAll(/^\[(.*)\]([^[]*)/gm)) {
      for (const [, name, number] of members.matchAll(/(\w+)=(\d+)/g)) this.rows.set(Number(number), { name, shape });
    }
  }

  find(number: number): Opcode | undefined {
    return this.parsed[number] ?? this.parse(number);
  }

  all(): Opcode[] {
    return [...this.rows.keys()].sort((a, b) => a - b).flatMap((number) => this.find(number) ?? []);
  }

  private parse(number: number): Opcode | undefined {
    const row = this.rows.get(number);
    if (!row) return undefined;
    const { architecture, format, waveSize } = this;
    const [suffix, operands, spellings] = row.shape.split('|');
    this.parsed[number] = {
      architecture,
      format,
      number,
      name: row.name,
      suffix: suffix.trim(),
      operands: parseOperands(operands, format, row.name, waveSize),
      spellings: new Map(words(spellings).map((word) => word.split('=') as [string, string | undefined])),
      isAtomic: format.returns !== undefined && row.name.includes('_atomic_'),
    };
    return this.parsed[number];
  }
}
