/** HIP's rules for streams and events: what a stream's next work follows, and what the host learns by waiting. */
import { cached } from '../../common/collections.js';
import { type Point, START, type Timeline } from './timeline.js';

const LEGACY_STREAM = 1;
const PER_THREAD_STREAM = 2;
const NON_BLOCKING = 1;

interface Device {
  /** These are the ends of its null stream, of all streams that block on that one, and of all its streams. */
  nullStream: Point;
  blocking: Point;
  all: Point;
}

export interface Stream {
  readonly devices: readonly Device[];
  readonly kind: 'null' | 'blocking' | 'non-blocking';
  end: Point;
}

export class Streams {
  private readonly devices = new Map<number, Device>();
  private readonly streams = new Map<number | string, Stream>();
  private readonly events = new Map<number, Point>();

  constructor(private readonly timeline: Timeline) {}

  make(handle: number, device: number, flags: number): void {
    const kind = flags & NON_BLOCKING ? 'non-blocking' : 'blocking';
    this.streams.set(handle, { devices: [this.device(device)], kind, end: START });
  }

  /** HIP hands a copy on the null stream to whichever device has the memory, so that counts as on all of theirs. */
  at(handle: number, device: number, threadId: number, isCopy = false): Stream {
    const devices = [this.device(device)];
    if (handle <= LEGACY_STREAM)
      return { devices: isCopy ? [...this.devices.values()] : devices, kind: 'null', end: START };
    const key = handle === PER_THREAD_STREAM ? `${threadId} ${device}` : handle;
    return cached(this.streams, key, () => ({ devices, kind: 'blocking', end: START }));
  }

  /** Returns what the stream's next work would follow. */
  endOf({ devices, kind, end }: Stream): Point {
    if (kind === 'non-blocking') return end;
    const others = devices.map((device) => (kind === 'null' ? device.blocking : device.nullStream));
    return others.reduce((all, each) => this.timeline.join(all, each), end);
  }

  /** `end` must be at or after the stream's end. */
  advance(stream: Stream, end: Point): void {
    const { timeline } = this;
    stream.end = end;
    for (const device of stream.devices) {
      if (stream.kind === 'null') device.nullStream = end;
      if (stream.kind !== 'non-blocking') device.blocking = timeline.join(device.blocking, end);
      device.all = timeline.join(device.all, end);
    }
  }

  record(event: number, point: Point): void {
    if (event !== 0) this.events.set(event, point);
  }

  /** An event that was never recorded is done. */
  pointOf(event: number): Point {
    return this.events.get(event) ?? START;
  }

  endOfDevice(device: number): Point {
    return this.device(device).all;
  }

  private device(index: number): Device {
    return cached(this.devices, index, () => ({ nullStream: START, blocking: START, all: START }));
  }
}
