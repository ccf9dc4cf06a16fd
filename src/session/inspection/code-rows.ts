/** The instructions of either side as data, for front ends that lay out a listing themselves. */

import { hex } from '../../common/hex.js';
import type { AddressRange } from '../../common/ranges.js';
import { attempt } from '../../common/user-error.js';
import type { CodeSymbols, SourcePosition } from '../../source/symbols/model.js';
import { globalAddress } from '../../source/values/pointers.js';
import { type MiTuple, textOf, tuplesOf } from '../host/mi.js';
import type { Session } from '../session.js';
import { InstructionReader } from './instructions.js';

export interface CodeRow {
  readonly address: number;
  readonly bytes: Uint8Array;
  readonly text: string;
  readonly symbol?: { readonly name: string; readonly offset: number };
  readonly position?: SourcePosition;
}

const LONGEST_INSTRUCTION = 20;
const DEVICE_ALIGNMENT = 4;

/** The loaded device code at an address. Before any is loaded, and with no host, what the program holds. */
export function deviceCodeAt({ code, symbols, host }: Session, address: number): CodeSymbols | undefined {
  return (host ? code.loaded : symbols).codeAt(address);
}

export function deviceRows(session: Session, code: CodeSymbols, { start, end }: AddressRange): CodeRow[] {
  const reader = new InstructionReader(session.evaluator.environment(), code);
  const instructions = reader.between(globalAddress(start), BigInt(Math.min(end, code.textRange.end)));
  return Array.from(instructions, ({ address: { offset }, bytes, text }) => {
    const address = Number(offset);
    return { address, bytes, text, symbol: code.symbolAt(address), position: code.lineAt(address) };
  });
}

/** Up to `count` instructions from an address on: fewer where the code ends. */
export async function rowsFrom(session: Session, start: number, count: number): Promise<CodeRow[]> {
  const code = deviceCodeAt(session, start);
  const range = { start, end: start + count * LONGEST_INSTRUCTION };
  if (code) return deviceRows(session, code, range).slice(0, count);
  // gdb gives nothing if any of a range cannot be read.
  for (let bytes = range.end - start; bytes >= 1; bytes = Math.floor(bytes / 2)) {
    const rows = await hostRows(session, '-s', hex(start), '-e', hex(start + bytes));
    if (rows.length > 0) return rows.slice(0, count);
  }
  return [];
}

/** Up to `count` instructions before an address. They differ in length, so each function is read from its start. */
export async function rowsBefore(session: Session, address: number, count: number): Promise<CodeRow[]> {
  let rows: CodeRow[] = [];
  for (let end = address; rows.length < count; end = rows[0].address) {
    const more = (await functionBefore(session, end)).filter((row) => row.address < end);
    if (more.length === 0) break;
    rows = [...more, ...rows];
  }
  return rows.slice(Math.max(rows.length - count, 0));
}

async function functionBefore(session: Session, end: number): Promise<CodeRow[]> {
  const code = deviceCodeAt(session, end - 1);
  if (!code) return hostRows(session, '-a', hex(end - 1));
  let inside = end - DEVICE_ALIGNMENT;
  while (inside > code.textRange.start && !code.functionAt(inside)) inside -= DEVICE_ALIGNMENT;
  return deviceRows(session, code, { start: code.functionAt(inside)?.entry ?? inside, end });
}

async function hostRows({ host }: Session, ...place: string[]): Promise<CodeRow[]> {
  const answer = await attempt(async () => host?.mi('-data-disassemble', ...place, '--', '5'));
  return tuplesOf(answer?.asm_insns).flatMap((line) => {
    const path = textOf(line.fullname);
    const position = path ? { file: { name: String(line.file), path }, line: Number(line.line) } : undefined;
    return (line.line_asm_insn ? tuplesOf(line.line_asm_insn) : [line]).map((row) => hostRow(row, position));
  });
}

function hostRow(row: MiTuple, position?: SourcePosition): CodeRow {
  const name = textOf(row['func-name']);
  return {
    address: Number(row.address),
    bytes: Buffer.from(String(row.opcodes).replaceAll(' ', ''), 'hex'),
    text: String(row.inst),
    symbol: name === undefined ? undefined : { name, offset: Number(row.offset) },
    position,
  };
}
