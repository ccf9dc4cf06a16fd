/** What a `DebugSession` and its process say to each other. */
import type { ServiceOptions } from '../service/index.js';
import type { Exit, Frame, Stop } from './model.js';

export interface Opening extends ServiceOptions {
  readonly program: string;
  readonly args: readonly string[];
  readonly timeout?: number;
}

export interface Outcome {
  readonly text: string;
  readonly end?: Stop | Exit;
}

export interface Calls {
  open(opening: Opening): void;
  /** A command's answer has `end` if it let the program run. */
  command(lines: string): Outcome;
  break(request: { readonly location: string; readonly condition?: string }): void;
  print(expression: string): string;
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
