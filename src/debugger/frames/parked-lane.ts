/** Where a lane that is switched off will go on. */
import { LANE_PC_ATTRIBUTES } from '../../dwarf/constants.js';
import { evaluate } from '../../dwarf/evaluate.js';
import { parseExpression } from '../../dwarf/operations.js';
import { advance } from '../../dwarf/places.js';
import type { Wave } from '../../gpu/contract.js';
import type { Instruction } from '../../isa/instruction.js';
import { Scalar } from '../../isa/registers.js';
import type { CodeSymbols } from '../symbols/model.js';
import { readNumber } from './locations.js';
import { analysisOf } from './machine-code/code-analysis.js';
import { signedImmediate } from './machine-code/tracker.js';
import type { Activation } from './model.js';
import { WaveMachine } from './wave-machine.js';

/** Bounds the walk through code that loops without a branch that we would give up at. */
const MAX_WALK = 5000;

/** What an instruction does to the lanes that are on, in the control flow that LLVM writes. */
type MaskEffect = 'none' | 'narrows' | 'restores' | 'inverts' | 'spills';

function maskEffect({ name, operands: { dst, src0, src1 } }: Instruction): MaskEffect {
  const writesExec =
    name.includes('saveexec') || name.startsWith('v_cmpx') || (dst?.kind === 'scalar' && dst.index === Scalar.execLo);
  if (!writesExec) return 'none';
  if ([src0, src1].some((source) => source?.kind === 'integer') && /^s_(x?or_saveexec|mov)/.test(name)) return 'spills';
  if (/^s_(or_saveexec|andn2_saveexec|and_not1_saveexec)/.test(name)) return 'inverts';
  return name.startsWith('s_or_b') ? 'restores' : 'narrows';
}

/**
 * Follows the code as the wave would if no lane were left on: over the arm or out of the loop, to where the mask is
 * restored, and on to the next line. Undefined if that depends on a further condition.
 */
export function resumePoint(code: CodeSymbols, wave: Wave, switchedOffAt: number): number | undefined {
  const analysis = analysisOf(code.image, wave.size);
  let address = switchedOffAt - code.loadBias;
  const lines = code.image.linesAround(address);
  const branchLine = lines?.exactlyAt(address)?.line;
  let [isOn, inSpill, inElse] = [false, false, false];
  address += analysis.instructionAt(address)?.size ?? 0;

  for (let count = 0; count < MAX_WALK; count++) {
    const instruction = analysis.instructionAt(address);
    if (!instruction) return undefined;
    const { name, size, modifiers } = instruction;
    const effect = maskEffect(instruction);
    const line = lines?.exactlyAt(address)?.line;
    const ends = name === 's_endpgm' || name === 's_setpc_b64';
    const startsLine = lines
      ? line !== undefined && line !== branchLine && !BOOKKEEPING.test(name)
      : !BOOKKEEPING.test(name);
    if (ends || (isOn && !inSpill && !inElse && effect === 'none' && startsLine)) return address + code.loadBias;

    if (effect === 'spills') inSpill = true;
    else if (effect === 'restores') isOn = true;
    else if (effect === 'inverts') {
      // A lane that is on already has been through the first arm, and is about to be switched off for the second.
      if (isOn) return undefined;
      [isOn, inElse] = [true, name.startsWith('s_or_')];
    } else if (effect === 'narrows') {
      if (inSpill) inSpill = false;
      else if (inElse) inElse = false;
      else return undefined;
    }

    const isConditional = name.startsWith('s_cbranch') && !name.startsWith('s_cbranch_exec');
    if (isConditional) return undefined;
    const jumps = name === 's_branch' || name === (isOn ? 's_cbranch_execnz' : 's_cbranch_execz');
    address += size + (jumps ? 4 * signedImmediate(modifiers.simm16) : 0);
  }
  return undefined;
}

/** What moves masks, spills and control about, and so is no part of a statement. */
const BOOKKEEPING = /^(s_(waitcnt|wait_|nop|delay_alu|c?branch)|v_(read|write)lane)/;

/** The lane's pc by `DW_AT_LLVM_lane_pc`, if the function that the wave is in has that. */
export function describedLanePc(code: CodeSymbols, activation: Activation, pc: number): number | undefined {
  const owner = code.functionAt(pc);
  const own = pc - code.loadBias;
  for (const die of code.image.scopesAt(own).reverse()) {
    const expression = LANE_PC_ATTRIBUTES.map((attribute) => die.expressionAt(attribute, own)).find(Boolean);
    if (!owner || !expression) continue;
    const machine = new WaveMachine({ owner, pc }, activation, 'wave');
    const lanes = evaluate(parseExpression(expression, die.unit), die.unit, machine);
    const lanePc = readNumber(machine.locationOf(advance(lanes, BigInt(64 * activation.lane)), 64), 8, activation);
    if (lanePc !== undefined) return lanePc;
  }
  return undefined;
}
