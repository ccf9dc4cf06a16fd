import type { AddressSpace } from '../../common/address-space.js';
import type { Type } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import type { Contents, Location } from '../frames/model.js';
import type { FunctionSymbol } from '../symbols/model.js';
import type { PythonValue } from '../tensors/model.js';

/** An address as a user sees it. It can hold any 64 bits, whether or not they lead anywhere. */
export interface Address {
  readonly space: AddressSpace;
  readonly offset: bigint;
}

/** Storage that is neither memory nor a variable's: a register named by the user, or a convenience variable. */
export interface Cell {
  readonly kind: 'cell';
  readonly offset: number;
  write(bytes: Uint8Array, offset: number): void;
}

export type Place =
  { readonly kind: 'memory'; readonly address: Address } | Exclude<Location, { kind: 'memory' }> | Cell;

export interface Value {
  readonly type: Type;
  /** Where it is stored. Undefined for the result of a computation. */
  readonly place?: Place;
  /** Undefined while the bytes have not been read from `place`, so that naming a huge array costs nothing. */
  readonly contents?: Contents;
  /** For a bit-field: its bits, counted from the start of `place`. `contents` holds the widened value. */
  readonly bitField?: { readonly offset: number; readonly size: number };
  /** A value of the history, or a part of one. */
  readonly frozen?: boolean;
  /** For a function: every one that its name stands for. */
  readonly overloads?: readonly FunctionSymbol[];
  /** It has no meaning in this thread, as `threadIdx` has none on the host. */
  readonly unavailable?: boolean;
  /** It is set for the result of an expression in Python's spelling. The rest is then how C sees the same bytes. */
  readonly python?: PythonValue;
}

/** Memory and registers as one lane sees them. Reads and writes throw a `UserError` for what is out of reach. */
export interface Store {
  readonly maxValueSize: number;
  readMemory(address: Address, size: number): Uint8Array;
  writeMemory(address: Address, bytes: Uint8Array): void;
  readLocation(location: Location, size: number): Contents;
  writeLocation(location: Location, bytes: Uint8Array): void;
  /** The wave to write registers to, so that the checks hear of it. */
  editable(wave: Wave): Wave;
  /** Gives a temporary a place in global memory, so that device code can be handed its address. */
  allocate(bytes: Uint8Array): Address;
  /** `name` or `name+offset`. */
  symbolAt(address: Address, demangles?: boolean): string | undefined;
  /** A static member, by its qualified name. */
  staticValue(name: string): Value | undefined;
  typeNamed(name: string): Type | undefined;
  /** Undefined if none of gdb's pretty-printers can be for this type. The printer may still turn a value down. */
  printerFor?(type: Type): Printer | undefined;
}

export type Printer = (value: Value) => Presentation | undefined;

/** A value as a pretty-printer describes it. A string is shown as it is. */
export interface Presentation {
  readonly summary?: Value | string;
  /** The children of an `array` go without their names, and those of a `map` are keys and values in turn. */
  readonly hint?: 'array' | 'map';
  readonly hasChildren: boolean;
  count(): number;
  children(from: number, to: number): { readonly name: string; readonly value: Value | string }[];
}

/** `r` asks for the members, whatever else the value could show. */
export type FormatLetter = 'r' | 'x' | 'd' | 'u' | 'o' | 't' | 'c' | 'a' | 'f' | 's' | 'z' | 'i';

/** gdb's `set print` and `set output-radix`. A limit is Infinity for `unlimited`. */
export interface PrintSettings {
  printElements: number;
  printRepeats: number;
  printMaxDepth: number;
  printPretty: boolean;
  printArray: boolean;
  printArrayIndexes: boolean;
  printNullStop: boolean;
  printAddress: boolean;
  printSymbol: boolean;
  printAsmDemangle: boolean;
  printStaticMembers: boolean;
  printObject: boolean;
  printRawValues: boolean;
  printFrameArguments: 'all' | 'scalars' | 'none';
  printEntryValues: 'no' | 'only' | 'preferred' | 'if-needed' | 'both' | 'compact' | 'default';
  outputRadix: 8 | 10 | 16;
}
