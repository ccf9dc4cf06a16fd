/** Where a lane that is switched off will go on. */
import { LANE_PC_ATTRIBUTES } from '../../dwarf/constants.js';
import { evaluate } from '../../dwarf/evaluate.js';
import { parseExpression } from '../../dwarf/operations.js';
import { advance } from '../../dwarf/places.js';
import type { Wave } from '../../gpu/contract.js';
import type { CodeSymbols } from '../symbols/model.js';
import { nextStatement } from '../symbols/statements.js';
import { readNumber } from './locations.js';
import { analysisOf } from './machine-code/code-analysis.js';
import { branchTarget, maskEffect } from './machine-code/lane-masks.js';
import type { Activation } from './model.js';
import { WaveMachine } from './wave-machine.js';

/** Bounds the walk through code that loops without a branch that we would give up at. */
const MAX_WALK = 5000;

/**
 * Follows the code as the wave would if no other lane were on: over the arm or out of the loop, to where the mask is
 * restored, and on to the next statement. Undefined if that depends on a further condition.
 */
export function resumePoint(code: CodeSymbols, wave: Wave, switchedOffAt: number): number | undefined {
  const analysis = analysisOf(code.image, wave.size);
  let address = switchedOffAt - code.loadBias;
  const hasLines = code.image.lineAt(address) !== undefined;
  let [isOn, inSpill, inElse] = [false, false, false];
  address += analysis.instructionAt(address)?.size ?? 0;

  for (let count = 0; count < MAX_WALK; count++) {
    const instruction = analysis.instructionAt(address);
    if (!instruction) return undefined;
    const { name, size } = instruction;
    const effect = maskEffect(instruction);
    const ends = name === 's_endpgm' || name === 's_setpc_b64';
    const startsLine = hasLines ? nextStatement(code.image, address) === address : effect === 'none';
    if (ends || (isOn && !inSpill && !inElse && startsLine)) return address + code.loadBias;

    if (effect === 'spills') inSpill = true;
    else if (effect === 'restores') isOn = true;
    else if (effect === 'inverts') {
      // A lane that is on already has been through the first arm, and sits the second out.
      [isOn, inElse] = [!isOn, name.startsWith('s_or_')];
    } else if (effect === 'narrows') {
      if (inSpill) inSpill = false;
      else if (inElse) inElse = false;
      else return undefined;
    }

    const isConditional = name.startsWith('s_cbranch') && !name.startsWith('s_cbranch_exec');
    if (isConditional) return undefined;
    const jumps = name === 's_branch' || name === (isOn ? 's_cbranch_execnz' : 's_cbranch_execz');
    address = (jumps ? branchTarget(instruction, address) : undefined) ?? address + size;
  }
  return undefined;
}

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
