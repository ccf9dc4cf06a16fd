/** The instructions of either side as data, for front ends that lay out a listing themselves. */

import type { AddressRange } from '../../common/ranges.js';
import type { CodeSymbols } from '../../source/symbols/model.js';
import { globalAddress } from '../../source/values/pointers.js';
import type { Context } from '../context.js';
import type { CodeRow } from '../host/model.js';
import { InstructionReader } from './instructions.js';

const LONGEST_INSTRUCTION = 20;
const DEVICE_ALIGNMENT = 4;

/** The loaded device code at an address. Before any is loaded, and with no host, what the program holds. */
export function deviceCodeAt({ inferior, symbols, host }: Context, address: number): CodeSymbols | undefined {
  return (host ? inferior.code.loaded : symbols).codeAt(address);
}

export function deviceRows(context: Context, code: CodeSymbols, { start, end }: AddressRange): CodeRow[] {
  const reader = new InstructionReader(context.evaluator.environment(), code);
  const instructions = reader.between(globalAddress(start), BigInt(Math.min(end, code.textRange.end)));
  return Array.from(instructions, ({ address: { offset }, bytes, text }) => {
    const address = Number(offset);
    return { address, bytes, text, symbol: code.symbolAt(address), position: code.lineAt(address) };
  });
}

/** Up to `count` instructions from an address on: fewer where the code ends. */
export async function rowsFrom(context: Context, start: number, count: number): Promise<CodeRow[]> {
  const code = deviceCodeAt(context, start);
  const range = { start, end: start + count * LONGEST_INSTRUCTION };
  if (code) return deviceRows(context, code, range).slice(0, count);
  // gdb gives nothing if any of a range cannot be read.
  for (let bytes = range.end - start; bytes >= 1; bytes = Math.floor(bytes / 2)) {
    const rows = (await context.host?.instructions(start, start + bytes)) ?? [];
    if (rows.length > 0) return rows.slice(0, count);
  }
  return [];
}

/** Up to `count` instructions before an address. They differ in length, so each function is read from its start. */
export async function rowsBefore(context: Context, address: number, count: number): Promise<CodeRow[]> {
  let rows: CodeRow[] = [];
  for (let end = address; rows.length < count; end = rows[0].address) {
    const more = (await functionBefore(context, end)).filter((row) => row.address < end);
    if (more.length === 0) break;
    rows = [...more, ...rows];
  }
  return rows.slice(Math.max(rows.length - count, 0));
}

async function functionBefore(context: Context, end: number): Promise<CodeRow[]> {
  const code = deviceCodeAt(context, end - 1);
  if (!code) return context.host?.instructions(end - 1) ?? [];
  let inside = end - DEVICE_ALIGNMENT;
  while (inside > code.textRange.start && !code.functionAt(inside)) inside -= DEVICE_ALIGNMENT;
  return deviceRows(context, code, { start: code.functionAt(inside)?.entry ?? inside, end });
}
