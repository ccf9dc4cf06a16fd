/** An executable's symbols, in the form that native/symbols.c answers from. */
import type { Kernel } from '../binary/code-object.js';
import { type ElfSymbol, SectionFlag } from '../binary/elf.js';
import type { LoadedCode } from './contract.js';
import { kernelAt } from './kernels.js';
import { addressOf } from './loader.js';

export interface Export {
  readonly symbol: ElfSymbol;
  readonly code: LoadedCode;
  readonly agent: number;
}

type Fact = readonly [attribute: number, bytes: number, value: number];

const SymbolKind = { variable: 0, kernel: 1 } as const;

/** A record is a 64-bit value for each attribute, and then a byte with the size of each, which is 0 if it is absent. */
const ATTRIBUTES = 24;
const RECORD_BYTES = ATTRIBUTES * 9;
const COUNT_BYTES = 8;

function kernelFacts(kernel: Kernel, address: number): Fact[] {
  return [
    [0, 4, SymbolKind.kernel],
    [11, 4, kernel.kernargBytes],
    [12, 4, Math.max(kernel.kernargAlignment, 16)],
    [13, 4, kernel.localBytes],
    [14, 4, kernel.privateBytes],
    [15, 1, Number(kernel.usesDynamicStack)],
    [18, 4, 0], // calling convention
    [22, 8, address],
  ];
}

function variableFacts({ symbol, code }: Export, address: number): Fact[] {
  const isConstant = Number(!(code.codeObject.elf.sections[symbol.sectionIndex]?.flags & SectionFlag.write));
  return [
    [0, 4, SymbolKind.variable],
    [6, 4, 0], // allocated for the agent
    [7, 4, isConstant], // in the read-only segment
    [8, 4, Math.min(address & -address || 4096, 4096)], // alignment
    [9, 4, symbol.size],
    [10, 1, isConstant],
    [21, 8, address],
  ];
}

function factsOf(exported: Export, nameBytes: number, distanceToName: number): Fact[] {
  const { symbol, code } = exported;
  const address = addressOf(symbol, code.loadBias);
  const kernel = kernelAt(code.codeObject, symbol);
  return [
    [1, 4, nameBytes],
    [2, 8, distanceToName],
    [3, 4, 0], // the length of its module's name
    [5, 4, 1], // program linkage
    [17, 1, 1], // a definition
    [20, 8, exported.agent],
    ...(kernel ? kernelFacts(kernel, address) : variableFacts(exported, address)),
  ];
}

/** A count, the records in the order of their names and agents, and the names as C strings. */
export function encodeSymbolTable(exports: readonly Export[]): Uint8Array {
  const sorted = exports
    .map((exported) => ({ exported, name: Buffer.from(`${exported.symbol.name}\0`) }))
    .sort((a, b) => a.name.compare(b.name) || a.exported.agent - b.exported.agent);
  const records = Buffer.alloc(COUNT_BYTES + sorted.length * RECORD_BYTES);
  records.writeUInt32LE(sorted.length);
  let nameAt = records.length;
  for (const [index, { exported, name }] of sorted.entries()) {
    const at = COUNT_BYTES + index * RECORD_BYTES;
    for (const [attribute, bytes, value] of factsOf(exported, name.length - 1, nameAt - at)) {
      records.writeBigInt64LE(BigInt(value), at + attribute * 8);
      records[at + ATTRIBUTES * 8 + attribute] = bytes;
    }
    nameAt += name.length;
  }
  return Buffer.concat([records, ...sorted.map(({ name }) => name)]);
}
