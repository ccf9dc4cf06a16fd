/** Does to a shadow's `DefinedBits` what uninitialized/bit-mover.ts does, for an access that moves only defined bits. */
import { lazy } from '../../../common/collections.js';
import { type Callee, type PointerCode, routine, type Value, value } from '../../../gpu/instrument-contract.js';
import type { Transfer } from '../../../isa/ir/effects.js';
import type { WaveSize } from '../../../isa/targets.js';
import { ShadowWords, TILE_SHIFT, TILE_WORDS } from '../records.js';
import { Shape } from './shapes.js';

/** This is an access to a shadow that has `DefinedBits`. The first lane's bytes begin at `firstOffset`. */
export interface DefinedAccess {
  readonly kind: Transfer['kind'];
  readonly bytes: number;
  readonly shadow: Value;
  readonly shape: Value;
  readonly firstOffset: Value;
  /** In scratch, this many lanes are interleaved word by word. */
  readonly interleaved?: WaveSize;
}

const ALL_BITS = 2 ** 32 - 1;

/** `body` gets each word that a lane reaches, unless it is wholly defined, with the mask of the bits that it reaches. */
type PartBody = (whole: Value, bit: Value, part: Value, bits: Value) => void;

/** The routine returns 1, unless `body` makes it return 0, or the shadow has no table for the words that are not whole. */
function overParts(title: string, body: (code: PointerCode) => PartBody): () => Callee {
  return lazy(() =>
    routine(title, (code, shadow, shape, firstOffset, bytes, interleaved) => {
      const parts = code.let(shadow.long(ShadowWords.parts));
      code.require(parts.ne(0));
      code.eachBit(shape.long(Shape.lanes), (lane) => {
        const at = code.let(firstOffset.add(shape.at(lane).word(Shape.distances).signedWord()));
        const stop = code.let(at.add(bytes));
        code.repeat(() => {
          const word = code.let(interleaved.eq(0).select(at.shr(2), at.shr(2).mul(interleaved).add(lane)));
          const whole = code.let(shadow.long(ShadowWords.whole).at(word.shr(TILE_SHIFT)));
          const bit = code.let(value(1).shl(word.and(TILE_WORDS - 1)));
          const length = stop.sub(at).lt(4).select(stop.sub(at), 4);
          const bits = value(1).shl(length.shl(3)).sub(1).shl(at.and(3).shl(3)).lowWord();
          code.if(whole.word().has(bit).not(), () => body(code)(whole, bit, code.let(parts.at(word)), code.let(bits)));
          at.set(at.or(3).add(1));
          return at.lt(stop);
        });
      });
      code.return(1);
    }),
  );
}

const findsDefined = overParts(
  'findsDefined',
  (code) => (_whole, _bit, part, bits) => code.require(bits.without(part.word()).eq(0)),
);

const define = overParts(
  'define',
  (code) => (whole, bit, part, bits) =>
    code.if(
      part.word().or(bits).eq(ALL_BITS),
      () => code.store('word', whole, 0, whole.word().or(bit)),
      () => code.store('word', part, 0, part.word().or(bits)),
    ),
);

/**
 * Goes lane by lane through an access that reaches words which are not wholly defined. It returns 0 from the routine unless
 * a store has defined its bytes, or any other access has found its own defined.
 */
export function visitParts(
  code: PointerCode,
  { kind, bytes, shadow, shape, firstOffset, interleaved }: DefinedAccess,
): void {
  const visit = kind === 'store' ? define() : findsDefined();
  code.require(code.call(visit, shadow, shape, firstOffset, bytes, interleaved ?? 0).ne(0));
}
