/** An atomic load or store is often a plain instruction, and only the source shows what it is. */

import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { isInToolchain, sourceLineOf } from '../../source/stacks/symbolize.js';
import { codeLines } from '../../source/symbols/source-text.js';
import type { Access } from '../contract.js';

const CALLS = {
  read: /\b\w*atomic_?load\w*\s*\(|(\.|->)\s*load\s*\(.*memory_order/i,
  write: /\b\w*atomic_?(store|clear|flag_clear)\w*\s*\(|__sync_lock_release|(\.|->)\s*store\s*\(.*memory_order/i,
};

/** Tests the source at the instruction's column, and the definition of a macro that starts there. */
function isWrittenAs(call: RegExp, { position, column }: SymbolizedFrame): boolean {
  const lines = (position && codeLines(position.file)) ?? [];
  const line = lines[(position?.line ?? 0) - 1] ?? '';
  if (/^\s*#\s*pragma\s+omp\s+atomic\b/.test(`${lines[(position?.line ?? 0) - 2]}`)) return true;
  if (/^\s*#\s*pragma\s+omp\s+atomic\b/.test(line)) return true;
  if (!column) return call.test(line);
  const [word] = /^\w+/.exec(line.slice(column - 1)) ?? [];
  if (!word) return false;
  const [definition = ''] = new RegExp(String.raw`#\s*define\s+${word}\b(\\\n|.)*`).exec(lines.join('\n')) ?? [];
  return call.test(`${word}(`) || call.test(definition);
}

export function isAtomic({ operation }: Access, stack: readonly SymbolizedFrame[]): boolean {
  if (operation === 'atomic') return true;
  const call = CALLS[operation];
  const inside = stack.slice(0, stack.findIndex((frame) => !isInToolchain(frame)) + 1 || undefined);
  // Whatever the toolchain's atomic functions do, such as the load that seeds a compare-and-swap, is atomic.
  const isInAtomicFunction = inside.some((frame) => isInToolchain(frame) && /atomic/i.test(frame.function ?? ''));
  return isInAtomicFunction || (stack.length > 0 && isWrittenAs(call, stack[0]));
}

/** Triton updates an element of 16 bits by an atomic on its whole word, whose other half may lie past the storage. */
export function updatesLastWord(
  { address, bytes }: Access,
  stack: readonly SymbolizedFrame[],
  storage: { readonly address: number; readonly size: number },
): boolean {
  const isLastWord = bytes === 4 && address % 4n === 0n && Number(address) + 2 === storage.address + storage.size;
  return isLastWord && stack.some((frame) => /\batomic_\w+\s*\(/.test(sourceLineOf(frame) ?? ''));
}
