/**
 * Lets an instrument write WebAssembly routines as expressions and statements. All integers have 64 bits, and a *pointer*
 * is one that reaches any memory of this process, with no check (wide.ts).
 *
 * An expression is emitted anew wherever it is used. `let` keeps its value.
 */
import { lazy } from '../common/collections.js';
import { addressOf } from '../common/libc.js';
import { Assembler, type Callee, createWideMemory, ValueType } from './assembler.js';
import { QUAD_MASKS } from './layout.js';
import { i32, i32x4, i64, SELECT, v128, wordShuffle } from './opcodes.js';
import { prepareWideCode } from './prepare.js';

const wide = lazy(() => {
  const readable = new Uint8Array(new ArrayBuffer(8));
  if (!prepareWideCode(addressOf(readable)) || readable[0] !== 0) return undefined;
  const memory = createWideMemory();
  return { memory, origin: addressOf(new Uint8Array(memory.buffer)) };
});

/** Tells whether this Node can run such routines. */
export function hasPointerCode(): boolean {
  return wide() !== undefined;
}

export function pointerTo(address: number): number {
  return address - (wide()?.origin ?? 0);
}

type Emit = (code: Assembler) => void;
export type Operand = Value | number;

export function value(operand: Operand): Value {
  return typeof operand === 'number' ? new Value((code) => code.i64(operand)) : operand;
}

function apply(opcode: number, ...operands: readonly { readonly emit: Emit }[]): Emit {
  return (code) => {
    for (const operand of operands) operand.emit(code);
    code.op(opcode);
  };
}

/** V8 refuses a constant offset that lies past the memory's one page. */
const FARTHEST_FIELD = 0x2000;

function access(opcode: number, pointer: Value, field: number, stored?: { readonly emit: Emit }): Emit {
  if (field > FARTHEST_FIELD) return access(opcode, pointer.at(field), 0, stored);
  return (code) => {
    pointer.emit(code);
    stored?.emit(code);
    code.memory(opcode, 4 * field);
  };
}

/** Both sides of `and` and `or` are always evaluated. */
export class Test {
  constructor(readonly emit: Emit) {}

  and(other: Test): Test { return new Test(apply(i32.and, this, other)); }
  or(other: Test): Test { return new Test(apply(i32.or, this, other)); }
  not(): Test { return new Test(apply(i32.eqz, this)); }
  select(then: Operand, otherwise: Operand): Value { return new Value(apply(SELECT, value(then), value(otherwise), this)); }
  toValue(): Value { return new Value(apply(i64.extend_i32_u, this)); }
}

/** Comparisons are signed unless they say otherwise. Loads are unsigned, and their fields count words from the pointer. */
export class Value {
  constructor(readonly emit: Emit) {}

  add(other: Operand): Value { return this.with(i64.add, other); }
  sub(other: Operand): Value { return this.with(i64.sub, other); }
  mul(other: Operand): Value { return this.with(i64.mul, other); }
  and(other: Operand): Value { return this.with(i64.and, other); }
  or(other: Operand): Value { return this.with(i64.or, other); }
  xor(other: Operand): Value { return this.with(i64.xor, other); }
  shl(other: Operand): Value { return this.with(i64.shl, other); }
  shr(other: Operand): Value { return this.with(i64.shr_u, other); }
  without(other: Operand): Value { return this.and(value(other).xor(-1)); }
  lowestBit(): Value { return new Value(apply(i64.ctz, this)); }
  highestBit(): Value { return value(63).sub(new Value(apply(i64.clz, this))); }
  lowWord(): Value { return new Value(apply(i64.extend_i32_u, this.narrow)); }
  signedWord(): Value { return new Value(apply(i64.extend_i32_s, this.narrow)); }

  eq(other: Operand): Test { return new Test(apply(i64.eq, this, value(other))); }
  ne(other: Operand): Test { return new Test(apply(i64.ne, this, value(other))); }
  lt(other: Operand): Test { return new Test(apply(i64.lt_s, this, value(other))); }
  gt(other: Operand): Test { return value(other).lt(this); }
  le(other: Operand): Test { return new Test(apply(i64.le_s, this, value(other))); }
  ge(other: Operand): Test { return value(other).le(this); }
  ltU(other: Operand): Test { return new Test(apply(i64.lt_u, this, value(other))); }
  has(bits: Operand): Test { return this.and(bits).ne(0); }

  /** Moves a pointer on by words. */
  at(words: Operand): Value { return this.add(typeof words === 'number' ? 4 * words : words.shl(2)); }
  byte(): Value { return new Value(access(i64.load8_u, this, 0)); }
  half(): Value { return new Value(access(i64.load16_u, this, 0)); }
  word(field = 0): Value { return new Value(access(i64.load32_u, this, field)); }
  long(field = 0): Value { return new Value(access(i64.load, this, field)); }
  quad(field = 0): Quad { return new Quad(access(v128.load, this, field)); }

  splat(): Quad { return new Quad(apply(i32x4.splat, this.narrow)); }

  get narrow(): { readonly emit: Emit } {
    return { emit: apply(i32.wrap_i64, this) };
  }

  private with(opcode: number, other: Operand): Value {
    return new Value(apply(opcode, this, value(other)));
  }
}

const QUAD_OPCODES = {
  add: i32x4.add, sub: i32x4.sub, and: v128.and, or: v128.or, xor: v128.xor,
  min: i32x4.min_s, max: i32x4.max_s, without: v128.andnot, leU: i32x4.le_u,
} as const;

export type QuadOperator = keyof typeof QUAD_OPCODES;

/** Four words. */
export class Quad {
  constructor(readonly emit: Emit) {}

  with(operator: QuadOperator, other: Quad): Quad { return new Quad(apply(QUAD_OPCODES[operator], this, other)); }
  shl(bits: number): Quad { return new Quad(apply(i32x4.shl, this, value(bits).narrow)); }
  isAnySet(): Test { return new Test(apply(v128.any_true, this)); }
  signs(): Value { return new Test(apply(i32x4.bitmask, this)).toValue(); }

  word(place: number): Value {
    return new Test((code) => {
      this.emit(code);
      code.opWith(i32x4.extract_lane, place);
    }).toValue();
  }

  shuffled(...places: readonly number[]): Quad {
    return new Quad((code) => {
      this.emit(code);
      this.emit(code);
      code.opWith(v128.shuffle, ...wordShuffle(...places));
    });
  }
}

/** Returns all ones in each of four lanes whose bit is set. `arena` points to near memory. */
export function quadMask(arena: number, lanes: Value, firstLane: number): Quad {
  return lanes.shr(firstLane).and(15).shl(4).add(arena + QUAD_MASKS).quad();
}

export type Variable<Type> = Type & { set(to: Type | (Type extends Value ? number : never)): void };

const STORES = { byte: i64.store8, half: i64.store16, word: i64.store32, long: i64.store } as const;

class PointerAssembler extends Assembler {
  protected override readonly memoryType = 'wide';
}

/** Each method emits a statement. */
export class PointerCode {
  constructor(private readonly code: Assembler, private readonly isPublic: boolean) {}

  let(initial: Operand): Variable<Value> {
    const local = this.code.local(ValueType.i64);
    const variable = Object.assign(new Value((code) => code.get(local)), { set: (to: Operand) => this.assign(local, value(to)) });
    variable.set(initial);
    return variable;
  }

  letQuad(initial: Quad): Variable<Quad> {
    const local = this.code.local(ValueType.v128);
    const variable = Object.assign(new Quad((code) => code.get(local)), { set: (to: Quad) => this.assign(local, to) });
    variable.set(initial);
    return variable;
  }

  store(size: keyof typeof STORES, pointer: Value, field: number, stored: Operand): void {
    access(STORES[size], pointer, field, value(stored))(this.code);
  }

  storeQuad(pointer: Value, field: number, stored: Quad): void {
    access(v128.store, pointer, field, stored)(this.code);
  }

  if(test: Test, then: () => void, otherwise?: () => void): void {
    test.emit(this.code);
    this.code.when(then, otherwise);
  }

  /** Runs `body` once, and again for as long as the test that it returns holds. */
  repeat(body: () => Test): void {
    this.code.loop((start) => {
      body().emit(this.code);
      this.code.jumpIf(start);
    });
  }

  while(test: Test, body: () => void): void {
    this.if(test, () => this.repeat(() => {
      body();
      return test;
    }));
  }

  /** `body` gets the place of each bit that is set, from the lowest up. */
  eachBit(mask: Value, body: (place: Value) => void): void {
    const rest = this.let(mask);
    this.while(rest.ne(0), () => {
      body(this.let(rest.lowestBit()));
      rest.set(rest.and(rest.sub(1)));
    });
  }

  /** `body` gets a function that emits a jump to its end, if a test holds. */
  block(body: (leaveIf: (test: Test) => void) => void): void {
    this.code.block((end) => body((test) => {
      test.emit(this.code);
      this.code.jumpIf(end);
    }));
  }

  return(result: Operand): void {
    (this.isPublic ? value(result).narrow : value(result)).emit(this.code);
    this.code.return();
  }

  /** Returns 0 from the routine unless the test holds. */
  require(test: Test): void {
    this.if(test.not(), () => this.return(0));
  }

  call(callee: Callee, ...operands: readonly Operand[]): Value {
    const isNarrow = callee.signature.results[0] === ValueType.i32;
    return this.let(new Value((code) => {
      for (const operand of operands) (isNarrow ? value(operand).narrow : value(operand)).emit(code);
      code.call(callee);
      if (isNarrow) code.op(i64.extend_i32_u);
    }));
  }

  private assign(local: number, { emit }: { readonly emit: Emit }): void {
    emit(this.code);
    this.code.set(local);
  }
}

type Body = (code: PointerCode, ...parameters: Value[]) => void;

function signatureOf(count: number, type: ValueType): Callee['signature'] {
  return { parameters: Array.from({ length: count }, () => type), results: [type] };
}

function build(title: string, body: Body, type: ValueType): Callee {
  const assembler = new PointerAssembler(signatureOf(body.length - 1, type), title);
  const code = new PointerCode(assembler, type === ValueType.i32);
  const parameters = assembler.signature.parameters.map((_, local) => {
    const emit: Emit = (each) => each.get(local);
    return type === ValueType.i32 ? new Test(emit).toValue() : new Value(emit);
  });
  body(code, ...parameters);
  code.return(0);
  return assembler.link(wide()?.memory);
}

/** Makes a routine that other such routines call. It has the parameters that `body` names, and by default returns 0. */
export function routine(title: string, body: Body): Callee {
  return build(title, body, ValueType.i64);
}

/** Makes one that JavaScript and regions call, with unsigned words. */
export function publicRoutine(title: string, body: Body): Callee {
  return build(title, body, ValueType.i32);
}

/** Lets routines call JavaScript, with signed words. */
export function callback(call: (...parameters: number[]) => number): Callee {
  return { signature: signatureOf(call.length, ValueType.i32), call };
}
