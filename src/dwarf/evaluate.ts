/**
 * Evaluates DWARF expressions with both values and locations on the stack, as LLVM's "DWARF Extensions For
 * Heterogeneous Debugging" defines. Plain DWARF 4 and 5 are a subset of that.
 */
import { fromLittleEndian, toLittleEndian } from '../common/bytes.js';
import { BINARY, GENERIC, type Integer, type IntegerType, integer, numberOf, UNARY } from './arithmetic.js';
import { At, Encoding } from './constants.js';
import type { Die, Unit } from './die.js';
import { errors } from './errors.js';
import { type Operation, parseExpression } from './operations.js';
import { advance, composite, implicit, indexed, memoryAt, type Part, type Place, UNDEFINED } from './places.js';
import { constantOf } from './type-reader.js';

/** The state that an expression is evaluated in. Whatever it cannot tell makes the result undefined. */
export interface Machine {
  readonly lane: number;
  /** The file's own address of the instruction, which picks entries of location lists. */
  readonly pc?: number;
  readonly loadBias: number;
  /** With this, integers without a type stand for signed ones of this many bits, and not for addresses. */
  readonly signedBits?: number;
  /** The bytes of a register that `DW_OP_breg` takes as a number. */
  registerSize(register: number): number;
  read(place: Place, size: number): Uint8Array | undefined;
  /** The memory that `DW_OP_breg` names. Undefined leaves it to DWARF's own rule. */
  baseRegister?(register: number): Place | undefined;
  frameBase(): Place;
  callFrameAddress(): Place;
  /** Where the value is that a register had when the function was entered. */
  entryRegister(register: number): Place;
}

/** These bound a loop or a recursion in a corrupt expression, and the pieces of a vector. */
const MAX_STEPS = 10_000;
const MAX_CALL_DEPTH = 64;
const MAX_PARTS = 4096;

/** A composite that more pieces may be added to. */
interface OpenComposite {
  readonly kind: 'open';
  readonly parts: readonly Part[];
}

type Entry = Integer | Place | OpenComposite;

/** Ends the piece that is being computed: something that it needs is gone. */
class Unavailable {}

export function evaluate(operations: readonly Operation[], unit: Unit, machine: Machine): Place {
  const evaluation = new Evaluation(machine);
  evaluation.run(operations, unit, 0);
  return evaluation.result();
}

function isPiece({ name }: Operation): boolean {
  return name === 'piece' || name === 'bit_piece';
}

function typeAt(unit: Unit, offset: bigint | undefined): IntegerType {
  if (!offset) return GENERIC;
  const die = unit.dieAt(unit.offset + Number(offset));
  const encoding = die.number(At.encoding);
  // LLVM gives the width of its conversion types, such as DW_ATE_unsigned_1, in their names alone.
  const bits = Number(/^DW_ATE_\w+_(\d+)$/.exec(die.name ?? '')?.[1] ?? 8 * (die.number(At.byteSize) ?? 8));
  if (bits > 128) throw errors.unsupported(`arithmetic on ${bits} bits`);
  const signed = encoding === Encoding.signed || encoding === Encoding.signedChar;
  return { bits, signed, isFloat: encoding === Encoding.float };
}

class Evaluation {
  private readonly stack: Entry[] = [];
  private steps = 0;

  constructor(private readonly machine: Machine) {}

  result(): Place {
    return this.stack.length === 0 ? UNDEFINED : this.popPlace();
  }

  run(operations: readonly Operation[], unit: Unit, depth: number): void {
    for (let index = 0; index < operations.length; index++) {
      if (++this.steps > MAX_STEPS || depth > MAX_CALL_DEPTH) throw errors.corrupt('an expression does not end');
      const operation = operations[index];
      try {
        if (operation.name !== 'skip' && operation.name !== 'bra') this.execute(operation, unit, depth);
        else if (operation.name === 'skip' || this.popInteger().value !== 0n) {
          const target = operation.end + Number(operation.operands[0]);
          index = operations.findLastIndex(({ end }) => end <= target);
        }
      } catch (error) {
        if (!(error instanceof Unavailable) || depth > 0) throw error;
        this.stack.length = this.stack.findIndex(({ kind }) => kind === 'open') + 1;
        this.stack.push(UNDEFINED);
        while (index + 1 < operations.length && !isPiece(operations[index + 1])) index++;
      }
    }
  }

  private execute(operation: Operation, unit: Unit, depth: number): void {
    const { stack } = this;
    const [first] = operation.operands;
    switch (operation.name) {
      case 'nop':
        return;
      case 'drop':
        this.pop();
        return;
      case 'swap':
        stack.push(this.pop(), this.pop());
        return;
      case 'rot': {
        const [top, second, third] = [this.pop(), this.pop(), this.pop()];
        stack.push(top, third, second);
        return;
      }
      case 'call':
      case 'call_ref':
        this.call(unit.dieAt(Number(first) + (operation.name === 'call' ? unit.offset : 0)), depth);
        return;
      default:
        stack.push(this.value(operation, unit) ?? this.location(operation));
    }
  }

  /** The result of an operation that gives a value, or undefined for any other. */
  private value({ name, operands, block }: Operation, unit: Unit): Entry | undefined {
    const [first, second] = operands;
    switch (name) {
      case 'const':
        return integer(first);
      case 'const_type':
        return integer(fromLittleEndian(block as Buffer), typeAt(unit, first));
      case 'push_lane':
        return integer(BigInt(this.machine.lane));
      case 'dup':
        return this.peek(0);
      case 'over':
        return this.peek(1);
      case 'pick':
        return this.peek(Number(first));
      case 'deref':
        return this.load(this.popPlace(), Number(first ?? unit.addressSize), typeAt(unit, second));
      case 'xderef': {
        const address = this.popInteger().value;
        const place = memoryAt(Number(this.popInteger().value), address);
        return this.load(place, Number(first ?? unit.addressSize), typeAt(unit, second));
      }
      case 'regval_type': {
        const type = typeAt(unit, second);
        return this.load(register(first), Math.ceil(type.bits / 8), type);
      }
      case 'entry_value': {
        const [inner, ...rest] = parseExpression(block as Buffer, unit);
        if (inner?.name !== 'reg' || rest.length > 0) throw new Unavailable();
        const number = Number(inner.operands[0]);
        return this.load(this.machine.entryRegister(number), this.machine.registerSize(number), GENERIC);
      }
      case 'reinterpret':
        return integer(this.popInteger().value, typeAt(unit, first));
      case 'convert': {
        const [source, type] = [this.popInteger(), typeAt(unit, first)];
        if (source.type.isFloat || type.isFloat) throw new Unavailable();
        return integer(numberOf(source, 'unsigned'), type);
      }
      case 'plus_uconst':
        return this.arithmetic('plus', this.pop(), integer(first));
    }
    const unary = UNARY[name];
    if (unary) {
      const operand = this.popInteger();
      if (operand.type.isFloat) throw new Unavailable();
      return integer(unary(operand), operand.type);
    }
    if (!BINARY[name]) return undefined;
    const right = this.popInteger();
    return this.arithmetic(name, this.pop(), right);
  }

  private arithmetic(name: Operation['name'], left: Entry, right: Integer): Entry {
    if (left.kind === 'memory' && (name === 'plus' || name === 'minus')) {
      return advance(left, 8n * (name === 'plus' ? right.value : -right.value));
    }
    const operand = this.asInteger(left);
    const { type } = operand;
    const { signedBits: bits } = this.machine;
    const exact = type.signed === undefined && !type.isFloat && bits ? { bits, signed: true } : type;
    const result = type.isFloat
      ? undefined
      : BINARY[name]?.(integer(operand.value, exact), integer(right.value, exact));
    if (result === undefined) throw new Unavailable();
    return typeof result === 'boolean' ? integer(BigInt(result)) : integer(result, type);
  }

  private location({ name, operands, block }: Operation): Entry {
    const [first, second] = operands;
    const { machine } = this;
    switch (name) {
      case 'addr':
        return memoryAt(0, first + BigInt(machine.loadBias));
      case 'reg':
        return register(first);
      case 'breg': {
        const base = machine.baseRegister?.(Number(first));
        if (base) return advance(base, 8n * second);
        const { value, type } = this.registerValue(first);
        return integer(value + second, type);
      }
      case 'aspace_bregx':
        return memoryAt(Number(this.popInteger().value), this.registerValue(first).value + second);
      case 'fbreg':
        return advance(machine.frameBase(), 8n * first);
      case 'call_frame_cfa':
        return machine.callFrameAddress();
      case 'call_frame_entry_reg':
        return machine.entryRegister(Number(first));
      case 'form_aspace_address':
        return memoryAt(Number(this.popInteger().value), this.popInteger().value);
      case 'offset':
      case 'bit_offset': {
        const distance = numberOf(this.popInteger(), 'signed');
        return indexed(this.popPlace(), name === 'offset' ? 8n * distance : distance);
      }
      case 'offset_uconst':
        return indexed(this.popPlace(), 8n * first);
      case 'implicit_value':
        return implicit(block as Buffer);
      case 'stack_value': {
        const { value, type } = this.popInteger();
        return implicit(toLittleEndian(value, Math.ceil(type.bits / 8)));
      }
      case 'piece':
        return this.piece(8 * Number(first), 0n);
      case 'bit_piece':
        return this.piece(Number(first), second);
      case 'piece_end':
        return this.popPlace();
      case 'extend': {
        const place = this.popPlace();
        return vector(second, Number(first), () => place);
      }
      case 'select_bit_piece': {
        const [mask, whereSet, whereClear] = [this.popInteger().value, this.popPlace(), this.popPlace()];
        return vector(second, Number(first), (n) => indexed((mask >> n) & 1n ? whereSet : whereClear, n * first));
      }
      default:
        // `undefined` itself, and a pointer to something that has no address.
        return UNDEFINED;
    }
  }

  private piece(bitSize: number, bitOffset: bigint): OpenComposite {
    const isEmpty = this.stack.length === 0 || this.peek(0).kind === 'open';
    const part = { place: isEmpty ? UNDEFINED : advance(this.popPlace(), bitOffset), bitSize };
    const open = this.stack.at(-1);
    if (open?.kind !== 'open') return { kind: 'open', parts: [part] };
    this.stack.pop();
    return { kind: 'open', parts: [...open.parts, part] };
  }

  private call(procedure: Die, depth: number): void {
    const constant = constantOf(procedure);
    const expression = procedure.expressionAt(At.location, this.machine.pc);
    if (expression) this.run(parseExpression(expression, procedure.unit), procedure.unit, depth + 1);
    else if (constant !== undefined) this.stack.push(implicit(toLittleEndian(constant, 8)));
    else if (procedure.has(At.location)) this.stack.push(UNDEFINED);
  }

  /** A narrow register keeps its width, so that a shift or a division sees its sign. */
  private registerValue(number: bigint): Integer {
    const size = this.machine.registerSize(Number(number));
    return this.load(register(number), size, { bits: 8 * size });
  }

  private load(place: Place, size: number, type: IntegerType): Integer {
    const bytes = this.machine.read(place, size);
    if (!bytes) throw new Unavailable();
    return integer(fromLittleEndian(bytes), type);
  }

  private peek(depth: number): Entry {
    const entry = this.stack.at(-1 - depth);
    if (!entry) throw errors.corrupt('an expression empties its stack');
    return entry;
  }

  private pop(): Entry {
    const entry = this.peek(0);
    this.stack.pop();
    return entry;
  }

  private popInteger(): Integer {
    return this.asInteger(this.pop());
  }

  private asInteger(entry: Entry): Integer {
    if (entry.kind === 'integer') return entry;
    if (entry.kind === 'memory' && entry.bitOffset === 0) return integer(entry.address);
    throw new Unavailable();
  }

  private popPlace(): Place {
    const entry = this.pop();
    if (entry.kind === 'open') return composite(entry.parts);
    return entry.kind === 'integer' ? memoryAt(0, entry.value) : entry;
  }
}

function register(number: bigint): Place {
  return { kind: 'register', register: Number(number), bitOffset: 0 };
}

function vector(count: bigint, bitSize: number, element: (index: bigint) => Place): Place {
  if (count > MAX_PARTS) throw errors.corrupt('a vector has too many elements');
  return composite(Array.from({ length: Number(count) }, (_, index) => ({ place: element(BigInt(index)), bitSize })));
}
