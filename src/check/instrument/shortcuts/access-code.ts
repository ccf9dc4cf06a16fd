/**
 * Emits the shortcut of a memory access. It follows access-probes.ts and bounds.ts, up to the point where the lanes are
 * known to lie within their permit, and visit-code.ts goes on from there.
 */

import { type PointerCode, type Value, value } from '../../../gpu/instrument-contract.js';
import type { LaneAccess } from '../../../isa/ir/effects.js';
import { FIRST_NEGATIVE_OFFSET, POINTER_RECORDS } from '../../../isa/semantics/buffer-descriptor.js';
import type { Target, WaveSize } from '../../../isa/targets.js';
import { GroupWords, ShadowWords, TILE_SHIFT, WaveWords } from '../records.js';
import { shadowRow } from '../shadow-registers.js';
import { visitParts } from './defined-code.js';
import { Permit, Region } from './permits.js';
import { Shape } from './shapes.js';
import { type Lanes, type Parts, type Variant, VisitCode } from './visit-code.js';
import { WaveCode } from './wave-code.js';

/** One routine serves all instructions that agree in these. */
export interface AccessVariant extends Variant {
  readonly size: WaveSize;
  /** It is undefined for a scalar load. */
  readonly space: LaneAccess['space'] | undefined;
  readonly offsetWords: number;
  readonly hasDescriptor: boolean;
  /** The scalar register of its mask. */
  readonly mask: number;
  readonly holdsUndefined: boolean;
}

/** These are the routine's parameters. Rows are numbers of registers, which are scalar for a scalar load's data. */
export interface AccessOperands {
  readonly record: Value;
  readonly low: Value;
  readonly high: Value;
  readonly point: Value;
  /** These three rows are 10 bits each: those of the offsets, the data and the result. */
  readonly rows: Value;
  /** A buffer's descriptor is in the scalar registers from the low 8 bits on, and the rest is its immediate offset. */
  readonly buffer: Value;
}

export const ROW_BITS = 10;
export const DESCRIPTOR_BITS = 8;

/** JavaScript may check lanes that lie further apart one by one. */
const LONGEST_SPREAD = 2 ** 28;

const LARGEST_WORD = 2 ** 32 - 1;
const RAW_RANGE_MODE = 3;

export class AccessCode {
  private readonly wave: WaveCode;
  private readonly words: number;

  constructor(
    private readonly code: PointerCode,
    private readonly parts: Parts,
    private readonly target: Target,
    private readonly variant: AccessVariant,
    private readonly operands: AccessOperands,
  ) {
    this.wave = new WaveCode(code, parts.arena, variant.size, operands.record);
    this.words = Math.ceil(variant.bytes / 4);
  }

  emit(): void {
    const { code, wave, variant, operands } = this;
    const { scalars, layout, rows } = wave;
    const lanes = variant.space ? code.let(rows.maskAt(scalars, variant.mask)) : value(1);
    code.store('long', scalars, layout.kept, lanes);
    code.if(lanes.eq(0), () => code.return(1));
    if (variant.holdsUndefined) this.requireDefinedOperands(lanes);
    const base = operands.high.shl(32).or(operands.low);
    if (!variant.hasDescriptor) this.place(lanes, base, variant.space);
    else {
      code.if(
        operands.high.eq(0),
        () => this.place(lanes, base, variant.space),
        () => this.placeInBuffer(lanes),
      );
    }
    if (variant.holdsUndefined && variant.kind !== 'store') this.defineResult(lanes);
    code.return(1);
  }

  private rowNumber(place: number): Value {
    return this.operands.rows.shr(place * ROW_BITS).and(2 ** ROW_BITS - 1);
  }

  /** The first words of the arena are never written. */
  private get offsets(): Value {
    return this.variant.offsetWords > 0 ? this.wave.rowAt(this.rowNumber(0)) : value(this.parts.arena);
  }

  private shadowOfRow(place: number): Value {
    return this.code.let(this.wave.rowAt(this.rowNumber(place).add(shadowRow(0))));
  }

  private requireDefinedOperands(lanes: Value): void {
    const { code, wave } = this;
    const { offsetWords, kind, bytes } = this.variant;
    code.require(wave.scalars.long(wave.layout.used).eq(0));
    if (offsetWords > 0) code.require(wave.rows.anySet(this.shadowOfRow(0), offsetWords, lanes).not());
    const bits = bytes < 4 ? 2 ** (8 * bytes) - 1 : -1;
    if (kind !== 'load') code.require(wave.rows.anySet(this.shadowOfRow(1), this.words, lanes, bits).not());
  }

  private defineResult(lanes: Value): void {
    const { code, words } = this;
    const { scalars, layout, rows } = this.wave;
    const clear = (table: number): void => {
      for (let word = 0; word < words; word++) code.store('word', scalars.at(this.rowNumber(2)), table + word, 0);
    };
    if (this.variant.space) {
      rows.clear(this.shadowOfRow(2), words, lanes);
      code.if(rows.maskAt(scalars, layout.everOn).without(lanes).eq(0), () => clear(layout.rowOrigins));
    } else {
      clear(layout.scalarShadows);
      clear(layout.scalarOrigins);
    }
  }

  /** This knows only raw buffers, by the rules of `bufferElement`. Lanes that they cut off or short are not checked. */
  private placeInBuffer(lanes: Value): void {
    const { code, wave, variant, operands, target } = this;
    code.require(value(Number(variant.kind === 'atomic')).eq(0));
    const descriptor = code.let(wave.scalars.at(operands.buffer.and(2 ** DESCRIPTOR_BITS - 1)));
    const immediate = code.let(operands.buffer.shr(DESCRIPTOR_BITS));
    const offsets = code.let(this.offsets);
    code.require(descriptor.word(1).shr(30).eq(0));
    if (target.hasBufferRangeModes) code.require(descriptor.word(3).shr(28).and(3).eq(RAW_RANGE_MODE));
    const records = descriptor.word(2).sub(target.hasBufferRangeModes ? operands.low : 0);
    const limit = code.let(records.sub(immediate).sub(variant.bytes));
    const inRange = code.let(limit.lt(0).select(0, wave.rows.upTo(offsets, limit).and(lanes)));
    // The sum of a lane's offset and the instruction's wraps, and a negative offset from a pointer is a finding.
    const highest = descriptor
      .word(2)
      .eq(POINTER_RECORDS)
      .select(FIRST_NEGATIVE_OFFSET - 1, LARGEST_WORD)
      .sub(immediate);
    code.if(inRange.ne(lanes), () => code.require(lanes.without(wave.rows.upTo(offsets, highest)).eq(0)));
    const base = descriptor
      .long()
      .and(2 ** 48 - 1)
      .add(operands.low)
      .add(immediate);
    code.if(inRange.ne(0), () => this.place(inRange, base, 'global'));
  }

  private place(mask: Value, base: Value, space: AccessVariant['space']): void {
    const { code, wave, variant, parts } = this;
    const permit = parts.permits.require(code, this.operands.point, wave.context);
    const row = code.let(this.offsets);
    const firstLane = code.let(mask.lowestBit());
    const first = space ? code.let(row.at(firstLane).word()) : value(0);
    const guess = permit.long(Permit.shape);
    const shape = space ? parts.shapes.find(code, wave.rows, row, mask, first, guess) : code.let(parts.shapes.scalar);

    // Offsets into the LDS and scratch that are just below zero lie next to those just above.
    const wraps = space === 'local' || space === 'private';
    const firstDistance = code.let(value(0).sub(shape.word(Shape.least).signedWord()));
    const spread = code.let(shape.word(Shape.greatest).add(firstDistance));
    const least = code.let((wraps ? first.xor(2 ** 31) : first).sub(firstDistance));
    code.require(least.ge(0).and(least.add(spread).le(LARGEST_WORD)).and(spread.lt(LONGEST_SPREAD)));
    const address = code.let(
      wraps
        ? base
            .add(least)
            .xor(2 ** 31)
            .lowWord()
        : base.add(least),
    );
    if (variant.offsetWords === 2) {
      const highs = code.let(row.at(variant.size));
      const high = code.let(highs.at(firstLane).word());
      code.require(wave.rows.anyDiffers(highs, mask, high).not());
      address.set(address.add(high.shl(32)));
    }
    const start = code.let(address.sub(permit.long(Permit.origin)));
    const end = code.let(start.add(spread).add(variant.bytes));
    code.require(start.ltU(2 ** 48));

    const isUniform = shape.word(Shape.bits).eq(0);
    const data = (): Value => wave.rowAt(this.rowNumber(1));
    this.visit({ permit, mask, firstLane, shape, start, end, firstDistance, isUniform, data, isScalar: !space }, space);
  }

  private visit(lanes: Lanes, space: AccessVariant['space']): void {
    const { code, wave, variant, parts } = this;
    const { permit, start, end } = lanes;
    const requireWithin = (base: Value | number): void =>
      code.require(
        start
          .sub(base)
          .ge(permit.long(Permit.start))
          .and(end.sub(base).le(permit.long(Permit.end))),
      );
    const requireRun = (): void =>
      code.if(permit.word(Permit.run).ne(0), () =>
        code.require(permit.word(Permit.run).eq(wave.group.word(GroupWords.run))),
      );
    const visits = {
      block: () => {
        requireRun();
        new VisitCode(code, parts, variant, wave, lanes, false).emit();
      },
      local: () => {
        code.require(end.le(wave.group.word(GroupWords.localBytes)));
        new VisitCode(code, parts, variant, wave, lanes, true).emit();
      },
      private: () => this.visitPrivate(lanes),
      unshadowed: requireRun,
    };
    const isGlobal = space !== 'local' && space !== 'private';
    const regions = {
      block: isGlobal,
      unshadowed: isGlobal && variant.kind === 'load',
      local: space === 'local' || space === 'generic',
      private: space === 'private' || space === 'generic',
    };
    code.block((leaveIf) => {
      for (const name of (Object.keys(regions) as (keyof typeof Region)[]).filter((each) => regions[each])) {
        code.if(permit.word(Permit.region).eq(Region[name]), () => {
          requireWithin(name === 'private' ? wave.state.word(WaveWords.frameBase) : 0);
          visits[name]();
          leaveIf(value(0).eq(0));
        });
      }
      code.return(0);
    });
  }

  /** Lanes are interleaved in scratch, so one word of all of them is one tile or two. */
  private visitPrivate({ mask, shape, start, end, firstDistance }: Lanes): void {
    const { code, variant } = this;
    const { state } = this.wave;
    const { kind, bytes, size } = variant;
    code.require(end.le(state.word(WaveWords.privateBytes)));
    if (!this.parts.tracksDefinedness) return;
    const shadow = code.let(state.long(WaveWords.scratch));
    code.require(shadow.ne(0));
    const whole = code.let(shadow.long(ShadowWords.whole));
    /** `body` gets a pointer to the mask of the lanes in which a word is defined, and lanes that reach the word. */
    const eachWord = (body: (defined: Value, lanes: Value) => void): void => {
      const from = (offset: Value, lanes: Value): void => {
        const word = code.let(offset.shr(2));
        code.repeat(() => {
          body(code.let(whole.at(word.mul(size >> TILE_SHIFT))), lanes);
          word.set(word.add(1));
          return word.shl(2).lt(offset.add(bytes));
        });
      };
      code.if(
        shape.word(Shape.bits).eq(0),
        () => from(start, mask),
        () =>
          code.eachBit(mask, (lane) => {
            const offset = start.add(firstDistance).add(shape.at(lane).word(Shape.distances).signedWord());
            from(code.let(offset), code.let(value(1).shl(lane)));
          }),
      );
    };
    const definedAt = (pointer: Value): Value => this.wave.rows.maskAt(pointer, 0);
    const requireDefined = (): void => {
      const lacking = code.let(0);
      eachWord((defined, lanes) => lacking.set(lacking.or(lanes.without(definedAt(defined)))));
      const firstOffset = start.add(firstDistance);
      code.if(lacking.ne(0), () => visitParts(code, { kind, bytes, shadow, shape, firstOffset, interleaved: size }));
    };
    const define = (): void =>
      eachWord((defined, lanes) => code.store(size === 64 ? 'long' : 'word', defined, 0, definedAt(defined).or(lanes)));
    if (kind === 'store' && bytes >= 4) code.if(shape.word(Shape.bits).or(start).has(3), requireDefined, define);
    else requireDefined();
    if (kind === 'load') return;
    const top = code.let(end.add(3).shr(2));
    code.if(top.gt(state.word(WaveWords.scratchTop)), () => code.store('word', state, WaveWords.scratchTop, top));
  }
}
