/** Reads gdb's records into the session's own terms. */

import type { SourcePosition } from '../../source/symbols/model.js';
import { HIP_ERROR_EVENT, HIP_ERROR_HOOK } from './hip-errors.js';
import type { MiTuple } from './mi.js';
import { textOf, tupleOf, tuplesOf } from './mi.js';
import type { CodeRow, GdbBreakpoint, HostFrame, HostLocation } from './model.js';

/** It has no location that the user could use. */
const HIP_ERROR_CATCHPOINT = {
  type: 'catchpoint',
  'catch-type': HIP_ERROR_EVENT,
  what: 'catch hiperr',
  pending: '',
  'original-location': '',
};

/** `i2` is inferior 2. */
export function inferiorNumberOf(groupId: unknown): number {
  return Number(String(groupId).slice(1));
}

export function breakpointOf(given: MiTuple): GdbBreakpoint {
  const isHook = given['original-location'] === HIP_ERROR_HOOK;
  const record: MiTuple = isHook ? { ...given, ...HIP_ERROR_CATCHPOINT } : given;
  const locations = record.pending !== undefined ? [] : record.locations ? tuplesOf(record.locations) : [record];
  return {
    number: Number(record.number),
    type: String(record.type),
    isPending: given.pending !== undefined,
    isTemporary: record.disp === 'del',
    condition: textOf(record.cond),
    hits: Number(record.times),
    ignoreCount: Number(record.ignore ?? 0),
    what: textOf(record.what),
    event: textOf(record['catch-type']),
    pattern: textOf(record.regexp),
    originalLocation: textOf(record['original-location']),
    locations: locations.map(locationOf),
  };
}

function locationOf(record: MiTuple): HostLocation {
  return {
    number: String(record.number),
    enabled: String(record.enabled),
    address: textOf(record.addr),
    function: textOf(record.func),
    symbol: textOf(record.at),
    file: textOf(record.file),
    path: textOf(record.fullname),
    line: record.line === undefined ? undefined : Number(record.line),
    inferiors: [record['thread-groups'] ?? []].flat().map(inferiorNumberOf),
  };
}

export function watchNumberOf(record: MiTuple): number {
  return Number(tupleOf(record.wpt ?? record['hw-rwpt'] ?? record['hw-awpt'])?.number);
}

function positionOf({ file, fullname, line }: MiTuple): SourcePosition | undefined {
  const path = textOf(fullname);
  return path && line ? { file: { name: String(file), path }, line: Number(line) } : undefined;
}

export function frameOf(record: MiTuple): HostFrame {
  const { level, addr, func, from } = record;
  return {
    level: Number(level),
    pc: Number(addr),
    function: textOf(func),
    library: textOf(from),
    position: positionOf(record),
  };
}

export function rowsOf(record: MiTuple): CodeRow[] {
  return tuplesOf(record.asm_insns).flatMap((line) =>
    (line.line_asm_insn ? tuplesOf(line.line_asm_insn) : [line]).map((row): CodeRow => {
      const name = textOf(row['func-name']);
      return {
        address: Number(row.address),
        bytes: Buffer.from(String(row.opcodes).replaceAll(' ', ''), 'hex'),
        text: String(row.inst),
        symbol: name === undefined ? undefined : { name, offset: Number(row.offset) },
        position: positionOf(line),
      };
    }),
  );
}

/** A frame as gdb's console would show it, but for its arguments. */
export function frameLine({ addr, func = '??', file, line, from }: MiTuple): string {
  return addr ? `${addr} in ${func} ()${file ? ` at ${file}:${line}` : from ? ` from ${from}` : ''}\n` : '';
}
