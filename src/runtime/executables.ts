/** HSA executables: sets of loaded code objects, and the kernels and variables that they export. */

import type { CodeObject } from '../binary/code-object.js';
import { isGpu } from './agents.js';
import type { LoadedCode } from './contract.js';
import type { DeviceClient } from './device-client.js';
import { ExecutableInfo, Status } from './hsa.js';
import { addressOf } from './loader.js';
import { answerFor, refuse, u32 } from './protocol.js';
import { type Export, encodeSymbolTable } from './symbol-table.js';

interface Executable {
  readonly profile: number;
  readonly rounding: number;
  frozen: boolean;
  readonly code: LoadedCode[];
  /** Both are by `keyOf`. */
  readonly exports: Map<string, Export>;
  /** Variables that the program has defined for the code to use. */
  readonly definitions: Map<string, number>;
}

/** A variable that is the same on every agent has this one. */
const NO_AGENT = 0;

const keyOf = (agent: number, name: string): string => `${agent} ${name}`;

export class Executables {
  private readonly executables = new Map<number, Executable>();
  private nextHandle = 0x1000;

  constructor(private readonly client: DeviceClient) {}

  create(profile: number, rounding: number, frozen: boolean): number {
    const executable = { profile, rounding, frozen, code: [], exports: new Map(), definitions: new Map() };
    this.executables.set(this.nextHandle, executable);
    return this.nextHandle++;
  }

  async destroy(handle: number): Promise<void> {
    const executable = this.get(handle);
    this.executables.delete(handle);
    for (const code of executable.code) await this.client.unload(code);
  }

  define(handle: number, agent: number, name: string, address: number): void {
    const { definitions } = this.unfrozen(handle);
    if (definitions.has(keyOf(agent, name))) refuse(Status.VARIABLE_ALREADY_DEFINED);
    definitions.set(keyOf(agent, name), address);
  }

  async load(handle: number, agent: number, codeObject: CodeObject, uri: string): Promise<LoadedCode> {
    const executable = this.unfrozen(handle);
    const { exports, definitions } = executable;
    if (!isGpu(agent)) refuse(Status.INCOMPATIBLE_ARGUMENTS);
    const code = await this.client.load(codeObject, uri, (name) => {
      const earlier = exports.get(keyOf(agent, name));
      const defined = definitions.get(keyOf(agent, name)) ?? definitions.get(keyOf(NO_AGENT, name));
      return defined ?? (earlier && addressOf(earlier.symbol, earlier.code.loadBias));
    });
    executable.code.push(code);
    for (const symbol of codeObject.elf.dynamicSymbols) {
      const key = keyOf(agent, symbol.name);
      if (symbol.kind !== 'object' || symbol.sectionIndex === 0 || exports.has(key)) continue;
      exports.set(key, { symbol, code, agent });
    }
    return code;
  }

  freeze(handle: number): void {
    this.unfrozen(handle).frozen = true;
  }

  info(handle: number, attribute: number): Uint8Array {
    const { profile, rounding, frozen } = this.get(handle);
    const answers = { PROFILE: u32(profile), STATE: u32(Number(frozen)), DEFAULT_FLOAT_ROUNDING_MODE: u32(rounding) };
    return answerFor(ExecutableInfo, answers, attribute);
  }

  symbolTable(handle: number): Uint8Array {
    return encodeSymbolTable([...this.get(handle).exports.values()]);
  }

  private get(handle: number): Executable {
    return this.executables.get(handle) ?? refuse(Status.INVALID_EXECUTABLE);
  }

  private unfrozen(handle: number): Executable {
    const executable = this.get(handle);
    return executable.frozen ? refuse(Status.FROZEN_EXECUTABLE) : executable;
  }
}
