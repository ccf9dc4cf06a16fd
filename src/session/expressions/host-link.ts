/**
 * Keeps gdb's value history and convenience variables in step with ours. Each value that we record is also printed in
 * gdb, as itself if gdb can hold it and else as a stand-in, so `$N` means the same in any command on either side.
 */

import { fromLittleEndian } from '../../common/bytes.js';
import { lazy } from '../../common/collections.js';
import { hex } from '../../common/hex.js';
import { UserError } from '../../common/user-error.js';
import { type Type, underlying } from '../../dwarf/types.js';
import { asMdspan } from '../../source/values/mdspans.js';
import type { Value } from '../../source/values/model.js';
import { globalAddress, pointee } from '../../source/values/pointers.js';
import { floatOf } from '../../source/values/scalars.js';
import { typeName } from '../../source/values/type-names.js';
import * as types from '../../source/values/types.js';
import { bytesValue, floatValue, integerValue, memoryValue, VOID_VALUE } from '../../source/values/value.js';
import type { Connection, HostView } from '../host/view.js';
import { expressionErrors } from './errors.js';
import { type HostValue, isHostValue, type KeptValue, type UserValues } from './user-values.js';

/** gdb gives `void` for a convenience variable that was never set. */
const NOTHING = '$_wavebreak_void';

/** C expressions for a value, best first. Only the first has the value's own type. */
function spellings({ type, contents }: Value): string[] {
  if (!contents || contents.missing || !types.isScalar(type)) return [];
  const bits = fromLittleEndian(contents.bytes);
  const pointer = types.asPointer(type);
  if (pointer && pointee(pointer, bits).space !== 'global') return [];
  if (!types.isFloat(type)) {
    const plain = pointer ? types.pointerTo(types.VOID) : types.promoted(type);
    return [type, underlying(type), plain].map((each) => `(${typeName(each)}) ${hex(bits)}`);
  }
  const number = floatOf(contents.bytes, type);
  const finite = Object.is(number, -0) ? '-0.0' : number.toExponential();
  const text = Number.isFinite(number) ? finite : `(${Math.sign(number) || 0}.0 / 0)`;
  return [type, types.DOUBLE].map((each) => `(${typeName(each)}) ${text}`);
}

function parseFloatText(text: string): number {
  return /inf/.test(text) ? Number(text.replace('inf', 'Infinity')) : Number(text);
}

/** What one gdb is known to have of our values. */
export class SharedWithGdb {
  /** How many values of the history gdb has too. */
  count = 0;
  /** What gdb last showed for each variable, to tell when it has changed one. */
  readonly seen = new Map<string, string | undefined>();
  /** Our values of which gdb has only a stand-in. */
  readonly standIns = new WeakSet<KeptValue>();
  registerNames?: Promise<Set<string>>;

  constructor(
    readonly connection: Connection | undefined,
    values: UserValues,
  ) {
    for (const name of values.variables.keys()) values.unsent.add(name);
  }
}

export class HostLink {
  constructor(
    private readonly host: HostView | undefined,
    private readonly shared: SharedWithGdb,
    private readonly values: UserValues,
    /** The device's type of that name, if it has one. */
    private readonly typeNamed: (name: string) => Type | undefined,
  ) {}

  /** gdb's answer. Undefined if it refuses, or if there is no gdb. */
  async ask(command: string): Promise<string | undefined> {
    try {
      return (await this.host?.console(command))?.trim();
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }

  gdbLacks(kept: KeptValue): boolean {
    return this.shared.standIns.has(kept);
  }

  /** Takes in the values that gdb has recorded since we last looked. */
  async catchUp(): Promise<void> {
    while (this.shared.count === this.values.history.length) {
      const value = await this.hostValue(`$${this.shared.count + 1}`);
      if (!value) return;
      this.shared.count = this.values.record(value);
    }
  }

  /** Gives gdb the values and variables that it does not have yet. */
  async flush(): Promise<void> {
    if (!this.host) return;
    const { history, unsent, variables } = this.values;
    for (; this.shared.count < history.length; this.shared.count++)
      await this.send('print', history[this.shared.count]);
    for (const name of unsent) {
      unsent.delete(name);
      if (await this.isHostRegister(name)) continue;
      await this.send(`set variable $${name} =`, variables.get(name) ?? VOID_VALUE);
      this.shared.seen.set(name, await this.fingerprint(name));
    }
  }

  /** Takes in a variable if gdb has changed it. */
  async pull(name: string): Promise<void> {
    if (!this.host || this.values.unsent.has(name) || (await this.isHostRegister(name))) return;
    const now = await this.fingerprint(name);
    if (now === this.shared.seen.get(name)) return;
    this.shared.seen.set(name, now);
    const value = now === undefined ? undefined : await this.hostValue(`$${name}`);
    const mdspan = value && !value.isScalar ? await this.mdspanIn(`$${name}`, value.type()) : undefined;
    this.values.keep(name, mdspan && value ? { ...value, imported: () => mdspan } : (value ?? VOID_VALUE));
  }

  /** A copy of an mdspan is of use on either side, as a pointer is. gdb refuses the cast if its type has another size. */
  private async mdspanIn(variable: string, type: Type | undefined): Promise<Value | undefined> {
    if (!type || !asMdspan(type)) return undefined;
    const whole = 'with print elements unlimited -- with print repeats unlimited --';
    const text = await this.ask(`${whole} output/x (unsigned char[${types.byteSize(type)}]) ${variable}`);
    const bytes = text?.match(/0x[\da-f]+/g) ?? [];
    return bytes.length === types.byteSize(type) ? bytesValue(type, Uint8Array.from(bytes, Number)) : undefined;
  }

  /** A variable of the host's. One in memory stays there, so it can be of any type that the device knows too. */
  async variable(name: string): Promise<Value | undefined> {
    const value = await this.hostValue(name);
    if (!value) return undefined;
    const address = await this.bits(`&${name}`);
    const type = value.type();
    if (type && address !== undefined) return memoryValue(type, globalAddress(address));
    return value.isScalar || value.hasDebugInfo ? value.imported() : undefined;
  }

  /** Any scalar of the host's as an unsigned 64-bit integer. */
  async bits(expression: string): Promise<bigint | undefined> {
    const text = await this.ask(`output/x (unsigned long long) (${expression})`);
    return text !== undefined && /^0x[\da-f]+$/.test(text) ? BigInt(text) : undefined;
  }

  private async send(command: string, kept: KeptValue): Promise<void> {
    const texts = !isHostValue(kept) ? spellings(kept) : kept.isScalar ? spellings(kept.imported()) : [];
    for (const [index, text] of [...texts, NOTHING].entries()) {
      if ((await this.ask(`${command} ${text}`)) === undefined) continue;
      if (index > 0 || text === NOTHING) this.shared.standIns.add(kept);
      return;
    }
  }

  private async fingerprint(name: string): Promise<string | undefined> {
    const type = await this.ask(`whatis $${name}`);
    if (type === undefined || type === 'type = void') return undefined;
    return `${type} ${await this.ask(`output/x $${name}`)} ${await this.ask(`output $${name}`)}`;
  }

  /** In gdb, `$rax` is no variable, and to assign to it would change a host thread. */
  private async isHostRegister(name: string): Promise<boolean> {
    this.shared.registerNames ??= this.host
      ?.registerNames()
      .then((names) => new Set([...names, 'pc', 'sp', 'fp', 'ps']));
    return (await this.shared.registerNames)?.has(name) ?? false;
  }

  private async hostValue(
    expression: string,
  ): Promise<(HostValue & { type(): Type | undefined; hasDebugInfo: boolean }) | undefined> {
    const bare = (text: string | undefined): string | undefined => text?.replace(/^type = | ?&+$/g, '');
    const named = bare(await this.ask(`whatis ${expression}`));
    if (named === undefined) return undefined;
    const expanded = bare(await this.ask(`ptype ${expression}`)) ?? '';
    const standIn = this.scalarStandIn(expanded);
    const number = standIn && types.isFloat(standIn) ? await this.ask(`output (double) ${expression}`) : undefined;
    const bits = standIn && number === undefined ? await this.bits(expression) : undefined;
    const type = lazy(() => {
      const own = this.typeNamed(named);
      return own && (!standIn || types.byteSize(own) === types.byteSize(standIn) || /^enum/.test(expanded))
        ? own
        : standIn;
    });
    const imported = (): Value => {
      if (named === 'void') return VOID_VALUE;
      if (number !== undefined) return floatValue(type() ?? types.DOUBLE, parseFloatText(number));
      if (bits === undefined) throw expressionErrors.hostOnly(expression.replace(/^::/, ''));
      return integerValue(type() ?? types.LONG, bits);
    };
    const isScalar = named === 'void' || number !== undefined || bits !== undefined;
    return { isScalar, imported, type, hasDebugInfo: !named.includes('no debug info') };
  }

  /** A type that holds the same numbers as the one that `ptype` described. Undefined if that is no scalar. */
  private scalarStandIn(expanded: string): Type | undefined {
    if (/\*( const| volatile| restrict)*$|\(\*\)[[(][^{}]*$/.test(expanded)) return types.pointerTo(types.VOID);
    if (/^(const |volatile )*enum /.test(expanded)) return types.LONG;
    const type = /^[\w ]+$/.test(expanded) ? this.typeNamed(expanded.replace('long double', 'double')) : undefined;
    return type && types.isArithmetic(type) ? type : undefined;
  }
}
