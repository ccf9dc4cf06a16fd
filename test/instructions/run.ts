import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { wavebreak } from '../support/cli.ts';
import { buildKernel, generatedSource } from '../support/toolchain.ts';
import type { Case } from './case.ts';
import { kernelOf, linesOf, type Machine } from './kernel.ts';

export const nameOf = ({ target, waveSize }: Machine) => `${target} wave${waveSize}`;

function assemble(text: string, { target, waveSize }: Machine): Promise<string> {
  const flags = waveSize === 64 ? ['-mwavefrontsize64'] : [];
  return buildKernel(generatedSource('cases.s', text), {
    target,
    toolchain: target === 'gfx950' ? 'latest' : 'newer',
    flags,
  });
}

/** The cases that this machine has the instructions for, as the assembler judges it. */
export async function casesFor(cases: readonly Case[], machine: Machine): Promise<Case[]> {
  const wanted = cases.filter(({ only }) => only?.test(nameOf(machine)) ?? true);
  const lines = wanted.flatMap((each) => linesOf(each, machine).map((text) => ({ each, text })));
  const errors = await assemble(lines.map(({ text }) => `${text}\n`).join(''), machine).then(
    () => '',
    (error) => error.stderr,
  );
  const refused = new Set([...errors.matchAll(/cases\.s:(\d+):\d+: error/g)].map(([, line]) => lines[line - 1].each));
  return wanted.filter((each) => !refused.has(each));
}

export function npyOf(words: Uint32Array): Buffer {
  const header = `${`{'descr': '<u4', 'fortran_order': False, 'shape': (${words.length},), }`.padEnd(117)}\n`;
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}`, 'latin1'), Buffer.from(words.buffer)]);
}

async function launch(codeObject: string, groups: number, { waveSize }: Machine, words: Uint32Array) {
  const folder = mkdtempSync(join(tmpdir(), 'wavebreak-test-'));
  try {
    const [input, output] = [join(folder, 'in.npy'), join(folder, 'out.bin')];
    writeFileSync(input, npyOf(words));
    const shape = ['--kernel', 'cases', '--grid', String(groups), '--block', String(waveSize)];
    const { status, stderr } = await wavebreak([
      ...['run', '--jobs', '1'],
      codeObject,
      ...shape,
      '--arg',
      `@${input}`,
      '--save',
      `0=${output}`,
    ]);
    return { stderr, after: status === 0 ? new Uint32Array(new Uint8Array(readFileSync(output)).buffer) : undefined };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** One line for each case that gives a wrong result or stops the kernel. */
export async function failuresOf(cases: readonly Case[], machine: Machine): Promise<string[]> {
  const { assembly, words, results } = kernelOf(cases, machine);
  const { stderr, after } = await launch(await assemble(assembly, machine), cases.length, machine, words);
  if (!after) {
    const line = /cases\.s:(\d+)/.exec(stderr)?.[1];
    const culprit = /^\.Lafter(\d+):/m.exec(assembly.split('\n').slice(Number(line)).join('\n'))?.[1];
    if (!line || !culprit) return [stderr];
    const others = await failuresOf(cases.toSpliced(Number(culprit), 1), machine);
    return [`${cases[culprit].text}: ${stderr.split('\n')[0]}`, ...others];
  }
  const hex = (word) => `0x${word.toString(16).padStart(8, '0')}`;
  return results.flatMap((rows, number) =>
    rows
      .flatMap(({ name, start, expected }) => {
        const lane = expected.findIndex((word, index) => word !== after[start + index]);
        if (lane < 0) return [];
        return `${cases[number].text}: ${name} of lane ${lane} is ${hex(after[start + lane])}, not ${hex(expected[lane])}`;
      })
      .slice(0, 1),
  );
}
