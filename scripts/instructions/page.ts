// The text of docs/instructions.md. Whether an instruction is missing is asked of its meaning.
import type { Instruction } from '../../src/isa/instruction.js';
import { listOpcodes } from '../../src/isa/list-opcodes.js';
import { meaningOf } from '../../src/isa/semantics/table.js';
import { TARGETS, type Target } from '../../src/isa/targets.js';
import { NOTES, type Note, type Status } from './notes.js';

const SETS = TARGETS.filter(({ name, instructionSet }) => name === instructionSet);

function stops(instruction: Instruction, target: Target): boolean {
  const phases = meaningOf(instruction, 0, { target, waveSize: target.defaultWaveSize, mode: 0, indexMode: 0 });
  return phases.some(({ action }) => action?.kind === 'service' && action.service.kind === 'unimplemented');
}

/** One entry for each of the target's mnemonics. An exact one has no note. */
function notesOf(target: Target): (Note | undefined)[] {
  const samples = listOpcodes(target);
  const stopping = new Set(samples.filter((sample) => stops(sample, target)).map(({ name }) => name));
  const names = [...new Set(samples.map(({ name }) => name))];
  return names.map((name) => {
    const note = NOTES.find(({ pattern }) => pattern.test(name));
    if (note?.status !== 'partial' && stopping.has(name) !== (note?.status === 'missing'))
      throw new Error(`scripts/instructions/notes.ts is wrong about whether ${target.name} runs ${name}`);
    return note;
  });
}

function table(first: string, last: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const heads = [first, ...SETS.map(({ name }) => name), ...last];
  const rule = ['---', ...SETS.map(() => '--:'), ...last.map(() => '---')];
  return [heads, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export function instructionsPage(): string {
  const notesByTarget = SETS.map(notesOf);
  const counts = (fits: (note: Note | undefined) => boolean): (number | string)[] =>
    notesByTarget.map((notes) => notes.filter(fits).length || '');
  const details = (status: Status, heading: string): string => {
    const notes = NOTES.filter((note) => note.status === status);
    const rows = notes.map((note) => [note.names, ...counts((other) => other === note), note.text]);
    return table('Instructions', [heading], rows);
  };
  const totals = [
    ['Exact', ...counts((note) => !note)],
    ['Approximate', ...counts((note) => note?.status === 'approximate')],
    ['In part', ...counts((note) => note?.status === 'partial')],
    ['Missing', ...counts((note) => note?.status === 'missing')],
  ];
  return `# Instructions

The tables count the mnemonics that LLVM 22 knows for each target. \`npx tsx scripts/instructions/write.ts\` writes this
page, and a test keeps it current.

${table('Mnemonics', [], totals)}

Exact means written to give the bits that IEEE 754 or AMD's ISA manual defines, under every rounding and denormal mode.
Where chips are known to differ from the manual, we follow the chips: \`src/isa/semantics/errata.ts\` lists each case.
[Testing](testing.md) says what results are compared with.

Arithmetic on a NaN returns the first operand that is one, made quiet. An invalid operation, such as zero times infinity,
returns the negative quiet NaN (\`0xffc00000\` as a float), even as the product in a multiply-add whose addend is NaN.

The exception flags follow IEEE 754, where a result is tiny if it is so after rounding. A result with \`clamp\` raises none, and
nor do matrix products, but for those of doubles on gfx942 and gfx950. A division raises what its steps raise.

Every instruction is complete before the next begins, so waits and hints do nothing. \`wavebreak check\` finds a missing wait.

## Approximate

${details('approximate', 'How')}

## In part

${details('partial', 'What runs')}

A wave stops with an error at any other use of these. So it does at the \`gds\` and \`tfe\` bits, at a swizzled buffer other
than scratch, and at a DPP control that the target lacks.

## Missing

A wave that reaches one of these stops, and wavebreak names the instruction.

${details('missing', 'Why')}
`;
}
