/** The device as it was, for the debugger to read. It never runs by itself: a search moves it. */
import { isDeepStrictEqual } from 'node:util';
import { type AddressRange, contains } from '../common/ranges.js';
import type { Arena } from '../gpu/arena.js';
import type {
  Allocation,
  Device,
  Dispatch,
  GlobalMemory,
  MemoryInventory,
  Sieve,
  Watch,
  Wave,
} from '../gpu/contract.js';
import { pagesOf, surroundingsOf } from '../gpu/global-memory.js';
import { ARENA_ADDRESS } from '../gpu/host-interface.js';
import type { PlacedWatch } from '../gpu/messages.js';
import { GroupRecord, QueueRecord, WaveRecord } from '../gpu/records.js';
import { placeWatch } from '../gpu/watches.js';
import { type WaveScene, WaveView } from '../gpu/wave-view.js';
import { errors } from './errors.js';
import type { Timeline } from './timeline.js';

function refuse(): never {
  throw errors.writesInPast();
}

/** What is not defined here is the present's, and cannot be told from it. */
function pastMemory(present: GlobalMemory, timeline: Timeline): GlobalMemory {
  const { arena } = timeline;
  const memory: Partial<GlobalMemory> = {
    allocate: refuse,
    free: refuse,
    write: refuse,
    view: (address, length) => arena.view(address, length),
    read: (address, length) => arena.view(address, length)?.slice(),
    allocationAt: (address): Allocation | undefined =>
      [...timeline.allocations].find((allocation) => contains(pagesOf(allocation), address - ARENA_ADDRESS)),
    surroundings: (address) => surroundingsOf(timeline.allocations, [], address),
    inventory: (): MemoryInventory => ({ allocations: [...timeline.allocations], freed: [], mapped: [] }),
    touchedParts: (pages): AddressRange[] => [pages],
  };
  return Object.assign(Object.create(present), memory);
}

export class PastScene implements WaveScene {
  readonly arena: Arena;
  readonly memory: GlobalMemory;
  watches: readonly PlacedWatch[] = [];
  /** By record. */
  private readonly views = new Map<number, WaveView>();

  constructor(
    readonly timeline: Timeline,
    present: GlobalMemory,
    private readonly stage: { readonly scene: WaveScene },
  ) {
    this.arena = timeline.arena;
    this.memory = pastMemory(present, timeline);
  }

  setPlan(): void {}

  changing(): void {
    refuse();
  }

  viewOf(record: number): WaveView {
    const id = this.arena.words[(record >> 2) + WaveRecord.id];
    const known = this.views.get(record);
    if (known?.id === id) return known;
    const view = new WaveView(this.stage, this.timeline.player.dispatches.ofWave(record).launch, record, id);
    this.views.set(record, view);
    return view;
  }

  /** A replay does not keep the lists of slots, so a slot counts as taken if its records agree with each other. */
  waves(): WaveView[] {
    const { words } = this.arena;
    const waves: WaveView[] = [];
    for (const { record, launch } of this.timeline.player.dispatches.all()) {
      for (let index = 0; index < words[record + QueueRecord.slotCount]; index++) {
        const slot = words[record + QueueRecord.poolStart] + index * launch.slotBytes;
        const field = (name: keyof typeof GroupRecord): number => words[(slot >> 2) + GroupRecord[name]];
        if (field('queue') !== record || field('pendingWaveId') !== 0 || field('liveWaves') === 0) continue;
        for (let inGroup = 0; inGroup < Math.min(field('waveCount'), launch.wavesPerGroup); inGroup++) {
          const wave = slot + launch.firstWaveOffset + inGroup * launch.waveBytes;
          const isAlive = words[(wave >> 2) + WaveRecord.id] !== 0 && words[(wave >> 2) + WaveRecord.group] === slot;
          if (isAlive) waves.push(this.viewOf(wave));
        }
      }
    }
    return waves.sort((a, b) => a.id - b.id);
  }

  place(watches: readonly Watch[]): PlacedWatch[] {
    const waves = watches.some(({ space }) => space !== 'global') ? this.waves() : [];
    return watches.flatMap((watch) => placeWatch(watch, waves) ?? []);
  }
}

/** What is not defined here is the present's, such as the target and the statistics. */
export function pastDevice(present: Device, scene: PastScene): Device {
  const { player } = scene.timeline;
  const dispatches = (): Dispatch[] =>
    player.dispatches
      .all()
      .map(({ launch }) => launch.dispatch)
      .sort((a, b) => a.id - b.id);
  const device: Partial<Device> = {
    memory: scene.memory,
    paused: true,
    pause: () => {},
    resume: refuse,
    whilePaused: (action) => action(),
    waves: (): Wave[] => scene.waves(),
    dispatches,
    setBreakpoints: (addresses) => player.setBreakpoints(addresses),
    setSieves(sieves: ReadonlyMap<number, readonly Sieve[]>): void {
      player.sieves = sieves;
    },
    setWatches(watches: readonly Watch[]): void {
      const placed = scene.place(watches);
      if (!isDeepStrictEqual(placed, scene.watches)) scene.watches = placed;
    },
  };
  return Object.assign(Object.create(present), device);
}
