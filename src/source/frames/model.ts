/** What a stopped wave means in source terms: its frames, their variables, and where each variable's bytes are. */
import type { AddressSpace } from '../../common/address-space.js';
import type { Macro } from '../../dwarf/macros.js';
import type { Type } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import type { FunctionSymbol, SourcePosition } from '../symbols/model.js';
import type { TritonScope } from '../triton/values.js';

export type Location =
  /** `private_lane` and `generic` are those of the lane that reads. */
  | { readonly kind: 'memory'; readonly space: AddressSpace; readonly address: number }
  /**
   * A register of the live wave, numbered as in `isa/registers.ts`, from byte `offset` on. A vector register is read in
   * `lane`, or else in the lane that reads. A value that is longer goes on in the next registers.
   */
  | {
      readonly kind: 'register';
      readonly bank: 'scalar' | 'vector';
      readonly index: number;
      readonly offset: number;
      readonly lane?: number;
    }
  /** A value that is known but stored nowhere. */
  | { readonly kind: 'constant'; readonly bytes: Uint8Array }
  | { readonly kind: 'pieces'; readonly pieces: readonly Piece[] }
  | { readonly kind: 'optimized_out' }
  /** It exists, but we cannot tell where. Show `<error: REASON>` or the like. */
  | { readonly kind: 'unknown'; readonly reason: string };

export interface Piece {
  readonly location: Location;
  readonly bitSize: number;
  /** Bits to skip at the start of `location`. */
  readonly bitOffset: number;
}

export interface Contents {
  readonly bytes: Uint8Array;
  /** Set if anything is optimized out: for each byte, a mask of the bits that are. */
  readonly missing?: Uint8Array;
}

/** A lane of a wave. */
export interface LaneRef {
  readonly wave: Wave;
  readonly lane: number;
}

/** One call of a function, as one lane sees it. For the call that is running, `{ wave, lane }` is all it takes. */
export interface Activation extends LaneRef {
  /** How many calls were open when this function ran; 0 for the kernel. Undefined stands for `wave.depth`. */
  readonly depth?: number;
  /** The wave has moved on since the lane was here, so only its memory can be trusted. */
  readonly parked?: boolean;
  /** Values that count instead of what these registers hold now. They are numbered as in the tracker. */
  readonly earlier?: ReadonlyMap<number, number>;
}

export interface Variable {
  readonly name: string;
  readonly type: Type;
  readonly declaredAt?: SourcePosition;
  /** False for globals, `__shared__` variables and constants, which outlive the frame. */
  readonly livesInFrame: boolean;
  /** For a `__managed__` variable, the global address of the pointer to it, so that it can be found without a wave. */
  readonly pointerAddress?: number;
  /** Cheap: all that depends on the pc alone was done when the scope was made. A global needs no activation. */
  locate(activation?: Activation): Location;
  /** For a parameter, this finds the value that was passed. */
  readonly atEntry?: (activation?: Activation) => Location;
}

/** What a name in an expression stands for. */
export type Binding =
  /** Also a member of `this`, a lambda's capture, or a static member. */
  | { readonly kind: 'variable'; readonly variable: Variable }
  | { readonly kind: 'enumerator'; readonly type: Type; readonly value: bigint }
  | { readonly kind: 'functions'; readonly functions: readonly FunctionSymbol[] }
  | { readonly kind: 'type'; readonly type: Type }
  | { readonly kind: 'namespace' };

/** The names that are visible at one pc. It holds no wave state, so keep it and use it for any wave and lane. */
export interface Scope {
  readonly function?: FunctionSymbol;
  parameters(): readonly Variable[];
  /** Innermost block first, as `info locals` lists them. Shadowed variables are included. */
  locals(): readonly Variable[];
  /**
   * Searches the blocks, `this`, the enclosing classes and namespaces, then every code object's globals. The name may
   * be qualified (`ns::Box<int>::limit`, `::total`, `kernel::tile`).
   */
  lookup(name: string): Binding | undefined;
  /** In a lambda, its captures. */
  captures?(): readonly Variable[];
  /** Undefined if the debug info has no macros. */
  readonly macro?: (name: string) => Macro | undefined;
  /** A struct, class, union, enum or typedef, even if a variable hides its name. */
  lookupType(name: string): Type | undefined;
  /** Sorted names of variables, functions and types that start with `prefix`. */
  complete(prefix: string): string[];
}

export interface Frame extends Activation {
  /** 0 is the innermost. */
  readonly level: number;
  readonly depth: number;
  /** Where the frame goes on: the wave's pc, a return address, or where a parked lane waits. */
  readonly pc: number;
  /** Undefined outside all known code. `function.isInlined` tells an inlined frame, which shares its caller's pc. */
  readonly function?: FunctionSymbol;
  readonly position?: SourcePosition;
  /** Whether the frame line goes without an address, by gdb's rule. */
  readonly atLineStart: boolean;
  readonly scope: Scope;
  /** The frame's base in `private_lane`. */
  readonly base: number;
  /** A frame of a Triton kernel has this, and its expressions are Python's. `scope` then has no variables. */
  readonly triton?: TritonScope;
}

/** A call from the debugger that is set up and ready to run. */
export interface PreparedCall {
  /** The call is over when `wave.depth` is back to this. */
  readonly depth: number;
  /** The value, copied out. Read it after the return and before `restore`. Undefined for `void`. */
  result(): Location | undefined;
  /** Puts the wave back as it was, whether or not the call came to its end. */
  restore(): void;
}
