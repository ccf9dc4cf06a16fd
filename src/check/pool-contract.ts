/** The instrument and the main thread share these types for memory that an allocator cuts from larger blocks. */

/** This is the program's own, HIP's `hipMallocAsync`, or the device's `malloc`. */
export type Allocator = 'program' | 'stream' | 'device';

/** A number stands for a call on the host, which the main thread remembers. A list is a stack on the device. */
export type Caller = number | readonly number[];

export interface PieceInfo {
  readonly address: number;
  readonly size: number;
  readonly allocator: Allocator;
  readonly allocated: Caller;
  readonly freed?: Caller;
  /** No piece is near, so this describes the pool. */
  readonly isPool?: boolean;
  /** The access has left this piece for another, as its pointer shows. */
  readonly isLeft?: boolean;
  /** Nothing orders the access before the piece's stream-ordered free, or after its allocation. */
  readonly unordered?: 'free' | 'allocation';
}

export type PoolChange = { readonly address: number; readonly size: number; readonly call: number } & (
  | { readonly kind: 'create'; readonly keepsContents: boolean }
  | { readonly kind: 'reset' | 'destroy' | 'alloc' | 'resize' }
  | { readonly kind: 'free'; readonly allocator: Allocator }
  /** HIP hands out a block of `room` bytes from one of its pools, perhaps not for the first time. */
  | { readonly kind: 'reuse'; readonly room: number }
  /** The memory has gone, or is new. */
  | { readonly kind: 'forget' }
);

/** These are the addresses of the functions behind a code object's `malloc` and `free`. */
export interface HeapFunctions {
  readonly allocate?: number;
  readonly free?: number;
  /** `allocate` has been made to reserve this many more bytes than it is asked for. */
  readonly redZone: number;
}

/**
 * An instruction's address is a pointer plus an offset. The pointer is one of those at these offsets among the kernel's
 * arguments, or it lies at this private address in the wave that was asked about.
 */
export type PointerPlace = { readonly arguments: readonly number[] } | { readonly private: number };
