import type { AddressRange } from './ranges.js';

/** The tree is a treap: it is in the order of the ranges, and no node has a higher rank than its parent. */
interface Node<T> {
  readonly item: T;
  readonly rank: number;
  readonly left: Tree<T>;
  readonly right: Tree<T>;
}

type Tree<T> = Node<T> | undefined;

function join<T>(low: Tree<T>, high: Tree<T>): Tree<T> {
  if (!low || !high) return low ?? high;
  return low.rank > high.rank ? { ...low, right: join(low.right, high) } : { ...high, left: join(low, high.left) };
}

function leaf<T>(item: T): Tree<T> {
  return { item, rank: Math.random(), left: undefined, right: undefined };
}

/** An item that lies across the address is cut in two. */
function split<T extends AddressRange>(tree: Tree<T>, address: number): [low: Tree<T>, high: Tree<T>] {
  if (!tree) return [undefined, undefined];
  const { item, left, right } = tree;
  if (item.end <= address) {
    const [low, high] = split(right, address);
    return [{ ...tree, right: low }, high];
  }
  if (item.start >= address) {
    const [low, high] = split(left, address);
    return [low, { ...tree, left: high }];
  }
  const [before, after] = [
    { ...item, end: address },
    { ...item, start: address },
  ];
  return [
    { ...tree, item: before, right: undefined },
    { ...tree, item: after, left: undefined },
  ];
}

/** The first item of `high` gets a new rank, since the halves of a cut item would otherwise share one and form a chain. */
function joinAround<T extends AddressRange>(low: Tree<T>, middle: Tree<T>, high: Tree<T>): Tree<T> {
  if (!high) return join(low, middle);
  let first = high;
  while (first.left) first = first.left;
  return join(join(join(low, middle), leaf(first.item)), split(high, first.item.end)[1]);
}

/** An immutable set of ranges that do not overlap. A change takes logarithmic time, and shares the rest with the old set. */
export class RangeMap<T extends AddressRange> {
  constructor(private readonly tree: Tree<T> = undefined) {}

  get isEmpty(): boolean {
    return this.tree === undefined;
  }

  /** Returns the item that holds an address, or else the nearest ones on either side. */
  around(address: number): { before?: T; at?: T; after?: T } {
    let [before, after]: (T | undefined)[] = [];
    for (let node = this.tree; node; ) {
      const { item } = node;
      if (address >= item.end) [before, node] = [item, node.right];
      else if (address < item.start) [after, node] = [item, node.left];
      else return { at: item };
    }
    return { before, after };
  }

  at(address: number): T | undefined {
    return this.around(address).at;
  }

  /** Returns the items that overlap a range, whole and in order. */
  within({ start, end }: AddressRange): T[] {
    const found: T[] = [];
    const visit = (node: Tree<T>): void => {
      if (!node) return;
      if (start < node.item.start) visit(node.left);
      if (start < node.item.end && node.item.start < end) found.push(node.item);
      if (node.item.end < end) visit(node.right);
    };
    visit(this.tree);
    return found;
  }

  /** The item takes the place of whatever lay in its range. */
  with(item: T): RangeMap<T> {
    return item.start < item.end ? this.replaced(item, leaf(item)) : this;
  }

  without(range: AddressRange): RangeMap<T> {
    return this.replaced(range, undefined);
  }

  private replaced({ start, end }: AddressRange, middle: Tree<T>): RangeMap<T> {
    const [low, rest] = split(this.tree, start);
    return new RangeMap(joinAround(low, middle, split(rest, end)[1]));
  }
}
