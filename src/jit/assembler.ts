/** Writes WebAssembly functions and modules. */
import { cached } from '../common/collections.js';
import { i32 } from './opcodes.js';

export const ValueType = { i32: 0x7f, i64: 0x7e, f64: 0x7c, v128: 0x7b } as const;
export type ValueType = (typeof ValueType)[keyof typeof ValueType];

export interface Signature {
  readonly parameters: readonly ValueType[];
  readonly results: readonly ValueType[];
}

/** A function that generated code can call: JavaScript, or an export of another module. */
export interface Callee {
  readonly signature: Signature;
  readonly call: (...parameters: never[]) => unknown;
}

/** A place that `jump` goes to: the end of a block, or the start of a loop. */
export interface Label {
  readonly depth: number;
}

const NO_RESULT = 0x40;
const [GLOBAL_GET, GLOBAL_SET] = [0x23, 0x24];
const [CALL_TABLE, TAIL_CALL, TAIL_CALL_TABLE] = [0x11, 0x12, 0x13];
const ZEROED_GLOBAL = [ValueType.i32, 1, 0x41, 0, 0x0b];

const HEADER = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

/** The types of the memories that code can import: a shared one of 4 GiB, and one page with 64-bit addresses. */
const MemoryType = { narrow: [3, 0x80, 0x80, 4, 0x80, 0x80, 4], wide: [5, 1, 1] } as const;

function writeUnsigned(bytes: number[], value: number): void {
  let rest = value >>> 0;
  for (; rest >= 0x80; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  bytes.push(rest);
}

function unsigned(value: number): number[] {
  const bytes: number[] = [];
  writeUnsigned(bytes, value);
  return bytes;
}

function list(items: readonly (readonly number[])[]): number[] {
  return [...unsigned(items.length), ...items.flat()];
}

function name(text: string): number[] {
  return [text.length, ...Buffer.from(text)];
}

function section(id: number, items: readonly (readonly number[])[]): number[] {
  const content = list(items);
  return [id, ...unsigned(content.length), ...content];
}

function lengthOf(parts: readonly (readonly number[])[]): number {
  return parts.reduce((length, part) => length + part.length, 0);
}

function encodeSignature({ parameters, results }: Signature): number[] {
  return [0x60, parameters.length, ...parameters, results.length, ...results];
}

/** Node 20 has no other way to make a memory with 64-bit addresses. */
export function createWideMemory(): WebAssembly.Memory {
  const bytes = Uint8Array.from([...HEADER, ...section(5, [MemoryType.wide]), ...section(7, [[...name('m'), 2, 0]])]);
  return new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.m as WebAssembly.Memory;
}

/** One function, which becomes a module of its own. Opcodes above 0xff carry their prefix in bits 16 and up. */
export class Assembler {
  /** Each builds one of the functions that `callHelper` has named. */
  readonly helpers: (() => Assembler)[] = [];
  protected readonly memoryType: keyof typeof MemoryType = 'narrow';
  private readonly code: number[] = [];
  private readonly locals: ValueType[] = [];
  private readonly callees: Callee[] = [];
  private readonly tableSignatures = new Map<string, { readonly signature: Signature; readonly number: number }>();
  private depth = 0;
  private linked: { readonly memory?: WebAssembly.Memory; readonly table?: WebAssembly.Table } = {};
  private readonly placeHelper: Callee = { signature: { parameters: [ValueType.i32], results: [] }, call: (number) => this.place(number) };

  /** Profilers show the title. */
  constructor(
    readonly signature: Signature,
    private readonly title = 'routine',
  ) {}

  /** Parameters are the first locals. */
  local(type: ValueType): number {
    return this.signature.parameters.length + this.locals.push(type) - 1;
  }

  op(opcode: number): this {
    if (opcode > 0xff) this.code.push(opcode >>> 16);
    if (opcode > 0xff) writeUnsigned(this.code, opcode & 0xffff);
    else this.code.push(opcode);
    return this;
  }

  /** An instruction with immediate bytes, such as a lane number. */
  opWith(opcode: number, ...immediates: readonly number[]): this {
    this.op(opcode).code.push(...immediates);
    return this;
  }

  get(local: number): this {
    return this.indexed(0x20, local);
  }

  set(local: number): this {
    return this.indexed(0x21, local);
  }

  tee(local: number): this {
    return this.indexed(0x22, local);
  }

  i32(value: number): this {
    return this.signed(0x41, value | 0);
  }

  /** The value must be a safe integer. */
  i64(value: number): this {
    return this.signed(0x42, value);
  }

  /** A load or store at a constant offset from its address. Only atomics need their alignment stated. */
  memory(opcode: number, offset = 0, log2Alignment = 0): this {
    this.op(opcode).code.push(log2Alignment);
    writeUnsigned(this.code, offset);
    return this;
  }

  /** The same, for one lane of a vector. */
  memoryLane(opcode: number, offset: number, lane: number): this {
    this.memory(opcode, offset).code.push(lane);
    return this;
  }

  /** Like `memory`, for the data that a kernel's access moves. Only a `WideAssembler` tells the two apart. */
  data(opcode: number, offset = 0, log2Alignment = 0): this {
    return this.memory(opcode, offset, log2Alignment);
  }

  dataLane(opcode: number, offset: number, lane: number): this {
    this.data(opcode, offset).code.push(lane);
    return this;
  }

  openBlock(): Label {
    return this.open(0x02);
  }

  close(): this {
    this.depth--;
    return this.op(0x0b);
  }

  block(body: (end: Label) => void): this {
    body(this.openBlock());
    return this.close();
  }

  loop(body: (start: Label) => void): this {
    body(this.open(0x03));
    return this.close();
  }

  /** Takes its condition from the stack. */
  when(then: () => void, otherwise?: () => void): this {
    this.open(0x04);
    then();
    if (otherwise) {
      this.op(0x05);
      otherwise();
    }
    return this.close();
  }

  jump(label: Label): this {
    return this.indexed(0x0c, this.depth - label.depth);
  }

  jumpIf(label: Label): this {
    return this.indexed(0x0d, this.depth - label.depth);
  }

  /** An index past the end takes the last label. */
  jumpByIndex(labels: readonly Label[]): this {
    this.indexed(0x0e, labels.length - 1);
    for (const label of labels) writeUnsigned(this.code, this.depth - label.depth);
    return this;
  }

  return(): this {
    return this.op(0x0f);
  }

  call(callee: Callee): this {
    if (!this.callees.includes(callee)) this.callees.push(callee);
    return this.indexed(0x10, this.callees.indexOf(callee));
  }

  /**
   * Calls a function that is built only when that first happens. A global says whether it has, and the function then
   * lies in a table of this module's own, so `link` must be given none.
   */
  callHelper(signature: Signature, build: () => Assembler): this {
    const number = this.helpers.push(build) - 1;
    this.indexed(GLOBAL_GET, number).op(i32.eqz);
    this.when(() => this.i32(number).call(this.placeHelper).i32(1).indexed(GLOBAL_SET, number));
    return this.i32(number).callTable(signature);
  }

  /**
   * Leaves the rest to a function of the same signature, which is built only when that first happens. These are tail
   * calls, since V8 spills a function's values as they are made if it has any other call.
   */
  handOver(build: () => Assembler): this {
    const number = this.helpers.push(build) - 1;
    const pushParameters = (): void => {
      for (const parameter of this.signature.parameters.keys()) this.get(parameter);
    };
    const first: Callee = { signature: this.signature, call: (...values) => this.place(number)(...values) };
    this.indexed(GLOBAL_GET, number).op(i32.eqz).when(() => {
      this.i32(1).indexed(GLOBAL_SET, number);
      pushParameters();
      this.indexed(TAIL_CALL, this.callees.push(first) - 1);
    });
    pushParameters();
    return this.i32(number).callTable(this.signature, TAIL_CALL_TABLE);
  }

  /** Calls the table's entry whose index is on top of the stack. */
  callTable(signature: Signature, opcode = CALL_TABLE): this {
    const { tableSignatures } = this;
    const { number } = cached(tableSignatures, encodeSignature(signature).join(), () => ({ signature, number: 1 + tableSignatures.size }));
    return this.indexed(opcode, number).op(0);
  }

  /** The memory must be shared, and 4 GiB. */
  link(memory?: WebAssembly.Memory, shared?: WebAssembly.Table): Callee {
    const table = this.helpers.length > 0 ? new WebAssembly.Table({ element: 'anyfunc', initial: this.helpers.length }) : shared;
    const calls = this.callees.map(({ call }, index) => [index, call]);
    this.linked = { memory, table };
    const module = new WebAssembly.Module(this.encode(memory !== undefined));
    const instance = new WebAssembly.Instance(module, { e: { memory, table, ...Object.fromEntries(calls) } });
    // Helpers that are yet to be built keep this object alive, and have no need of its bytes.
    this.code.length = 0;
    return { signature: this.signature, call: instance.exports.f as Callee['call'] };
  }

  private place(helper: number): Callee['call'] {
    const { call } = this.helpers[helper]().link(this.linked.memory);
    this.linked.table?.set(helper, call);
    return call;
  }

  private encode(usesMemory: boolean): Uint8Array<ArrayBuffer> {
    const { callees, tableSignatures } = this;
    const signatures = [this, ...tableSignatures.values(), ...callees].map(({ signature }) => encodeSignature(signature));
    const imports = callees.map((_, index) => [...name('e'), ...name(`${index}`), 0, ...unsigned(1 + tableSignatures.size + index)]);
    if (usesMemory) imports.push([...name('e'), ...name('memory'), 2, ...MemoryType[this.memoryType]]);
    if (tableSignatures.size > 0) imports.push([...name('e'), ...name('table'), 1, 0x70, 0, 0]);
    const locals = list(this.locals.map((type) => [1, type]));
    const body = [[1], unsigned(locals.length + this.code.length + 1), locals, this.code, [0x0b]];
    const names = [...name('name'), ...section(1, [[...unsigned(callees.length), ...name(this.title)]])];
    const parts = [
      HEADER,
      section(1, signatures),
      section(2, imports),
      section(3, [[0]]),
      section(6, this.helpers.map(() => ZEROED_GLOBAL)),
      section(7, [[...name('f'), 0, ...unsigned(callees.length)]]),
      [10, ...unsigned(lengthOf(body))],
      ...body,
      [0, ...unsigned(names.length), ...names],
    ];
    const bytes = new Uint8Array(lengthOf(parts));
    let at = 0;
    for (const part of parts) {
      bytes.set(part, at);
      at += part.length;
    }
    return bytes;
  }

  private open(opcode: number): Label {
    this.code.push(opcode, NO_RESULT);
    return { depth: ++this.depth };
  }

  private indexed(opcode: number, index: number): this {
    this.code.push(opcode);
    writeUnsigned(this.code, index);
    return this;
  }

  private signed(opcode: number, value: number): this {
    this.code.push(opcode);
    let rest = value;
    for (; rest < -0x40 || rest >= 0x40; rest = Math.floor(rest / 0x80)) this.code.push((rest & 0x7f) | 0x80);
    this.code.push(rest & 0x7f);
    return this;
  }
}
