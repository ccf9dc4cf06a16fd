/** What Python says of a launch of a Triton kernel. */

/** A wrong mask overruns a tensor by whole rows. With this much on both sides, it reaches no other tensor. */
export const STORAGE_GAP_BYTES = 2 ** 23;

export interface PythonFrame {
  readonly file: string;
  readonly line: number;
  readonly function: string;
}

/** A view of a storage, as the kernel has it. Strides count elements. */
export interface TensorArgument {
  /** The device address of the view's first element. */
  readonly address: number;
  /** Triton's name for the type of an element, such as `fp32`, `bf16`, `i64` or `u1`. */
  readonly dtype: string;
  readonly elementBytes: number;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
}

/** The members of a tuple are arguments of their own, with names such as `pair[0]`. */
export interface TritonArgument {
  readonly name: string;
  /** Triton's name for the type, such as `*fp32`, `i32` or `constexpr`. */
  readonly type: string;
  /** Python's spelling of a value that is no tensor. */
  readonly text?: string;
  readonly tensor?: TensorArgument;
}

export interface TritonLaunch {
  readonly kernel: string;
  /** It counts program instances, each of which is a work-group. */
  readonly grid: readonly [number, number, number];
  readonly args: readonly TritonArgument[];
  /** The user's frames, innermost first. */
  readonly stack: readonly PythonFrame[];
}
