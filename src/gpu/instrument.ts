/**
 * How an observer joins the device. Each worker imports its module and makes an instrument of its own, which changes
 * what instructions do by rewriting their phases, mostly by adding probes.
 */
import type { DeviceAddress, GroupRef, WaveRef } from '../common/addresses.js';
import type { AddressRange } from '../common/ranges.js';
import type { Target } from '../isa/targets.js';
import type { Rewrite } from '../jit/region.js';
import type { Arena } from './arena.js';
import type { Launch } from './launch.js';
import type { SeenMark } from './messages.js';
import type { PacketRef } from './model.js';

export interface WorkerContext {
  readonly arena: Arena;
  readonly target: Target;
  launchOf(wave: WaveRef): Launch;
  /** The bytes from a pc to the end of its code object. */
  codeAt(pc: DeviceAddress): DataView | undefined;
  /** Returns whether registered host memory holds the whole range. */
  isMapped(address: DeviceAddress, length: number): boolean;
  /** The main thread gets it as the device's `instrumentMessage` event. */
  tell(message: unknown): void;
  /** Hands over at once what the main thread has sent. */
  receiveMessages(): void;
  /** Has `rewrite` called anew for this code, before a wave next enters it. */
  retranslate(code: AddressRange): void;
}

/** Only the first worker hears of packets. */
export interface Instrument {
  rewrite: Rewrite;
  /** A probe has left the wave on its instruction. A message stops the device; with none, the wave tries again. */
  interrupted?(wave: WaveRef): unknown;
  /**
   * A lane's access would fault. With true the lane goes on without it, and loads 0. This is the only way in which an
   * instrument may change what a wave computes, since a recording is replayed without it.
   */
  skipsFault?(wave: WaveRef, lane: number): boolean;
  /** The message comes from `Device.tellInstrument`. */
  receive?(message: unknown): void;
  dispatchStarted?(launch: Launch): void;
  dispatchEnded?(launch: Launch): void;
  /** A work-group that has not ended gives way. */
  turnEnded?(slot: GroupRef, launch: Launch): void;
  /** One row of a copy or fill that is made without waves, before the bytes move. A fill has no `from`. */
  transferring?(packet: PacketRef, to: AddressRange, from: DeviceAddress | undefined): void;
  /**
   * Before the packet's signal changes. `awaited` holds the signals that let a barrier packet pass. A result other than
   * 0 marks the signal, and comes back to `hostSaw` once the host has looked.
   */
  packetDone?(packet: PacketRef, awaited: readonly number[], signal: number): number;
  hostSaw?(seen: SeenMark): void;
  /** The worker rests or parks, or the device closes: time to send what has piled up. */
  flush?(closing: boolean): void;
}

/** What an instrument's module exports. */
export interface InstrumentModule {
  createInstrument(worker: WorkerContext, options: unknown): Instrument;
}
