/** The values of expressions in Python's spelling. */

import type { Type } from '../../dwarf/types.js';

/** A float is a `number`. An integer, a boolean and a pointer are each a `bigint`. */
export type Element = number | bigint;

export interface Dtype {
  /** As in `tl.float32`. */
  readonly name: string;
  readonly kind: 'bool' | 'int' | 'float' | 'pointer';
  readonly size: number;
  readonly bits: number;
  readonly isSigned: boolean;
  /** Only a pointer has this. */
  readonly target?: Dtype;
  /** It is the same bytes to C. */
  readonly type: Type;
  get(view: DataView, at: number): Element;
  /** An integer wraps around, and a float is rounded to nearest. */
  set(view: DataView, at: number, value: Element): void;
}

/** Offsets count bytes. */
export interface Storage {
  /** The global address of offset 0, if the bytes are in memory. */
  readonly address?: number;
  /** The variable of which these bytes are the debugger's copy. */
  readonly keeps?: string;
  read(offset: number, size: number): Uint8Array;
  write?(offset: number, bytes: Uint8Array): void;
}

/** A scalar has an empty shape. The offset and the strides count elements. */
export interface TensorView {
  readonly kind: 'tensor';
  readonly dtype: Dtype;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
  readonly storage: Storage;
}

/** A tensor that the kernel was given, as Python has it. */
export interface PassedTensor {
  readonly name: string;
  readonly tensor: TensorView;
}

/** One of Python's own values, as a literal and a `constexpr` are. An `int` is a `bigint`, and `None` is `null`. */
export interface Constant {
  readonly kind: 'constant';
  readonly value: bigint | number | boolean | string | null;
}

export interface Tuple {
  readonly kind: 'tuple';
  readonly items: readonly PythonObject[];
  /** It is `list` for a list, and the name of a class that has `fields`. */
  readonly type?: string;
  readonly fields?: readonly string[];
  /** An argument that is a tensor descriptor has this. */
  readonly passed?: PassedTensor;
}

export interface Unavailable {
  readonly kind: 'unavailable';
  readonly reason: string;
  /** The variable whose value this is. */
  readonly name?: string;
  /** A pointer argument may be lost while the tensor that was passed is still known. */
  readonly passed?: PassedTensor;
}

export type PythonObject =
  /** The name of a kernel's pointer argument also stands for the tensor that was `passed`. */
  | (TensorView & { readonly passed?: PassedTensor })
  | Constant
  | Tuple
  | { readonly kind: 'dtype'; readonly dtype: Dtype }
  /** A constant of which only the spelling is known. */
  | { readonly kind: 'opaque'; readonly text: string }
  | Unavailable;

/** An object, with the tensors that its pointers may lead into. */
export interface PythonValue {
  readonly object: PythonObject;
  readonly passed: readonly PassedTensor[];
}
