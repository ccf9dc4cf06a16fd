/**
 * The routine behind a vector memory instruction. It finds the lowest and highest address among the active lanes,
 * checks that one range, and moves the data in the cheapest way that the addresses allow. Whatever fails the check goes
 * to the host, which sorts it out lane by lane. The routine returns whether the access happened.
 */
import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../common/address-space.js';
import type { LaneAccess } from '../isa/ir/effects.js';
import type { Architecture, WaveSize } from '../isa/targets.js';
import { type Assembler, type Callee, type Label, ValueType } from './assembler.js';
import { checkGlobal, checkSegment, checkUnwatched, type Span } from './bounds.js';
import { type BufferFeatures, BufferRange } from './buffer-range.js';
import { Mover } from './data-moves.js';
import { LANE_NUMBERS, READ_ONLY_BOUNDS, WatchBounds, WaveField } from './layout.js';
import { OffsetScan, pushLastLane, SHAPE_BYTES, SHAPE_SLOTS, SPARE_SLOT } from './offset-scan.js';
import { i32, i32x4, i64, v128 } from './opcodes.js';
import { QuadSweep } from './quad-sweep.js';
import { REUSES, SLOT_BITS } from './shape-slots.js';
import type { Tape } from './tape.js';
import { TapedAccess } from './taped-access.js';
import { LaneLoop, pushAllOn, pushExec } from './wave-code.js';
import { assemblerFor, WideAssembler, type WideReach } from './wide.js';

export interface SlowPath {
  readonly resolve: Callee;
  readonly finish: Callee;
}

export const WINDOW_ROW_BYTES = 64 * 4;

/** What the routines of one engine have in common. */
export interface AccessOptions {
  readonly features: BufferFeatures & Pick<Architecture, 'hasArchitectedScratch'>;
  readonly watchable: boolean;
  /** Some global memory is read-only, or has been. */
  readonly guardsWrites?: boolean;
  /** The address of a row that has each lane's window, beside its offset in `WaveField.resolved`. Shapes follow it. */
  readonly windowRow: number;
  readonly tape?: Tape;
  /** It is set once the device has far memory. */
  readonly reach?: WideReach;
}

/**
 * Parameters. Those from `OFFSETS` on are the addresses of rows, and only an atomic has the last two. A buffer instruction
 * goes on with the address of its descriptor, its immediate offset, and the address of its indices if it has any.
 */
const [WAVE, BASE, NUMBER, OFFSETS, DATA, SECOND, RESULT] = [0, 1, 2, 3, 4, 5, 6];

/** An access through a buffer descriptor counts as private, though only the descriptor says where it does go. */
function mayBeGlobal({ space, buffer }: LaneAccess): boolean {
  return space === 'global' || space === 'generic' || buffer !== undefined;
}

export function accessKey(access: LaneAccess, waveSize: WaveSize): string {
  const { space, offset, transfer, lanes, buffer } = access;
  const detail = transfer.kind === 'atomic' ? transfer.update.name : transfer.kind === 'load' && transfer.signed;
  const through = buffer && (buffer.indexRow === undefined ? 'buffer' : 'indexed');
  return [space, through, offset?.words, transfer.kind, transfer.bytes, detail, lanes, waveSize].join();
}

class AccessBuilder {
  private readonly loop: LaneLoop;
  private readonly sweep: QuadSweep;
  private readonly scan: OffsetScan;
  private readonly mover: Mover;
  private readonly span: Span;
  private readonly high: number;
  private readonly slot: number;
  private readonly wentSlow: number;
  private readonly taped: TapedAccess | undefined;
  private readonly range: BufferRange | undefined;

  constructor(
    private readonly code: Assembler,
    private readonly access: LaneAccess,
    private readonly waveSize: WaveSize,
    private readonly options: AccessOptions,
    private readonly isAllOn: boolean,
  ) {
    const { tape } = options;
    this.loop = new LaneLoop(code, waveSize, code.local(ValueType.i64), isAllOn);
    this.sweep = new QuadSweep(code, waveSize);
    // Where scratch is reached through a descriptor, a buffer may reuse its shape.
    const wraps = access.space === 'local' || (access.space === 'private' && options.features.hasArchitectedScratch);
    this.scan = new OffsetScan(code, this.loop, this.sweep, waveSize, access, OFFSETS, wraps);
    const locals = { wave: WAVE, offsets: OFFSETS, data: DATA, second: SECOND, result: RESULT };
    this.mover = new Mover(code, this.loop, waveSize, access, locals);
    this.span = { start: code.local(ValueType.i32), length: code.local(ValueType.i64) };
    this.high = code.local(ValueType.i32);
    this.slot = code.local(ValueType.i32);
    this.wentSlow = code.local(ValueType.i32);
    // A group's LDS is saved as a whole.
    const parts = { code, loop: this.loop, mover: this.mover, locals, access, waveSize };
    this.taped = tape && access.space !== 'local' ? new TapedAccess(tape, parts) : undefined;
    const descriptor = rowParametersEnd(access);
    const indices = access.buffer?.indexRow === undefined ? undefined : descriptor + 2;
    const operands = { descriptor, scalarOffset: BASE, immediate: descriptor + 1, offsets: OFFSETS, indices, exec: this.loop.exec };
    this.range = access.buffer && new BufferRange(code, this.sweep, access.transfer, operands);
  }

  /** Emits only what a load or store needs whose lanes are all on and in range. Any other jumps to `rest`. */
  buildCommon(rest: Label): void {
    const { code, range, scan, loop } = this;
    pushExec(code, WAVE, this.waveSize, this.access.lanes);
    pushAllOn(code.set(loop.exec), loop.exec, this.waveSize);
    code.op(i32.eqz).jumpIf(rest);
    if (range) {
      range.decode(this.options.features, rest);
      code.get(OFFSETS).memory(i32.load, 4 * (this.waveSize - 1));
      range.pushCovers().op(i32.eqz).jumpIf(rest);
    }
    if (this.access.offset) {
      this.findSlot();
      scan.keepOrIgnore(this.slot);
      scan.emit(this.slot, rest);
    }
    if (range) {
      code.get(scan.highest);
      range.pushCovers().op(i32.eqz).jumpIf(rest);
    }
    this.measure(rest);
    this.emitSpaces(rest, rest);
  }

  /** Without `hasFastPath`, every access goes to the host. */
  build(slowPath: SlowPath, hasFastPath: boolean): void {
    const { code, mover } = this;
    if (this.access.offset) {
      this.findSlot();
      this.scan.keepOrEmpty(this.slot);
    }
    pushExec(code, WAVE, this.waveSize, this.access.lanes);
    code.tee(this.loop.exec).op(i64.eqz).when(() => code.i32(1).return());
    code.block((laneByLane) => {
      code.block((slow) => {
        if (!hasFastPath) return;
        if (this.range) this.scanBuffer(this.range, slow);
        else if (this.access.offset) this.scan.emit(this.slot, slow);
        this.measure(slow);
        this.emitSpaces(slow, laneByLane);
      });
      this.tryEachAllocation(laneByLane);
      code.get(WAVE).get(NUMBER).i32(SLOT_BITS).op(i32.shr_u).get(BASE).op(i32.wrap_i64).get(BASE).i64(32).op(i64.shr_u).op(i32.wrap_i64);
      code.call(slowPath.resolve).op(i32.eqz).when(() => code.i32(0).return());
      code.i32(1).set(this.wentSlow);
      this.useResolvedRow(4);
      this.mover.useWindows(this.options.windowRow);
    });
    if (this.taped) this.taped.laneByLane(this.wentSlow);
    else mover.laneByLane();
    code.get(this.wentSlow).when(() => code.call(slowPath.finish));
    this.finish();
  }

  private findSlot(): void {
    const { code, slot } = this;
    code.get(NUMBER).i32((SHAPE_SLOTS - 1) * SHAPE_BYTES).op(i32.and).i32(this.firstSlot).op(i32.add).set(slot);
    code.get(NUMBER).i32(REUSES).op(i32.and);
  }

  private get firstSlot(): number {
    return this.options.windowRow + WINDOW_ROW_BYTES;
  }

  /** Most accesses lie wholly in range, which the scan shows. Any other is scanned without its dropped lanes. */
  private scanBuffer(range: BufferRange, slow: Label): void {
    const { code, scan, slot } = this;
    const [row, narrowed] = [code.local(ValueType.i32), code.local(ValueType.i32)];
    const narrow = (): void => {
      code.get(WAVE).i32(WaveField.resolved).op(i32.add).set(row).block((done) => {
        code.block((empty) => {
          range.narrow(row, empty, slow);
          code.jump(done);
        });
        this.zeroDropped();
        code.i32(1).return();
      });
      code.i32(1).set(narrowed).i32(this.firstSlot + SPARE_SLOT * SHAPE_BYTES).set(slot).i32(0);
      scan.keepOrEmpty(slot);
    };
    range.decode(this.options.features, slow);
    if (this.access.buffer?.indexRow !== undefined) {
      narrow();
      scan.emit(slot, slow);
      return;
    }
    // A mask mostly takes the last lanes, and then the first scan would be in vain.
    const isInRange = code.local(ValueType.i32);
    pushLastLane(code, this.loop.exec).i32(2).op(i32.shl).get(OFFSETS).op(i32.add).memory(i32.load);
    range.pushCovers().set(isInRange).block((done) =>
      code.loop((again) => {
        code.get(isInRange).op(i32.eqz).when(narrow);
        scan.emit(slot, slow);
        code.get(scan.highest);
        range.pushCovers().tee(isInRange).jumpIf(done).get(narrowed).jumpIf(slow).jump(again);
      }),
    );
  }

  /** It comes last, as a refused access must leave its registers as they were. */
  private zeroDropped(): void {
    const { code, range } = this;
    const { kind } = this.access.transfer;
    if (!range || kind === 'store' || this.isAllOn) return;
    code.get(range.dropped).tee(this.loop.exec).i64(0).op(i64.ne);
    code.when(() => this.mover.blendInto(kind === 'atomic' ? RESULT : DATA, () => code.i32(0).op(i32x4.splat)));
  }

  /** Sets `span`, `high` and the mover's origin from the base and the lanes' offsets. */
  private measure(slow: Label): void {
    const { code, scan, span } = this;
    const { transfer } = this.access;
    const lowest = code.local(ValueType.i64);
    const base = this.range?.base ?? BASE;
    // The moves need not wait for the scan's bounds.
    code.get(base).op(i32.wrap_i64).set(this.mover.origin);
    code.get(base).get(scan.lowest).op(i64.extend_i32_u).op(i64.add);
    code.get(scan.highWord).op(i64.extend_i32_u);
    code.i64(32).op(i64.shl).op(i64.add).tee(lowest).op(i32.wrap_i64).set(span.start);
    code.get(lowest).i64(32).op(i64.shr_u).op(i32.wrap_i64).set(this.high);
    code.get(scan.highest).get(scan.lowest).op(i32.sub).op(i64.extend_i32_u);
    code.i64(transfer.bytes).op(i64.add).set(span.length);
    if (transfer.kind === 'atomic') this.checkAligned(transfer.bytes, slow);
  }

  /** Lanes that follow pointers into different allocations share no range. */
  private tryEachAllocation(laneByLane: Label): void {
    const { code, loop, span, waveSize } = this;
    const { space, offset, transfer } = this.access;
    if (!offset || this.range || space === 'local' || space === 'private') return;
    const address = code.local(ValueType.i64);
    code.i64(transfer.bytes).set(span.length).i32(0).set(this.scan.differingBits).block((slow) => {
      loop.activeLanes(() => {
        code.get(BASE);
        for (let word = 0; word < offset.words; word++) {
          loop.pushInRow(OFFSETS);
          code.memory(i64.load32_u, word * waveSize * 4).i64(word * 32).op(i64.shl).op(i64.add);
        }
        code.tee(address).op(i32.wrap_i64).set(span.start).get(address).i64(32).op(i64.shr_u).op(i32.wrap_i64);
        checkGlobal(code, span, slow);
        this.checkGlobalBounds(slow);
        if (transfer.kind === 'atomic') this.checkAligned(transfer.bytes, slow);
        loop.pushInRow(WAVE);
        code.get(span.start).memory(i32.store, WaveField.resolved);
        if (code instanceof WideAssembler) {
          code.get(loop.lane).i32(2).op(i32.shl).get(code.window).memory(i32.store, this.options.windowRow);
        }
      });
      this.useResolvedRow(4);
      this.mover.useWindows(this.options.windowRow);
      code.jump(laneByLane);
    });
  }

  private checkAligned(bytes: number, slow: Label): void {
    this.code.get(this.span.start).get(this.scan.differingBits).op(i32.or).i32(bytes - 1).op(i32.and).jumpIf(slow);
  }

  private emitSpaces(slow: Label, laneByLane: Label): void {
    const { code, span, high, mover } = this;
    const { space } = this.access;
    if (space === 'private') {
      this.emitPrivate(slow, laneByLane);
      return;
    }
    const emitLocal = (): void => {
      checkSegment(code, span, WAVE, WaveField.localBytes, slow);
      this.checkWatches(WatchBounds.local, slow);
      for (const address of [span.start, mover.origin]) {
        code.get(address).get(WAVE).memory(i32.load, WaveField.localBase).op(i32.add).set(address);
      }
    };
    const emitGlobal = (): void => {
      checkGlobal(code.get(high), span, slow);
      if (code instanceof WideAssembler) code.get(span.start).get(this.scan.lowest).op(i32.sub).set(mover.origin);
      this.checkGlobalBounds(slow);
    };
    if (space === 'generic') {
      code.get(high).i32(PRIVATE_APERTURE).op(i32.eq).when(() => this.emitPrivate(slow, laneByLane));
      code.get(high).i32(LOCAL_APERTURE).op(i32.eq).when(emitLocal, emitGlobal);
    } else if (space === 'local') {
      emitLocal();
    } else {
      emitGlobal();
    }
    this.emitPlain(laneByLane);
  }

  private checkGlobalBounds(slow: Label): void {
    const mayBeRefused = this.options.guardsWrites && this.access.transfer.kind !== 'load';
    this.checkWatches(WatchBounds.global, slow);
    if (mayBeRefused) checkUnwatched(this.code, this.span, READ_ONLY_BOUNDS, slow);
  }

  private checkWatches(bounds: number, slow: Label): void {
    if (this.options.watchable) checkUnwatched(this.code, this.span, bounds, slow);
  }

  /** This serves memory in which a lane's bytes lie together. `span.start` is an address of data by now. */
  private emitPlain(laneByLane: Label): void {
    const { code, scan, mover, span, taped, loop, waveSize } = this;
    const { transfer, offset, space } = this.access;
    const { atomics } = mover;
    code.i32(4).set(mover.wordStride);
    if (!offset) code.i32(ZERO_ROW).set(OFFSETS);
    if (!atomics) {
      taped?.beforeSpan(span, laneByLane);
      this.thenReturn(() => mover.plain(scan, span.start));
      return;
    }
    if (!taped && space !== 'local') {
      scan.pushIsEven(0).get(loop.exec).op(i64.popcnt).i64(1).op(i64.gt_u).op(i32.and);
      code.when(() => this.thenReturn(() => atomics.together(span.start)));
    }
    if (!taped && space !== 'local' && transfer.bytes === 4) {
      pushAllOn(scan.pushIsEven(4), loop.exec, waveSize);
      code.op(i32.and).get(span.start).i32(7).op(i32.and).op(i32.eqz).op(i32.and);
      code.when(() => this.thenReturn(() => atomics.inPairs(span.start)));
    }
    code.jump(laneByLane);
  }

  /** Lanes are interleaved word by word, so one address in all lanes is a row, like a register. */
  private emitPrivate(slow: Label, laneByLane: Label): void {
    const { code, scan, span, sweep, mover, waveSize } = this;
    const { transfer, offset } = this.access;
    const shift = Math.log2(waveSize);
    checkSegment(code, span, WAVE, WaveField.privateBytes, slow);
    this.checkWatches(WatchBounds.private, slow);
    this.checkAligned(Math.min(transfer.bytes, 4), slow);
    if (transfer.kind === 'atomic') {
      code.jump(slow);
      return;
    }
    const moveRows = (): void => {
      const firstBit = code.local(ValueType.i32);
      code.get(span.start).i32(3).op(i32.shl).set(firstBit).get(span.start).i32(~3).op(i32.and).i32(shift).op(i32.shl);
      code.get(WAVE).memory(i32.load, WaveField.privateBase).op(i32.add).set(span.start);
      this.taped?.beforePrivateRows(span.start);
      this.thenReturn(() => (transfer.bytes < 4 ? mover.partOfRow(span.start, firstBit) : mover.wholeRows(span.start)));
    };
    if (!offset) {
      moveRows();
      return;
    }
    scan.pushIsEven(0).when(moveRows);

    const [addresses, lanes] = [code.local(ValueType.v128), code.local(ValueType.v128)];
    const splat = (value: number): Assembler => code.i32(value).op(i32x4.splat);
    code.i32(0).memory(v128.load, LANE_NUMBERS).i32(2).op(i32x4.shl);
    code.get(WAVE).memory(v128.load32_splat, WaveField.privateBase).op(i32x4.add).set(lanes);
    sweep.all((at) => {
      sweep.pushInRow(WAVE).get(mover.origin).op(i32x4.splat);
      sweep.pushInRow(OFFSETS).memory(v128.load, at).op(i32x4.add);
      if (transfer.bytes < 4) {
        code.tee(addresses);
        splat(3).op(v128.andnot);
      }
      code.i32(shift).op(i32x4.shl).get(lanes).op(i32x4.add);
      if (transfer.bytes < 4) splat(3).get(addresses).op(v128.and).op(v128.or);
      code.memory(v128.store, WaveField.resolved + at);
      splat(16).get(lanes).op(i32x4.add).set(lanes);
    });
    this.useResolvedRow(waveSize * 4);
    if (this.taped) code.jump(laneByLane);
    else this.thenReturn(() => mover.interleaved());
  }

  private useResolvedRow(wordStride: number): void {
    const { code, mover } = this;
    code.i32(0).set(mover.origin).i32(wordStride).set(mover.wordStride);
    code.get(WAVE).i32(WaveField.resolved).op(i32.add).set(OFFSETS);
  }

  private thenReturn(emit: () => void): void {
    emit();
    this.finish();
  }

  private finish(): void {
    this.taped?.afterMove();
    this.zeroDropped();
    this.code.i32(1).return();
  }
}

/** The first bytes of the memory are never written. */
const ZERO_ROW = 0;

function rowParametersEnd({ transfer }: LaneAccess): number {
  return (transfer.kind === 'atomic' ? RESULT : DATA) + 1;
}

function buildRoutine(access: LaneAccess, waveSize: WaveSize, options: AccessOptions, title: string, emit: (code: Assembler, part: LaneAccess, hasFastPath: boolean) => void): Assembler {
  const { buffer } = access;
  const count = rowParametersEnd(access) + (buffer ? (buffer.indexRow === undefined ? 2 : 3) : 0);
  const parameters = Array.from({ length: count }, (_, index) => (index === BASE ? ValueType.i64 : ValueType.i32));
  const reach = mayBeGlobal(access) ? options.reach : undefined;
  const code = assemblerFor(reach, { parameters, results: [ValueType.i32] }, `${title} ${accessKey(access, waveSize)}`);
  if (buffer) {
    code.get(BASE).i64(32).op(i64.shr_u).op(i32.wrap_i64).when(() => {
      if (!access.offset) code.i32(ZERO_ROW).set(OFFSETS);
      emit(code, { ...access, space: 'global', offset: { row: 0, words: 1 } }, true);
    });
  }
  // Where scratch has instructions of its own, no compiler reaches it through a descriptor.
  emit(code, { ...access, buffer: undefined }, !(buffer && options.features.hasArchitectedScratch));
  return code;
}

export function buildAccess(access: LaneAccess, waveSize: WaveSize, slowPath: SlowPath, options: AccessOptions): Assembler {
  const buildGeneral = (): Assembler =>
    buildRoutine(access, waveSize, options, 'general', (code, part, hasFastPath) =>
      new AccessBuilder(code, part, waveSize, options, false).build(slowPath, hasFastPath),
    );
  if (options.tape || access.transfer.kind === 'atomic' || access.buffer?.indexRow !== undefined) return buildGeneral();
  return buildRoutine(access, waveSize, options, 'common', (code, part, hasFastPath) => {
    if (hasFastPath) code.block((rest) => new AccessBuilder(code, part, waveSize, options, true).buildCommon(rest));
    code.handOver(buildGeneral);
  });
}
