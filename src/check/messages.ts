/** The instrument and the main thread exchange these messages. */

import type { AddressSpace } from '../common/address-space.js';
import type { WaveRef } from '../common/addresses.js';
import type { Grain } from '../common/grain.js';
import type { AddressRange } from '../common/ranges.js';
import type {
  Access,
  ArgumentTypes,
  BlockInfo,
  CheckedCode,
  DeviceDiagnostic,
  Hang,
  Status,
  VariableBounds,
} from './contract.js';
import type { ShuffleIntent, ShuffleKind } from './lane-contract.js';
import type { Conflict, Operation, OrderMessage } from './operation.js';
import type { PointerPlace, PoolChange } from './pool-contract.js';
import type { IndexPlan } from './strays.js';

/** The debugger has written this in one wave. */
export type WaveWrite =
  | {
      readonly kind: 'memory';
      readonly space: Exclude<AddressSpace, 'global' | 'generic'>;
      readonly range: AddressRange;
      readonly lane: number;
    }
  | { readonly kind: 'vector'; readonly index: number; readonly lane: number }
  | { readonly kind: 'scalar'; readonly index: number };

export type PoolMessage =
  /** The host has made the change after it enqueued the operation with the id `after`. */
  | { readonly kind: 'pool'; readonly change: PoolChange; readonly after: number }
  /** The latest stream-ordered allocation or free at an address is this operation. */
  | { readonly kind: 'allocatedBy' | 'freedBy'; readonly address: number; readonly operation: Operation }
  | { readonly kind: 'pointer'; readonly site: number; readonly place?: PointerPlace };

export type ToChecks =
  | PoolMessage
  | { readonly kind: 'allocated'; readonly block: BlockInfo }
  | { readonly kind: 'code'; readonly code: CheckedCode }
  | { readonly kind: 'freed' | 'shared'; readonly address: number }
  | { readonly kind: 'handleReleased'; readonly id: number }
  | {
      readonly kind: 'copy';
      readonly id: number;
      readonly written: readonly AddressRange[];
      readonly read: readonly AddressRange[];
    }
  | { readonly kind: 'unwritten'; readonly ranges: readonly AddressRange[] }
  | { readonly kind: 'written'; readonly record: WaveRef; readonly waveId: number; readonly write: WaveWrite }
  | { readonly kind: 'variable'; readonly site: number; readonly bounds?: VariableBounds }
  | { readonly kind: 'indices'; readonly plan: IndexPlan }
  | { readonly kind: 'arrays'; readonly dispatchId: number; readonly types?: ArgumentTypes }
  | { readonly kind: 'shuffle'; readonly key: number; readonly intent: ShuffleIntent }
  | { readonly kind: 'grain'; readonly grain: Grain }
  /** A Triton kernel is about to be launched, or has ended. */
  | { readonly kind: 'replicas'; readonly areFollowed: boolean }
  | { readonly kind: 'order'; readonly messages: readonly OrderMessage[] }
  | { readonly kind: 'echo' };

export type FromChecks =
  | { readonly kind: 'found'; readonly diagnostic: DeviceDiagnostic }
  | { readonly kind: 'statuses'; readonly statuses: ReadonlyMap<number, Status> }
  | { readonly kind: 'conflicts'; readonly conflicts: readonly Conflict[] }
  | { readonly kind: 'stuck'; readonly hang?: Hang }
  | { readonly kind: 'echo' };

/** The instrument stops a wave to ask what only the debug info or the runtime can tell. */
export type Question =
  | { readonly kind: 'which-indices' }
  | { readonly kind: 'which-variable'; readonly site: number; readonly space: Access['space']; readonly lane: number }
  | {
      readonly kind: 'which-pointer';
      readonly site: number;
      readonly lane: number;
      readonly operation: Access['operation'];
    }
  | { readonly kind: 'which-shuffle'; readonly key: number; readonly shuffle: ShuffleKind }
  | { readonly kind: 'which-grain'; readonly address: number }
  | { readonly kind: 'which-arrays' };

export type StopMessage = readonly (FromChecks | Question)[];
