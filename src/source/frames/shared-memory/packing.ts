/** How LLVM packs shared variables: the facts of its passes AMDGPULowerModuleLDS and OptimizedStructLayout. */
import { alignUp } from '../../../common/ranges.js';

export interface Field {
  readonly size: number;
  /** That of its type, or what the source asks for. */
  readonly alignment: number;
}

export interface Packing<F> {
  readonly offsets: ReadonlyMap<F, number>;
  /** Where the last field ends, and that with the padding after it. */
  readonly end: number;
  readonly size: number;
}

/** A variable is aligned for the widest access that it could take, which is 16 bytes. */
function raisedAlignment({ size, alignment }: Field): number {
  return Math.max(alignment, Math.min(2 ** Math.ceil(Math.log2(Math.max(size, 1))), 16));
}

/**
 * Lays out one struct after another. In each, the next field is the one that needs the least padding; among those the
 * most aligned, then the largest, then the first.
 */
export function pack<F extends Field>(structs: readonly (readonly F[])[]): Packing<F> {
  const offsets = new Map<F, number>();
  let [end, size] = [0, 0];
  for (const fields of structs.filter((each) => each.length > 0)) {
    const waiting = fields.toSorted((a, b) => raisedAlignment(b) - raisedAlignment(a) || b.size - a.size);
    const base = alignUp(size, raisedAlignment(waiting[0]));
    let used = 0;
    while (waiting.length > 0) {
      const starts = waiting.map((field) => alignUp(used, raisedAlignment(field)));
      const start = Math.min(...starts);
      const [field] = waiting.splice(starts.indexOf(start), 1);
      offsets.set(field, base + start);
      used = start + field.size;
    }
    end = base + used;
    size = base + alignUp(used, Math.max(...fields.map(({ alignment }) => alignment)));
  }
  return { offsets, end, size };
}
