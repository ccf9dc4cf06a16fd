// Every opcode, and random values in every field, against llvm-mc.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { disassemble } from '../../dist/isa/disassemble.js';
import { withSettings } from '../../dist/isa/encodings/fields.js';
import { listOpcodes, sampleCode } from '../../dist/isa/list-opcodes.js';
import { findTarget, TARGETS } from '../../dist/isa/targets.js';
import { discover } from '../../scripts/opcodes/discover.ts';
import { llvmDisassemble } from '../../scripts/opcodes/llvm.ts';
import { LITERAL, Oracle } from '../../scripts/opcodes/probe.ts';
import { assertAgreement, decodeWords, INSTRUCTION_SETS, MODES } from './oracle.ts';

/** What LLVM prints although the target has no such thing, or in a way that we do not follow. */
const LLVM_QUIRKS = [
  /\/\*/, // its own complaints
  /src_flat_scratch_base/, // a register of gfx1250
  /:(25[6-9]|2[6-9]\d)\]/, // a tuple that runs past v255
  /^\w+ src_/, // a read-only result
  /^t?buffer.* 0x\w+ |_e64_dpp.*[ (|-]0x(bf80)?1234/, // a literal where the encoding has none
  /\|v\d+, vcc(_lo)?\|/, // a misplaced bar
  /^s_sendmsg\w* .*MSG_/, // graphics messages and ignored bits; real code covers the others
];

/** Keeps the encodings that LLVM reproduces bit for bit, so that no field was ignored. */
function askLlvm(target, waveSize, encodings) {
  return llvmDisassemble(target, waveSize, encodings).flatMap((answer, index) => {
    const words = encodings[index];
    if (!answer || answer.encoding.some((word, at) => word !== words[at])) return [];
    // On gfx950 it takes a literal for VOP3, which has none, and leaves it out of the encoding.
    if (answer.text.includes('0xbf801234') && !answer.encoding.includes(LITERAL)) return [];
    if (LLVM_QUIRKS.some((quirk) => quirk.test(answer.text))) return [];
    return [{ words, text: answer.text, dwords: answer.encoding.length, index }];
  });
}

function randomSource(seed) {
  const stream = fc.sample(fc.infiniteStream(fc.noBias(fc.nat(2 ** 30 - 1))), { seed, numRuns: 1 })[0];
  return (limit) => stream.next().value % limit;
}

/** Values past these crash LLVM. */
const FIELD_LIMITS = { dstSel: 7, src0Sel: 7, src1Sel: 7, dstUnused: 3 };

function randomEncoding(opcode, random) {
  const { format } = opcode;
  const anyValue = (field, limit = 2 ** field.positions.length) => [
    field,
    random(limit) >> (random(4) ? 0 : random(8)),
  ];
  const operands = opcode.operands
    .filter(({ slot }) => slot.field && random(4))
    .map(({ slot }) => anyValue(slot.field));
  const modifiers = Object.entries(format.modifiers)
    .filter(() => random(3) === 0)
    .map(([name, field]) => anyValue(field, FIELD_LIMITS[name]));
  const switches = (format.usualSettings ?? []).filter(() => random(4) === 0).map(([field]) => [field, 0]);
  const words = withSettings(sampleCode(opcode), [...switches, ...operands, ...modifiers]);
  return [...words.slice(0, format.dwords), LITERAL];
}

for (const target of INSTRUCTION_SETS) {
  test(`${target.name} has exactly the opcodes that LLVM has`, async () => {
    const found = [...(await discover(target, new Oracle(target, target.defaultWaveSize))).values()].flat();
    const listed = new Set(listOpcodes(target).map(({ opcode }) => `${opcode.format.name} ${opcode.number}`));
    assert.deepEqual(listed, new Set(found.map(({ probe, number }) => `${probe.format.name} ${number}`)));

    const encodings = found.map(({ probe }) => [...probe.words.slice(0, probe.format.dwords), LITERAL]);
    const cases = llvmDisassemble(target, target.defaultWaveSize, encodings).map(({ text, encoding }, index) => ({
      words: encodings[index],
      text: text.replace(/\/\*.*?\*\//g, ''),
      dwords: encoding.length,
    }));
    assertAgreement(target, target.defaultWaveSize, cases);
  });
}

for (const { target, waveSize } of MODES) {
  test(`${target.name} wave${waveSize} agrees with LLVM on random fields`, () => {
    const random = randomSource(waveSize);
    const encodings = listOpcodes(target, waveSize).flatMap(({ opcode }) =>
      Array.from({ length: opcode.name.startsWith('v_') ? 3 : 8 }, () => randomEncoding(opcode, random)),
    );
    const cases = askLlvm(target, waveSize, encodings);
    assert.ok(cases.length > encodings.length / 3, `LLVM took only ${cases.length} of ${encodings.length}`);
    assertAgreement(target, waveSize, cases);
  });
}

test('literals agree with LLVM, even where an inline constant has their value', () => {
  const literals = [0, 1, 64, 65, 0x3800, 0x3f800000, 0x3e22f983, 0x7fc00000, 0xfffffff0, 0xffffffef];
  const names =
    /^(s_mov_b(32|64)|s_setreg_imm32_b32|v_(add_f32|add_f16|add_u16|fmaak_f32|(dual_)?fmamk_f32|madak_f32))$/;
  for (const target of INSTRUCTION_SETS) {
    const encodings = listOpcodes(target)
      .filter(({ name, extension, opcode }) => names.test(name) && !extension && opcode.format.takesLiteral)
      .flatMap(({ opcode }) => {
        const field = opcode.format.slots.src0?.field;
        const words = withSettings(sampleCode(opcode), field ? [[field, 255]] : []).slice(0, opcode.format.dwords);
        return literals.map((literal) => [...words, literal]);
      });
    const cases = askLlvm(target, target.defaultWaveSize, encodings);
    assert.ok(cases.length > 40);
    assertAgreement(target, target.defaultWaveSize, cases);
  }
});

test('any bits decode to an instruction or to nothing, and print', () => {
  const dwords = fc.array(fc.noBias(fc.nat(2 ** 32 - 1)), { maxLength: 5 });
  const property = fc.property(fc.constantFrom(...MODES), dwords, ({ target, waveSize }, words) => {
    const instruction = decodeWords(target, waveSize, words);
    assert.ok(!instruction || instruction.size <= 4 * words.length);
    assert.doesNotMatch(disassemble(instruction), /undefined|NaN/);
  });
  fc.assert(property, { seed: 1, numRuns: 30_000 });
});

function sampleTexts(target, name) {
  const samples = listOpcodes(target).map(({ opcode }) => [
    ...sampleCode(opcode).slice(0, opcode.format.dwords),
    LITERAL,
  ]);
  return llvmDisassemble({ ...target, name }, target.defaultWaveSize, samples).map((answer) => answer?.text);
}

test('every chip reads the opcodes of its instruction set alike', () => {
  for (const set of INSTRUCTION_SETS) {
    const expected = sampleTexts(set, set.name);
    assert.ok(expected.filter(Boolean).length > 1000, set.name);
    for (const chip of TARGETS.filter((target) => target !== set && target.instructionSet === set.name)) {
      assert.deepEqual(sampleTexts(set, chip.name), expected, chip.name);
    }
  }
});

test('a generic target lacks some opcodes, but gives none another meaning', () => {
  const generics = {
    'gfx9-generic': 'gfx906',
    'gfx9-4-generic': 'gfx942',
    'gfx10-3-generic': 'gfx1030',
    'gfx11-generic': 'gfx1100',
    'gfx12-generic': 'gfx1201',
  };
  for (const [generic, chip] of Object.entries(generics)) {
    const [texts, expected] = [generic, chip].map((name) => sampleTexts(findTarget(chip), name));
    assert.ok(texts.filter(Boolean).length > 1000, generic);
    assert.deepEqual(
      texts.filter((text, index) => text && text !== expected[index]),
      [],
    );
  }
});
