/**
 * The instrument in the device's worker and the main thread share these types. The instrument knows addresses and no
 * names. It reports a *violation*, which the main thread describes in the terms of the source (findings/model.ts).
 */

import type { FineMemory } from '../common/grain.js';
import type { AddressRange } from '../common/ranges.js';
import type { Vector3 } from '../gpu/contract.js';
import type { Lack, LaneDoubt, LaneUse, ShuffleKind } from './lane-contract.js';
import type { HeapFunctions, PieceInfo } from './pool-contract.js';
import type { StrayIndex } from './strays.js';

export const KINDS = [
  'out-of-bounds',
  'use-after-free',
  'uninitialized',
  'inactive-lane',
  'data-race',
  'barrier-divergence',
  'deadlock',
  'missing-wait',
  'leak',
  'api-error',
  'lost-atomic',
] as const;

export type Kind = (typeof KINDS)[number];
export type Severity = 'error' | 'warning';

/** A block is an allocation from a memory pool, or a lone kernel's buffer. */
export interface BlockInfo {
  readonly address: number;
  readonly size: number;
  /** The memory up to this size is set aside for the block, though it is no part of it. */
  readonly room?: number;
  /** One node of a graph has allocated the block, and another frees it. */
  readonly planned?: PieceInfo;
  /** The block is memory of this process's own, which lies outside the arena. */
  readonly ownedBy?: number;
  /** The host can write such a block directly, so it counts as initialized. */
  readonly onHost: boolean;
  /** The runtime's own blocks are checked only for overruns. */
  readonly isUserBlock: boolean;
  /** A mapping of virtual memory shows the start of this handle's memory, as all other mappings of it do. */
  readonly handle?: { readonly id: number; readonly size: number };
}

export interface CheckedCode {
  readonly range: AddressRange;
  /** These are the code's writable `__device__` variables, which count as initialized. */
  readonly variables: readonly AddressRange[];
  /** The code has debug info and uses a stack, as unoptimised code does. */
  readonly mayBeUnoptimized?: boolean;
  readonly heap?: HeapFunctions;
}

/** An operation is what one call of HIP's enqueues. operation.ts has the terms. */
export interface Operation {
  readonly id: number;
  readonly chain: number;
  /** It follows every operation up to this id, whatever its clock says. */
  readonly base: number;
  readonly clock: Int32Array;
  /** Its stream waits for a value or a semaphore, which anything at all may have been ordered before. */
  readonly isGated: boolean;
}

/** An actor is a work-item or a whole wave, with its stack at the time. */
export interface Actor {
  readonly dispatchId: number;
  readonly groupId: Vector3;
  readonly indexInGroup: number;
  /** `lane` and `workItem` are undefined if the whole wave acted, or if the lane is not known. */
  readonly lane?: number;
  readonly workItem?: Vector3;
  /** The stack holds the instruction's address, and then the return address of each open call, innermost first. */
  readonly stack: readonly number[];
}

export interface Access {
  readonly space: 'global' | 'local' | 'private_lane';
  readonly address: bigint;
  readonly bytes: number;
  readonly operation: 'read' | 'write' | 'atomic';
  /** The access lies in or near this piece, which an allocator has cut from a block. */
  readonly piece?: PieceInfo;
  /** It is no access, but a call of the device's `free`. */
  readonly isFree?: boolean;
}

export interface ObservedAccess {
  readonly actor: Actor;
  readonly access: Access;
}

/** A read gets undefined bits from unwritten memory, or by a race (evidence/replicas.ts). */
export interface UndefinedRead extends ObservedAccess {
  readonly isRacing: boolean;
}

/** PyTorch can fill its new allocations with this word, which is a NaN (host/junk.ts). */
export const TORCH_JUNK = 0x7fed_beef;

/** An instruction means to stay within these bounds. Private addresses refer to the stopped wave's frames. */
export interface VariableBounds extends AddressRange {
  readonly name: string;
}

/** A doubt says why a race may be harmless or intended. */
export type RaceDoubt =
  /** Lanes of one wave write one address in one instruction. `other` is another of those lanes. */
  | 'same-wave'
  /** Atomics order the two accesses, but no fence makes the write visible to the other work-group. */
  | 'no-fence'
  /** One side is volatile, atomic or fenced, so the word may be a flag. */
  | 'maybe-flag'
  /** The load only decides whether to give up the work, once a flag is raised. */
  | 'early-exit';

/** If a copy consists of elements of `stride` words, its undefined bits all lie in these words of an element. */
export interface FoldedHoles {
  readonly stride: number;
  readonly words: readonly (readonly [index: number, bits: number])[];
  /** Most elements have each of the holes. */
  readonly isRegular: boolean;
  readonly isArray: boolean;
}

export type Holes =
  /** There is one fold for each size of element in which the bits could be padding. */
  | { readonly folds: readonly FoldedHoles[]; readonly isComputed: boolean }
  /** All the words are partly written, and lack one of these sets of bits. */
  | { readonly masks: readonly number[] };

/** A kernel's argument leads to an array that starts here. Its end is not known. */
export interface ArgumentArray {
  readonly start: number;
  /** This has the bytes of one element, with a bit set wherever the element has data and not padding. */
  readonly dataBits: Uint8Array;
}

export interface ArgumentTypes {
  readonly arrays: readonly ArgumentArray[];
  /** These are the `dataBits` of all the structs with padding that the kernel's code knows. */
  readonly padded: readonly Uint8Array[];
}

export type Violation =
  /** Without `variable`, the access is outside its block or its segment, whose size is `segmentBytes`. */
  | ({
      readonly kind: 'out-of-bounds';
      readonly variable?: VariableBounds;
      readonly segmentBytes?: number;
      /** An index has left its array, wherever the access lies. */
      readonly stray?: StrayIndex;
    } & ObservedAccess)
  | ({ readonly kind: 'use-after-free' } & ObservedAccess)
  /** `origin` is the read of unwritten memory that the value came from, if that is known. */
  | {
      readonly kind: 'uninitialized';
      readonly use: 'branch' | 'address' | 'store-to-host';
      readonly actor: Actor;
      readonly origin?: UndefinedRead;
    }
  /** `copy` is the number that `willCopy` returned, or undefined if one of the runtime's kernels made the copy. */
  | {
      readonly kind: 'uninitialized';
      readonly use: 'copy-to-host';
      readonly copy?: number;
      readonly piece?: PieceInfo;
      /** These give the first uninitialized byte, and how many there are. */
      readonly address: number;
      readonly bytes: number;
      readonly holes: Holes;
      readonly origin?: UndefinedRead;
    }
  /** `actor` made the shuffle. Without a `use` this is no bug, and only marks the place for the debugger. */
  | {
      readonly kind: 'inactive-lane';
      readonly actor: Actor;
      readonly shuffle: ShuffleKind;
      readonly lack: Lack;
      /** The first active lane got no value. */
      readonly hitsLeader: boolean;
      readonly use?: { readonly how: LaneUse; readonly actor: Actor; readonly doubt?: LaneDoubt };
    }
  /** `other` came first. Machine code does not mark every atomic load and store, so the source may know better. */
  | ({
      readonly kind: 'data-race';
      readonly other: ObservedAccess;
      /** Two lanes of one wave store the same value, after they have loaded the word. */
      readonly isOneValue?: boolean;
      /** The two sides belong to these different operations. */
      readonly launches?: readonly [Operation, Operation];
    } & ObservedAccess)
  /** `actor` reached the barrier. `absent` did not, and has the stack at which it was last seen. */
  | {
      readonly kind: 'barrier-divergence';
      readonly actor: Actor;
      readonly absent: Actor;
      readonly absentIs: 'switched-off' | 'ended' | 'at-another-barrier';
    }
  /** `issuer` began what is still in flight, and `counter` is the one to wait for, such as `vmcnt`. */
  | ({ readonly kind: 'missing-wait'; readonly actor: Actor; readonly issuer: Actor; readonly counter: string } & (
      | { readonly register: string; readonly use: 'read' | 'overwrite' | 'reload' }
      | {
          readonly access: Access;
          /** A direct write is that of a load into the LDS. */
          readonly isDirect: boolean;
          /** The wait would have been enough, had the wave not jumped over accesses with no lane on. */
          readonly isMiscounted: boolean;
          /** The write is another wave's, and has been in flight at this barrier. */
          readonly barrier?: Actor;
        }
    ))
  | ({
      readonly kind: 'lost-atomic';
      readonly instruction: string;
      readonly chip: string;
      readonly memory: FineMemory;
    } & ObservedAccess);

export interface Status {
  /** The severity is `open` until later events settle it, and `none` if they show that there is no bug. */
  readonly severity: Severity | 'open' | 'none';
  readonly doubt?: RaceDoubt;
  /** The count goes up each time that a work-item repeats the violation. */
  readonly count: number;
}

/** The instrument sends this for the first violation of a kind at a site, or at a pair of sites. */
export interface DeviceDiagnostic {
  readonly id: number;
  readonly violation: Violation;
  /** Later messages can revise this until the device closes. */
  readonly status: Status;
}

/** In a hang, no wave can make progress unless the host writes to memory. */
export interface Hang {
  /** This maps the id of each spinning wave to the access that it repeats. The other waves wait at barriers. */
  readonly polls: ReadonlyMap<number, ObservedAccess>;
}
