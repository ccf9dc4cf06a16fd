import type { Assembler, ValueType } from './assembler.js';

/** Hands out locals for short uses. Each local costs stack space and compile time, so they are used again. */
export class LocalPool {
  private readonly all = new Map<ValueType, number[]>();
  private readonly free = new Map<ValueType, number[]>();

  constructor(private readonly code: Assembler) {}

  take(type: ValueType): number {
    const used = this.free.get(type)?.pop();
    if (used !== undefined) return used;
    const local = this.code.local(type);
    if (!this.all.get(type)?.push(local)) this.all.set(type, [local]);
    return local;
  }

  giveBack(type: ValueType, local: number): void {
    if (!this.free.get(type)?.push(local)) this.free.set(type, [local]);
  }

  giveBackAll(): void {
    for (const [type, locals] of this.all) this.free.set(type, [...locals]);
  }
}
