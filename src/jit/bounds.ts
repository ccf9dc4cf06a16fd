/** The quick checks on a range of addresses. Each jumps to `slow` if it fails. */
import type { Assembler, Label } from './assembler.js';
import { ARENA_HIGH_WORD, PAGE_LIMITS, PAGE_SHIFT } from './layout.js';
import { i32, i64 } from './opcodes.js';

/** Locals: the low word of the first address, and the 64-bit count of bytes from there. */
export interface Span {
  readonly start: number;
  readonly length: number;
}

function pushEnd(code: Assembler, span: Span): Assembler {
  return code.get(span.start).op(i64.extend_i32_u).get(span.length).op(i64.add);
}

/** Takes the address's high word from the stack. */
export function checkGlobal(code: Assembler, span: Span, slow: Label): void {
  code.i32(ARENA_HIGH_WORD).op(i32.ne).jumpIf(slow);
  pushEnd(code, span).get(span.start).i32(PAGE_SHIFT).op(i32.shr_u).i32(2).op(i32.shl);
  code.memory(i64.load32_u, PAGE_LIMITS).op(i64.gt_u).jumpIf(slow);
}

/** Against the size in a field of the wave. */
export function checkSegment(code: Assembler, span: Span, wave: number, sizeField: number, slow: Label): void {
  pushEnd(code, span).get(wave).memory(i64.load32_u, sizeField).op(i64.gt_u).jumpIf(slow);
}

export function checkUnwatched(code: Assembler, span: Span, bounds: number, slow: Label): void {
  code.get(span.start).i32(0).memory(i32.load, bounds + 4).op(i32.lt_u);
  pushEnd(code, span).i32(0).memory(i64.load32_u, bounds).op(i64.gt_u).op(i32.and).jumpIf(slow);
}
