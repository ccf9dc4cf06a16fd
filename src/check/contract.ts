/**
 * What the layers above see of the checks. They run beside the waves, know addresses and no names, and report through
 * `DeviceChecker` (device-checker.ts) on the main thread.
 */
import type { AddressRange } from '../common/ranges.js';
import type { Vector3 } from '../gpu/contract.js';

export const DEVICE_KINDS = [
  'out-of-bounds',
  'use-after-free',
  'uninitialized',
  'data-race',
  'barrier-divergence',
  'deadlock',
  'missing-wait',
] as const;

export type DeviceKind = (typeof DEVICE_KINDS)[number];
export type Severity = 'error' | 'warning';

export interface InstrumentOptions {
  readonly kinds: readonly DeviceKind[];
}

/** An allocation from a pool, or a lone kernel's buffer. */
export interface BlockInfo {
  readonly address: number;
  readonly size: number;
  /** The host can write it directly, so it counts as initialised. */
  readonly onHost: boolean;
  /** A runtime's own blocks are only checked for overruns. */
  readonly isUserBlock: boolean;
}

export interface CheckedCode {
  readonly range: AddressRange;
  /** Its writable `__device__` variables. They count as initialised. */
  readonly variables: readonly AddressRange[];
}

/** Who did something, and where. */
export interface Actor {
  readonly dispatchId: number;
  readonly groupId: Vector3;
  readonly indexInGroup: number;
  /** Both are undefined if the whole wave did it, or the lane is not known. */
  readonly lane?: number;
  readonly workItem?: Vector3;
  /** The instruction, and then the return address of each open call, innermost first. */
  readonly stack: readonly number[];
}

export interface Access {
  readonly space: 'global' | 'local' | 'private_lane';
  readonly address: bigint;
  readonly bytes: number;
  readonly operation: 'read' | 'write' | 'atomic';
}

export interface ObservedAccess {
  readonly actor: Actor;
  readonly access: Access;
}

/** The variable that an instruction means to reach. Private addresses are those of the stopped wave's frames. */
export interface VariableBounds extends AddressRange {
  readonly name: string;
}

/** Why a race may be no bug, or is not certain to be one. */
export type RaceDoubt =
  /** Lanes of one wave write one place in one instruction. `other` is another of those lanes. */
  | 'same-wave'
  /** Atomics order the two, but no fence makes the write visible to the other work-group. */
  | 'no-fence'
  /** One side is volatile, atomic or fenced, so the place may be a flag. */
  | 'maybe-flag';

/** If a copy holds elements of `stride` words, its unwritten words all lie at these places in an element. */
export interface Holes {
  readonly stride: number;
  readonly words: readonly number[];
}

export type Violation =
  /** Without `variable`, it is outside its block or its segment, whose size is `segmentBytes`. */
  | ({
      readonly kind: 'out-of-bounds';
      readonly variable?: VariableBounds;
      readonly segmentBytes?: number;
    } & ObservedAccess)
  | ({ readonly kind: 'use-after-free' } & ObservedAccess)
  /** `origin` is the read of memory that nothing had written, where that is known. */
  | {
      readonly kind: 'uninitialized';
      readonly use: 'branch' | 'address' | 'store-to-host';
      readonly actor: Actor;
      readonly origin?: ObservedAccess;
    }
  /** `copy` is the number that `willCopy` returned, or undefined if one of the runtime's kernels made it. */
  | {
      readonly kind: 'uninitialized';
      readonly use: 'copy-to-host';
      readonly copy?: number;
      /** The first such byte, and how many there are. */
      readonly address: number;
      readonly bytes: number;
      /** One for each size of element in which those bytes could be padding. */
      readonly holes: readonly Holes[];
      readonly origin?: ObservedAccess;
    }
  /** `other` came first. Machine code does not mark every atomic load and store, so the source may know better. */
  | ({ readonly kind: 'data-race'; readonly other: ObservedAccess } & ObservedAccess)
  /** `actor` is a work-item that reached the barrier, and `absent` one that did not, where it was last seen. */
  | {
      readonly kind: 'barrier-divergence';
      readonly actor: Actor;
      readonly absent: Actor;
      readonly absentIs: 'switched-off' | 'ended' | 'at-another-barrier';
    }
  /** `register` is named as in assembly, and `counter` is the one to wait for, such as `vmcnt`. */
  | {
      readonly kind: 'missing-wait';
      readonly actor: Actor;
      readonly register: string;
      readonly counter: string;
      readonly loadPc: number;
    };

export interface Status {
  /** `open` until later events settle it, and `none` if they show that it is no bug. */
  readonly severity: Severity | 'open' | 'none';
  readonly doubt?: RaceDoubt;
  /** How many times a work-item ran into it. */
  readonly count: number;
}

/** The first case of a kind at an instruction and its callers, or at a pair of them. */
export interface DeviceDiagnostic {
  readonly id: number;
  readonly violation: Violation;
  /** Later messages can revise this until the device closes. */
  readonly status: Status;
}

/** No wave can get anywhere unless the host writes to memory. */
export interface Hang {
  /** By wave id, what each spinning wave keeps reading. The other waves wait at barriers. */
  readonly polls: ReadonlyMap<number, ObservedAccess>;
}
