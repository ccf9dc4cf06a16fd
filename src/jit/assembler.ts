/** Writes WebAssembly functions and modules. */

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

/** One function, which becomes a module of its own with its helpers. Opcodes above 0xff carry their prefix in bits 16 and up. */
export class Assembler {
  protected readonly memoryType: keyof typeof MemoryType = 'narrow';
  private readonly code: number[] = [];
  private readonly locals: ValueType[] = [];
  private readonly callees: Callee[] = [];
  private readonly helpers: Assembler[] = [];
  /** Where the code has room for a helper's number, which comes after those of all callees. */
  private readonly helperCalls: [at: number, helper: number][] = [];
  private tableSignature: Signature | undefined;
  private depth = 0;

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

  /** Returns a further function of this one's module. It can call nothing itself. */
  helper(signature: Signature): Assembler {
    const helper = new Assembler(signature);
    this.helpers.push(helper);
    return helper;
  }

  callHelper(helper: Assembler): this {
    this.helperCalls.push([this.code.length + 1, this.helpers.indexOf(helper)]);
    return this.opWith(0x10, 0, 0, 0);
  }

  /** Calls the table's entry whose index is on top of the stack. */
  callTable(signature: Signature): this {
    this.tableSignature = signature;
    return this.opWith(0x11, 1, 0);
  }

  /** The memory must be shared, and 4 GiB. */
  link(memory?: WebAssembly.Memory, table?: WebAssembly.Table): Callee {
    const imports = { memory, table, ...Object.fromEntries(this.callees.map((callee, index) => [index, callee.call])) };
    const module = new WebAssembly.Module(this.encode(memory !== undefined));
    const instance = new WebAssembly.Instance(module, { e: imports as WebAssembly.ModuleImports });
    return { signature: this.signature, call: instance.exports.f as Callee['call'] };
  }

  private encode(usesMemory: boolean): Uint8Array<ArrayBuffer> {
    const signatures = [
      this.signature,
      this.tableSignature ?? this.signature,
      ...[...this.callees, ...this.helpers].map((callee) => callee.signature),
    ];
    const imports = this.callees.map((_, index) => [...name('e'), ...name(`${index}`), 0, ...unsigned(index + 2)]);
    if (usesMemory) imports.push([...name('e'), ...name('memory'), 2, ...MemoryType[this.memoryType]]);
    if (this.tableSignature) imports.push([...name('e'), ...name('table'), 1, 0x70, 0, 0]);
    const own = this.callees.length;
    for (const [at, helper] of this.helperCalls) {
      const index = own + 1 + helper;
      this.code.splice(at, 3, (index & 0x7f) | 0x80, ((index >> 7) & 0x7f) | 0x80, index >> 14);
    }
    const functions = [this, ...this.helpers];
    const bodies = [unsigned(functions.length), ...functions.flatMap((each) => each.body())];
    const titles = functions.map((_, index) => [...unsigned(own + index), ...name(index === 0 ? this.title : 'helper')]);
    const names = [...name('name'), ...section(1, titles)];
    const parts = [
      HEADER,
      section(1, signatures.map(encodeSignature)),
      section(2, imports),
      section(3, functions.map((_, index) => unsigned(index === 0 ? 0 : own + 1 + index))),
      section(7, [[...name('f'), 0, ...unsigned(own)]]),
      [10, ...unsigned(lengthOf(bodies))],
      ...bodies,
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

  private body(): number[][] {
    const locals = list(this.locals.map((type) => [1, type]));
    return [unsigned(locals.length + this.code.length + 1), locals, this.code, [0x0b]];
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
