/** Tracks the blocks that a process has allocated: who owns them, and where they were allocated and freed. */

import type { HostCall, PoolBlock } from '../../runtime/contract.js';
import { type HostStack, isRuntimeFile } from '../../source/stacks/host-stacks.js';
import type { BlockInfo } from '../contract.js';

export const HIP_RELEASE = /^hip(Host)?Free/;
/** HIP hands such a block out again while earlier kernels still use it, so the device must not take it for a new one. */
const HIP_STREAM_ORDERED = /Async$/;
const HIP_ALLOCATION = /^hip\w*(Malloc|Alloc)/;
const OPENMP_MAPPING = /^__tgt_target/;
const OPENMP_ALLOCATION = /^(llvm_)?omp_target_alloc/;
/** What these libraries allocate, such as a handle's workspace, is not for the user to free. */
const AMD_LIBRARY = /\/lib(roc|hip|rccl|MIOpen)[^/]*$/;

export interface Call {
  /** An example is `hipMalloc`. */
  readonly function?: string;
  readonly stack: HostStack;
}

export interface KnownBlock extends BlockInfo {
  readonly allocated: Call;
  /** This names the argument, if the block is a lone kernel's buffer. */
  readonly argument?: string;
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

/** Returns how many bytes lie between an address and a range. */
export function gapTo(start: number, size: number, address: number): number {
  return Math.max(start - address, address - (start + size), 0);
}

export class BlockRegistry {
  /** The oldest block comes first. The user's blocks stay after they are freed, until their address is used again. */
  private readonly byAddress = new Map<number, KnownBlock>();
  private serials = 0;

  /**
   * Without `hearsOfCalls`, only a backtrace tells HIP's blocks from the user's, which is too vague to report leaks.
   */
  constructor(private readonly hearsOfCalls: boolean) {}

  allocated({ address, size, kind, argument, handle, isShared, isStorage }: PoolBlock, stack: HostStack): KnownBlock {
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
    const known = this.byAddress.get(call.address);
    if (!known?.isLive) return undefined;
    if (HIP_RELEASE.test(call.function)) {
      known.freed ??= made;
      return undefined;
    }
    const isFresh = !(known.isUserBlock && HIP_STREAM_ORDERED.test(call.function));
    const [caller = ''] = stack.files;
    const serial = AMD_LIBRARY.test(caller) || isRuntimeFile(caller) ? undefined : ++this.serials;
    const size = Math.min(call.size || known.size, known.size);
    return {
      block: this.add({ ...known, size, isUserBlock: true, allocated: made, serial, freed: undefined }),
      isFresh,
    };
  }

  /** Returns false if no live block starts there. */
  freed(address: number, stack: HostStack): boolean {
    const block = this.byAddress.get(address);
    if (!block?.isLive) return false;
    block.isLive = false;
    block.freed ??= { stack };
    if (!block.isUserBlock) this.byAddress.delete(address);
    return true;
  }

  /** Returns the user's block that starts at an address, holds it, or ends at it. */
  userBlockAt(address: number): KnownBlock | undefined {
    const block = this.byAddress.get(address) ?? this.nearest(address, (_, gap) => gap === 0);
    return block?.isUserBlock ? block : undefined;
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

  private add(block: KnownBlock): KnownBlock {
    this.byAddress.delete(block.address);
    this.byAddress.set(block.address, block);
    return block;
  }
}
