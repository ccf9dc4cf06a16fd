/** In Triton the compiler gives elements to lanes and lays out shared memory, so other remedies apply than in HIP. */
import type { Pattern } from '../counts.js';
import { grouped } from './numbers.js';

function coalescing({ stride, bytes }: Pattern, segmentBytes: number): string {
  if (stride === undefined || stride === 0) {
    return (
      "The block's elements lie in short runs or are scattered. Make the block longer along the axis whose stride is 1, " +
      'or sort the indices of a gather.'
    );
  }
  if (Math.abs(stride) <= bytes) {
    return (
      `The block's rows do not fill whole ${segmentBytes}-byte segments. Make the block longer along the axis whose ` +
      `stride is 1, and let each row of the tensor start at a multiple of ${segmentBytes} bytes.`
    );
  }
  return (
    `Neighbouring lanes are ${grouped(Math.abs(stride))} bytes apart, and each uses ${bytes}. Let the block run along ` +
    'the axis whose stride is 1, or make the tensor contiguous along the block. If it is so already, Triton has kept ' +
    'the layout of a tl.dot, or cannot tell: tl.max_contiguous and tl.multiple_of say it.'
  );
}

export const TRITON_ADVICE = {
  coalescing,
  banks: (): string =>
    'Triton moves data through shared memory to reduce, transpose, feed tl.dot or change layouts. Try other block ' +
    'sizes or num_warps, and load an operand in the order in which it is used. In Gluon, swizzle or pad the shared layout.',
  lanes: (): string =>
    'Lanes idle under a mask, at a scalar store, and as a reduction combines its waves. Fit the block to the data, ' +
    'give each program several rows, or lower num_warps.',
  scalarWork:
    'Most of it steers the wave or waits: use larger blocks, so that there are fewer programs and iterations.',
  vectorWork:
    'Take what does not change out of loops, mask only the last iteration, reduce once after a loop and not in it, ' +
    'and prefer a multiplication to a division.',
};
