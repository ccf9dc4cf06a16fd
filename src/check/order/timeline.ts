/** Makes operations, and keeps what the host knows of them. operation.ts has the terms. */
import { HOST, type Operation } from '../operation.js';

/** A point is a moment in a stream, such as an event's: all that is done by then, and the latest gate among that. */
export interface Point {
  readonly clock: Int32Array;
  readonly gate?: Operation;
}

export const START: Point = { clock: new Int32Array() };

export class Timeline {
  /** The host knows that all operations up to this id are done. */
  base = 0;
  last = 0;
  private known = START.clock;
  /** These are the id of each chain's last operation, and the chain of each operation after `base`, from `skipped` on. */
  private tails: number[] = [];
  private chains: number[] = [];
  private skipped = 0;
  private host?: Operation;

  /** Returns the operation that stands for what the host does now. It is one object for as long as nothing changes. */
  now(): Operation {
    this.host ??= { id: this.last, chain: HOST, base: this.base, clock: this.known, isGated: false };
    return this.host;
  }

  join(a: Point, b: Point): Point {
    if (a === b) return a;
    const clock = this.merge(a.clock, b.clock);
    const [first, second] = [a.gate, b.gate].map((gate) => (gate && !this.isDone(gate) ? gate : undefined));
    const gate = (second?.id ?? 0) > (first?.id ?? 0) ? second : first;
    return [a, b].find((point) => point.clock === clock && point.gate === gate) ?? { clock, gate };
  }

  /** Adds an operation that follows a point and all that the host knows. Returns it with the point at its end. */
  add(after: Point, isGate = false): { operation: Operation; end: Point } {
    const { base, tails } = this;
    const { clock: before, gate } = this.join(after, { clock: this.known });
    let chain = tails.findIndex((tail, index) => tail <= base || before[index] >= tail);
    if (chain < 0) chain = tails.length;
    const clock = new Int32Array(tails.length + Number(chain === tails.length));
    clock.set(before.subarray(0, clock.length));
    tails[chain] = clock[chain] = ++this.last;
    this.chains.push(chain);
    this.host = undefined;
    const operation = { id: this.last, chain, base, clock, isGated: isGate || gate !== undefined };
    return { operation, end: { clock, gate: isGate ? operation : gate } };
  }

  /** The host has waited for a point. What lies behind a gate may have waited for anything. */
  learn({ clock, gate }: Point): void {
    if (gate && !this.isDone(gate)) {
      this.learnAll();
      return;
    }
    const known = this.merge(this.known, clock);
    if (known === this.known) return;
    this.known = known;
    this.host = undefined;
    for (; this.base < this.last && known[this.chains[this.skipped]] > this.base; this.base++) this.skipped++;
    if (this.base === this.last) this.learnAll();
    else if (2 * this.skipped > this.chains.length) [this.chains, this.skipped] = [this.chains.slice(this.skipped), 0];
  }

  /** Ids only grow, so what old clocks say of a chain's number does no harm once that is used again. */
  learnAll(): void {
    this.base = this.last;
    this.known = START.clock;
    this.tails = [];
    this.chains = [];
    this.skipped = 0;
    this.host = undefined;
  }

  private isDone({ id, chain }: Operation): boolean {
    return id <= this.base || this.known[chain] >= id;
  }

  /** Returns one of the two if the other adds nothing to it. */
  private merge(a: Int32Array, b: Int32Array): Int32Array {
    if (!this.adds(b, a)) return a;
    if (!this.adds(a, b)) return b;
    const [longer, shorter] = a.length > b.length ? [a.slice(), b] : [b.slice(), a];
    for (let chain = 0; chain < shorter.length; chain++) longer[chain] = Math.max(longer[chain], shorter[chain]);
    return longer;
  }

  private adds(clock: Int32Array, to: Int32Array): boolean {
    const { base } = this;
    for (let chain = Math.min(clock.length, this.tails.length) - 1; chain >= 0; chain--)
      if (clock[chain] > base && (chain >= to.length || clock[chain] > to[chain])) return true;
    return false;
  }
}
