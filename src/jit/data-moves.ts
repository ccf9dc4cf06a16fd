import type { LaneAccess, Transfer } from '../isa/ir/effects.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, ValueType } from './assembler.js';
import { AtomicMover, type AtomicRows } from './atomic-moves.js';
import { type OffsetScan, pushLastLane } from './offset-scan.js';
import { i32, i32x4, v128 } from './opcodes.js';
import { denseSteps, mostNearStep, QuadMover, type QuadPlace } from './quad-moves.js';
import { QuadSweep } from './quad-sweep.js';
import type { LaneLoop } from './wave-code.js';
import { loadOpcode, loadWhole, storeOpcode, storeWhole } from './whole-moves.js';
import { WideAssembler } from './wide.js';

/** The locals that hold the wave, and the addresses of the rows that an access uses. */
export interface MoverLocals extends AtomicRows {
  readonly wave: number;
  readonly offsets: number;
}

/** Emits one quad's move, given its places among the offsets and the data. */
type QuadMove = (offsets: QuadPlace, data: QuadPlace) => void;

/**
 * Emits the ways in which data moves between registers and memory whose addresses have been checked. Of lanes that store
 * to one place, the highest wins in all of them, or a replay with a watch could differ from its run.
 */
export class Mover {
  /** A lane's first word is at `origin` plus its offset, and the next is `wordStride` further on. */
  readonly origin: number;
  readonly wordStride: number;
  readonly atomics: AtomicMover | undefined;

  private readonly transfer: Transfer;
  private readonly words: number;
  private readonly rowBytes: number;
  private readonly sweep: QuadSweep;
  private readonly quads: QuadMover;
  private readonly address: number;
  private readonly dataOfLane: number;
  /** A vector with one lane's words. */
  private readonly whole: number;
  private readonly windows: number;

  constructor(
    private readonly code: Assembler,
    private readonly loop: LaneLoop,
    waveSize: WaveSize,
    private readonly access: LaneAccess,
    private readonly locals: MoverLocals,
  ) {
    const { transfer, space } = access;
    this.transfer = transfer;
    this.words = Math.ceil(transfer.bytes / 4);
    this.rowBytes = waveSize * 4;
    this.sweep = new QuadSweep(code, waveSize);
    this.quads = new QuadMover(code, transfer, this.rowBytes);
    this.atomics = transfer.kind === 'atomic' ? new AtomicMover(code, loop, this.rowBytes, space, transfer, locals) : undefined;
    this.origin = code.local(ValueType.i32);
    this.wordStride = code.local(ValueType.i32);
    this.address = code.local(ValueType.i32);
    this.dataOfLane = code.local(ValueType.i32);
    this.whole = code.local(ValueType.v128);
    this.windows = code.local(ValueType.i32);
  }

  /** A load or store in memory where a lane's bytes lie together. `start` is the local with the lowest address. */
  plain(scan: OffsetScan, start: number): void {
    const { code, loop } = this;
    if (!this.access.offset) {
      this.uniform(start);
      return;
    }
    scan.pushIsEven(0).when(
      () => this.uniform(start),
      () => code.block((done) => loop.either(() => this.moveAll(scan, start, () => code.jump(done)), () => this.moveSome(scan))),
    );
  }

  /** Memory that is laid out like registers. It must be the wave's own, as inactive lanes' words are rewritten. */
  wholeRows(address: number): void {
    const { code, loop, rowBytes, sweep } = this;
    const [from, to] = this.transfer.kind === 'load' ? [address, this.locals.data] : [this.locals.data, address];
    const copyAll = (): void => {
      for (let at = 0; at < this.words * rowBytes; at += 16) code.get(to).get(from).memory(v128.load, at).memory(v128.store, at);
    };
    loop.either(copyAll, () => this.blendInto(to, (word, at) => sweep.pushInRow(from).memory(v128.load, word * rowBytes + at)));
  }

  /** The same for less than a word, which begins at the bit that the local `firstBit` gives modulo 32. */
  partOfRow(address: number, firstBit: number): void {
    const { code, transfer, sweep } = this;
    const { data } = this.locals;
    const unused = 32 - 8 * transfer.bytes;
    const pushQuad = (row: number, at: number): Assembler => sweep.pushInRow(row).memory(v128.load, at);
    if (transfer.kind === 'load') {
      const extend = transfer.signed ? i32x4.shr_s : i32x4.shr_u;
      this.blendInto(data, (_, at) => pushQuad(address, at).i32(unused).get(firstBit).op(i32.sub).op(i32x4.shl).i32(unused).op(extend));
      return;
    }
    const field = code.local(ValueType.v128);
    code.i32(-1 >>> unused).get(firstBit).op(i32.shl).op(i32x4.splat).set(field);
    this.blendInto(address, (_, at) => {
      pushQuad(data, at).get(firstBit).op(i32x4.shl).get(field).op(v128.and);
      pushQuad(address, at).get(field).op(v128.andnot).op(v128.or);
    });
  }

  /** A load or store in memory where each word of a lane lies a row beyond the one before. */
  interleaved(): void {
    const { code, loop, transfer, rowBytes, origin } = this;
    const { data } = this.locals;
    const oneWord = { ...transfer, bytes: Math.min(transfer.bytes, 4) };
    const quads = new QuadMover(code, oneWord, rowBytes);
    const moveQuad: QuadMove = (offsets, place) => quads.scattered((inQuad) => this.pushAddress(offsets, inQuad), place);
    const moveAll = (): void => {
      code.loop((nextWord) => {
        this.sweepQuads(moveQuad);
        if (this.words === 1) return;
        code.get(data).i32(rowBytes).op(i32.add).set(data);
        code.get(origin).i32(rowBytes).op(i32.add).tee(origin).i32(this.words * rowBytes).op(i32.ne).jumpIf(nextWord);
      });
    };
    loop.either(moveAll, () => loop.activeLanes(() => this.moveLane()));
  }

  laneByLane(): void {
    this.eachLane(() => this.moveLane());
  }

  /** From now on, each lane's offset is in a window of its own, which is listed in the row at this address. */
  useWindows(row: number): void {
    if (this.code instanceof WideAssembler) this.code.i32(row).set(this.windows);
  }

  /** Loops over the lanes that are on, each in its window. */
  eachLane(body: () => void): void {
    const { code, loop, windows } = this;
    loop.activeLanes(() => {
      if (code instanceof WideAssembler) {
        code.get(windows).when(() => {
          loop.pushInRow(windows);
          code.memory(i32.load).setWindow();
        });
      }
      body();
    });
  }

  /** The one that the loop is at. */
  moveLane(): void {
    const { code, loop, locals } = this;
    const { space } = this.access;
    loop.pushInRow(locals.data);
    loop.pushInRow(locals.offsets);
    code.memory(i32.load).get(this.origin).op(i32.add).set(this.address).set(this.dataOfLane);
    if (this.atomics) this.atomics.lane(this.address);
    else if (this.words === 1 || space === 'local') this.moveWords();
    else if (space === 'global') this.moveWhole();
    else code.get(this.wordStride).i32(4).op(i32.eq).when(() => this.moveWhole(), () => this.moveWords());
  }

  private uniform(address: number): void {
    const { code, loop, rowBytes, quads } = this;
    const { data } = this.locals;
    if (this.transfer.kind === 'store') {
      pushLastLane(code, loop.exec).set(loop.lane);
      this.moveLane();
      return;
    }
    code.get(address);
    const splats = quads.loadSplats();
    const writeAll = (): void => {
      for (let at = 0; at < rowBytes; at += 16) quads.writeRegisters({ push: () => code.get(data), at });
    };
    loop.either(writeAll, () => this.blendInto(data, (word) => code.get(splats[word])));
  }

  private moveAll(scan: OffsetScan, start: number, leave: () => void): void {
    const { code, quads, transfer, rowBytes } = this;
    const { data } = this.locals;
    const steps = denseSteps(transfer);
    const choose = (condition: Assembler, move: () => void): Assembler =>
      condition.when(() => {
        move();
        leave();
      });
    for (const step of steps) {
      choose(scan.pushIsEven(step), () => {
        for (let at = 0; at < rowBytes; at += 16) quads.dense(step, start, (at * step) / 4, { push: () => code.get(data), at });
      });
    }
    if (mostNearStep(transfer) > 0) {
      choose(scan.pushIsEvenUpTo(mostNearStep(transfer), this.address), () => {
        const load = quads.nearLoader(this.address, start);
        this.sweepQuads((_, place) => load(place));
      });
    }
    for (const step of steps) choose(scan.pushIsEvenInQuads(step), () => this.sweepQuads(this.denseMove(step)));
    if (transfer.kind === 'load') {
      choose(scan.pushIsEvenInQuads(0), () =>
        this.sweepQuads((offsets, place) => {
          this.pushAddress(offsets, 0);
          quads.loadSplats();
          quads.writeRegisters(place);
        }),
      );
    }
    this.sweepQuads(this.scatteredMove);
  }

  private moveSome(scan: OffsetScan): void {
    const { code, loop, locals, scatteredMove } = this;
    const { kind, bytes } = this.transfer;
    const placeIn = (row: number): QuadPlace => ({
      push: () => {
        loop.pushInRow(row);
        return code;
      },
      at: 0,
    });
    const quadsFirst = (move: QuadMove): void =>
      loop.wholeQuadsThenLanes(() => move(placeIn(locals.offsets), placeIn(locals.data)), () => this.moveLane());
    if (kind === 'load' && bytes > 8) {
      quadsFirst(scatteredMove);
      return;
    }
    scan.pushIsEven(bytes).when(
      () => quadsFirst(bytes > 8 ? scatteredMove : this.denseMove(bytes)),
      () => (kind === 'load' ? quadsFirst(scatteredMove) : loop.activeLanes(() => this.moveLane())),
    );
  }

  private readonly scatteredMove: QuadMove = (offsets, data) =>
    this.quads.scattered((inQuad) => this.pushAddress(offsets, inQuad), data);

  private denseMove(step: number): QuadMove {
    return (offsets, data) => {
      this.pushAddress(offsets, 0).set(this.address);
      this.quads.dense(step, this.address, 0, data);
    };
  }

  private sweepQuads(move: QuadMove): void {
    const { sweep, locals } = this;
    sweep.all((at) => move({ push: () => sweep.pushInRow(locals.offsets), at }, { push: () => sweep.pushInRow(locals.data), at }));
  }

  private pushAddress(offsets: QuadPlace, inQuad: number): Assembler {
    return offsets.push().memory(i32.load, offsets.at + inQuad * 4).get(this.origin).op(i32.add);
  }

  /** Writes the lanes that are on in the rows from the local `rows` on, and rewrites the others. */
  blendInto(rows: number, pushValue: (word: number, at: number) => void): void {
    const { sweep, rowBytes } = this;
    sweep.masked(this.loop.exec, (at) => {
      for (let word = 0; word < this.words; word++) {
        sweep.pushInRow(rows);
        pushValue(word, at);
        sweep.pushInRow(rows).memory(v128.load, word * rowBytes + at);
        sweep.pushMask(at).op(i32x4.relaxed_laneselect).memory(v128.store, word * rowBytes + at);
      }
    });
  }

  private moveWhole(): void {
    const { code, transfer, address, whole, rowBytes, dataOfLane: data } = this;
    if (transfer.kind === 'load') loadWhole(code.get(address), transfer.bytes).set(whole);
    for (let word = 0; word < this.words; word++) {
      code.get(data);
      if (transfer.kind === 'load') code.get(whole).memoryLane(v128.store32_lane, word * rowBytes, word);
      else if (word === 0) code.memory(v128.load32_zero).set(whole);
      else code.get(whole).memoryLane(v128.load32_lane, word * rowBytes, word).set(whole);
    }
    if (transfer.kind === 'store') storeWhole(code, transfer.bytes, address, whole);
  }

  /** This moves a word or less, or any size in LDS and scratch, which only this worker reaches. */
  private moveWords(): void {
    const { code, transfer, address, dataOfLane: data } = this;
    const loads = transfer.kind === 'load';
    const interleaved = this.access.space === 'private' || this.access.space === 'generic';
    for (let word = 0; word < this.words; word++) {
      if (interleaved && word > 0) code.get(address).get(this.wordStride).op(i32.add).set(address);
      const [inMemory, inRow] = [interleaved ? 0 : word * 4, word * this.rowBytes];
      if (loads) code.get(data).get(address).data(loadOpcode(transfer), inMemory).memory(i32.store, inRow);
      else code.get(address).get(data).memory(i32.load, inRow).data(storeOpcode(transfer), inMemory);
    }
  }
}
