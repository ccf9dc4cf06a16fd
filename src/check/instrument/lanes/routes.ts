/** Finds the lane that each lane of a shuffle reads, from the instruction's meaning. */
import type { Original } from '../../../gpu/instrument-contract.js';
import { Bool, Int } from '../../../isa/ir/integer.js';
import { FIRST_TEMPORARY_ROW, vector } from '../../../isa/ir/state.js';
import { Scalar } from '../../../isa/registers.js';
import { laneRoute } from '../../../isa/semantics/dpp.js';
import type { ShuffleKind } from '../../lane-contract.js';
import type { CodeReader } from '../code-reader.js';

export interface Route {
  readonly kind: ShuffleKind;
  /** For a push, this is the lane that each sends to, and for a ballot the high word of the votes. */
  readonly from: Int;
  /** Any other lane is meant to keep what it has. */
  readonly reads: Bool;
  readonly sourceRow: number;
  /** These are the result's registers, which are scalar for a `readlane` and a ballot. */
  readonly result: number;
  readonly words: number;
  /** The lanes' byte addresses of a `bpermute` are here. */
  readonly addressRow?: number;
}

/** A shuffle's probe finds each lane's `from` in this row, which no shuffle uses. */
export const ROUTE_ROW = FIRST_TEMPORARY_ROW + 16;

export function givesScalar({ kind }: Route): boolean {
  return kind === 'readlane' || kind === 'ballot';
}

const KINDS: Readonly<Partial<Record<string, ShuffleKind>>> = {
  ds_bpermute_b32: 'bpermute',
  ds_permute_b32: 'push',
  ds_swizzle_b32: 'swizzle',
  v_permlane16_b32: 'permlane',
  v_permlanex16_b32: 'permlane',
  v_permlane16_var_b32: 'permlane',
  v_permlanex16_var_b32: 'permlane',
  v_readlane_b32: 'readlane',
};

/** A lane mask is read in whole, so this far after a ballot's instruction something has to read its low word alone. */
const BALLOT_REACH = 24;

function isReadByHalves(register: number, pc: number, code: CodeReader): boolean {
  let step = code.at(pc, 64);
  for (let count = 0; count < BALLOT_REACH && step?.successors.length && !step.leavesFunction; count++) {
    step = code.at(step.successors[step.successors.length - 1], 64);
    const { name = '', operands: { src0, src1, src2 } = {} } = step?.instruction ?? {};
    const read = [src0, src1, src2].find((each) => each?.kind === 'scalar' && each.index === register);
    if (read?.kind === 'scalar') return read.dwords === 1 && name !== 'v_writelane_b32';
  }
  return false;
}

/** A ballot is a comparison, or a copy of exec if all vote for it. */
export function ballotRouteOf({ instruction, phases, pc, context }: Original, code: CodeReader): Route | undefined {
  const { name, operands } = instruction;
  const copiesExec = name === 's_mov_b64' && operands.src0?.kind === 'scalar' && operands.src0.index === Scalar.execLo;
  if (context.waveSize !== 64 || phases.length !== 1 || !(copiesExec || name.startsWith('v_cmp_'))) return undefined;
  const [low, high] = phases[0].writes;
  if (high?.index !== low?.index + 1 || !isReadByHalves(low.index, pc, code)) return undefined;
  return { kind: 'ballot', from: high.value, reads: Bool.of(true), sourceRow: 0, result: low.index, words: 1 };
}

/** An instruction that asks for inactive lanes to be read, or to read as zero, has no route to check. */
export function routeOf({ instruction, phases, context }: Original): Route | undefined {
  const { name, extension, modifiers, operands } = instruction;
  const { dst, src0, vaddr, data0 } = operands;
  const kind = extension === 'dpp' ? 'dpp' : KINDS[name];
  if (!kind || (dst?.kind !== 'vector' && dst?.kind !== 'scalar') || phases[0]?.action) return undefined;
  const common = { kind, result: dst.index, words: dst.dwords, reads: Bool.of(true) };
  if (kind === 'dpp') {
    if (modifiers.boundControl || modifiers.fetchInactive || src0?.kind !== 'vector') return undefined;
    const ofAllLanes = { ...instruction, modifiers: { ...modifiers, fetchInactive: 1 } };
    const { from, enabled } = laneRoute(ofAllLanes, context.waveSize);
    return dst.kind === 'vector' ? { ...common, from, reads: enabled, sourceRow: src0.index } : undefined;
  }
  if (kind === 'permlane' && (modifiers.opSel ?? 0) & 3) return undefined;
  const addressRow = vaddr?.kind === 'vector' ? vaddr.index : undefined;
  if (kind === 'push') {
    if (addressRow === undefined || data0?.kind !== 'vector') return undefined;
    const from = vector(addressRow)
      .add(modifiers.offset ?? 0)
      .shr(2);
    return { ...common, from, sourceRow: data0.index };
  }
  const nodes = new Set(phases[0]?.writes.map(({ value }) => value.node));
  for (const { operator, operands: inputs, immediate } of nodes) {
    if (operator === 'gather' || operator === 'readLane')
      return { ...common, from: new Int(inputs[0]), sourceRow: immediate, addressRow };
    for (const input of inputs) nodes.add(input);
  }
  return undefined;
}
