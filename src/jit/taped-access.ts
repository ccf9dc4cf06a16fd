/**
 * What recording and replay add to the routine of a vector memory instruction. Whether an access's values are on the
 * tape depends on its addresses alone, and never on the path that it takes, which a watch may change.
 */
import type { LaneAccess } from '../isa/ir/effects.js';
import type { WaveSize } from '../isa/targets.js';
import { type Assembler, type Label, ValueType } from './assembler.js';
import type { Span } from './bounds.js';
import { Mover, type MoverLocals } from './data-moves.js';
import { i32, i64 } from './opcodes.js';
import { pushIsHostWritable, type Tape, TapeArea, TapeField } from './tape.js';
import type { LaneLoop } from './wave-code.js';

/** Lanes that lie further apart than this have their blocks saved one by one. */
const WIDEST_SPAN = 2048;

export interface AccessParts {
  readonly code: Assembler;
  readonly loop: LaneLoop;
  readonly mover: Mover;
  readonly locals: MoverLocals;
  readonly access: LaneAccess;
  readonly waveSize: WaveSize;
}

export class TapedAccess {
  private readonly logged: number;
  private readonly words: number;
  private readonly reads: boolean;
  private readonly writes: boolean;

  constructor(
    private readonly tape: Tape,
    private readonly parts: AccessParts,
  ) {
    const { kind, bytes } = parts.access.transfer;
    this.logged = parts.code.local(ValueType.i32);
    this.words = Math.ceil(bytes / 4);
    this.reads = kind !== 'store';
    this.writes = kind !== 'load';
  }

  /** This comes before a load or store moves one checked range. */
  beforeSpan(span: Span, laneByLane: Label): void {
    const { code } = this.parts;
    if (this.tape.replays) {
      if (!this.reads) return;
      pushIsHostWritable(code, span.start).jumpIf(laneByLane);
      return;
    }
    const save = (): void => {
      code.get(span.length).i64(WIDEST_SPAN).op(i64.le_u).when(
        () => this.tape.emitSave(code.get(span.start).get(span.length).op(i32.wrap_i64)),
        () => this.eachWord((address) => this.saveWord(address)),
      );
    };
    if (this.reads) pushIsHostWritable(code, span.start).set(this.logged);
    if (this.writes) save();
    else code.get(this.logged).when(save);
  }

  /** Loads count too, so that a replay finds even memory that was never initialised as it was. */
  beforePrivateRows(address: number): void {
    const { code, waveSize } = this.parts;
    if (!this.tape.replays) code.get(address).i32(this.words * waveSize * 4).call(this.tape.save);
  }

  /** This replaces the mover's own. `wentSlow` is a local. */
  laneByLane(wentSlow: number): void {
    const { code, mover, access } = this.parts;
    if (this.reads) {
      code.i32(0).memory(i32.load, TapeField.bounced).get(wentSlow).op(i32.and).set(this.logged);
      this.eachWord((address) => pushIsHostWritable(code, address).get(this.logged).op(i32.or).set(this.logged));
    }
    if (this.tape.replays) {
      code.get(this.logged).when(() => this.replay(), () => mover.laneByLane());
      return;
    }
    const save = (): void => this.eachWord((address) => this.saveWord(address));
    if (this.writes || access.space !== 'global') save();
    else code.get(this.logged).when(save);
    mover.laneByLane();
  }

  afterMove(): void {
    const { code, loop, locals, access, waveSize } = this.parts;
    if (this.tape.replays) return;
    code.get(this.logged).when(() => {
      for (let word = 0; word < this.words; word++) {
        code.get(access.transfer.kind === 'atomic' ? locals.result : locals.data).i32(word * waveSize * 4).op(i32.add);
        code.get(loop.exec).call(this.tape.rowRoutine(waveSize));
      }
    });
    this.tape.makeRoom(code);
  }

  /** Each lane first puts into memory what it found there, so the debugger sees that too. */
  private replay(): void {
    const { code, loop, mover, locals, access, waveSize } = this.parts;
    const rows = code.local(ValueType.i32);
    const transfer = { kind: 'store', bytes: access.transfer.bytes, row: 0 } as const;
    const echo = new Mover(code, loop, waveSize, { ...access, transfer }, { ...locals, data: rows });
    for (let word = 0; word < this.words; word++) {
      code.i32(TapeArea.rows + word * waveSize * 4).call(this.tape.rowRoutine(waveSize));
    }
    code.i32(TapeArea.rows).set(rows).get(mover.origin).set(echo.origin).get(mover.wordStride).set(echo.wordStride);
    mover.eachLane(() => {
      echo.moveLane();
      mover.moveLane();
    });
  }

  private saveWord(address: number): void {
    const { code, access } = this.parts;
    this.tape.emitSave(code.get(address).i32(Math.min(access.transfer.bytes, 4)));
  }

  /** Gives `body` a local with the address of each word of each lane that is on. */
  private eachWord(body: (address: number) => void): void {
    const { code, loop, mover, locals } = this.parts;
    const address = code.local(ValueType.i32);
    mover.eachLane(() => {
      loop.pushInRow(locals.offsets);
      code.memory(i32.load).get(mover.origin).op(i32.add).set(address);
      for (let word = 0; word < this.words; word++) {
        if (word > 0) code.get(address).get(mover.wordStride).op(i32.add).set(address);
        body(address);
      }
    });
  }
}
