/** The registers of the wave in focus. A host thread's are gdb's. */

import { findTarget, TARGETS } from '../isa/targets.js';
import type { Context } from '../session/context.js';
import {
  absenceOf,
  LARGEST_WAVE,
  REGISTER_GROUPS,
  registersOf,
  registerValue,
} from '../session/expressions/registers.js';
import type { RegisterText } from '../session/inspection/register-listing.js';
import { registerTexts } from '../session/inspection/register-listing.js';
import { valueText } from '../source/values/format.js';
import type { FormatLetter } from '../source/values/model.js';
import { typeName } from '../source/values/type-names.js';
import { byteSize } from '../source/values/types.js';

export interface RegisterRow {
  readonly name: string;
  text(letter?: FormatLetter): string;
}

export const ARCHITECTURES: readonly string[] = TARGETS.map(({ name }) => name);

export function isArchitecture(name: string): boolean {
  return findTarget(name) !== undefined;
}

export class Registers {
  constructor(private readonly context: Context) {}

  /** Undefined unless a wave has the focus. A register's number is its place in this list. */
  all(): RegisterRow[] | undefined {
    const frame = this.context.focusedFrame();
    if (!frame) return undefined;
    const { store, settings, target } = this.context.evaluator.environment();
    return [...registersOf(frame.wave, target).values()]
      .filter(({ groups }) => groups)
      .map((register) => ({
        name: register.name,
        text(letter): string {
          const value = registerValue(register, frame, () => {});
          return value.contents ? valueText(store, value, settings, letter) : absenceOf(value);
        },
      }));
  }

  /** Each word is a register's name, with or without `$`, or a group's, or `all`. */
  named(words: readonly string[]): RegisterText[] {
    return registerTexts(this.context.evaluator.environment(), words);
  }

  /** The names of the groups, and of the registers under all their aliases. */
  names(): string[] {
    const wave = this.context.focusedWave()?.wave;
    return wave ? [...REGISTER_GROUPS, ...registersOf(wave, this.context.device?.target).keys()] : [];
  }

  /** The registers of the wave in focus, or those of the largest wave of an architecture. */
  layout(architecture?: string): { name: string; size: number; type: string }[] {
    const chosen = architecture === undefined ? undefined : findTarget(architecture);
    const largest = { ...LARGEST_WAVE, size: chosen?.defaultWaveSize ?? LARGEST_WAVE.size };
    const shape = (chosen ? undefined : this.context.focusedWave()?.wave) ?? largest;
    return [...registersOf(shape, chosen ?? this.context.device?.target).values()]
      .filter(({ groups }) => groups)
      .map(({ name, type }) => ({ name, size: byteSize(type), type: typeName(type) }));
  }
}
