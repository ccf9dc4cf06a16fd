/** HIP's users speak of threads and blocks, and Triton's of programs. */

import type { Actor } from '../contract.js';

export interface Words {
  /** This is the word for a work-group. */
  readonly group: string;
  actor(actor: Actor): string;
  /** These name the other side of a race, and say what would have ordered the two. */
  readonly rivals: Record<'launch' | 'group' | 'wave' | 'lane', { noun: string; hints: readonly string[] }>;
}

export const HIP_WORDS: Words = {
  group: 'block',
  actor: ({ groupId, indexInGroup, workItem }) =>
    `${workItem ? `thread (${workItem})` : `wave ${indexInGroup}`} of block (${groupId})`,
  rivals: {
    launch: {
      noun: 'kernel launch',
      hints: ['The launches are on different streams or branches of a graph, and nothing orders them.'],
    },
    group: {
      noun: 'block',
      hints: ['Blocks run in any order, and __syncthreads() does not reach from one to another.'],
    },
    wave: { noun: 'wave', hints: ['No barrier lies between the two.'] },
    lane: { noun: 'lane', hints: [] },
  },
};

export const TRITON_WORDS: Words = {
  group: 'program',
  actor: ({ groupId, indexInGroup, workItem }) =>
    `program (${groupId}), ${workItem ? `thread ${workItem[0]}` : `wave ${indexInGroup}`}`,
  rivals: {
    ...HIP_WORDS.rivals,
    group: { noun: 'program', hints: ['Programs run in any order. Give each its own elements, or use atomics.'] },
    wave: {
      noun: 'wave of the same program',
      hints: ["A program's elements are spread over its waves, and no tl.debug_barrier() lies between the two."],
    },
  },
};
