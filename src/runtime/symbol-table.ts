/** An executable's symbols, in the form that native/symbols.c answers from. */

import type { Kernel } from '../binary/code-object.js';
import { type ElfSymbol, SectionFlag } from '../binary/elf.js';
import type { LoadedCode } from './contract.js';
import { SymbolInfo } from './hsa.js';
import { kernelAt } from './kernels.js';
import { addressOf } from './loader.js';
import { SYMBOL_ATTRIBUTES } from './protocol.js';

export interface Export {
  readonly symbol: ElfSymbol;
  readonly code: LoadedCode;
  readonly agent: number;
}

type Fact = readonly [attribute: number, bytes: number, value: number];

const SymbolKind = { variable: 0, kernel: 1 } as const;

/** A record is a 64-bit value for each attribute, and then a byte with the size of each, which is 0 if it is absent. */
const RECORD_BYTES = SYMBOL_ATTRIBUTES * 9;
const COUNT_BYTES = 8;

function kernelFacts(kernel: Kernel, address: number): Fact[] {
  return [
    [SymbolInfo.TYPE, 4, SymbolKind.kernel],
    [SymbolInfo.KERNEL_KERNARG_SEGMENT_SIZE, 4, kernel.kernargBytes],
    [SymbolInfo.KERNEL_KERNARG_SEGMENT_ALIGNMENT, 4, Math.max(kernel.kernargAlignment, 16)],
    [SymbolInfo.KERNEL_GROUP_SEGMENT_SIZE, 4, kernel.localBytes],
    [SymbolInfo.KERNEL_PRIVATE_SEGMENT_SIZE, 4, kernel.privateBytes],
    [SymbolInfo.KERNEL_DYNAMIC_CALLSTACK, 1, Number(kernel.usesDynamicStack)],
    [SymbolInfo.KERNEL_CALL_CONVENTION, 4, 0],
    [SymbolInfo.KERNEL_OBJECT, 8, address],
  ];
}

function variableFacts({ symbol, code }: Export, address: number): Fact[] {
  const isConstant = Number(!(code.codeObject.elf.sections[symbol.sectionIndex]?.flags & SectionFlag.write));
  return [
    [SymbolInfo.TYPE, 4, SymbolKind.variable],
    [SymbolInfo.VARIABLE_ALLOCATION, 4, 0], // allocated for the agent
    [SymbolInfo.VARIABLE_SEGMENT, 4, isConstant], // in the read-only segment
    [SymbolInfo.VARIABLE_ALIGNMENT, 4, Math.min(address & -address || 4096, 4096)],
    [SymbolInfo.VARIABLE_SIZE, 4, symbol.size],
    [SymbolInfo.VARIABLE_IS_CONST, 1, isConstant],
    [SymbolInfo.VARIABLE_ADDRESS, 8, address],
  ];
}

function factsOf(exported: Export, nameBytes: number, distanceToName: number): Fact[] {
  const { symbol, code } = exported;
  const address = addressOf(symbol, code.loadBias);
  const kernel = kernelAt(code.codeObject, symbol);
  return [
    [SymbolInfo.NAME_LENGTH, 4, nameBytes],
    [SymbolInfo.NAME, 8, distanceToName],
    [SymbolInfo.MODULE_NAME_LENGTH, 4, 0],
    [SymbolInfo.LINKAGE, 4, 1], // program linkage
    [SymbolInfo.IS_DEFINITION, 1, 1],
    [SymbolInfo.AGENT, 8, exported.agent],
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
      records[at + SYMBOL_ATTRIBUTES * 8 + attribute] = bytes;
    }
    nameAt += name.length;
  }
  return Buffer.concat([records, ...sorted.map(({ name }) => name)]);
}
