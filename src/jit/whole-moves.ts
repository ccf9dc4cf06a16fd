/**
 * Hardware makes an aligned access of up to 16 bytes in one piece, and lock-free code relies on that: a look-back scan
 * stores a value and its flag together. An x86 CPU with AVX does the same, provided that it gets one instruction.
 */
import type { Transfer } from '../isa/ir/effects.js';
import type { Assembler } from './assembler.js';
import { i32, v128 } from './opcodes.js';

export function loadOpcode(transfer: Transfer): number {
  const signed = transfer.kind === 'load' && transfer.signed;
  if (transfer.bytes === 1) return signed ? i32.load8_s : i32.load8_u;
  if (transfer.bytes === 2) return signed ? i32.load16_s : i32.load16_u;
  return i32.load;
}

export function storeOpcode({ bytes }: Transfer): number {
  return bytes === 1 ? i32.store8 : bytes === 2 ? i32.store16 : i32.store;
}

/** Turns the address on the stack into a vector of 8, 12 or 16 bytes. Twelve are read as sixteen. */
export function loadWhole(code: Assembler, bytes: number, offset = 0): Assembler {
  return code.data(bytes === 8 ? v128.load64_zero : v128.load, offset);
}

/** Stores the first 8, 12 or 16 bytes of a vector, and no others. `address` and `vector` are locals. */
export function storeWhole(code: Assembler, bytes: number, address: number, vector: number): void {
  code.get(address).get(vector);
  if (bytes === 16) code.data(v128.store);
  else code.dataLane(v128.store64_lane, 0, 0);
  if (bytes === 12) code.get(address).get(vector).dataLane(v128.store32_lane, 8, 2);
}

/** Copies 1 or 2 bytes, or whole words, from memory to registers. Less than a word is widened to one. */
export function copyWhole(code: Assembler, bytes: number, from: number, to: number, vector: number): void {
  if (bytes <= 4) {
    code.get(to).get(from).data(bytes === 1 ? i32.load8_u : bytes === 2 ? i32.load16_u : i32.load).memory(i32.store);
    return;
  }
  const piece = Math.min(bytes, 16);
  for (let at = 0; at < bytes; at += piece) {
    loadWhole(code.get(to).get(from), piece, at).tee(vector);
    if (piece === 16) code.memory(v128.store, at);
    else code.memoryLane(v128.store64_lane, at, 0);
    if (piece === 12) code.get(to).get(vector).memoryLane(v128.store32_lane, at + 8, 2);
  }
}
