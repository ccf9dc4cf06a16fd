// Asks LLVM about an instruction with some fields changed. Questions are batched, since each run of LLVM is slow.
import { type Setting, type Words, withSettings } from '../../src/isa/encodings/fields.js';
import type { Format } from '../../src/isa/encodings/format.js';
import type { Target, WaveSize } from '../../src/isa/targets.js';
import { llvmDisassemble } from './llvm.js';

/** Follows every probe. It is also an `s_nop`, so it does no harm where the instruction takes no literal. */
export const LITERAL = 0xbf801234;

interface Question {
  readonly dwords: readonly number[];
  answer(text: string | undefined): void;
}

export class Oracle {
  private pending: Question[] = [];

  constructor(
    private readonly target: Target,
    private readonly waveSize: WaveSize,
  ) {}

  ask(dwords: readonly number[]): Promise<string | undefined> {
    if (this.pending.length === 0) setImmediate(() => this.flush());
    return new Promise((answer) => this.pending.push({ dwords, answer }));
  }

  private flush(): void {
    const questions = this.pending;
    this.pending = [];
    const answers = llvmDisassemble(
      this.target,
      this.waveSize,
      questions.map(({ dwords }) => dwords),
    );
    for (const [index, question] of questions.entries()) question.answer(answers[index]?.text);
  }
}

export class Probe {
  constructor(
    readonly oracle: Oracle,
    readonly format: Format,
    readonly words: Words,
  ) {}

  with(...settings: Setting[]): Probe {
    return new Probe(this.oracle, this.format, withSettings(this.words, settings));
  }

  /** LLVM's text, of this format's half in a VOPD pair. */
  async text(literal = LITERAL): Promise<string | undefined> {
    const text = await this.oracle.ask([...this.words.slice(0, this.format.dwords), literal]);
    return text?.split(' :: ').at(this.format.partner ? 0 : -1);
  }
}

export function isClean(text: string | undefined): text is string {
  return text !== undefined && !text.includes('/*');
}

/** Splits at the commas outside brackets, and drops the mnemonic and LLVM's complaints. */
export function operandsOf(text = ''): string[] {
  const operands = text.replace(/\/\*.*?\*\//g, '').replace(/^\S+ ?/, '');
  return operands.split(/, (?![^(]*\))/).filter((operand) => operand !== '');
}
