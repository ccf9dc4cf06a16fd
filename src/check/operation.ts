/**
 * The order among a program's work comes from its calls of HIP alone, and never from what happened to run first.
 *
 * Terms:
 * - An *operation* is what one call enqueues: a launch, a copy, a fill, a host function, a stream-ordered allocation or
 *   free, or a graph's node. Ids count from 1 in the order of the calls.
 * - A *chain* is a row of operations, each of which follows the one before. Chains are not streams: there are only as many
 *   as operations can be in progress at once.
 * - A *clock* has, for each chain, the id of the last operation there that is known to be done.
 * - All threads of the host count as one. What the host does is an operation with the chain `HOST`, and the id of the last
 *   one that was enqueued. It follows what the host has waited for, and all that is enqueued later follows it.
 *
 * The main thread makes the operations (order/streams.ts). They are plain data that never changes, so both threads can
 * compare them at any time. In the instrument, a dispatch has its own as `KernelRun.operation`. On the main thread,
 * `ProcessOrder.lastOf(threadId)` gives the one that a thread has enqueued last, such as that of a `hipMallocAsync`.
 *
 * Work that no call of HIP's has enqueued, as OpenMP's or OpenCL's, has no operation. It is ordered by its packets
 * (instrument/races/packet-order.ts), and counts as ordered with every operation.
 */
import type { AddressRange } from '../common/ranges.js';
import type { Vector3 } from '../gpu/contract.js';
import type { ObservedAccess, Operation } from './contract.js';

export type { Operation };

export const HOST = -1;

/** Tells whether `earlier` is sure to be done when `later` begins. An operation follows itself. */
export function follows(later: Operation, earlier: Operation): boolean {
  if (earlier.chain === HOST) return later.chain === HOST || later.id > earlier.id;
  return earlier.id <= later.base || (earlier.chain < later.clock.length && later.clock[earlier.chain] >= earlier.id);
}

/** Tells whether two operations cannot overlap. Two threads' calls may reach HIP in another order than they were logged. */
export function areOrdered(a: Operation, b: Operation): boolean {
  return follows(a, b) || follows(b, a) || a.isGated || b.isGated;
}

/** A graph's kernel is known by these, since no packet says which node it is for. */
export interface KernelNode {
  readonly descriptors: readonly number[];
  readonly groupCounts: Vector3;
  readonly args: readonly { readonly offset: number; readonly bytes: Uint8Array }[];
}

/** This is what the packets of one call do. `call` is the main thread's number for that call and its stack. */
export interface Enqueued {
  readonly operation: Operation;
  /** It is undefined if the call's copies and fills are reported apart from its packets. */
  readonly call?: number;
  readonly isGraph: boolean;
  /** A graph's kernels have operations of their own, if it has branches. Each comes after those that it follows. */
  readonly nodes?: readonly { readonly kernel: KernelNode; readonly operation: Operation }[];
}

/** This is an access that no wave makes: a copy's, a fill's or the host's. */
export interface RangeAccess {
  readonly operation: Operation;
  readonly call: number;
  readonly isWrite: boolean;
  /** The host's accesses are numbered in their order. */
  readonly sequence?: number;
}

export type OrderMessage =
  | { readonly kind: 'enqueued'; readonly enqueued: Enqueued }
  /** These packets belong to the call whose operation has the id. */
  | { readonly kind: 'packets'; readonly id: number; readonly queueId: number; readonly indices: AddressRange }
  /** The operation has handed HSA a copy that starts at these addresses. A fill reads from 0. */
  | { readonly kind: 'transfer'; readonly operation: Operation; readonly to: number; readonly from: number }
  /** In a graph with branches that is being launched, this operation frees a block. */
  | { readonly kind: 'nodeFrees'; readonly address: number; readonly operation: Operation }
  | { readonly kind: 'accessed'; readonly access: RangeAccess; readonly ranges: readonly AddressRange[] }
  /** The host knows that all operations up to `base` are done, and `last` is the latest that there is. */
  | { readonly kind: 'progress'; readonly base: number; readonly last: number };

/** Machine code tells this much of whether a kernel's access is to a flag. */
export interface FlagSigns {
  readonly isCoherent: boolean;
  readonly followsFence: boolean;
  /** It is an atomic in a loop that only waits, or an exchange. */
  readonly signals: boolean;
}

export interface KernelAccess extends ObservedAccess, FlagSigns {
  readonly operation: Operation;
  /** The kernel has made an atomic, coherent or fenced access to memory where the host may have a flag unseen. */
  readonly mayUseFlags: boolean;
}

/** Two unordered accesses share the byte at `address`, and one of them writes. `bytes` is the size of the first. */
export interface Conflict {
  readonly address: number;
  readonly bytes: number;
  readonly range: RangeAccess;
  readonly other: RangeAccess | KernelAccess;
}
