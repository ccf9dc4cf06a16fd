/** What a `DebugSession` and its process say to each other. */
import type { ProgramOptions } from '../runtime/contract.js';
import type { Exit, Frame, Stop } from './model.js';

export interface Opening extends ProgramOptions {
  readonly program: string;
  readonly args: readonly string[];
  readonly seed?: number;
  readonly timeout?: number;
}

export interface Calls {
  open(opening: Opening): void;
  /** Set if the command let the program run. */
  command(lines: string): { readonly text: string; readonly end?: Stop | Exit };
  lanes(expression: string): (string | undefined)[];
  numbers(expression: string): number[];
  frames(nothing: undefined): Frame[];
}

export interface Request {
  readonly name: keyof Calls;
  readonly argument: unknown;
}

/** Requests are answered in order. */
export type Reply = { readonly result: unknown } | { readonly error: string } | { readonly output: string };
