// llvm-mc as an oracle for batches of instructions.
import { spawnSync } from 'node:child_process';
import type { Target, WaveSize } from '../../src/isa/targets.js';

export interface Disassembly {
  readonly text: string;
  /** What the text assembles to, in dwords. It differs from the input where LLVM ignores some bits. */
  readonly encoding: readonly number[];
}

/** `s_nop 0x7777` on every target. */
const SEPARATOR = '[0x77 0x77 0x80 0xbf]';
const SEPARATOR_TEXT = /^\ts_nop 0x7777 .*\n/m;

/** More instructions than fit in LLVM's output buffer. */
const BUFFERED_AT_MOST = 128;

/** Without true16, LLVM ignores the bits that pick a register's half on gfx12. */
export function llvmFeatures(target: Target, waveSize: WaveSize): string {
  return [`+wavefrontsize${waveSize}`, ...(target.hasTrue16 ? ['+real-true16'] : [])].join();
}

function parse(output: string): Disassembly | undefined {
  const match = /^\s*(.*?)\s*; encoding: \[(.*)\]/.exec(output);
  if (!match) return undefined;
  const bytes = Uint8Array.from(match[2].split(','), Number);
  return { text: match[1], encoding: [...new Uint32Array(bytes.buffer, 0, bytes.length >> 2)] };
}

function runLlvm(
  target: Target,
  waveSize: WaveSize,
  instructions: readonly (readonly number[])[],
  separators: number,
): { answers: (Disassembly | undefined)[]; crashed: boolean } {
  const lines = instructions.map((words) => `[${new Uint8Array(Uint32Array.from(words).buffer)}]`);
  const options = [`-mcpu=${target.name}`, `-mattr=${llvmFeatures(target, waveSize)}`];
  const result = spawnSync('llvm-mc-22', ['-triple=amdgcn', ...options, '--disassemble', '--show-encoding'], {
    input: lines.map((line) => `${line}${SEPARATOR.repeat(separators)}\n`).join(''),
    stdio: ['pipe', 'pipe', 'ignore'],
    encoding: 'latin1',
    maxBuffer: 1 << 28,
    env: { ...process.env, LLVM_DISABLE_SYMBOLIZATION: '1' },
  });
  if (result.error) throw result.error;
  const parts = result.stdout.split(SEPARATOR_TEXT).slice(0, -1);
  return { answers: parts.filter((_, index) => index % separators === 0).map(parse), crashed: result.signal !== null };
}

/** The first instruction of each list of dwords, or undefined where LLVM refuses it. */
export function llvmDisassemble(
  target: Target,
  waveSize: WaveSize,
  instructions: readonly (readonly number[])[],
): (Disassembly | undefined)[] {
  let answers: (Disassembly | undefined)[] = [];
  while (answers.length < instructions.length) {
    const bulk = runLlvm(target, waveSize, instructions.slice(answers.length), 1);
    answers = answers.concat(bulk.answers);
    if (!bulk.crashed) break;
    // Some illegal encodings crash LLVM, and its last buffer of output is lost. With padding, no answer is in that.
    const suspects = instructions.slice(answers.length, answers.length + BUFFERED_AT_MOST);
    const padded = runLlvm(target, waveSize, suspects, BUFFERED_AT_MOST);
    answers = answers.concat(padded.answers, padded.crashed ? [undefined] : []);
  }
  return answers;
}
