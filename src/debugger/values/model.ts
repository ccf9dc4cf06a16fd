import type { AddressSpace } from '../../common/address-space.js';
import type { Type } from '../../dwarf/types.js';
import type { Contents, LaneRef, Location } from '../frames/model.js';
import type { FunctionSymbol } from '../symbols/model.js';

/** An address as a user sees it. It can hold any 64 bits, whether or not they lead anywhere. */
export interface Address {
  readonly space: AddressSpace;
  readonly offset: bigint;
}

/** Something that can be assigned to but is neither memory nor a variable: a register or a convenience variable. */
export interface Cell {
  readonly kind: 'cell';
  write(bytes: Uint8Array, offset: number): void;
  readonly offset: number;
}

export interface Value {
  readonly type: Type;
  /** Where it is stored. Undefined for the result of a computation. */
  readonly place?: Location | Cell;
  /** Its bytes. Undefined while they have not been read from `place`, so a huge array costs nothing. */
  readonly contents?: Contents;
  /** For a bit-field: its bits, counted from the start of `place`. `contents` holds the widened value. */
  readonly bitField?: { readonly offset: number; readonly size: number };
  /** The lane whose registers and private memory `place` means. */
  readonly lane?: LaneRef;
  /** For a function. */
  readonly overloads?: readonly FunctionSymbol[];
  /** A value that has no meaning in this thread, such as `threadIdx` on the host. */
  readonly unavailable?: boolean;
}

export type FormatLetter = 'x' | 'd' | 'u' | 'o' | 't' | 'c' | 'a' | 'f' | 's' | 'z' | 'i';
