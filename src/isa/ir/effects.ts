/** What an instruction does: a list of phases, each a set of simultaneous writes and then at most one action. */
import type { WaveRef } from '../../common/addresses.js';
import type { Bool, Int } from './integer.js';
import type { Long } from './long.js';
import type { SubroutineStep } from './subroutine-steps.js';

export type Write =
  | { readonly kind: 'scalar'; readonly index: number; readonly value: Int }
  /** It writes the active lanes. */
  | { readonly kind: 'vector'; readonly index: number; readonly value: Int }
  /** It writes one lane, active or not. */
  | { readonly kind: 'lane'; readonly index: number; readonly lane: Int; readonly value: Int };

export interface AtomicUpdate {
  /** Tells updates apart, so that the code for each is generated once. */
  readonly name: string;
  readonly words: 1 | 2;
  /** The words to store, from those in memory and those of the operands. */
  apply(old: readonly Int[], data: readonly Int[], second: readonly Int[]): readonly Int[];
}

/** Rows are vector registers. Data wider than a word continues in the rows that follow. */
export type Transfer =
  | { readonly kind: 'load'; readonly bytes: number; readonly signed: boolean; readonly row: number }
  | { readonly kind: 'store'; readonly bytes: number; readonly row: number }
  | {
      readonly kind: 'atomic';
      readonly bytes: number;
      readonly update: AtomicUpdate;
      readonly row: number;
      readonly secondRow: number;
      /** Gets the old value. */
      readonly resultRow: number;
    };

/** The parts of a buffer access that matter when its descriptor is not the one for scratch. */
export interface BufferOperands {
  /** The first of its four scalar registers. */
  readonly descriptor: number;
  readonly offset: number;
  readonly indexRow?: number;
}

/** Each active lane goes to `base` plus its own offset. Local and private addresses wrap at 32 bits. */
export interface LaneAccess {
  readonly kind: 'access';
  readonly space: 'global' | 'generic' | 'local' | 'private';
  /** A private access with a high word other than 0 goes through `buffer`, and the low word is its scalar offset. */
  readonly base: Long;
  /** Unsigned, and one or two words wide. */
  readonly offset?: { readonly row: number; readonly words: number };
  readonly transfer: Transfer;
  readonly buffer?: BufferOperands;
  /** The scalar register of a mask that takes the place of exec. */
  readonly lanes?: number;
  /** The load goes past the caches, as atomic and volatile ones do, so it must not overtake the wave's stores. */
  readonly coherent?: boolean;
}

export interface ScalarLoad {
  readonly kind: 'scalarLoad';
  readonly address: Long;
  /** Less than a word leaves the rest of the register undefined. */
  readonly bytes: number;
  readonly register: number;
}

export interface RowRange {
  readonly row: number;
  readonly count: number;
}

/**
 * Work in all lanes, active or not, whose code is generated once for each `name`. It touches no vector register but its
 * inputs, its output and the temporary rows.
 */
export interface Subroutine {
  readonly kind: 'subroutine';
  readonly name: string;
  readonly inputs: readonly RowRange[];
  readonly output: RowRange;
  describe(): readonly SubroutineStep[];
}

/** What generated code leaves to the scheduler. */
export type Service =
  | { readonly kind: 'end' }
  | { readonly kind: 'barrier'; readonly arrives: boolean; readonly waits: boolean }
  /** Waits for as many other waves of the dispatch as `TEMPORARY_SCALAR` says. */
  | { readonly kind: 'gridBarrier' }
  | { readonly kind: 'sleep'; readonly cycles: number }
  | { readonly kind: 'interruptHost' }
  | { readonly kind: 'trap'; readonly number: number }
  /**
   * The instruction at `pc` has raised an exception that is enabled. The pair at `TEMPORARY_SCALAR` has the lanes that
   * did, if any, and the next scalar the exceptions.
   */
  | { readonly kind: 'exception'; readonly pc: number }
  | { readonly kind: 'unimplemented'; readonly instruction: string }
  | { readonly kind: 'illegal' };

/** A WebAssembly routine that takes a probe's three arguments and some constants, and returns 1 if it has done its work. */
export interface Shortcut {
  readonly call: (...parameters: never[]) => unknown;
  readonly constants: readonly number[];
}

/** Calls an instrument's JavaScript. No instruction's own meaning has one. */
export interface Probe {
  readonly kind: 'probe';
  /** It is skipped unless this holds. */
  readonly when?: Bool;
  /** There are at most two. */
  readonly inputs?: readonly Int[];
  /** It is tried first, and mostly saves the call. */
  readonly shortcut?: Shortcut;
  /** It may well return false once. Its instruction then begins a block, so that going on needs no new translation. */
  readonly interrupts?: boolean;
  /** False leaves the wave on the instruction, which then starts again from its first phase. */
  call(wave: WaveRef, first: number, second: number): boolean;
}

/** Its expressions are the same for all lanes, and see the state from before the phase's writes. */
export type Action =
  | LaneAccess
  | ScalarLoad
  | Subroutine
  | Probe
  /** Between registers whose numbers are only known at run time. */
  | { readonly kind: 'copyVector' | 'copyScalar'; readonly from: Int; readonly to: Int }
  | { readonly kind: 'fence' }
  /** Puts the time in the pair at `TEMPORARY_SCALAR`. */
  | { readonly kind: 'clock'; readonly wall: boolean }
  /** Exec has changed because the program's lanes part or meet, and not for the sake of spill code. */
  | { readonly kind: 'lanesDiverged' }
  | { readonly kind: 'branch'; readonly condition: Bool; readonly target: number }
  /** A jump to the address that the innermost call saved is a return. */
  | { readonly kind: 'jump' | 'call'; readonly target: Long }
  /** The instructions that follow have to be translated for the new mode. */
  | { readonly kind: 'modeChanged' }
  /** It asks for the service of the same name if the condition holds, and otherwise the wave goes on. */
  | { readonly kind: 'exception'; readonly when: Bool }
  | { readonly kind: 'service'; readonly service: Service };

export interface Phase {
  readonly writes: readonly Write[];
  readonly action?: Action;
}
