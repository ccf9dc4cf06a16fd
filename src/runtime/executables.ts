/** HSA executables: sets of loaded code objects, and the kernels and variables that they export. */
import type { CodeObject, Kernel } from '../binary/code-object.js';
import { type ElfSymbol, SectionFlag } from '../binary/elf.js';
import { type Attributes, attributeOf, GPU_AGENT } from './agents.js';
import type { LoadedCode } from './contract.js';
import type { DeviceClient } from './device-client.js';
import { kernelAt } from './kernels.js';
import { addressOf } from './loader.js';
import { refuse, Status, u8, u32, u64 } from './protocol.js';

const SymbolKind = { variable: 0, kernel: 1 } as const;

interface Export {
  readonly handle: number;
  readonly symbol: ElfSymbol;
  readonly code: LoadedCode;
}

interface Executable {
  readonly profile: number;
  frozen: boolean;
  readonly code: LoadedCode[];
  readonly exports: Map<string, Export>;
  /** Variables that the program has defined for the code to use. */
  readonly definitions: Map<string, number>;
}

function kernelAttributes(kernel: Kernel, address: number): Attributes {
  return {
    0: u32(SymbolKind.kernel),
    11: u32(kernel.kernargBytes),
    12: u32(Math.max(kernel.kernargAlignment, 16)),
    13: u32(kernel.localBytes),
    14: u32(kernel.privateBytes),
    15: u8(Number(kernel.usesDynamicStack)),
    18: u32(0), // calling convention
    22: u64(address),
  };
}

function variableAttributes({ symbol, code }: Export, address: number): Attributes {
  const isConstant = Number(!(code.codeObject.elf.sections[symbol.sectionIndex]?.flags & SectionFlag.write));
  return {
    0: u32(SymbolKind.variable),
    6: u32(0), // allocated for the agent
    7: u32(isConstant), // in the read-only segment
    8: u32(Math.min(address & -address || 4096, 4096)), // alignment
    9: u32(symbol.size),
    10: u8(isConstant),
    21: u64(address),
  };
}

export class Executables {
  private readonly executables = new Map<number, Executable>();
  private readonly exports = new Map<number, Export>();
  private nextHandle = 0x1000;

  constructor(private readonly client: DeviceClient) {}

  create(profile: number): number {
    const executable = { profile, frozen: false, code: [], exports: new Map(), definitions: new Map() };
    this.executables.set(this.nextHandle, executable);
    return this.nextHandle++;
  }

  async destroy(handle: number): Promise<void> {
    const executable = this.get(handle);
    this.executables.delete(handle);
    for (const exported of executable.exports.values()) this.exports.delete(exported.handle);
    for (const code of executable.code) await this.client.unload(code);
  }

  define(handle: number, name: string, address: number): void {
    const { definitions } = this.unfrozen(handle);
    if (definitions.has(name)) refuse(Status.alreadyDefined);
    definitions.set(name, address);
  }

  async load(handle: number, codeObject: CodeObject, uri: string): Promise<LoadedCode> {
    const executable = this.unfrozen(handle);
    const code = await this.client.load(codeObject, uri, (name) => {
      const earlier = executable.exports.get(name);
      return executable.definitions.get(name) ?? (earlier && addressOf(earlier.symbol, earlier.code.loadBias));
    });
    executable.code.push(code);
    for (const symbol of codeObject.elf.dynamicSymbols) {
      if (symbol.kind !== 'object' || symbol.sectionIndex === 0 || executable.exports.has(symbol.name)) continue;
      const exported = { handle: this.nextHandle++, symbol, code };
      executable.exports.set(symbol.name, exported);
      this.exports.set(exported.handle, exported);
    }
    return code;
  }

  freeze(handle: number): void {
    this.unfrozen(handle).frozen = true;
  }

  info(handle: number, attribute: number): Uint8Array {
    const { profile, frozen } = this.get(handle);
    return attributeOf({ 1: u32(profile), 2: u32(Number(frozen)), 3: u32(0) }, attribute);
  }

  findSymbol(handle: number, name: string): number {
    return this.get(handle).exports.get(name)?.handle ?? refuse(Status.invalidSymbolName);
  }

  listSymbols(handle: number): number[] {
    return Array.from(this.get(handle).exports.values(), (exported) => exported.handle);
  }

  symbolInfo(handle: number, attribute: number): Uint8Array {
    const exported = this.exports.get(handle) ?? refuse(Status.invalidSymbol);
    const { symbol, code } = exported;
    const address = addressOf(symbol, code.loadBias);
    const name = Buffer.from(symbol.name);
    const kernel = kernelAt(code.codeObject, symbol);
    const common = {
      1: u32(name.length),
      2: name,
      3: u32(0), // the length of its module's name
      4: u8(),
      5: u32(1), // program linkage
      17: u8(1), // a definition
      20: u64(GPU_AGENT),
    };
    const own = kernel ? kernelAttributes(kernel, address) : variableAttributes(exported, address);
    return attributeOf({ ...common, ...own }, attribute);
  }

  private get(handle: number): Executable {
    return this.executables.get(handle) ?? refuse(Status.invalidExecutable);
  }

  private unfrozen(handle: number): Executable {
    const executable = this.get(handle);
    return executable.frozen ? refuse(Status.frozenExecutable) : executable;
  }
}
