/** What a function expects from its kernel besides its arguments. An optimised kernel has long dropped most of it. */
import { toLittleEndian } from '../../common/bytes.js';
import type { Dispatch, GlobalMemory } from '../../gpu/contract.js';
import { Scalar } from '../../isa/registers.js';
import { SCRATCH_DESCRIPTOR } from '../../isa/semantics/buffer-descriptor.js';
import { analysisOf, KERNEL_ID, RETURN_ADDRESS } from '../machine-code/code-analysis.js';
import type { CodeSymbols } from '../symbols/model.js';
import { errors } from './errors.js';
import { registerLocation, writeLocation } from './locations.js';
import type { LaneRef } from './model.js';
import { kernelOf } from './variables.js';

/** v31 carries the work-item's id, so arguments have the registers below it. */
export const WORK_ITEM_ID = 31;

/** The scalar registers of each input. */
const Input = { packet: 4, queue: 6, implicitArguments: 8, dispatchId: 10, groupId: 12 } as const;

/** Where code object 5 has the launch's shape among the implicit arguments. In version 4 they may all be zero. */
const Implicit = { groupCount: 0, groupSize: 12, remainder: 18, dimensions: 64, bytes: 256 } as const;

function implicitArguments({ gridSize, groupSize, dimensions }: Dispatch, version: number): Buffer {
  const bytes = Buffer.alloc(Implicit.bytes);
  if (version < 5) return bytes;
  groupSize.forEach((size, axis) => {
    bytes.writeUInt32LE(Math.floor(gridSize[axis] / size), Implicit.groupCount + 4 * axis);
    bytes.writeUInt16LE(size, Implicit.groupSize + 2 * axis);
    bytes.writeUInt16LE(gridSize[axis] % size, Implicit.remainder + 2 * axis);
  });
  bytes.writeUInt16LE(dimensions, Implicit.dimensions);
  return bytes;
}

/** Switches all other lanes off. Returns the function that frees what the inputs took. */
export function passInputs(from: LaneRef, code: CodeSymbols, returnAddress: number, memory: GlobalMemory): () => void {
  const { wave, lane } = from;
  const { dispatch } = wave;
  const setPair = (index: number, value: number | bigint): void =>
    writeLocation(registerLocation('scalar', index), toLittleEndian(BigInt(value), 8), from);
  const analysis = analysisOf(code.image, wave.size);
  const kernel = kernelOf(code, wave);
  const calls = kernel ? [...analysis.factsOf(kernel).calls.values()] : [];
  wave.setScalar(KERNEL_ID, calls.find(({ kernelId }) => kernelId.origin === 'constant')?.kernelId.offset ?? 0);
  if (!analysis.target.hasArchitectedScratch) {
    SCRATCH_DESCRIPTOR.forEach((word, index) => void wave.setScalar(index, word));
  }
  setPair(Input.packet, dispatch.packetAddress);
  setPair(Input.queue, dispatch.queueAddress);
  setPair(Input.dispatchId, dispatch.packetId);
  setPair(RETURN_ADDRESS, returnAddress);
  setPair(Scalar.execLo, 1n << BigInt(lane));
  wave.groupId.forEach((id, axis) => void wave.setScalar(Input.groupId + axis, id));
  const [x, y, z] = wave.workItemId(lane);
  wave.setVector(WORK_ITEM_ID, lane, x | (y << 10) | (z << 20));

  const firstHidden = kernel && code.image.kernelNamed(kernel.name)?.args.find(({ hidden }) => hidden);
  if (firstHidden) {
    setPair(Input.implicitArguments, dispatch.kernargAddress + firstHidden.offset);
    return () => {};
  }
  const block = memory.allocate(Implicit.bytes, 'system');
  if (!block) throw errors.outOfMemory();
  memory.write(block.address, implicitArguments(dispatch, code.image.codeObject.version));
  setPair(Input.implicitArguments, block.address);
  return () => void memory.free(block.address);
}
