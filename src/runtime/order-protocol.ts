/** The entries of the log of order. The stand-in gets these numbers through native-header.ts. */

export const LOG_BYTES = 1 << 18;

/** Each comment lists the entry's values. A *place* is a stream's handle and the thread's current device. */
export const LOG_KINDS = [
  /** A place, and the stream's flags. */
  'streamMade',
  /** A place, `Work` flags, a target, a source, a size or 0, and two events that it records. The text has the callers. */
  'enqueued',
  /** The thread's call that enqueued has returned this status. */
  'returned',
  /** A place, and an event. */
  'recorded',
  'awaited',
  /** The host has learned that the work at a place, before an event, on a device, or on all devices is done. */
  'streamDone',
  'eventDone',
  'deviceDone',
  'allDone',
  /** A queue's id, and the first index and the count of packets that the thread is about to write there. */
  'packets',
  /** The arguments of the request for a copy or a fill that the thread has handed to HSA. */
  'transfer',
  /** The key of a host function, which its `enqueued` has as the place where it writes. */
  'callbackBegan',
  'callbackEnded',
  /** An address, a size, and `HostAccess` flags. The text has the callers. */
  'hostAccess',
  /** An address and a size. */
  'registered',
  'unregistered',
  /** A graph and its node, and for a copy or a fill its target, source and size if they are known. The text has the callers. */
  'nodeMade',
  /** A graph, and its node or 0 for all. */
  'nodeChanged',
  /** An executable graph and its graph. The entries of its nodes and edges follow. */
  'graph',
  /** A node, its `NodeType`, and what that says. */
  'node',
  /** Two nodes. */
  'edge',
  /** An executable graph, and its node of a kernel. That node's entry follows. */
  'kernelChanged',
  /** An executable graph, and an event that one of its nodes has been given, or 0. */
  'graphChanged',
  'graphDestroyed',
] as const;

export type LogKind = (typeof LOG_KINDS)[number];

/** This is why a thread has the log read. */
export const Pause = {
  none: 0,
  /** It has enqueued work, or is about to access memory. */
  accessed: 1,
  waited: 2,
  /** It is about to abort. */
  ending: 3,
  /** It has memory that it could watch, or it is not watching any. */
  mayWatch: 4,
  unwatched: 5,
} as const;

export const Work = {
  copies: 1,
  fills: 2,
  /** The call has no `Async` in its name. */
  synchronous: 4,
  /** This release of HIP does not wait for it in all the cases in which earlier ones did. */
  mayReturnEarly: 8,
  /** It waits for a value or a semaphore. */
  gate: 16,
  /** It writes a value that others wait for. */
  signals: 32,
  callback: 64,
  graph: 128,
} as const;

/** These stand for a copy's end that is no pointer: a symbol or an array, and one that is not known. */
export const CopyEnd = { device: 1, unknown: 2 } as const;

export const HostAccess = {
  writes: 1,
  atomic: 2,
  /** The host may access these bytes from now on without being seen. */
  unseen: 4,
  /** A host node of a graph makes it. */
  byGraph: 8,
} as const;

/** A kernel's node has its grid and its `kernelParams`, and its name as the text. A fill or a copy has a `transfer`'s values. */
export const NodeType = {
  kernel: 0,
  copy: 1,
  fill: 2,
  host: 3,
  child: 4,
  empty: 5,
  wait: 6,
  record: 7,
  other: 8,
} as const;
