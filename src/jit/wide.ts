/**
 * How generated code reaches far memory. A wide routine has 64-bit addresses, and V8 is told not to check them, so it
 * reaches the whole process. It is written like any other, in 32-bit addresses, and each load and store adds a base.
 *
 * The addresses of `memory` count from the arena's start. Those of `data` count from the *window*, which is the number
 * of the granule where the access in progress begins, or 0 for all of near memory.
 */
import { GRANULE_SHIFT } from '../common/addresses.js';
import { cached } from '../common/collections.js';
import { Assembler, type Callee, type Signature, ValueType } from './assembler.js';
import type { Table } from './layout.js';
import { f64, i32, i64, SELECT, v128 } from './opcodes.js';

/** One thread's way to an arena that has far memory. */
export interface WideReach {
  readonly memory: WebAssembly.Memory;
  /** The distances from the start of `memory` to where near and far offsets count from. */
  readonly near: number;
  readonly far: number;
}

/** What lies on the stack above the address. The other instructions take nothing else. */
const OPERANDS = new Map<number, readonly ValueType[]>([
  ...taking([ValueType.i32], i32.store, i32.store8, i32.store16, i32.atomic_add, i32.atomic_sub, i32.atomic_xchg),
  ...taking([ValueType.i64], i64.store, i64.atomic_add, i64.atomic_sub, i64.atomic_xchg),
  ...taking([ValueType.f64], f64.store),
  ...taking([ValueType.v128], v128.store, v128.store32_lane, v128.store64_lane),
  ...taking([ValueType.v128], v128.load8_lane, v128.load16_lane, v128.load32_lane, v128.load64_lane),
  [i32.atomic_cmpxchg, [ValueType.i32, ValueType.i32]],
  [i64.atomic_cmpxchg, [ValueType.i64, ValueType.i64]],
]);

function taking(types: readonly ValueType[], ...opcodes: number[]): [number, readonly ValueType[]][] {
  return opcodes.map((opcode) => [opcode, types]);
}

/** V8 still refuses a constant offset that lies past the memory's one page. */
const LARGEST_OFFSET = 0x8000;

export class WideAssembler extends Assembler {
  protected override readonly memoryType = 'wide';
  readonly window = this.local(ValueType.i32);
  private readonly dataBase = this.local(ValueType.i64);
  private readonly address = this.local(ValueType.i32);
  private readonly spares = new Map<string, number>();

  constructor(
    readonly reach: WideReach,
    signature: Signature,
    title?: string,
  ) {
    super(signature, title);
    this.i64(reach.near).set(this.dataBase);
  }

  /** Takes the window from the stack. */
  setWindow(): this {
    this.set(this.window).pushWindowStart().i64(this.reach.far).op(i64.add).i64(this.reach.near);
    return this.get(this.window).op(SELECT).set(this.dataBase);
  }

  pushWindowStart(): this {
    return this.get(this.window).op(i64.extend_i32_u).i64(GRANULE_SHIFT).op(i64.shl);
  }

  override memory(opcode: number, offset = 0, log2Alignment = 0): this {
    const folded = offset > LARGEST_OFFSET ? offset : 0;
    const widen = (): this => this.op(i64.extend_i32_u).i64(this.reach.near + folded).op(i64.add);
    return this.access(opcode, offset - folded, log2Alignment, widen);
  }

  override data(opcode: number, offset = 0, log2Alignment = 0): this {
    return this.access(opcode, offset, log2Alignment, () => this.op(i64.extend_i32_u).get(this.dataBase).op(i64.add));
  }

  /** An access to the byte of a table that stands for an address in the window. */
  entry(opcode: number, table: Table): this {
    return this.access(opcode, 0, 0, () => {
      this.set(this.address);
      for (const part of ['far', 'near'] as const) {
        pushOffset(this, this.address).i64(table[part].shift).op(i64.shr_u);
        this.i64(this.reach[part] + table[part].start).op(i64.add);
      }
      this.get(this.window).op(SELECT);
    });
  }

  /** A load from an offset in far memory, which is on the stack in 64 bits. */
  loadFar(opcode: number, offset: number): this {
    return this.access(opcode, 0, 0, () => this.i64(this.reach.far + offset).op(i64.add));
  }

  override link(): Callee {
    return super.link(this.reach.memory);
  }

  private access(opcode: number, offset: number, log2Alignment: number, widen: () => void): this {
    const spares = (OPERANDS.get(opcode) ?? []).map((type, place) =>
      cached(this.spares, `${type} ${place}`, () => this.local(type)),
    );
    for (const spare of spares.toReversed()) this.set(spare);
    widen();
    for (const spare of spares) this.get(spare);
    return super.memory(opcode, offset, log2Alignment);
  }
}

export function assemblerFor(reach: WideReach | undefined, signature: Signature, title?: string): Assembler {
  return reach ? new WideAssembler(reach, signature, title) : new Assembler(signature, title);
}

/** Pushes the 64-bit arena offset of the data whose address is in a local. */
export function pushOffset(code: Assembler, address: number): Assembler {
  code.get(address).op(i64.extend_i32_u);
  return code instanceof WideAssembler ? code.pushWindowStart().op(i64.add) : code;
}

/** Loads the byte of a table that stands for the data whose address is in a local. With `pushValue`, it stores. */
export function accessEntry(code: Assembler, table: Table, address: number, pushValue?: () => void): Assembler {
  const opcode = pushValue ? i32.store8 : i32.load8_u;
  code.get(address);
  if (!(code instanceof WideAssembler)) code.i32(table.near.shift).op(i32.shr_u);
  pushValue?.();
  return code instanceof WideAssembler ? code.entry(opcode, table) : code.memory(opcode, table.near.start);
}
