/** Reads the records of waves and work-groups by name, so that their layout stays inside the engine and the scheduler. */

import {
  type ArenaOffset,
  codeAddress,
  type DeviceAddress,
  type GroupRef,
  plus,
  toWord,
  type WaveRef,
  type WordIndex,
} from '../common/addresses.js';
import type { WaveSize } from '../isa/targets.js';
import { CALL_RECORD_BYTES, CallField, SWITCHED_OFF_RECORD_BYTES, SwitchedOffField, WaveField } from '../jit/layout.js';
import { mapAxes } from './launch.js';
import type { Vector3 } from './model.js';
import { DEBUGGER_STACK, GroupRecord, WaveRecord } from './records.js';

/** A scalar register is the word at this index plus its number. Probes use it for their loops over registers. */
export function registersOf(wave: WaveRef): WordIndex {
  return toWord(plus(wave, WaveField.scalars));
}

/** Returns the index of the first lane of a vector register. */
export function rowOf(wave: WaveRef, size: WaveSize, row: number): WordIndex {
  return (((wave + WaveField.vectors) >> 2) + row * size) as WordIndex;
}

/** Returns the number by which a row's first word can be used as if it were a scalar register. */
export function scalarInRow(row: number, size: WaveSize): number {
  return ((WaveField.vectors - WaveField.scalars) >> 2) + row * size;
}

/** While a wave runs a function for the debugger, the word that this number names as if it were a scalar has this value. */
export const DEBUGGER_CALL = {
  register: (WaveField.privateBase - WaveField.scalars) >> 2,
  value: DEBUGGER_STACK.start,
};

export class RecordReader {
  constructor(private readonly words: Int32Array) {}

  /** The id is 0 once the wave has ended. */
  waveId(wave: WaveRef): number {
    return this.words[(wave >> 2) + WaveRecord.id];
  }

  waveSize(wave: WaveRef): WaveSize {
    return this.words[(wave >> 2) + WaveRecord.size] as WaveSize;
  }

  groupOf(wave: WaveRef): GroupRef {
    return this.words[(wave >> 2) + WaveRecord.group] as GroupRef;
  }

  indexInGroup(wave: WaveRef): number {
    return this.words[(wave >> 2) + WaveRecord.indexInGroup];
  }

  isHeld(wave: WaveRef): boolean {
    return this.words[(wave >> 2) + WaveRecord.held] !== 0;
  }

  /** This holds from the wave's arrival at a barrier until it next runs, even if the barrier has opened. */
  hasReachedBarrier(wave: WaveRef): boolean {
    return this.words[(wave >> 2) + WaveRecord.waitsOn] !== 0;
  }

  waitsAtBarrier(wave: WaveRef): boolean {
    const generation = this.words[(wave >> 2) + WaveRecord.waitsOn];
    return generation !== 0 && this.words[generation] === this.words[(wave >> 2) + WaveRecord.arrivedIn];
  }

  pcLowWord(wave: WaveRef): number {
    return this.words[(wave + WaveField.pc) >> 2];
  }

  pc(wave: WaveRef): DeviceAddress {
    return (this.pcLowWord(wave) >>> 0) + (this.words[((wave + WaveField.pc) >> 2) + 1] >>> 0) * 2 ** 32;
  }

  /** The value is signed. */
  scalar(wave: WaveRef, register: number): number {
    return this.words[((wave + WaveField.scalars) >> 2) + register];
  }

  /** Returns the mask of lanes in a pair of scalar registers. */
  laneMask(wave: WaveRef, register: number): bigint {
    return this.maskAt(wave, wave + WaveField.scalars + register * 4);
  }

  /** Returns exec as it is outside the moments in which spill code borrows it. */
  logicalExec(wave: WaveRef): bigint {
    return this.maskAt(wave, wave + WaveField.logicalExec);
  }

  localBase(wave: WaveRef): ArenaOffset {
    return this.words[(wave + WaveField.localBase) >> 2] as ArenaOffset;
  }

  isInDebuggerCall(wave: WaveRef): boolean {
    return this.words[(wave + WaveField.privateBase) >> 2] === DEBUGGER_STACK.start;
  }

  /** Returns how many calls are open. */
  depth(wave: WaveRef): number {
    return this.words[(wave + WaveField.depth) >> 2];
  }

  /** Calls count from the outermost. Those beyond the capacity of the shadow stack share its last record. */
  callRecord(wave: WaveRef, call: number): ArenaOffset {
    const index = Math.min(call, this.words[(wave + WaveField.callCapacity) >> 2] - 1);
    return (this.words[(wave + WaveField.callStack) >> 2] + index * CALL_RECORD_BYTES) as ArenaOffset;
  }

  returnAddress(wave: WaveRef, call: number): DeviceAddress {
    return codeAddress(this.words[(this.callRecord(wave, call) + CallField.returnAddress) >> 2]);
  }

  stackPointerAtCall(wave: WaveRef, call: number): number {
    return this.words[(this.callRecord(wave, call) + CallField.stackPointer) >> 2];
  }

  /** Returns the instruction that last switched a lane off, and how many calls were open then. */
  switchedOffAt(wave: WaveRef, lane: number): { readonly pc: DeviceAddress; readonly depth: number } | undefined {
    const { words } = this;
    const first = wave + WaveField.switchedOff;
    const end = first + words[(wave + WaveField.switchedOffBytes) >> 2];
    for (let note = first; note < end; note += SWITCHED_OFF_RECORD_BYTES) {
      if (((words[((note + SwitchedOffField.lanes) >> 2) + (lane >> 5)] >>> lane) & 1) === 0) continue;
      return {
        pc: codeAddress(words[(note + SwitchedOffField.pc) >> 2]),
        depth: words[(note + SwitchedOffField.depth) >> 2],
      };
    }
    return undefined;
  }

  groupId(group: GroupRef): Vector3 {
    return mapAxes((axis) => this.words[(group >> 2) + GroupRecord.id + axis] >>> 0);
  }

  waveCount(group: GroupRef): number {
    return this.words[(group >> 2) + GroupRecord.waveCount];
  }

  liveWaves(group: GroupRef): number {
    return this.words[(group >> 2) + GroupRecord.liveWaves];
  }

  queueOf(group: GroupRef): WordIndex {
    return this.words[(group >> 2) + GroupRecord.queue] as WordIndex;
  }

  private maskAt(wave: WaveRef, offset: number): bigint {
    const high = this.waveSize(wave) === 64 ? this.words[(offset >> 2) + 1] : 0;
    return (BigInt(high >>> 0) << 32n) | BigInt(this.words[offset >> 2] >>> 0);
  }
}
