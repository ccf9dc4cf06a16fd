import type { EncodingFamily } from '../targets.js';
import { bit, bits, prefix, signed } from './fields.js';
import type { Format, Slot, SlotContent } from './format.js';
import { nullCode, scalarRegister } from './operand-codes.js';
import { scalar, source } from './slots.js';

const sdst = scalar('dst', bits(22, 16));
const src0 = source(bits(7, 0));
const src1 = source(bits(15, 8));
const simm16 = bits(15, 0);
const immediate16: Slot = { role: 'simm16', field: simm16, read: () => 'off' };

function alu(
  encoding: Format['encoding'],
  digits: string,
  parts: Pick<Format, 'opcode' | 'slots'> & Partial<Format>,
): Format {
  return {
    name: encoding,
    encoding,
    pattern: [prefix(digits)],
    dwords: 1,
    takesLiteral: true,
    modifiers: {},
    ...parts,
  };
}

export const SCALAR_ALU_FORMATS: readonly Format[] = [
  alu('sop1', '101111101', { opcode: bits(15, 8), slots: { sdst, src0 } }),
  alu('sopc', '101111110', { opcode: bits(22, 16), slots: { src0, src1 } }),
  alu('sopp', '101111111', { opcode: bits(22, 16), slots: { simm16: immediate16 }, modifiers: { simm16 } }),
  alu('sopk', '1011', { opcode: bits(27, 23), slots: { sdst, simm16: immediate16 }, modifiers: { simm16 } }),
  alu('sop2', '10', { opcode: bits(29, 23), slots: { sdst, src0, src1 } }),
];

const sdata = scalar('data', bits(12, 6));
const sbase = scalar('sbase', bits(5, 0), 2);
const soffset = bits(63, 57);
const offset21 = signed(bits(52, 32));
const SMEM = { name: 'smem', encoding: 'smem', dwords: 2, opcode: bits(25, 18) } as const;

function gcnScalarMemory(): Format {
  const immediate = bit(17);
  const soffsetEnable = bit(14);
  const registerInOffset = bits(38, 32);
  const offsetRegister: Slot = {
    role: 'soffset',
    field: soffset,
    read({ architecture, words }): SlotContent {
      if (soffsetEnable.read(words)) return scalarRegister(architecture, soffset.read(words), 1);
      return immediate.read(words) ? 'off' : scalarRegister(architecture, registerInOffset.read(words), 1);
    },
  };
  return {
    ...SMEM,
    pattern: [prefix('110000')],
    slots: { sdata, sbase, soffset: offsetRegister },
    modifiers: { offset: offset21, glc: bit(16), hasOffset: immediate },
    offset: (words) => (immediate.read(words) ? offset21.read(words) : 0),
    returns: bit(16),
    usualSettings: [
      [immediate, 1],
      [soffsetEnable, 1],
    ],
  };
}

function rdnaScalarMemory(modifiers: Format['modifiers'], opcode = SMEM.opcode): Format {
  const offsetRegister: Slot = {
    role: 'soffset',
    field: soffset,
    read({ architecture, words }): SlotContent {
      const code = soffset.read(words);
      return code === nullCode(architecture) ? 'off' : scalarRegister(architecture, code, 1);
    },
  };
  return { ...SMEM, opcode, pattern: [prefix('111101')], slots: { sdata, sbase, soffset: offsetRegister }, modifiers };
}

export const SCALAR_MEMORY_FORMATS: Record<EncodingFamily, Format> = {
  gcn: gcnScalarMemory(),
  rdna2: rdnaScalarMemory({ offset: offset21, glc: bit(16), dlc: bit(14) }),
  rdna3: rdnaScalarMemory({ offset: offset21, glc: bit(14), dlc: bit(13) }),
  rdna4: rdnaScalarMemory(
    { offset: signed(bits(55, 32)), scope: bits(22, 21), temporalHint: bits(24, 23) },
    bits(18, 13),
  ),
};
