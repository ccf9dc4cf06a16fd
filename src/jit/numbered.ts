/** Things that generated code names by number. Those of a region that is dropped make room for later ones. */
export class Numbered<T> {
  private readonly items: T[] = [];
  private readonly free: number[] = [];
  private recent: number[] = [];

  add(item: T): number {
    const number = this.free.pop() ?? this.items.length;
    this.items[number] = item;
    this.recent.push(number);
    return number;
  }

  at(number: number): T {
    return this.items[number];
  }

  /** Returns what frees those added since the last call. They last until the next `add`, as their code may be running. */
  claim(): () => void {
    const numbers = this.recent;
    this.recent = [];
    return () => {
      for (const number of numbers) this.free.push(number);
    };
  }
}
