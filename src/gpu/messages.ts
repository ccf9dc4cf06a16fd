/** What the main thread and the workers tell each other. */

import type { MessagePort } from 'node:worker_threads';
import type { DeviceAddress, GroupRef, WaveRef } from '../common/addresses.js';
import type { AddressRange } from '../common/ranges.js';
import type { HostMapping } from './host-mappings.js';
import type {
  CopyStop,
  DeviceOptions,
  DeviceWarning,
  DispatchEvent,
  Fault,
  LaneFilter,
  Overlay,
  Reporting,
  RuntimeKernel,
  StepPlan,
  Watch,
  WatchHit,
} from './model.js';
import type { RecordingSettings } from './recording/format.js';
import type { RegisterCopy } from './register-watches.js';

export interface WorkerStart {
  /** Worker 0 also reads the queues. */
  readonly index: number;
  readonly options: DeviceOptions;
  readonly memory: WebAssembly.Memory;
  readonly fd: number;
  readonly port: MessagePort;
  readonly settings: Settings;
}

export interface LoadedCode extends AddressRange {
  /** Tells apart two code objects that were loaded at one address in turn. */
  readonly serial: number;
  readonly runtimeKernels: readonly RuntimeKernel[];
}

export interface PlacedWatch extends Watch {
  /** The record of the wave or the work-group that a private or local watch belongs to. */
  readonly owner?: WaveRef | GroupRef;
  /** The id that the owner's first wave had, as records are reused. */
  readonly ownerId?: number;
}

export interface PlacedPlan extends Omit<StepPlan, 'watches'> {
  readonly watched?: RegisterCopy | 'all';
  /** How many calls were open when the step began. */
  readonly startDepth: number;
}

/** The main thread sends the fields that change. */
export interface Settings {
  readonly code: readonly LoadedCode[];
  readonly hostMappings: readonly HostMapping[];
  readonly breakpoints: readonly DeviceAddress[];
  readonly filters: ReadonlyMap<DeviceAddress, readonly LaneFilter[]>;
  readonly watches: readonly PlacedWatch[];
  readonly plans: ReadonlyMap<WaveRef, PlacedPlan>;
  readonly reporting: Reporting;
  /** The main thread's `Arena.farBase`. */
  readonly farBase?: number;
  /** Waves may not write here. It is undefined until there has been such memory. */
  readonly readOnly?: readonly AddressRange[];
  readonly overlays?: readonly Overlay[];
  readonly recording?: RecordingSettings;
}

/** What the host has learnt holds for the packets that it writes from now on. */
export interface SeenMark {
  readonly mark: number;
  /** The keys are queue ids. */
  readonly writeIndices: ReadonlyMap<number, number>;
}

export type InstrumentInput =
  { readonly kind: 'message'; readonly message: unknown } | ({ readonly kind: 'seenMark' } & SeenMark);

export type MainMessage =
  | { readonly kind: 'settings'; readonly changes: Partial<Settings> }
  | { readonly kind: 'runAhead'; readonly waves: readonly WaveRef[] }
  | InstrumentInput;

export type WaveStop =
  | { readonly kind: 'instrument'; readonly message: unknown }
  | { readonly kind: 'breakpoint' | 'stepped' | 'exited' }
  | { readonly kind: 'watch'; readonly hits: readonly WatchHit[] }
  | { readonly kind: 'fault'; readonly fault: Fault };

export type WorkerStop =
  | CopyStop
  | (WaveStop & { readonly wave: WaveRef; readonly waveId: number })
  | { readonly kind: 'queue_error'; readonly queueId: number; readonly message: string };

export type WorkerMessage =
  | WorkerStop
  | { readonly kind: 'warning'; readonly warning: DeviceWarning }
  | ({ readonly kind: 'dispatch' } & DispatchEvent)
  | { readonly kind: 'fromInstrument'; readonly message: unknown }
  | { readonly kind: 'recorded'; readonly buffer: SharedArrayBuffer }
  /** There is enough work to pay for starting the other workers. */
  | { readonly kind: 'needs_help' }
  | { readonly kind: 'failure'; readonly error: Error };
