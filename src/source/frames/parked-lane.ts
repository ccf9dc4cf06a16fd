/** Where a lane that is switched off will go on. */
import { LANE_PC_ATTRIBUTES } from '../../dwarf/constants.js';
import { evaluate } from '../../dwarf/evaluate.js';
import { parseExpression } from '../../dwarf/operations.js';
import { advance } from '../../dwarf/places.js';
import type { Wave } from '../../gpu/contract.js';
import type { Instruction } from '../../isa/instruction.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { branchTarget, maskEffect } from '../machine-code/lane-masks.js';
import type { CodeSymbols } from '../symbols/model.js';
import { nextStatement, statementsAround } from '../symbols/statements.js';
import { readNumber } from './locations.js';
import type { Activation } from './model.js';
import { WaveMachine } from './wave-machine.js';

/** Bounds the walk through an arm that has no jump over it. */
const MAX_WALK = 5000;

/** A place on the lane's way, and what has been done to the mask by then. */
interface Walk {
  readonly address: number;
  readonly isOn: boolean;
  /** A spill and the start of an `else` each write the mask twice. These tell that the second write is yet to come. */
  readonly inSpill?: boolean;
  readonly inElse?: boolean;
}

/**
 * Follows the code as the wave would if no other lane were on: over the arm or out of the loop, to where the mask is
 * restored, and on to the next statement. If which one that is depends on a condition, it gives the one that branched.
 */
export function resumePoint({ image, loadBias }: CodeSymbols, wave: Wave, switchedOffAt: number): number {
  const analysis = analysisOf(image, wave.size);
  const start = switchedOffAt - loadBias;
  const hasLines = image.lineAt(start) !== undefined;
  const walks: Walk[] = [{ address: start + (analysis.instructionAt(start)?.size ?? 0), isOn: false }];
  const seen = new Set<string>();
  const ends = new Set<number | undefined>();
  for (let walk = walks.pop(); walk && ends.size < 2; walk = walks.pop()) {
    const { address, isOn, inSpill = false, inElse = false } = walk;
    const key = `${address} ${isOn} ${inSpill} ${inElse}`;
    if (seen.has(key)) continue;
    seen.add(key);
    const instruction = analysis.instructionAt(address);
    const onward = instruction && seen.size < MAX_WALK ? walksPast(instruction, walk) : undefined;
    const startsLine = hasLines ? nextStatement(image, address) === address : instruction && !maskOrBranch(instruction);
    if (onward?.length === 0 || (isOn && !inSpill && !inElse && startsLine)) ends.add(address);
    else if (onward) walks.push(...onward);
    else ends.add(undefined);
  }
  const [end] = ends.size === 1 ? ends : [];
  return (end ?? statementsAround(image, start)?.leadingTo(start) ?? start) + loadBias;
}

function maskOrBranch(instruction: Instruction): boolean {
  return maskEffect(instruction) !== 'none' || branchTarget(instruction, 0) !== undefined;
}

/** The ways that the lane may go on. There is none at the function's end, and undefined means that we cannot tell. */
function walksPast(instruction: Instruction, walk: Walk): Walk[] | undefined {
  const { name, size } = instruction;
  const { isOn, inSpill, inElse } = walk;
  const address = walk.address + size;
  if (name === 's_endpgm' || name === 's_setpc_b64') return [];
  switch (maskEffect(instruction)) {
    case 'spills':
      return [{ address, isOn, inElse, inSpill: true }];
    case 'restores':
      return [{ address, isOn: true }];
    case 'inverts':
      // A lane that is on already has been through the first arm, and sits the second out.
      return [{ address, isOn: !isOn, inElse: name.startsWith('s_or_') }];
    case 'narrows':
      if (inSpill || inElse) return [{ address, isOn, inElse: inSpill && inElse }];
      return isOn ? [true, false].map((stays) => ({ address, isOn: stays })) : undefined;
  }
  const target = branchTarget(instruction, walk.address);
  if (target === undefined || name === (isOn ? 's_cbranch_execz' : 's_cbranch_execnz')) return [{ ...walk, address }];
  const isCertain = name === 's_branch' || name.startsWith('s_cbranch_exec');
  return (isCertain ? [target] : [target, address]).map((each) => ({ ...walk, address: each }));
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
