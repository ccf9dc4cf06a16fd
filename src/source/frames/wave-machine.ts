/** Lets the evaluator of DWARF expressions see a wave, and turns its results into locations. */
import type { AddressSpace } from '../../common/address-space.js';
import { toLittleEndian } from '../../common/bytes.js';
import { At } from '../../dwarf/constants.js';
import { evaluate, type Machine } from '../../dwarf/evaluate.js';
import { parseExpression } from '../../dwarf/operations.js';
import { implicit, memoryAt, type Place, UNDEFINED } from '../../dwarf/places.js';
import { FIRST_ACCUMULATOR, FRAME_POINTER, Scalar, STACK_POINTER } from '../../isa/registers.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { VECTOR } from '../machine-code/tracker.js';
import type { FunctionSymbol } from '../symbols/model.js';
import { registerIn, stackAddress } from './frame-registers.js';
import { flatMemory, OPTIMIZED_OUT, PRIVATE_WINDOW, piece, readNumber, readWhole, slicePieces } from './locations.js';
import type { Activation, Location, Piece } from './model.js';

const DWARF_PC = 16;
const PRIVATE_WAVE = 6;
const SPACES: Record<number, AddressSpace> = { 3: 'local', 5: 'private_lane', [PRIVATE_WAVE]: 'private_wave' };

/** DWARF's first number, how many follow, our first number, and the dwords of each. */
const REGISTERS = [
  [1, 1, Scalar.execLo, 1],
  [17, 1, Scalar.execLo, 2],
  [32, 64, 0, 1],
  [512, 1, Scalar.vccLo, 1],
  [768, 1, Scalar.vccLo, 2],
  [1088, 42, 64, 1],
  [1536, 256, VECTOR, 1],
  [2048, 256, VECTOR + FIRST_ACCUMULATOR, 1],
  [2560, 256, VECTOR, 1],
  [3072, 256, VECTOR + FIRST_ACCUMULATOR, 1],
] as const;

/** The register that a DWARF number stands for, as the tracker numbers it. */
export function dwarfRegister(number: number): { readonly key: number; readonly dwords: number } | undefined {
  const row = REGISTERS.find(([first, count]) => number >= first && number < first + count);
  return row && { key: row[2] + number - row[0], dwords: row[3] };
}

/** Where in the code an expression is evaluated. */
export interface CodePoint {
  /** The function with code of its own. */
  readonly owner: FunctionSymbol;
  /** Inside the instruction: for a frame that is waiting for a call, that is the call. */
  readonly pc: number;
  /** Set for a lane that was switched off at `pc`: where it will go on. */
  readonly resumesAt?: number;
}

/** The register that upstream clang addresses a function's stack by. Undefined for a frame base of AMD's compiler. */
export function frameRegisterOf({ owner, pc }: CodePoint): number | undefined {
  const expression = owner.die?.expressionAt(At.frameBase, pc - owner.code.loadBias);
  if (!expression || !owner.die) return FRAME_POINTER;
  const [first, ...rest] = parseExpression(expression, owner.die.unit);
  return first?.name === 'reg' && rest.length === 0 ? dwarfRegister(Number(first.operands[0]))?.key : undefined;
}

/**
 * Upstream clang describes one lane as if it were a CPU: a vector register is the lane's four bytes, and the frame
 * pointer is the lane's address. AMD's compiler describes the whole wave, and picks the lane by an offset. Where it
 * gives no offset, as its clang 20 never does, a vector register is the lane's own again.
 */
export type Dialect = 'lane' | 'wave';

export class WaveMachine implements Machine {
  readonly lane: number;
  readonly loadBias: number;
  readonly pc: number;

  constructor(
    private readonly point: CodePoint,
    private readonly activation: Activation,
    private readonly dialect: Dialect,
    private readonly findsFrameBase = false,
  ) {
    this.lane = activation.lane;
    this.loadBias = point.owner.code.loadBias;
    this.pc = point.pc - this.loadBias;
  }

  registerSize(register: number): number {
    return register === DWARF_PC ? 8 : 4 * (dwarfRegister(register)?.dwords ?? 1);
  }

  read(place: Place, size: number): Uint8Array | undefined {
    return readWhole(this.locationOf(place, 8 * size), size, this.activation);
  }

  baseRegister(register: number): Place | undefined {
    const key = dwarfRegister(register)?.key;
    return this.dialect === 'lane' && (key === FRAME_POINTER || key === STACK_POINTER)
      ? this.laneFrame(key)
      : undefined;
  }

  frameBase(): Place {
    const { owner } = this.point;
    const key = frameRegisterOf(this.point);
    if (key !== undefined) {
      if (this.dialect === 'lane') return this.laneFrame(key);
      const value = readNumber(registerIn(owner.code, this.activation, key), 4, this.activation);
      return value === undefined ? UNDEFINED : memoryAt(0, BigInt(value));
    }
    const expression = owner.die?.expressionAt(At.frameBase, this.pc);
    if (!owner.die || !expression || this.findsFrameBase) return UNDEFINED;
    const machine = new WaveMachine(this.point, this.activation, 'wave', true);
    return evaluate(parseExpression(expression, owner.die.unit), owner.die.unit, machine);
  }

  callFrameAddress(): Place {
    const { wave, depth = wave.depth } = this.activation;
    const { stackScale } = analysisOf(this.point.owner.code.image, wave.size);
    const laneAddress = depth === 0 ? 0 : wave.calls()[depth - 1].stackPointer / stackScale;
    return memoryAt(PRIVATE_WAVE, BigInt(laneAddress * wave.size));
  }

  entryRegister(register: number): Place {
    const { wave, lane, depth = wave.depth } = this.activation;
    if (depth === 0) {
      const isExec = dwarfRegister(register)?.key === Scalar.execLo;
      return isExec ? implicit(toLittleEndian((1n << BigInt(wave.usedLanes)) - 1n, 8)) : UNDEFINED;
    }
    const pc = wave.calls()[depth - 1].returnAddress;
    const caller = new WaveMachine({ ...this.point, pc }, { wave, lane, depth: depth - 1 }, this.dialect);
    const isWholeVector = this.dialect === 'wave' && (dwarfRegister(register)?.key ?? 0) >= VECTOR;
    const size = isWholeVector ? 4 * wave.size : this.registerSize(register);
    const bytes = caller.read({ kind: 'register', register, isIndexed: isWholeVector, bitOffset: 0 }, size);
    return bytes ? implicit(bytes) : UNDEFINED;
  }

  /** The location of the first `bitSize` bits at a place. */
  locationOf(place: Place, bitSize: number): Location {
    const pieces = slicePieces(this.piecesOf(place, place.bitOffset + bitSize), place.bitOffset, bitSize);
    const [only] = pieces;
    if (pieces.every(({ location }) => location.kind === 'optimized_out') && bitSize > 0) return OPTIMIZED_OUT;
    if (pieces.length === 1 && only.bitOffset === 0 && only.bitSize === bitSize) return only.location;
    return { kind: 'pieces', pieces };
  }

  /** The storage from its start, up to `bitSize` at least if it is that long. */
  private piecesOf(place: Place, bitSize: number): Piece[] {
    switch (place.kind) {
      case 'memory':
        return [{ location: this.memory(place.space, Number(place.address)), bitSize, bitOffset: 0 }];
      case 'implicit':
        return [piece({ kind: 'constant', bytes: place.bytes }, place.bytes.length)];
      case 'composite':
        return place.parts.map((part) => ({
          location: this.locationOf(part.place, part.bitSize),
          bitSize: part.bitSize,
          bitOffset: 0,
        }));
      case 'register':
        return this.registerPieces(place, bitSize);
      case 'undefined':
        return [];
    }
  }

  private memory(space: number, address: number): Location {
    if (space in SPACES) return { kind: 'memory', space: SPACES[space], address };
    return flatMemory(address);
  }

  private registerPieces(place: Place & { kind: 'register' }, endBit: number): Piece[] {
    const { register: number, bitOffset: firstBit, isIndexed } = place;
    const { activation } = this;
    const { code } = this.point.owner;
    if (number === DWARF_PC) return [piece({ kind: 'constant', bytes: toLittleEndian(BigInt(this.point.pc), 8) }, 8)];
    const register = dwarfRegister(number);
    if (!register) return [];
    const { key, dwords } = register;
    if (key < VECTOR || !(isIndexed || firstBit >= 32)) {
      return Array.from({ length: dwords }, (_, dword) => piece(registerIn(code, activation, key + dword), 4));
    }
    const lanes = Math.min(Math.ceil(endBit / 32), activation.wave.size);
    return Array.from({ length: lanes }, (_, lane) =>
      piece(32 * (lane + 1) <= firstBit ? OPTIMIZED_OUT : registerIn(code, activation, key, lane), 4),
    );
  }

  /** As a generic address, so that a pointer that is computed from it is right too. */
  private laneFrame(register: number): Place {
    const { owner } = this.point;
    return memoryAt(
      0,
      BigInt(PRIVATE_WINDOW + (owner.isKernel ? 0 : stackAddress(owner.code, this.activation, register))),
    );
  }
}
