/** What python/wavebreak_triton asks for, as JSON. */

import type { TritonArgument, TritonLaunch } from './model.js';

export interface LaunchRequest extends Pick<TritonLaunch, 'grid' | 'stack'> {
  readonly kind: 'launch';
  /** `load` has given this number. */
  readonly function: number;
  readonly threads: number;
  readonly sharedBytes: number;
  /** `bits` is what the kernel is passed, as a decimal number. A `constexpr` has none. */
  readonly args: readonly (TritonArgument & { readonly bits?: string })[];
  /** These are the addresses of the storages' blocks. */
  readonly blocks: readonly number[];
  /** Python waits for this signal to fall below 1. */
  readonly signal: number;
}

export type TritonRequest =
  | { readonly kind: 'describe' }
  | { readonly kind: 'load'; readonly name: string; readonly address: number; readonly size: number }
  | { readonly kind: 'place'; readonly freed: readonly number[]; readonly sizes: readonly number[] }
  | LaunchRequest
  /** Takes what the kernel has printed so far. */
  | { readonly kind: 'poll' }
  /** It follows every `launch`, and cancels a kernel that has not ended. */
  | { readonly kind: 'finish' };
