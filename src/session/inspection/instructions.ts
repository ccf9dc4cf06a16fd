/** Machine code as text, for `x/i` and `disassemble`. */
import { contains } from '../../common/ranges.js';
import { decode } from '../../isa/decode.js';
import { branchTarget, disassemble } from '../../isa/disassemble.js';
import { findTarget, type Target, type WaveSize } from '../../isa/targets.js';
import type { CodeSymbols } from '../../source/symbols/model.js';
import { UnreadableMemory } from '../../source/values/errors.js';
import type { Address } from '../../source/values/model.js';
import { advanced, globalAddress } from '../../source/values/pointers.js';
import { symbolicAddress } from '../../source/values/scalar-text.js';
import type { Environment } from '../expressions/environment.js';
import { inspectionErrors } from './errors.js';

/** An image instruction with its extra addresses. */
const LONGEST_INSTRUCTION = 20;

export interface ListedInstruction {
  readonly address: Address;
  readonly bytes: Uint8Array;
  readonly text: string;
  /** The frame in focus goes on from here. */
  readonly isCurrent: boolean;
}

export function framePc({ place }: Environment): number | undefined {
  return place && ('pc' in place.activation ? place.activation.pc : place.activation.wave.pc);
}

export class InstructionReader {
  private readonly target: Target;
  private readonly waveSize: WaveSize;

  /** `code` tells apart the code objects that are not loaded yet, whose addresses overlap. */
  constructor(
    private readonly environment: Environment,
    private readonly code: CodeSymbols | undefined,
  ) {
    const { codeObject } = (code ?? environment.symbols.codeObjects[0])?.image ?? {};
    const target = environment.target ?? findTarget(codeObject?.target.processor ?? '');
    if (!target) throw inspectionErrors.noDeviceCode();
    this.target = target;
    const declared = code && codeObject?.kernels[0]?.waveSize;
    this.waveSize = declared ?? environment.place?.activation.wave.size ?? target.defaultWaveSize;
  }

  at(address: Address): ListedInstruction {
    const bytes = this.bytesAt(address);
    const instruction = decode(
      this.target,
      this.waveSize,
      new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
      0,
    );
    // As in ROCgdb, a call is left without its target.
    const target =
      instruction && instruction.name !== 's_call_b64' ? branchTarget(instruction, address.offset) : undefined;
    const remark = target === undefined ? '' : `  # ${symbolicAddress(this.environment.store, globalAddress(target))}`;
    return {
      address,
      bytes: bytes.subarray(0, instruction?.size ?? 4),
      text: disassemble(instruction) + remark,
      isCurrent: address.space === 'global' && Number(address.offset) === framePc(this.environment),
    };
  }

  *between(start: Address, end: bigint): Generator<ListedInstruction> {
    for (let address = start; address.offset < end; ) {
      const instruction = this.at(address);
      yield instruction;
      address = advanced(address, instruction.bytes.length);
    }
  }

  private bytesAt(address: Address): Uint8Array {
    const { code } = this;
    const offset = Number(address.offset);
    if (code && address.space === 'global' && contains(code.textRange, offset)) {
      const bytes = code.readImage(offset, Math.min(LONGEST_INSTRUCTION, code.textRange.end - offset));
      if (bytes) return bytes;
    }
    for (let size = LONGEST_INSTRUCTION; ; size -= 4) {
      try {
        return this.environment.store.readMemory(address, size);
      } catch (error) {
        if (size === 4 || !(error instanceof UnreadableMemory)) throw error;
      }
    }
  }
}
