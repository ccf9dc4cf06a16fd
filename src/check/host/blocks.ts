/** Tracks the blocks that a process has allocated: who owns them, and where they were allocated and freed. */

import { isInArena } from '../../common/addresses.js';
import { cached } from '../../common/collections.js';
import type { HostCall, PoolBlock } from '../../runtime/contract.js';
import { type HostStack, isRuntimeFile } from '../../source/stacks/host-stacks.js';
import type { BlockInfo } from '../contract.js';
import type { Caller, PieceInfo } from '../pool-contract.js';

export const HIP_RELEASE = /^hip((Host)?Free|GraphAddMemFree)/;
/** HIP hands such a block out again while earlier kernels still use it, so the device must not take it for a new one. */
const HIP_STREAM_ORDERED = /Async$/;
const HIP_ALLOCATION = /^hip\w*(Malloc|Alloc)/;
const OPENMP_MAPPING = /^__tgt_target/;
const OPENMP_ALLOCATION = /^(llvm_)?omp_target_alloc/;
/** What these libraries allocate, such as a handle's workspace or a tensor, is not for the user to free. */
const AMD_LIBRARY = /\/lib(roc|hip|rccl|MIOpen|c10_hip|torch_hip)[^/]*$/;

export interface Call {
  /** An example is `hipMalloc`. */
  readonly function?: string;
  readonly stack: HostStack;
}

export interface KnownBlock extends BlockInfo {
  readonly allocated: Call;
  /** This names the argument, if the block is a lone kernel's buffer. */
  readonly argument?: string;
  /** This names a `__managed__` variable. */
  readonly variable?: string;
  /** Messages call it this, and otherwise a block. */
  readonly noun?: 'piece' | 'pool' | 'registered range' | 'mapping';
  /** It holds the storage of a Triton kernel's tensors. */
  readonly isStorage?: boolean;
  /** The blocks that the user has to free are numbered from 1. */
  readonly serial?: number;
  /** The user has freed the block with this call. The runtime may keep it alive for a while longer. */
  freed?: Call;
  isLive: boolean;
  /** This is the latest call of HIP that copies from the block. */
  copied?: Call;
}

/** A graph's node has set these addresses aside, and each launch maps memory there. */
interface Plan {
  readonly size: number;
  readonly allocated: Call;
  freed?: Call;
}

/** Returns how many bytes lie between an address and a range. */
export function gapTo(start: number, size: number, address: number): number {
  return Math.max(start - address, address - (start + size), 0);
}

export class BlockRegistry {
  /** The oldest block comes first. The user's blocks stay after they are freed, until their address is used again. */
  private readonly byAddress = new Map<number, KnownBlock>();
  private readonly plans = new Map<number, Plan>();
  private readonly calls: Call[] = [];
  private readonly callNumbers = new Map<HostStack, Map<string | undefined, number>>();
  private serials = 0;

  /**
   * Without `hearsOfCalls`, only a backtrace tells HIP's blocks from the user's, which is too vague to report leaks.
   */
  constructor(private readonly hearsOfCalls: boolean) {}

  allocated({ address, size, kind, argument, handle, isShared, isStorage }: PoolBlock, stack: HostStack): KnownBlock {
    // HIP 7 tells HSA of a `__managed__` variable only at its first use.
    const earlier = this.byAddress.get(address);
    if (earlier?.isLive && earlier.variable) return earlier;
    const plan = this.plans.get(address);
    if (plan && handle && !isShared && plan.size <= size) {
      const { allocated } = plan;
      const serial = this.serialFor(allocated.stack);
      return this.add({
        address,
        size: plan.size,
        room: size,
        planned: plan.freed && {
          address,
          size: plan.size,
          allocator: 'stream',
          allocated: this.numberOf(allocated),
          freed: this.numberOf(plan.freed),
        },
        onHost: false,
        isUserBlock: true,
        allocated,
        serial,
        isLive: true,
      });
    }
    this.plans.delete(address);
    // Neither a mapping nor another process's memory can leak, and Python frees its tensors.
    if (handle || isShared || isStorage) {
      const onHost = kind === 'host';
      return this.add({
        address,
        size,
        onHost,
        isUserBlock: true,
        handle,
        isStorage,
        noun: handle && 'mapping',
        allocated: { stack },
        isLive: true,
      });
    }
    const [caller = ''] = stack.files;
    const isAsked = /omptarget/.test(caller) || (!this.hearsOfCalls && isRuntimeFile(caller));
    const entry = isAsked ? (stack.entry() ?? '') : '';
    const isOffered = (OPENMP_MAPPING.test(entry) || HIP_ALLOCATION.test(entry)) && kind === 'device';
    const mustFree = OPENMP_ALLOCATION.test(entry) || (caller !== '' && !isRuntimeFile(caller));
    return this.add({
      address,
      size,
      onHost: kind === 'host',
      isUserBlock: mustFree || argument !== undefined || isOffered,
      allocated: { function: OPENMP_ALLOCATION.test(entry) || HIP_ALLOCATION.test(entry) ? entry : undefined, stack },
      argument,
      serial: mustFree ? ++this.serials : undefined,
      isLive: true,
    });
  }

  /** Returns the block that a call of HIP has given to the user, and whether the instrument must treat it as new. */
  called(call: HostCall, stack: HostStack): { block: KnownBlock; isFresh: boolean } | undefined {
    const made = { function: call.function, stack };
    if (call.function === 'hipDeviceReset') for (const block of this.byAddress.values()) block.freed ??= made;
    if (HIP_RELEASE.test(call.function)) return void this.released(call.address, made);
    const known = this.byAddress.get(call.address);
    if (!known?.isLive) return undefined;
    const isFresh = !(known.isUserBlock && HIP_STREAM_ORDERED.test(call.function));
    const room = known.room ?? known.size;
    const size = Math.min(call.size || room, room);
    const serial = this.serialFor(stack);
    return {
      block: this.add({ ...known, size, room, isUserBlock: true, allocated: made, serial, freed: undefined }),
      isFresh,
    };
  }

  /** The user has freed a block, which the runtime may keep for a while. */
  released(address: number, made: Call): void {
    const known = this.byAddress.get(address);
    if (known?.isLive) known.freed ??= made;
  }

  /** Notes a call that adds a node to a graph. HIP before 6.2 has allocated the block by then, and this returns it. */
  planned(call: HostCall, stack: HostStack): ReturnType<BlockRegistry['called']> {
    const { address, size } = call;
    const made = { function: call.function, stack };
    const plan = this.plans.get(address);
    if (HIP_RELEASE.test(call.function) && plan) plan.freed = made;
    else if (this.byAddress.get(address)?.isLive) return this.called(call, stack);
    else if (size > 0) this.plans.set(address, { size, allocated: made });
    return undefined;
  }

  /** Adds memory that is registered, or that of a `__managed__` variable. Neither can leak. */
  addHostMemory(address: number, size: number, allocated: Call, pid?: number, variable?: string): KnownBlock {
    const [noun, ownedBy] = [
      variable ? undefined : ('registered range' as const),
      isInArena(address) ? undefined : pid,
    ];
    return this.add({
      address,
      size,
      onHost: true,
      isUserBlock: true,
      ownedBy,
      allocated,
      noun,
      variable,
      isLive: true,
    });
  }

  /** Returns false if no such memory starts there. */
  unregistered(address: number, made: Call): boolean {
    this.released(address, made);
    return this.freed(address, made.stack);
  }

  /** The instrument knows a call by this number. */
  numberOf(call: Call): number {
    const numbers = cached(this.callNumbers, call.stack, () => new Map());
    return cached(numbers, call.function, () => this.calls.push(call) - 1);
  }

  /** `onDevice` makes the call that a stack on the device stands for. */
  ofPiece(piece: PieceInfo, onDevice?: (stack: readonly number[]) => Call): KnownBlock {
    const { address, size, allocator, isPool } = piece;
    const callOf = (caller: Caller): Call =>
      typeof caller === 'number' ? this.calls[caller] : (onDevice?.(caller) as Call);
    const noun = allocator !== 'program' ? undefined : isPool ? 'pool' : 'piece';
    const [allocated, freed] = [callOf(piece.allocated), piece.freed === undefined ? undefined : callOf(piece.freed)];
    return { address, size, onHost: false, isUserBlock: true, noun, allocated, freed, isLive: !freed };
  }

  /** Returns false if no live block starts there. */
  freed(address: number, stack: HostStack): boolean {
    const block = this.byAddress.get(address);
    if (!block?.isLive) return false;
    block.isLive = false;
    block.freed ??= this.plans.get(address)?.freed ?? { stack };
    if (!block.isUserBlock) this.byAddress.delete(address);
    return true;
  }

  /** Returns the user's block that starts at an address, holds it, or ends at it. */
  userBlockAt(address: number): KnownBlock | undefined {
    const block = this.byAddress.get(address) ?? this.nearest(address, (_, gap) => gap === 0);
    return block?.isUserBlock ? block : undefined;
  }

  /** Returns the block that starts at an address, whoever it belongs to. */
  at(address: number): KnownBlock | undefined {
    return this.byAddress.get(address);
  }

  leaked(): KnownBlock[] {
    return [...this.byAddress.values()].filter(({ serial, freed }) => serial !== undefined && !freed);
  }

  /** Of two blocks that are equally near, the later one is returned. */
  nearest(address: number, isCandidate: (block: KnownBlock, gap: number) => boolean): KnownBlock | undefined {
    let best: { block: KnownBlock; gap: number } | undefined;
    for (const block of this.byAddress.values()) {
      const gap = gapTo(block.address, block.size, address);
      if (gap <= (best?.gap ?? gap) && isCandidate(block, gap)) best = { block, gap };
    }
    return best?.block;
  }

  private serialFor({ files: [caller = ''] }: HostStack): number | undefined {
    return AMD_LIBRARY.test(caller) || isRuntimeFile(caller) ? undefined : ++this.serials;
  }

  private add(block: KnownBlock): KnownBlock {
    this.byAddress.delete(block.address);
    this.byAddress.set(block.address, block);
    return block;
  }
}
