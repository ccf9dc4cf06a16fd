import type { Wave } from '../../gpu/contract.js';
import type { FunctionSymbol, ProgramSymbols } from '../symbols/model.js';
import type { Contents, Frame, LaneRef, Location, PreparedCall, Scope } from './model.js';

function pending(): never {
  throw new Error('not built yet');
}

/**
 * Innermost first, and never empty. A lane that is switched off gets the frames of the place where it waits. With
 * `followWave`, it gets the wave's.
 */
export function framesOf(
  _symbols: ProgramSymbols,
  _wave: Wave,
  _lane: number,
  _options?: { followWave?: boolean },
): Frame[] {
  return pending();
}

/** The scope at a pc: of its innermost level, or of the level of `within`, such as a breakpoint site's function. */
export function scopeAt(_symbols: ProgramSymbols, _pc: number, _within?: FunctionSymbol): Scope {
  return pending();
}

/** Globals, functions and types only. */
export function globalScope(_symbols: ProgramSymbols): Scope {
  return pending();
}

/** Throws a `UserError` for memory that cannot be read, and for an `unknown` location. */
export function readLocation(_location: Location, _size: number, _from: LaneRef): Contents {
  return pending();
}

/** Throws a `UserError`, and writes nothing, unless every byte has a place. */
export function writeLocation(_location: Location, _bytes: Uint8Array, _from: LaneRef): void {
  pending();
}

/** The location of a member or an element. */
export function offsetLocation(_location: Location, _bytes: number): Location {
  return pending();
}

/** A scalar register as a frame has it. Undefined if a callee may have changed it. */
export function frameScalar(_frame: Frame, _index: number): number | undefined {
  return pending();
}

/**
 * Call it while `frame` is still open. The result, called once the wave is back in the caller, gives the returned
 * value: undefined for `void`, and `unknown` where it cannot be determined.
 */
export function returnValueOf(_frame: Frame): () => Location | undefined {
  return pending();
}

/**
 * Sets the wave up to run `callee` in that one lane. Each argument has the bytes of its parameter's type; a reference's
 * are the generic address. Then run the wave alone until its depth is back.
 */
export function prepareCall(_from: LaneRef, _callee: FunctionSymbol, _args: readonly Uint8Array[]): PreparedCall {
  return pending();
}
