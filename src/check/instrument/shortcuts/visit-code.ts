/**
 * Emits the part of a shortcut that visits a block or the LDS, as `Bounds.visit` does. It first makes sure that the access
 * is quiet, and changes nothing until it has.
 */
import { type PointerCode, type Test, type Value, value } from '../../../gpu/instrument-contract.js';
import type { Transfer } from '../../../isa/ir/effects.js';
import { SITE_SHIFT } from '../races/details.js';
import {
  CellsWords,
  GroupWords,
  LATE_CLOCK,
  ShadowWords,
  SITE_WORDS,
  SiteWords,
  TILE_SHIFT,
  WaveWords,
} from '../records.js';
import { type AccessTraits, Use } from '../sites.js';
import { visitParts } from './defined-code.js';
import { Permit, type Permits } from './permits.js';
import type { Placed, RaceCode } from './race-code.js';
import { Shape, type Shapes } from './shapes.js';
import { eachPiece, Piece, Sharing, Tiling, type Tilings, tilingKey } from './tilings.js';
import type { WaveCode } from './wave-code.js';

/** All shortcuts share these. The numbers are pointers. */
export interface Parts {
  readonly arena: number;
  /** The records of the sites, and a tiling of one piece, whose words are for a shortcut to set. */
  readonly sites: number;
  readonly onePiece: number;
  readonly permits: Permits;
  readonly shapes: Shapes;
  readonly tilings: Tilings;
  readonly tracksDefinedness: boolean;
  /** It returns undefined unless races are looked for. */
  races(isLocal: boolean): RaceCode | undefined;
}

export interface Variant {
  readonly kind: Transfer['kind'];
  readonly bytes: number;
  readonly update: AccessTraits['update'];
}

/** These are the lanes of an access, whose bytes lie from the offset `start` up to `end`. */
export interface Lanes {
  readonly permit: Value;
  readonly mask: Value;
  readonly firstLane: Value;
  readonly shape: Value;
  readonly start: Value;
  readonly end: Value;
  /** The first lane's bytes lie this far from `start`. */
  readonly firstDistance: Value;
  readonly isUniform: Test;
  /** It returns a pointer to the first row of a store's data. */
  data(): Value;
  readonly isScalar: boolean;
}

export class VisitCode {
  private readonly placed: Placed;
  private readonly site: Value;
  private readonly firstOffset: Value;

  constructor(
    private readonly code: PointerCode,
    private readonly parts: Parts,
    private readonly variant: Variant,
    private readonly wave: WaveCode,
    private readonly lanes: Lanes,
    private readonly isLocal: boolean,
  ) {
    const { permit, start } = lanes;
    const { group, state } = wave;
    this.placed = {
      shadow: code.let(isLocal ? group.long(GroupWords.local) : permit.long(Permit.shadow)),
      group,
      tiling: this.findTiling(),
      firstTile: code.let(start.shr(TILE_SHIFT + 2)),
      serial: code.let(state.word(WaveWords.serial)),
    };
    this.site = code.let(value(parts.sites).at(permit.word(Permit.site).mul(SITE_WORDS)));
    this.firstOffset = code.let(start.add(lanes.firstDistance));
  }

  emit(): void {
    const { code, parts, isLocal } = this;
    const { state } = this.wave;
    const { permit } = this.lanes;
    const races = parts.races(isLocal);
    if (races) this.requireNoRace(races);
    if (parts.tracksDefinedness) this.visitDefinedBits();
    if (races) this.record(races);
    code.store('word', state, WaveWords.lastSite, permit.word(Permit.site).add(1));
    code.store('word', state, WaveWords.lastWasLocal, Number(isLocal));
    code.store('word', state, WaveWords.lastLane, this.lanes.firstLane);
    code.store('long', state, WaveWords.lastAddress, this.firstOffset.add(isLocal ? 0 : permit.long(Permit.origin)));
  }

  private findTiling(): Value {
    const { code, variant } = this;
    const { permit, shape, start, isScalar } = this.lanes;
    const inLanes = variant.kind === 'store' ? Sharing.write : Sharing.read;
    const sharing = isScalar ? Sharing.scalar : inLanes;
    const key = code.let(tilingKey(start, variant.bytes, sharing));
    const tiling = code.let(permit.long(Permit.tiling));
    code.if(permit.long(Permit.shape).ne(shape).or(permit.word(Permit.tilingKey).ne(key)), () => {
      tiling.set(code.call(this.parts.tilings.find, shape, key));
      code.if(tiling.word(Tiling.isKept).ne(0), () => {
        code.store('long', permit, Permit.shape, shape);
        code.store('long', permit, Permit.tiling, tiling);
        code.store('word', permit, Permit.tilingKey, key);
      });
    });
    return tiling;
  }

  /** A store that declines after it has defined some words does no harm, since JavaScript then defines the same. */
  private visitDefinedBits(): void {
    const { code, variant, firstOffset } = this;
    const { shadow, tiling, firstTile } = this.placed;
    const whole = code.let(shadow.long(ShadowWords.whole));
    code.if(whole.ne(0), () => {
      const lacking = code.let(0);
      whole.set(whole.at(firstTile));
      eachPiece(code, tiling, (piece) => {
        const defined = code.let(whole.at(piece.word(Piece.tile)));
        if (variant.kind === 'store') code.store('word', defined, 0, defined.word().or(piece.word(Piece.covered)));
        lacking.set(lacking.or(piece.word(Piece.touched).without(defined.word())));
      });
      code.if(lacking.ne(0), () => visitParts(code, { ...variant, shadow, shape: this.lanes.shape, firstOffset }));
    });
  }

  /** Returns a mask of the 64ths of the LDS that the lanes lie in or between. */
  private slices(): Value {
    const { start, end } = this.lanes;
    const shift = this.placed.shadow.word(ShadowWords.sliceShift);
    return this.code.let(
      value(2)
        .shl(end.sub(1).shr(shift))
        .sub(value(1).shl(start.shr(shift))),
    );
  }

  /** The wave must not have loaded any of an access's words since its last barrier. */
  private requireUnread(races: RaceCode, placed: Placed): void {
    if (this.isLocal) races.drainFor(this.code, placed, this.slices(), true);
    races.requireUnread(this.code, placed);
  }

  private get cellsWritten(): number {
    return { load: ShadowWords.reads, store: ShadowWords.writes, atomic: ShadowWords.atomics }[this.variant.kind];
  }

  private requireNoRace(races: RaceCode): void {
    const { code, placed, isLocal } = this;
    const { kind } = this.variant;
    code.require(placed.shadow.long(this.cellsWritten + CellsWords.heads).ne(0));
    if (isLocal && kind !== 'load') races.drainFor(code, placed, this.slices(), false);
    if (kind === 'load') this.requirePlainLoad(races);
    else if (kind === 'store') this.requirePlainStore(races);
    else this.requirePlainUpdate(races);
    // A load that polls acquires from a store to any byte of its word.
    const byWords = this.lanes.permit.word(Permit.mayPoll);
    const decline = (): void => code.return(0);
    races.unlessOrdered(
      code,
      placed,
      ShadowWords.writes,
      byWords,
      kind === 'store' ? () => this.requireNoChange() : decline,
    );
    const requireOrder = (latest: number, older: number): void =>
      code.if(races.mayConflict(placed.shadow.at(latest), placed.group), () => {
        for (const cells of [latest, older]) races.unlessOrdered(code, placed, cells, byWords, decline);
      });
    if (kind !== 'load') requireOrder(ShadowWords.reads, ShadowWords.olderReads);
    if (kind !== 'atomic') requireOrder(ShadowWords.atomics, ShadowWords.olderAtomics);
  }

  /** The load must acquire nothing. */
  private requirePlainLoad(races: RaceCode): void {
    const { code } = this;
    const { shadow, group } = this.placed;
    const { permit } = this.lanes;
    code.if(permit.word(Permit.mayPoll).ne(0), () => {
      const hasNoAtomics = shadow.long(ShadowWords.atomics + CellsWords.heads).eq(0);
      const [writes, atomics] = [ShadowWords.writes, ShadowWords.atomics].map((kind) =>
        races.mayConflict(shadow.at(kind), group),
      );
      code.require(this.isLocal ? hasNoAtomics.or(writes.or(atomics).not()) : hasNoAtomics);
    });
  }

  /** The store must say nothing new about its site, and lanes that share a word must store the same. */
  private requirePlainStore(races: RaceCode): void {
    const { code, placed, wave, firstOffset } = this;
    const { tiling } = placed;
    const { bytes } = this.variant;
    code.require(wave.state.word(WaveWords.mayStore).ne(0).and(tiling.word(Tiling.overlaps).eq(0)));
    code.if(this.site.word(SiteWords.use).has(Use.updates).not(), () => {
      const onePiece = value(this.parts.onePiece);
      code.store('word', onePiece, Tiling.pieces + Piece.touched, value(1).shl(firstOffset.shr(2).and(31)));
      const firstWord = { ...placed, tiling: onePiece, firstTile: firstOffset.shr(TILE_SHIFT + 2) };
      this.requireUnread(races, firstWord);
    });
    code.if(tiling.long(Tiling.twins).ne(0), () => {
      this.requireUnread(races, placed);
      const data = code.let(this.lanes.data());
      code.eachBit(tiling.long(Tiling.twins), (lane) => {
        const [own, other] = [lane, tiling.add(lane).at(Tiling.twinOf).byte()].map((each) => code.let(data.at(each)));
        for (let word = 0; word * 4 < bytes; word++) {
          const differing = own.word(word * wave.size).xor(other.word(word * wave.size));
          code.require(differing.and(2 ** (8 * Math.min(bytes, 4)) - 1).eq(0));
        }
      });
    });
  }

  /** Two stores of one value are no race. */
  private requireNoChange(): void {
    const { code, wave } = this;
    const { bytes } = this.variant;
    const { mask, shape } = this.lanes;
    const data = code.let(this.lanes.data());
    code.eachBit(mask, (lane) => {
      const memory = code.let(this.memory.add(this.firstOffset).add(shape.at(lane).word(Shape.distances).signedWord()));
      for (let word = 0; word * 4 < bytes; word++) {
        const held = bytes === 1 ? memory.byte() : bytes === 2 ? memory.half() : memory.word(word);
        code.require(
          held.eq(
            data
              .at(lane)
              .word(word * wave.size)
              .and(2 ** (8 * Math.min(bytes, 4)) - 1),
          ),
        );
      }
    });
  }

  /** This points to the data at the shadow's start. */
  private get memory(): Value {
    return this.isLocal
      ? this.placed.group.word(GroupWords.localBase).add(this.parts.arena)
      : this.lanes.permit.long(Permit.data);
  }

  /** The atomic must release nothing, and no load may have seeded it. An exchange gets no shortcut at all. */
  private requirePlainUpdate(races: RaceCode): void {
    this.code.require(this.lanes.isUniform.not().and(this.placed.group.word(GroupWords.fenceClock).eq(0)));
    if (this.variant.update !== 'counts') this.requireUnread(races, this.placed);
  }

  private record(races: RaceCode): void {
    const { code, placed, site } = this;
    const { group, serial } = placed;
    const { kind } = this.variant;
    const clock = code.let(group.word(GroupWords.clock));
    clock.set(clock.add(1).or(clock.and(LATE_CLOCK)));
    const use = code.let(site.word(SiteWords.use).or(this.lanes.isUniform.select(0, Use.scatters)));
    code.store('word', group, GroupWords.clock, clock);
    if (kind !== 'store') use.set(use.or(this.noteRead(clock)));
    code.store('word', site, SiteWords.use, use);
    code.store('word', site, SiteWords.lastWave, serial);
    const stamp = clock.shl(32).or(serial);
    const details = this.lanes.permit.word(Permit.site).shl(SITE_SHIFT);
    if (this.isLocal && kind === 'load') races.log(code, placed, stamp, details, this.slices());
    else races.record(code, placed, this.cellsWritten, stamp, details);
  }

  /** Returns the bits of `Use` that the read shows. */
  private noteRead(clock: Value): Value {
    const { code, site, isLocal } = this;
    const { group, serial } = this.placed;
    const { state } = this.wave;
    const { permit } = this.lanes;
    const localBase = group.word(GroupWords.localBase);
    const arenaWordAt = (offset: Value): Value =>
      (isLocal ? localBase.shr(2) : permit.long(Permit.arenaWord)).add(offset.shr(2));
    const dataAt = (offset: Value): Value => this.memory.add(offset.and(-4)).word();
    const arenaWord = code.let(arenaWordAt(this.firstOffset));
    const isBack = site
      .word(SiteWords.lastWave)
      .eq(serial)
      .and(site.word(SiteWords.lastClock).gt(group.word(GroupWords.barrierClock)));
    const use = code.let(isBack.and(site.long(SiteWords.lastArenaWord).ne(arenaWord)).select(Use.strides, 0));
    code.if(state.word(WaveWords.lastSite).eq(permit.word(Permit.site).add(1)), () =>
      code.if(state.long(WaveWords.lastArenaWord).eq(arenaWord), () => {
        const change = this.variant.kind === 'load' ? Use.seesChange : 0;
        use.set(use.or(Use.repeats).or(dataAt(this.firstOffset).ne(state.word(WaveWords.lastValue)).select(change, 0)));
      }),
    );
    code.store('word', site, SiteWords.lastClock, clock);
    code.store('long', site, SiteWords.lastArenaWord, arenaWord);
    code.store('long', state, WaveWords.lastArenaWord, arenaWord);
    code.store('word', state, WaveWords.lastValue, dataAt(this.firstOffset));
    return use;
  }
}
