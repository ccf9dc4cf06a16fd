/**
 * The instrument and the main thread share these types for `inactive-lane`. A *shuffle* is any instruction that gives a
 * lane another lane's value.
 */
import type { AddressRange } from '../common/ranges.js';

/**
 * A `push` sends values to the lanes that the senders name. A `ballot` counts as a shuffle if a wave64 keeps only
 * 32 of its bits. The others are named after their instructions.
 */
export type ShuffleKind = 'bpermute' | 'push' | 'swizzle' | 'dpp' | 'permlane' | 'readlane' | 'ballot';

/** A ballot is written at this line of the user's innermost function at `pc`. Its own instruction may have another. */
export interface BallotPlace {
  readonly pc: number;
  readonly line: number;
}

/** This is what the source says about the shuffle at one site. */
export interface ShuffleIntent {
  /** The user asked for it. The compiler's own shuffles and the device libraries' read inactive lanes by design. */
  readonly isFollowed: boolean;
  readonly isOptimized: boolean;
  /** These are known for HIP's `__shfl` functions, unless they are optimised out. `name` is one such as `__shfl_up`. */
  readonly name?: string;
  readonly width?: number;
  readonly distance?: number;
  readonly ballot?: BallotPlace;
  /** No shuffle of this kind is followed anywhere in this code. */
  readonly plainCode?: AddressRange;
}

/** This says why a lane got no value. */
export type Lack =
  /** The source lane has returned, or has taken another branch. */
  | { readonly reason: 'inactive'; readonly lane: number }
  /** The source lane lies past the end of a partial wave, which has so many. */
  | { readonly reason: 'absent'; readonly lane: number; readonly lanes: number }
  | { readonly reason: 'unsent' }
  /** Lanes from 32 on have voted, and the program cuts their bits off. */
  | { readonly reason: 'cut'; readonly place: BallotPlace }
  /** The shuffle's width or its distance, or the number of the source lane, is too large for the wave. */
  | { readonly reason: 'width' | 'distance' | 'lane'; readonly asked: number; readonly lanes: number };

/** A value that is `kept` lies in global memory, from where it was copied to the host. */
export type LaneUse = 'branch' | 'address' | 'store-to-host' | 'kept';

/** This says why the result may be right all the same. */
export type LaneDoubt =
  /** The missing value is 0, and was only added to another. */
  | 'added'
  /** It was stored beside good values, and the host may ignore it. */
  | 'surplus'
  /** The instruction gives a value that the program may have meant. */
  | 'defined'
  /** A ballot that was cut is right for the lanes that use it here. */
  | 'lower-half';
