// Images, exports and interpolation. The device runs none of them, so they are decoded as far as name and size.
import type { EncodingFamily } from '../targets.js';
import { bit, bits, type Field, join, prefix, type Setting } from './fields.js';
import type { Format } from './format.js';

const NO_OPCODE = join();

function graphics(name: string, digits: string, dwords: number, opcode: Field, rest: Partial<Format> = {}): Format {
  return { name, encoding: 'graphics', pattern: [prefix(digits)], dwords, opcode, slots: {}, modifiers: {}, ...rest };
}

/** Gathers take one channel, atomics one or two, and ray tracing all four with a short, unnormalized descriptor. */
function imageSettings(channels: Field, ...rayTracing: Field[]): Setting[] {
  return [[channels, 1], [channels, 3], [channels, 15], ...rayTracing.map((field): Setting => [field, 1])];
}

function image(opcode: Field, unnormalized: Field, extraDwords?: Field): Format {
  const rareSettings = imageSettings(bits(11, 8), unnormalized, bit(15));
  return graphics('mimg', '111100', 2, opcode, { rareSettings, extraDwords });
}

const SPLIT_OPCODE = join(bits(24, 18), bit(0));
const EXPORT = graphics('exp', '111110', 2, NO_OPCODE);
const INTERPOLATION = [
  graphics('vinterp', '11001101', 2, bits(22, 16)),
  graphics('ldsdir', '11001110', 1, bits(21, 20)),
];
const LONG_IMAGE = { rareSettings: imageSettings(bits(25, 22), bit(4)) };

export const GRAPHICS_FORMATS: Record<EncodingFamily, readonly Format[]> = {
  gcn: [
    image(SPLIT_OPCODE, bit(12)),
    graphics('exp', '110001', 2, NO_OPCODE),
    graphics('vintrp', '110101', 1, bits(17, 16)),
  ],
  rdna2: [image(SPLIT_OPCODE, bit(12), bits(2, 1)), EXPORT, graphics('vintrp', '110010', 1, bits(17, 16))],
  rdna3: [image(bits(25, 18), bit(7), bit(0)), EXPORT, ...INTERPOLATION],
  rdna4: [
    graphics('vimage', '110100', 3, bits(21, 14), LONG_IMAGE),
    graphics('vsample', '111001', 3, bits(21, 14), LONG_IMAGE),
    EXPORT,
    ...INTERPOLATION,
  ],
};
