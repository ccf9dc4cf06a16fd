import type { BreakpointSite } from '../../source/symbols/model.js';
import type { Condition } from '../expressions/model.js';
import type { GdbBreakpoint } from '../host/model.js';
import type { Inferior } from '../inferior.js';

export type LocationSpec = { readonly text: string } /** A bare line was given without a file. */ & (
  | { readonly kind: 'line'; readonly file: string; readonly line: number; readonly isBare?: boolean }
  | { readonly kind: 'function'; readonly name: string; readonly file?: string }
  | { readonly kind: 'address'; readonly address: number }
  /** `*NAME+OFFSET`, for device code that is not loaded yet and so has no address. */
  | { readonly kind: 'symbol'; readonly name: string; readonly offset: number }
  /** Only gdb can make sense of it. */
  | { readonly kind: 'host' }
);

interface Common {
  /** Breakpoints and watchpoints of both sides share one numbering. */
  readonly number: number;
  enabled: boolean;
  afterHit: 'keep' | 'delete' | 'disable';
  /** How many more stops it takes to disable it, if that is what `afterHit` asks for. */
  enableCount: number;
  condition?: string;
  /** The number of the only thread that it stops. */
  readonly thread?: number;
  ignoreCount: number;
  hits: number;
  /** What the front end runs at each stop. */
  commands: readonly string[];
  /** gdb's breakpoint that stands for this one on the host, as gdb last described it. */
  host?: GdbBreakpoint;
}

export interface DeviceLocation {
  readonly inferior: Inferior;
  readonly site: BreakpointSite;
  /** False for a place in code that is not loaded yet. */
  readonly loaded: boolean;
  enabled: boolean;
  /** An error if the condition makes no sense here, which disables the location. */
  condition?: Condition | Error;
}

export interface CodeBreakpoint extends Common {
  readonly kind: 'code';
  readonly spec: LocationSpec;
  /** The only lane that it stops. */
  readonly lane?: number;
  /** A `dprintf` has a format and its arguments. It prints, and does not stop. */
  readonly format?: string;
  device: DeviceLocation[];
}

/** A watchpoint on memory that the device can reach, or on a wave's registers. */
export interface Watchpoint extends Common {
  readonly kind: 'watch';
  readonly access: 'write' | 'read' | 'access';
  /** The expression is as it is shown, with `-location` before it if it was asked for. */
  readonly expression: string;
  /** It needs single steps, which GDB calls a software watchpoint. */
  readonly software: boolean;
}

export const WATCH_COMMANDS = { write: 'watch', read: 'rwatch', access: 'awatch' } as const;

/** One that only gdb knows about: a catchpoint, or a watchpoint on the host's own memory. */
export interface HostBreakpoint extends Common {
  readonly kind: 'host';
}

export type Breakpoint = CodeBreakpoint | Watchpoint | HostBreakpoint;

export type BreakpointOptions = Pick<Common, 'condition' | 'thread'> & { readonly temporary?: boolean };

export function commonFields(number: number, { condition, thread, temporary }: BreakpointOptions): Common {
  const afterHit = temporary ? 'delete' : 'keep';
  return { number, enabled: true, afterHit, enableCount: 0, condition, thread, ignoreCount: 0, hits: 0, commands: [] };
}
