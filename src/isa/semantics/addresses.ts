/** Where the lanes of a memory instruction go. */
import type { LaneAccess } from '../ir/effects.js';
import { type Int, int } from '../ir/integer.js';
import { Long, long } from '../ir/long.js';
import { FIRST_TEMPORARY_ROW, laneId, scalar, scalarPair, TEMPORARY_SCALAR } from '../ir/state.js';
import { Scalar } from '../registers.js';
import { ADDS_LANE_BIT } from './buffer-descriptor.js';
import type { Operation } from './operation.js';
import { dwordsOf, registerOf, Unsupported, wordOf } from './sources.js';

export type AccessAddress = Omit<LaneAccess, 'kind' | 'transfer'>;

const ADDRESS_ROW = FIRST_TEMPORARY_ROW + 8;

function laneOffset({ operands: { vaddr } }: Operation): AccessAddress['offset'] {
  return vaddr && { row: registerOf(vaddr), words: dwordsOf(vaddr) };
}

/** One word for each lane, or `count` of them, side by side. */
export function consecutiveWords(op: Operation, count = 1): AccessAddress['offset'] {
  op.setRow(ADDRESS_ROW, laneId().shl(Math.log2(4 * count)));
  return { row: ADDRESS_ROW, words: 1 };
}

/** Returns the address in LDS that m0 points to. */
export function atM0(op: Operation): AccessAddress {
  return {
    space: 'local',
    base: Long.unsigned(
      scalar(Scalar.m0)
        .and(2 ** Math.ceil(Math.log2(op.context.target.localBytes)) - 1)
        .add(op.modifiers.offset ?? 0),
    ),
  };
}

export function scalarOffsetOf({ operands: { soffset }, waveSize }: Operation): Int {
  return soffset ? wordOf(soffset, waveSize) : int(0);
}

export function scalarAddressOf(op: Operation): Long {
  return scalarPair(registerOf(op.operands.sbase))
    .add(op.modifiers.offset ?? 0)
    .add(Long.unsigned(scalarOffsetOf(op)));
}

/** The `lanes` of an access that goes by `mask`, and not by exec. */
export function inLanes(op: Operation, mask: Long): number {
  op.setScalar(TEMPORARY_SCALAR, mask.low);
  op.setScalar(TEMPORARY_SCALAR + 1, mask.high);
  return TEMPORARY_SCALAR;
}

/** Scratch offsets in scalar registers count the bytes of the whole wave. */
function bufferPlace(op: Operation): AccessAddress {
  const { offset = 0, offen, idxen } = op.modifiers;
  const descriptor = registerOf(op.operands.sbase);
  const row = offen || idxen ? registerOf(op.operands.vaddr) : 0;
  const inScratch = scalar(descriptor).add(scalarOffsetOf(op)).sar(Math.log2(op.waveSize)).add(offset);
  return {
    space: 'private',
    base: scalar(descriptor + 3)
      .bit(ADDS_LANE_BIT)
      .select(Long.unsigned(inScratch), new Long(scalarOffsetOf(op), int(1))),
    offset: offen ? { row: idxen ? row + 1 : row, words: 1 } : undefined,
    buffer: { descriptor, offset, indexRow: idxen ? row : undefined },
  };
}

export function placeOf(op: Operation, offset: number = op.modifiers.offset ?? 0): AccessAddress {
  const { sbase } = op.operands;
  if (op.modifiers.gds || op.modifiers.tfe) throw new Unsupported();
  switch (op.instruction.encoding) {
    case 'ds':
      return { space: 'local', base: long(offset), offset: laneOffset(op) };
    case 'flat':
      return { space: 'generic', base: long(offset), offset: laneOffset(op) };
    case 'global':
      return {
        space: 'global',
        base: (sbase ? scalarPair(registerOf(sbase)) : long(0)).add(offset),
        offset: laneOffset(op),
      };
    case 'scratch':
      return {
        space: 'private',
        base: Long.unsigned((sbase ? scalar(registerOf(sbase)) : int(0)).add(offset)),
        offset: laneOffset(op),
      };
    default:
      return bufferPlace(op);
  }
}

/** The two places of an LDS instruction whose offset is two counts of `stride` bytes. */
export function twoPlacesOf(op: Operation, stride: number): AccessAddress[] {
  const { offset = 0 } = op.modifiers;
  return [offset & 0xff, offset >> 8].map((count) => placeOf(op, count * stride));
}
