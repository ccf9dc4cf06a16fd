/**
 * The host and a kernel can order their accesses with no call of HIP's, through a flag. A *contact* is an access of the
 * host's, or a small copy, to a word that a kernel uses as a flag. Which value it saw is not known, so:
 * - After a contact with a flag that the kernel writes, the host may know that all of the kernel, and all before it, is done.
 * - If the host writes a flag that the kernel reads, the kernel and all after it may have waited for that.
 *
 * A host function that has not returned may hold its stream back in the same way.
 */
import { follows, type Operation, type RangeAccess } from '../operation.js';

/** Only so many of the latest contacts, host functions and operations are kept. */
const KEPT = 1 << 12;
const OPERATIONS_KEPT = 1 << 17;

interface Contact {
  readonly kernel: Operation;
  readonly time: number;
  readonly isRelease: boolean;
  /** This tells where it comes from. A doubtful flag must not excuse itself. */
  readonly source: object;
}

interface Hold {
  readonly operation: Operation;
  readonly from: number;
  until: number;
}

function keep<T>(items: T[], item: T): void {
  if (items.push(item) > 2 * KEPT) items.splice(0, KEPT);
}

export class HandOvers {
  private time = 0;
  private readonly contacts: Contact[] = [];
  private readonly holds: Hold[] = [];
  private readonly graphs: Operation[] = [];
  private readonly operations = new Map<number, { readonly call: number; readonly time: number }>();

  /** Time counts the host's accesses and calls. */
  tick(): number {
    return ++this.time;
  }

  enqueued({ id }: Operation, call: number): void {
    this.operations.set(id, { call, time: this.tick() }).delete(id - OPERATIONS_KEPT);
  }

  /** Returns the number of the call that has enqueued an operation. */
  callOf({ id }: Operation): number | undefined {
    return this.operations.get(id)?.call;
  }

  /** The operation is a host function, or a graph with some, whose beginning and end are not heard of. */
  mayHold(operation: Operation, isGraph: boolean): void {
    if (isGraph) keep(this.graphs, operation);
    else keep(this.holds, { operation, from: this.time, until: Infinity });
  }

  released({ id }: Operation): void {
    const hold = this.holds.findLast(({ operation }) => operation.id === id);
    if (hold) hold.until = this.tick();
  }

  contact(access: RangeAccess, kernel: Operation, isRelease: boolean, source: object): void {
    keep(this.contacts, { kernel, time: this.timeOf(access), isRelease, source });
  }

  /** Tells whether a flag or a host function may order an access and an operation that nothing else does. */
  mayOrder(access: RangeAccess, other: Operation, source: object): boolean {
    const time = this.timeOf(access);
    const isBridge = ({ kernel, time: touched, isRelease }: Contact): boolean =>
      isRelease
        ? follows(other, kernel) && (access.isWrite || time <= touched)
        : touched <= time && follows(kernel, other);
    const isHeld = ({ operation, from, until }: Hold): boolean =>
      from < time && time < until && follows(other, operation);
    return (
      this.contacts.some((contact) => contact.source !== source && isBridge(contact)) ||
      (access.sequence !== undefined && this.holds.some(isHeld))
    );
  }

  /** Tells whether the host may have launched one kernel because another has raised a flag. */
  mayOrderLaunches(a: Operation, b: Operation): boolean {
    const [earlier, operation] = a.id < b.id ? [a, b] : [b, a];
    return this.mayOrder({ operation, call: 0, isWrite: true }, earlier, this);
  }

  /** Tells whether a host node of an operation's graph may have told the host how far that has come. */
  isInGraphWithHost(operation: Operation, host: Operation): boolean {
    return this.graphs.some((graph) => graph.id <= host.id && follows(graph, operation));
  }

  private timeOf({ sequence, operation }: RangeAccess): number {
    return sequence ?? this.operations.get(operation.id)?.time ?? 0;
  }
}
