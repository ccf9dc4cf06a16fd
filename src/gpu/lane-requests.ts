import type { WaveRef } from '../common/addresses.js';
import type { LaneAccess } from '../isa/ir/effects.js';
import { Scalar } from '../isa/registers.js';
import { bufferElement, FIRST_NEGATIVE_OFFSET, POINTER_RECORDS } from '../isa/semantics/buffer-descriptor.js';
import type { Target } from '../isa/targets.js';
import { WaveField } from '../jit/layout.js';
import { WaveRecord } from './records.js';
import { resolveGeneric, type SpacedAddress } from './wave-memory.js';

/** One lane's part of an access. */
export interface LaneRequest extends SpacedAddress {
  readonly lane: number;
  /** Fewer than the instruction moves, if the rest lie outside a buffer. */
  readonly bytes: number;
  readonly lowWord: number;
  /** A buffer has dropped it for a negative offset, which was meant to lead to `address`. */
  readonly isNegative?: boolean;
}

/** Where each active lane wants to go. It returns undefined for a kind of buffer that we do not support. */
export function laneRequests(
  words: Int32Array,
  target: Target,
  wave: WaveRef,
  { space, offset, transfer, buffer, lanes = Scalar.execLo }: Omit<LaneAccess, 'kind' | 'base'>,
  baseLow: number,
  baseHigh: number,
): LaneRequest[] | undefined {
  const scalars = (wave + WaveField.scalars) >> 2;
  const size = words[(wave >> 2) + WaveRecord.size];
  const { bytes } = transfer;
  const requests: LaneRequest[] = [];
  const vector = (row: number, lane: number): number =>
    words[((wave + WaveField.vectors) >> 2) + row * size + lane] >>> 0;
  for (let lane = 0; lane < size; lane++) {
    const rest = words[scalars + lanes + (lane >> 5)] >>> lane;
    if (rest === 0) lane |= 31;
    if ((rest & 1) === 0) continue;
    const laneOffset = offset ? vector(offset.row, lane) : 0;
    const low = (baseLow >>> 0) + laneOffset;
    const lowWord = low >>> 0;

    if (buffer && baseHigh !== 0) {
      const descriptor = [...words.subarray(scalars + buffer.descriptor, scalars + buffer.descriptor + 4)];
      const index = buffer.indexRow === undefined ? undefined : vector(buffer.indexRow, lane);
      const inBuffer = (laneOffset + buffer.offset) >>> 0;
      const element = bufferElement(target, descriptor, baseLow >>> 0, index, inBuffer);
      if (!element) return undefined;
      const { bytesInRange } = element;
      const isNegative = descriptor[2] === POINTER_RECORDS && inBuffer >= FIRST_NEGATIVE_OFFSET && bytesInRange <= 0;
      const address = element.address - (isNegative ? 2 ** 32 : 0);
      const whole = bytesInRange >= bytes;
      const part = transfer.kind === 'atomic' ? 0 : Math.max(bytesInRange, 0) & ~3;
      requests.push({
        space: 'global',
        address,
        lane,
        bytes: whole ? bytes : part,
        lowWord: address >>> 0,
        isNegative,
      });
    } else if (space === 'local' || space === 'private') {
      requests.push({ space: space === 'local' ? space : 'private_lane', address: lowWord, lane, bytes, lowWord });
    } else {
      const high =
        (baseHigh + (offset?.words === 2 ? vector(offset.row + 1, lane) : 0) + Math.floor(low / 2 ** 32)) >>> 0;
      const place = resolveGeneric(space, high * 2 ** 32 + lowWord);
      requests.push({ space: place.space, address: place.address, lane, bytes, lowWord });
    }
  }
  return requests;
}

/** A wild address has more bits than a number holds. */
export function exactAddress({ address, lowWord }: LaneRequest): bigint {
  return (BigInt(Math.round((address - lowWord) / 2 ** 32)) << 32n) | BigInt(lowWord);
}
