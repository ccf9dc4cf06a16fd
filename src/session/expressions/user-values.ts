/** The value history and the convenience variables: what a user keeps from one command to the next. */
import type { Value } from '../../source/values/model.js';
import { bytesValue, VOID_VALUE } from '../../source/values/value.js';
import { expressionErrors } from './errors.js';

/** A value that gdb made. It is given one of the device's types when it is first used, if it can be. */
export interface HostValue {
  readonly isScalar: boolean;
  imported(): Value;
}

export type KeptValue = Value | HostValue;

export function isHostValue(kept: KeptValue): kept is HostValue {
  return 'imported' in kept;
}

export function isHistoryName(name: string): boolean {
  return /^\$?\d*$/.test(name);
}

export class UserValues {
  readonly history: KeptValue[] = [];
  readonly variables = new Map<string, KeptValue>();
  /** The variables that have changed since gdb was last told. */
  readonly unsent = new Set<string>();
  /** Changes with every value, so that what was compiled from them can be compiled again. */
  version = 0;

  /** Takes a value whose bytes have been read, and returns its number. */
  record(kept: KeptValue): number {
    this.version++;
    return this.history.push(isHostValue(kept) ? kept : { ...kept, frozen: true });
  }

  setVariable(name: string, { type, contents, place, unavailable, python }: Value): void {
    const absence = place?.kind === 'optimized_out' ? place : undefined;
    this.keep(name, { type, contents, place: absence, unavailable, python });
    this.unsent.add(name);
  }

  keep(name: string, kept: KeptValue): void {
    this.version++;
    this.variables.set(name, kept);
  }

  /** What `$NAME` stands for, where the name is one of the history's or a variable's. */
  kept(name: string): KeptValue {
    if (!isHistoryName(name)) return this.variables.get(name) ?? VOID_VALUE;
    const { length } = this.history;
    if (/^0*[1-9]/.test(name)) {
      if (Number(name) > length) throw expressionErrors.historyAhead(Number(name));
      return this.history[Number(name) - 1];
    }
    const back = name === '$' ? 1 : Number(name.replace('$', ''));
    if (back < length) return this.history[length - 1 - back];
    if (back <= 1) return this.history[0] ?? VOID_VALUE;
    throw expressionErrors.historyBehind(back);
  }

  value(name: string): Value {
    const kept = this.kept(name);
    const value = isHostValue(kept) ? kept.imported() : kept;
    const { contents } = value;
    if (isHistoryName(name)) return { ...value, frozen: true };
    if (!contents) return value;
    const write = (bytes: Uint8Array, offset: number): void => {
      const changed = Uint8Array.from(contents.bytes);
      changed.set(bytes, offset);
      const missing = contents.missing?.slice().fill(0, offset, offset + bytes.length);
      this.setVariable(name, { ...bytesValue(value.type, changed), contents: { bytes: changed, missing } });
    };
    return { ...value, place: { kind: 'cell', offset: 0, write } };
  }
}
