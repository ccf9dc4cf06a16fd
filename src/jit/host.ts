import type { WaveRef } from '../common/addresses.js';
import type { LaneAccess, ScalarLoad, Service } from '../isa/ir/effects.js';

/** Why generated code stopped running a wave. The wave's pc is then exact. */
export const Exit = {
  /** Only between regions: the dispatcher goes on at the pc. */
  next: 0,
  /** Only inside the engine: no code is known for the pc. */
  unknownPc: 1,
  outOfBudget: 2,
  /** The host turned an access down, and the pc is on its instruction. */
  refused: 3,
  /** One instruction was stepped, or a return reached the stop depth. */
  stepped: 4,
  breakpoint: 5,
  noCode: 6,
  /** A probe returned false, and the pc is on its instruction. */
  probed: 7,
  end: 8,
  arriveAtBarrier: 9,
  waitAtBarrier: 10,
  /** The wave both arrives and waits. */
  barrier: 11,
  /** This and the numbers above it stand for any other `Service`. */
  firstService: 12,
} as const;

export type OtherService = Exclude<Service, { kind: 'end' | 'barrier' }>;

/** A vector access in the program. */
export type AccessSite = Omit<LaneAccess, 'kind' | 'base'> & { readonly pc: number };

/** What generated code needs from JavaScript. */
export interface EngineHost {
  /** The bytes from a pc to the end of its code object, or undefined if it is in none. */
  codeAt(pc: number): DataView | undefined;
  isBreakpoint(pc: number): boolean;
  /**
   * For an access that failed the quick checks. Either fills the wave's `resolved` row with an address for each active
   * lane, and `windowRow` with its window, after which the data moves and `finishAccess` is called; or returns false.
   */
  resolveAccess(wave: WaveRef, access: AccessSite, baseLow: number, baseHigh: number): boolean;
  finishAccess(): void;
  /** Carries the whole load out, or returns false. */
  loadScalars(wave: WaveRef, load: ScalarLoad, addressLow: number, addressHigh: number): boolean;
  readClock(wave: WaveRef, wall: boolean, budgetLeft: number): number;
}
