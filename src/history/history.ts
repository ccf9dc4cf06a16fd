/** The recording of one device, and the visits to its past. */
import type { AddressRange } from '../common/ranges.js';
import type { Device } from '../gpu/contract.js';
import type { Piece } from '../gpu/recorded.js';
import type { Recording } from '../gpu/recording.js';
import type { WaveScene } from '../gpu/wave-view.js';
import { EpochLog } from './epoch-log.js';
import { PastScene, pastDevice } from './past-device.js';
import { Timeline } from './timeline.js';

export class History {
  readonly log: EpochLog;
  readonly timeline: Timeline;
  readonly scene: PastScene;
  readonly recording: Recording;
  /** Set during a visit. The views of all waves then show the past too. */
  past: Device | undefined;

  private readonly device: Device;
  private readonly presentScene: WaveScene;

  constructor(present: Device & Required<Pick<Device, 'record'>>, budget: number, pid?: number) {
    const [log, recording] = present.whilePaused(() => {
      const kernels = present.dispatches().map(({ entryAddress }) => entryAddress);
      return [new EpochLog(budget, kernels), present.record((piece) => this.add(piece), pid)] as const;
    });
    const { stage } = recording.device;
    this.log = log;
    this.recording = recording;
    this.presentScene = stage.scene;
    this.timeline = new Timeline(log, recording.device);
    this.scene = new PastScene(this.timeline, present.memory, stage);
    this.device = pastDevice(present, this.scene);
  }

  /** The host's own memory that waves can reach. What they read there is recorded, but the memory itself is not. */
  get mappedRanges(): readonly AddressRange[] {
    return this.recording.device.memory.inventory().mapped;
  }

  /** The tick that is shown. */
  now(): number {
    if (this.past) return this.timeline.tick;
    this.recording.catchUp();
    return this.log.end;
  }

  /** Begins a visit, at the present. The device has to stay paused until `leave`. */
  enter(): void {
    this.recording.catchUp();
    this.timeline.reset();
    this.past = this.device;
    this.recording.device.stage.scene = this.scene;
  }

  leave(): void {
    this.past = undefined;
    this.recording.device.stage.scene = this.presentScene;
    this.timeline.release();
  }

  stop(): void {
    this.leave();
    this.recording.stop();
    this.log.clear();
  }

  /** A request that the host had sent before it stopped may still change the present, which shows through. */
  private add(piece: Piece): void {
    const { log, timeline } = this;
    log.add(piece);
    if (!this.past || !piece.ends) return;
    const { tick } = timeline;
    timeline.reset();
    timeline.seek(Math.max(tick, log.start));
  }
}
