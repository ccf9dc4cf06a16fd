import { ARENA_BYTES, asOffset, toAddress, type WaveRef, withoutAlias } from '../common/addresses.js';
import { WatchBounds } from '../jit/layout.js';
import type { Arena } from './arena.js';
import type { PlacedWatch } from './messages.js';
import type { Watch } from './model.js';
import type { RecordReader } from './record-reader.js';
import type { SpacedAddress } from './wave-memory.js';
import type { WaveView } from './wave-view.js';

/** Ties a watch to the record of its wave or work-group. It returns undefined if that has ended. */
export function placeWatch(watch: Watch, waves: readonly WaveView[]): PlacedWatch | undefined {
  const { id, space, on, start, end, lane, waveId } = watch;
  if (space === 'global') return { id, space, on, start: withoutAlias(start), end: withoutAlias(end) };
  const plain = { id, space, on, start, end, lane };
  if (waveId === undefined) return plain;
  const wave = waves.find((candidate) => candidate.id === waveId);
  if (!wave) return undefined;
  if (space === 'local') return { ...plain, owner: wave.group, ownerId: wave.id - wave.indexInGroup };
  return { ...plain, owner: wave.record, ownerId: wave.id };
}

/** Sends the accesses that come near a watch down the slow path. */
export function publishWatchBounds(arena: Arena, watches: readonly PlacedWatch[]): void {
  const publish = (bounds: number, space: Watch['space'], origin: number): void => {
    const near = watches.filter(
      (watch) => watch.space === space && watch.end > origin && watch.start < origin + ARENA_BYTES,
    );
    const clamp = (address: number): number => Math.min(Math.max(address - origin, 0), ARENA_BYTES);
    arena.writeLong(asOffset(bounds), clamp(Math.min(...near.map((watch) => watch.start))));
    arena.writeLong(asOffset(bounds + 8), clamp(Math.max(...near.map((watch) => watch.end))));
  };
  publish(WatchBounds.global, 'global', toAddress(asOffset(0)));
  publish(WatchBounds.local, 'local', 0);
  publish(WatchBounds.private, 'private_lane', 0);
}

interface LaneBytes extends SpacedAddress {
  readonly lane: number;
  readonly bytes: number;
}

export function touches(watch: PlacedWatch, records: RecordReader, wave: WaveRef, access: LaneBytes): boolean {
  const address = access.space === 'global' ? withoutAlias(access.address) : access.address;
  if (watch.space !== access.space || address >= watch.end || address + access.bytes <= watch.start) return false;
  if (watch.space === 'private_lane' && watch.lane !== undefined && watch.lane !== access.lane) return false;
  if (watch.owner === undefined) return true;
  const id = records.waveId(wave);
  if (watch.space === 'private_lane') return watch.owner === wave && watch.ownerId === id;
  return watch.owner === records.groupOf(wave) && watch.ownerId === id - records.indexInGroup(wave);
}
