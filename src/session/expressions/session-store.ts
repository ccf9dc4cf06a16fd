/** The memory that expressions see: a lane's own, the device's, and beyond those the program's. */

import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import { isInArena, NEAR_BYTES } from '../../common/addresses.js';
import { contains, overlaps } from '../../common/ranges.js';
import type { Type } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import { globalScope, readLocation, writeLocation } from '../../source/frames/index.js';
import type { Activation, Contents, Location } from '../../source/frames/model.js';
import type { CodeSymbols } from '../../source/symbols/model.js';
import { UnreadableMemory } from '../../source/values/errors.js';
import type { Address, Printer, Store, Value } from '../../source/values/model.js';
import { addressText, advanced, globalAddress, resolved } from '../../source/values/pointers.js';
import { integerValue, locatedValue } from '../../source/values/value.js';
import type { Context } from '../context.js';
import { expressionErrors } from './errors.js';

function outOfReach(address: Address, why = ''): UnreadableMemory {
  return new UnreadableMemory(address, addressText(address) + why);
}

export class SessionStore implements Store {
  constructor(
    private readonly context: Context,
    private readonly lane: Activation | undefined,
    readonly maxValueSize: number = context.settings.maxValueSize,
  ) {}

  readMemory(address: Address, size: number): Uint8Array {
    const bytes = this.tryToRead(address, size);
    if (bytes) return bytes;
    // Name the first byte that is out of reach.
    let [readable, unreadable] = [0, size];
    while (unreadable - readable > 1) {
      const middle = Math.floor((readable + unreadable) / 2);
      if (this.tryToRead(address, middle)) readable = middle;
      else unreadable = middle;
    }
    const unrecorded = resolved(address).space === 'global' && this.unrecordedAt(Number(resolved(address).offset));
    throw outOfReach(advanced(address, readable), unrecorded ? `: ${unrecorded} is not recorded` : '');
  }

  writeMemory(address: Address, bytes: Uint8Array): void {
    const { space, offset } = resolved(address);
    const start = Number(offset);
    const { device } = this.context;
    let written: boolean | undefined;
    if (space !== 'global') {
      const { wave, lane } = this.laneFor(address);
      written = this.editable(wave).write(space, start, bytes, lane);
    } else if (this.unloadedCodeAt(start).length > 0) throw expressionErrors.notLoaded();
    else if (!this.isCode(start, bytes.length)) {
      written =
        device?.memory.write(start, bytes) ||
        this.onHost(start, (fd) => writeSync(fd, bytes, 0, bytes.length, start) === bytes.length);
    } else throw expressionErrors.changesCode();
    if (!written) throw outOfReach(address);
    if (space === 'global') this.context.inferior.checker?.willCopy([{ start, end: start + bytes.length }], []);
    this.context.noteWrite(address, bytes.length);
    this.context.noteChange();
  }

  readLocation(location: Location, size: number): Contents {
    if (location.kind === 'constant') return { bytes: Buffer.concat([location.bytes], size) };
    if (!this.lane) throw expressionErrors.needsWave('That variable');
    return readLocation(location, size, this.lane);
  }

  writeLocation(location: Location, bytes: Uint8Array): void {
    if (!this.lane) throw expressionErrors.needsWave('That variable');
    writeLocation(location, bytes, { wave: this.editable(this.lane.wave), lane: this.lane.lane });
    this.context.noteChange();
  }

  editable(wave: Wave): Wave {
    return this.context.inferior.checker?.editable(wave) ?? wave;
  }

  /** As in GDB, it is never freed: the program may keep the address. */
  allocate(bytes: Uint8Array): Address {
    const memory = this.context.device?.memory;
    if (!memory) throw expressionErrors.notLoaded();
    const allocation = memory.allocate(bytes.length, 'device');
    if (!allocation) throw expressionErrors.outOfMemory();
    memory.write(allocation.address, bytes);
    return globalAddress(allocation.address);
  }

  symbolAt(address: Address, demangles = true): string | undefined {
    const { space, offset } = resolved(address);
    const { symbols, inferior } = this.context;
    const at = Number(offset);
    const symbol = space === 'global' ? (symbols.symbolAt(at) ?? inferior.hostSymbolAt(at)) : undefined;
    // The compiler's own names for literals and constants mean nothing to a user.
    if (!symbol || /^(\.|__const\.)/.test(symbol.name)) return undefined;
    const name = demangles ? symbol.name : symbol.linkageName;
    return symbol.offset ? `${name}+${symbol.offset}` : name;
  }

  staticValue(name: string): Value | undefined {
    const binding = globalScope(this.context.symbols).lookup(name);
    if (binding?.kind === 'enumerator') return integerValue(binding.type, binding.value);
    return binding?.kind === 'variable'
      ? locatedValue(binding.variable.type, binding.variable.locate(this.lane))
      : undefined;
  }

  typeNamed(name: string): Type | undefined {
    return this.context.symbols.typeNamed(name);
  }

  printerFor(type: Type): Printer | undefined {
    if (type.kind === 'base' || type.kind === 'pointer' || type.kind === 'array') return undefined;
    const { host, inferior, settings, evaluator } = this.context;
    return host?.printerFor(type, {
      store: this,
      settings,
      pid: inferior.clientPid,
      sharesMemory: !inferior.inPast && !inferior.core,
      typeNamed: (name) => evaluator.typeNamed(name),
    });
  }

  private laneFor(address: Address): Activation {
    if (!this.lane?.wave.alive) throw expressionErrors.needsWave(`The memory at ${addressText(address)}`);
    return this.lane;
  }

  private tryToRead(address: Address, size: number): Uint8Array | undefined {
    const { space, offset } = resolved(address);
    const start = Number(offset);
    if (!Number.isSafeInteger(start + size) || size > NEAR_BYTES) return undefined;
    if (space !== 'global') {
      const { wave, lane } = this.laneFor(address);
      return wave.read(space, start, size, lane)?.slice();
    }
    return this.context.device?.memory.read(start, size) ?? this.fromFile(start, size) ?? this.fromHost(start, size);
  }

  /** The engine has compiled what it has run, so it would not see the change. */
  private isCode(start: number, size: number): boolean {
    return this.context.symbols.codeObjects.some((code) => overlaps(code.textRange, { start, end: start + size }));
  }

  private unloadedCodeAt(address: number): CodeSymbols[] {
    return this.context.symbols.codeObjects.filter((code) => code.loadBias === 0 && code.symbolAt(address));
  }

  /** Before a code object is loaded, its variables have their first values, unless those are still to be relocated. */
  private fromFile(start: number, size: number): Uint8Array | undefined {
    const [code, other] = this.unloadedCodeAt(start);
    if (!code) return undefined;
    const { elf } = code.image.codeObject;
    const range = { start, end: start + size };
    if (other || elf.dynamicRelocations().some(({ offset }) => contains(range, offset)))
      throw expressionErrors.notLoaded();
    return code.readImage(start, size);
  }

  private fromHost(start: number, size: number): Uint8Array | undefined {
    if (this.unrecordedAt(start)) return undefined;
    return this.onHost(start, (fd) => {
      const bytes = new Uint8Array(size);
      return readSync(fd, bytes, 0, size, start) === size ? bytes : undefined;
    });
  }

  /** Names the memory, if a wave of the past may have seen another value there than the one that the host has now. */
  private unrecordedAt(address: number): string | undefined {
    return this.lane === undefined ? undefined : this.context.inferior.unrecordedAt(address);
  }

  /** The program maps the whole arena, so there only the device can tell what is allocated. */
  private onHost<T>(address: number, use: (fd: number) => T): T | undefined {
    const pid = this.context.inferior.clientPid;
    if (pid === undefined || isInArena(address) || !Number.isSafeInteger(address)) return undefined;
    let fd: number | undefined;
    try {
      fd = openSync(`/proc/${pid}/mem`, 'r+');
      return use(fd);
    } catch {
      return undefined;
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
}
