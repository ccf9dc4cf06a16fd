/** What a value shows in place of its members: the answer of one of gdb's pretty-printers, or an mdspan's elements. */
import { attemptNow } from '../../common/user-error.js';
import { asMdspan, elementAt, elementCount, indicesAt, type Mdspan, mdspanOf } from './mdspans.js';
import type { Presentation, Store, Value } from './model.js';
import { isNull } from './pointers.js';

export interface MdspanPresentation extends Presentation {
  readonly mdspan: Mdspan;
}

function mdspanPresentation(store: Store, value: Value): MdspanPresentation | undefined {
  const type = asMdspan(value.type);
  if (!type) return undefined;
  const mdspan = mdspanOf(store, value, type);
  const count = isNull(mdspan.data) ? 0 : Number(elementCount(mdspan));
  const shape = mdspan.extents.join(' x ') || 'rank 0';
  return {
    mdspan,
    summary: `${type.name} of ${shape}${isNull(mdspan.data) ? ' with no data' : ''}`,
    hasChildren: count > 0,
    count: () => count,
    children: (from, to) =>
      Array.from({ length: Math.min(to, count) - from }, (_, index) => {
        const indices = indicesAt(mdspan, from + index);
        return { name: `[${indices}]`, value: elementAt(mdspan, indices) };
      }),
  };
}

/** Undefined if the value has none, or lacks the parts to make it. It then shows its members. */
export function presentationOf(store: Store, value: Value): Presentation | MdspanPresentation | undefined {
  return attemptNow(() => store.printerFor?.(value.type)?.(value) ?? mdspanPresentation(store, value));
}
