// Images, exports and interpolation. The device runs none of them, so they are decoded as far as name and size.
import type { Architecture } from '../targets.js';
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

export function graphicsFormats({ generation }: Architecture): Format[] {
  const imageOpcode = join(bits(24, 18), bit(0));
  const rareSettings = imageSettings(bits(11, 8), bit(generation === 11 ? 7 : 12), bit(15));
  if (generation === 9) {
    return [
      graphics('mimg', '111100', 2, imageOpcode, { rareSettings }),
      graphics('exp', '110001', 2, NO_OPCODE),
      graphics('vintrp', '110101', 1, bits(17, 16)),
    ];
  }
  const exports = graphics('exp', '111110', 2, NO_OPCODE);
  if (generation === 10) {
    return [
      graphics('mimg', '111100', 2, imageOpcode, { rareSettings, extraDwords: bits(2, 1) }),
      exports,
      graphics('vintrp', '110010', 1, bits(17, 16)),
    ];
  }
  const interpolation = [
    graphics('vinterp', '11001101', 2, bits(22, 16)),
    graphics('ldsdir', '11001110', 1, bits(21, 20)),
  ];
  if (generation === 11) {
    return [
      graphics('mimg', '111100', 2, bits(25, 18), { rareSettings, extraDwords: bit(0) }),
      exports,
      ...interpolation,
    ];
  }
  const gfx12 = { rareSettings: imageSettings(bits(25, 22), bit(4)) };
  return [
    graphics('vimage', '110100', 3, bits(21, 14), gfx12),
    graphics('vsample', '111001', 3, bits(21, 14), gfx12),
    exports,
    ...interpolation,
  ];
}
