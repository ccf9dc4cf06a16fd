/** The registers that only special instructions reach: the mode, the clocks, and where the wave runs. */
import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../../common/address-space.js';
import { ALL_EXCEPTIONS, ENABLE_BITS, FIRST_ENABLE_BIT, hiddenModeBits, KEEPS_FLAGS } from '../exceptions.js';
import type { Instruction } from '../instruction.js';
import { type Int, type IntLike, int } from '../ir/integer.js';
import type { Long } from '../ir/long.js';
import { COMPUTE_UNIT, INDEX_MODE, scalar, scalarPair, TEMPORARY_SCALAR } from '../ir/state.js';
import { Scalar } from '../registers.js';
import type { Architecture } from '../targets.js';
import { DESTINATION, type Meanings, type Operation } from './operation.js';
import { Unsupported } from './sources.js';

const Register = {
  mode: 1,
  trapStatus: 3,
  gfx9Location: 4,
  apertures: 15,
  /** These two replace `trapStatus` and the enables in `mode`. */
  userFlags: 18,
  trapControl: 19,
  /** On gfx942 this is the number of the die. */
  flatScratchLo: 20,
  flatScratchHi: 21,
  location: 23,
  cycles: 29,
  cyclesHigh: 30,
} as const;

const READ_WALL_CLOCK = 0x83;

function selection({ modifiers: { simm16 = 0 } }: Instruction): {
  id: number;
  first: number;
  width: number;
  mask: number;
} {
  const first = (simm16 >> 6) & 31;
  const width = Math.min((simm16 >> 11) + 1, 32 - first);
  return { id: simm16 & 63, first, width, mask: (2 ** width - 1) << first };
}

function flagsRegister(target: Architecture): number {
  return target.hasTrapStatusRegister ? Register.trapStatus : Register.userFlags;
}

function isTrapControl(id: number, target: Architecture): boolean {
  return id === Register.trapControl && !target.hasTrapStatusRegister;
}

/** Returns whether an instruction reads the exception flags, or may enable a trap. */
export function usesExceptions(instruction: Instruction, target: Architecture): boolean {
  const { name, operands } = instruction;
  const { id, first, mask } = selection(instruction);
  if (name === 's_getreg_b32') return id === flagsRegister(target) && (mask & ALL_EXCEPTIONS) !== 0;
  if (!name.startsWith('s_setreg')) return false;
  const set = mask & (operands.src0?.kind === 'literal' ? operands.src0.bits << first : -1);
  if (isTrapControl(id, target)) return (set & ALL_EXCEPTIONS) !== 0;
  return id === Register.mode && target.hasTrapStatusRegister && (set & ENABLE_BITS) !== 0;
}

function readClock(op: Operation, wall: boolean): Long {
  op.endPhase({ kind: 'clock', wall });
  return scalarPair(TEMPORARY_SCALAR);
}

/** Returns the scalar register in which a hardware register is kept. */
function storageOf(op: Operation, id: number): number {
  const { target } = op.context;
  if (id === Register.mode) return Scalar.mode;
  if (id === flagsRegister(target)) return Scalar.trapStatus;
  if (id === Register.flatScratchLo && target.hasFlatScratchRegisters) return Scalar.flatScratchLo;
  if (id === Register.flatScratchHi && target.hasFlatScratchRegisters) return Scalar.flatScratchHi;
  throw new Unsupported();
}

function read(op: Operation, id: number): Int {
  const { target } = op.context;
  const unit = scalar(COMPUTE_UNIT);
  if (id === Register.apertures && target.hasApertureRegister) return int(LOCAL_APERTURE | (PRIVATE_APERTURE >> 16));
  // Older HIP headers read this one for `__smid` on every target.
  if (id === Register.gfx9Location) return unit.field(0, 4).shl(8).or(unit.field(4, 2).shl(13));
  if (id === Register.flatScratchLo && !target.hasFlatScratchRegisters) return int(0);
  if (id === Register.location && target.hasLocationRegister)
    return unit.field(1, 4).shl(10).or(unit.field(5, 3).shl(18));
  if (target.cycleRegisterBits > 0) {
    if (id === Register.cycles) return readClock(op, false).low.field(0, target.cycleRegisterBits);
    if (id === Register.cyclesHigh) return readClock(op, false).high;
  }
  const mode = scalar(Scalar.mode);
  if (isTrapControl(id, target)) return mode.shr(FIRST_ENABLE_BIT).and(ALL_EXCEPTIONS);
  // The hidden bits are among those that code is translated for.
  if (id === Register.mode) return mode.and(~(op.context.mode & hiddenModeBits(target)));
  return scalar(storageOf(op, id));
}

function writeField(op: Operation, register: number, first: number, width: number, value: IntLike): void {
  op.setScalar(register, scalar(register).withField(first, width, value));
  if (register === Scalar.mode) op.endPhase({ kind: 'modeChanged' });
}

function writeMode(op: Operation, mask: number, value: Int): void {
  op.setScalar(Scalar.mode, scalar(Scalar.mode).and(~mask).or(value.and(mask)));
  op.endPhase({ kind: 'modeChanged' });
}

function write(op: Operation, value: Int): void {
  const { target } = op.context;
  const { id, first, width, mask } = selection(op.instruction);
  if (isTrapControl(id, target))
    writeMode(op, (mask & ALL_EXCEPTIONS) << FIRST_ENABLE_BIT, value.shl(first).shl(FIRST_ENABLE_BIT));
  else if (id === Register.mode) writeMode(op, mask & ~hiddenModeBits(target), value.shl(first));
  else writeField(op, storageOf(op, id), first, width, value);
}

function setIndexMode(op: Operation, mode: IntLike): void {
  op.setScalar(INDEX_MODE, mode);
  op.endPhase({ kind: 'modeChanged' });
}

export const HARDWARE_REGISTERS: Meanings = {
  s_getreg_b32: (op) => {
    const { id, first, width } = selection(op.instruction);
    if (usesExceptions(op.instruction, op.context.target) && (op.context.mode & KEEPS_FLAGS) === 0)
      throw new Unsupported("of the exception flags, outside the kernel's own code object,");
    op.setWord(read(op, id).field(first, width));
  },
  s_setreg_b32: (op) => write(op, op.word(DESTINATION)),
  s_setreg_imm32_b32: (op) => write(op, op.word(0)),
  s_round_mode: (op) => writeField(op, Scalar.mode, 0, 4, op.modifiers.simm16 ?? 0),
  s_denorm_mode: (op) => writeField(op, Scalar.mode, 4, 4, op.modifiers.simm16 ?? 0),
  s_memtime: (op) => op.setLong(readClock(op, false)),
  s_memrealtime: (op) => op.setLong(readClock(op, true)),
  's_sendmsg_rtn_b32 s_sendmsg_rtn_b64': (op) => {
    if (op.word(0).known !== READ_WALL_CLOCK) throw new Unsupported();
    op.setLong(readClock(op, true));
  },
  s_set_gpr_idx_on: (op) => {
    op.setScalar(Scalar.m0, scalar(Scalar.m0).withField(0, 8, op.word(0)).withField(12, 4, op.word(1)));
    setIndexMode(op, op.word(1).and(15));
  },
  s_set_gpr_idx_off: (op) => setIndexMode(op, 0),
  s_set_gpr_idx_idx: (op) => writeField(op, Scalar.m0, 0, 8, op.word(0)),
  s_set_gpr_idx_mode: (op) => {
    const mode = (op.modifiers.simm16 ?? 0) & 15;
    writeField(op, Scalar.m0, 12, 4, mode);
    if (op.context.indexMode !== 0) setIndexMode(op, mode);
  },
};
