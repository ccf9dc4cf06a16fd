import { EventEmitter } from 'node:events';
import type { Device, DeviceEvents, DeviceStatistics, Dispatch, GlobalMemory, Queue } from '../../gpu/contract.js';
import type { Target } from '../../isa/targets.js';
import { namedTarget } from '../../runtime/target-choice.js';
import type { CoreReader } from './container.js';
import { errors } from './errors.js';
import type { DeviceEntry } from './format.js';
import { SavedWave } from './saved-wave.js';

function refuse(): never {
  throw errors.cannotRun();
}

function ignore(): void {}

/** A device in a core. It is paused for good, so what would matter only once it ran is ignored. */
export class SavedDevice extends EventEmitter<DeviceEvents> implements Device {
  readonly target: Target;
  readonly computeUnits: number;
  readonly gpus: number;
  readonly firstAgentId: number;
  readonly paused = true;
  readonly tellInstrument = ignore;
  readonly noteHostSaw = ignore;
  readonly pause = ignore;
  readonly setBreakpoints = ignore;
  readonly setFilters = ignore;
  readonly setWatches = ignore;
  readonly setReporting = ignore;
  readonly resume = refuse;
  readonly addCode = refuse;
  readonly removeCode = refuse;
  readonly addQueue = refuse;
  readonly removeQueue = refuse;
  readonly ringDoorbell = refuse;
  private readonly saved: readonly SavedWave[];

  constructor(
    reader: CoreReader,
    readonly memory: GlobalMemory,
    private readonly entry: DeviceEntry,
  ) {
    super();
    this.target = namedTarget(entry.target);
    this.computeUnits = entry.computeUnits;
    this.gpus = entry.gpus;
    this.firstAgentId = entry.firstAgentId;
    this.saved = this.dispatches()
      .flatMap((dispatch) =>
        entry.groups
          .filter((group) => group.dispatch === dispatch.id)
          .flatMap((group) => group.waves.map((wave) => new SavedWave(reader, memory, dispatch, group, wave))),
      )
      .sort((a, b) => a.id - b.id);
  }

  whilePaused<T>(action: () => T): T {
    return action();
  }

  runAhead(): void {}

  waves(): SavedWave[] {
    return [...this.saved];
  }

  dispatches(): Dispatch[] {
    return [...this.entry.dispatches];
  }

  queues(): Queue[] {
    return [...this.entry.queues];
  }

  statistics(): DeviceStatistics {
    return { dispatches: 0, waves: 0, instructions: 0, busySeconds: 0 };
  }

  async close(): Promise<void> {}
}
