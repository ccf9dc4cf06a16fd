/** The quick checks on a range of addresses. Each jumps to `slow` if it fails. */
import { ARENA_BYTES, GRANULE_BYTES, GRANULE_SHIFT, NEAR_BYTES } from '../common/addresses.js';
import { type Assembler, type Label, ValueType } from './assembler.js';
import { ARENA_HIGH_WORD, GRANULE_LIMITS, PAGE_LIMITS, PAGE_SHIFT } from './layout.js';
import { i32, i64 } from './opcodes.js';
import { pushOffset, WideAssembler } from './wide.js';

/** Locals: the low word of the first address, and the 64-bit count of bytes from there. */
export interface Span {
  readonly start: number;
  readonly length: number;
}

function pushEnd(code: Assembler, span: Span): Assembler {
  return code.get(span.start).op(i64.extend_i32_u).get(span.length).op(i64.add);
}

function pushEndOffset(code: Assembler, span: Span): Assembler {
  return pushOffset(code, span.start).get(span.length).op(i64.add);
}

/**
 * Takes the address's high word from the stack, and jumps unless that lies where the routine reaches. In a wide routine,
 * the low word in `start` becomes an address in the window.
 */
export function locate(code: Assembler, start: number, outside: Label): void {
  if (!(code instanceof WideAssembler)) {
    code.i32(ARENA_HIGH_WORD).op(i32.ne).jumpIf(outside);
    return;
  }
  const high = code.local(ValueType.i32);
  code.i32(ARENA_HIGH_WORD).op(i32.sub).tee(high).i32(ARENA_BYTES / NEAR_BYTES).op(i32.ge_u).jumpIf(outside);
  code.get(high).when(
    () => {
      code.get(high).i32(32 - GRANULE_SHIFT).op(i32.shl).get(start).i32(GRANULE_SHIFT).op(i32.shr_u).op(i32.or);
      code.setWindow().get(start).i32(GRANULE_BYTES - 1).op(i32.and).set(start);
    },
    () => code.i32(0).setWindow(),
  );
}

/** Takes the address's high word from the stack. */
export function checkGlobal(code: Assembler, span: Span, slow: Label): void {
  const checkNear = (): void => {
    pushEnd(code, span).get(span.start).i32(PAGE_SHIFT).op(i32.shr_u).i32(2).op(i32.shl);
    code.memory(i64.load32_u, PAGE_LIMITS).op(i64.gt_u).jumpIf(slow);
  };
  locate(code, span.start, slow);
  if (code instanceof WideAssembler) code.get(code.window).when(() => checkFar(code, span, slow), checkNear);
  else checkNear();
}

function checkFar(code: WideAssembler, span: Span, slow: Label): void {
  pushEnd(code, span).i64(NEAR_BYTES).op(i64.gt_u).jumpIf(slow);
  pushEndOffset(code, span).get(code.window).i32(2).op(i32.shl).op(i64.extend_i32_u);
  code.loadFar(i64.load32_u, GRANULE_LIMITS).i64(PAGE_SHIFT).op(i64.shl).op(i64.gt_u).jumpIf(slow);
}

/** Against the size in a field of the wave. */
export function checkSegment(code: Assembler, span: Span, wave: number, sizeField: number, slow: Label): void {
  pushEnd(code, span).get(wave).memory(i64.load32_u, sizeField).op(i64.gt_u).jumpIf(slow);
}

export function checkUnwatched(code: Assembler, span: Span, bounds: number, slow: Label): void {
  pushOffset(code, span.start).i32(0).memory(i64.load, bounds + 8).op(i64.lt_u);
  pushEndOffset(code, span).i32(0).memory(i64.load, bounds).op(i64.gt_u).op(i32.and).jumpIf(slow);
}
