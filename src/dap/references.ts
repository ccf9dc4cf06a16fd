import { errors } from './errors.js';

/** Numbers for things that hold until the program moves. None is used twice, so an old one cannot name a new thing. */
export class References<T> {
  private readonly things = new Map<number, T>();
  private next = 1;

  add(thing: T): number {
    this.things.set(this.next, thing);
    return this.next++;
  }

  get(number: number): T {
    const thing = this.things.get(number);
    if (thing === undefined) throw errors.staleReference();
    return thing;
  }

  clear(): void {
    this.things.clear();
  }
}
