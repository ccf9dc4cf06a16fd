/** What the rest of the session learns from gdb, as plain data. */
import { existsSync } from 'node:fs';
import type { SourcePosition } from '../../source/symbols/model.js';

/** gdb's own answer, which nothing reads but MI's client. It is passed on as it is. */
export interface HostRecord {
  readonly [name: string]: HostField | undefined;
}

export type HostField = string | HostRecord | HostField[];

export interface HostLocation {
  /** gdb's number, such as `2.1`. */
  readonly number: string;
  /** `N` if the breakpoint's condition makes no sense here. */
  readonly enabled: string;
  /** The address is in hex, with all its digits. */
  readonly address?: string;
  readonly function?: string;
  /** `<name+offset>`, for code with no lines. */
  readonly symbol?: string;
  readonly file?: string;
  readonly path?: string;
  readonly line?: number;
  readonly inferiors: readonly number[];
}

/** A call of HIP's API that has failed. */
export interface HipError {
  readonly call: string;
  readonly code: number;
  readonly name: string;
  readonly text: string;
}

/** A breakpoint, a watchpoint or a catchpoint of gdb's. */
export interface GdbBreakpoint {
  readonly number: number;
  /** The type is as `info breakpoints` names it. */
  readonly type: string;
  readonly isPending: boolean;
  readonly isTemporary: boolean;
  readonly condition?: string;
  readonly hits: number;
  readonly ignoreCount: number;
  /** The watched expression, or what is caught. */
  readonly what?: string;
  /** A catchpoint's event, and the pattern that narrows it. */
  readonly event?: string;
  readonly pattern?: string;
  readonly originalLocation?: string;
  /** Empty while it is pending. */
  readonly locations: readonly HostLocation[];
}

export interface HostStop {
  /** gdb's word for the reason, such as `breakpoint-hit`. */
  readonly cause: string;
  /** gdb's own account, in the session's numbers. */
  readonly report: string;
  readonly signal?: string;
  readonly signalMeaning?: string;
  readonly hasReturnValue: boolean;
  /** Set if an error of gdb's has brought the stop about. */
  readonly error?: string;
  readonly hipError?: HipError;
  /** It lacks the fields that are in gdb's own numbers. */
  readonly record: HostRecord;
}

export interface HostFrame {
  readonly level: number;
  readonly pc: number;
  readonly function?: string;
  /** The path of the shared library, for a frame with no source. */
  readonly library?: string;
  readonly position?: SourcePosition;
}

export interface HostThreadDescription {
  readonly targetId: string;
  readonly name?: string;
  readonly record: HostRecord;
}

/** One instruction, of either side. */
export interface CodeRow {
  readonly address: number;
  readonly bytes: Uint8Array;
  readonly text: string;
  readonly symbol?: { readonly name: string; readonly offset: number };
  readonly position?: SourcePosition;
}

/** Whether a path is that of source which the user has, and which is not the system's. */
export function isOwnSource(path: string | undefined): boolean {
  return path !== undefined && existsSync(path) && !/^\/(usr|opt)\//.test(path);
}
