/** The values of a Triton program instance, which belong to the whole work-group and to no lane. */

import type { TritonLaunch } from '../../runtime/triton/model.js';

/** A scalar is a tensor with an empty shape. */
export interface Tensor {
  readonly kind: 'tensor';
  /** Triton's name for the type of an element, such as `fp32`, `i32`, `u1` (a byte each) or `*fp16` (8 bytes each). */
  readonly dtype: string;
  readonly shape: readonly number[];
  /** Returns all elements, in row-major order with no gaps. */
  read(): Uint8Array;
  /** The elements lie at this global address, if they are in memory. */
  readonly address?: number;
}

export type TritonValue =
  | Tensor
  /** A `constexpr`. Python's spelling is `text`, and only plain values have a `value`. */
  | { readonly kind: 'constant'; readonly text: string; readonly value?: bigint | number | boolean | string | null }
  /** Named tuples, block pointers, tensor descriptors and aggregates have a type and fields. */
  | {
      readonly kind: 'tuple';
      readonly items: readonly TritonValue[];
      readonly type?: string;
      readonly fields?: readonly string[];
    }
  /** It is shown as `<REASON>`, as in `<optimized out>`. */
  | { readonly kind: 'unavailable'; readonly reason: string };

export interface TritonVariable {
  readonly name: string;
  readonly isArgument: boolean;
  value(): TritonValue;
}

/** The names of one frame of a program instance. */
export interface TritonScope {
  /** The arguments come first, and then the locals that are defined here, in the order of their first assignment. */
  readonly variables: readonly TritonVariable[];
  /** These are the module's constants that the function can see. */
  readonly globals: readonly TritonVariable[];
  readonly programId: readonly [number, number, number];
  readonly grid: readonly [number, number, number];
  /** It is undefined if the launch went through HIP, or the session is of a core. */
  readonly launch?: TritonLaunch;
}
