/** `info registers`. */

import { valueText } from '../../source/values/format.js';
import { asArray } from '../../source/values/types.js';
import type { Environment } from '../expressions/environment.js';
import { absenceOf, REGISTER_GROUPS, type Register, registersOf, registerValue } from '../expressions/registers.js';
import { inspectionErrors } from './errors.js';

export interface RegisterText {
  readonly name: string;
  readonly raw: string;
  /**
   * This is the value in the register's own type. Undefined for a vector register, and for one that a call has not
   * kept.
   */
  readonly natural?: string;
}

/** Each word is a register's name, with or without `$`, or a group's, or `all`. */
export function registerTexts(
  { place, settings, store, target, whyNoLane }: Environment,
  words: readonly string[],
): RegisterText[] {
  if (!place) throw whyNoLane ?? inspectionErrors.noRegisters();
  const registers = registersOf(place.activation.wave, target);
  const chosen = words.flatMap((word): Register[] => {
    const name = word.replace(/^\$/, '');
    const group = [...REGISTER_GROUPS, 'all' as const].find((each) => each.startsWith(name));
    const named = registers.get(name);
    if (named) return [named];
    if (!group || name === '') throw inspectionErrors.invalidRegister(name);
    return [...registers.values()].filter(({ groups }) => groups && (group === 'all' || groups.includes(group)));
  });
  return chosen.map((register) => {
    const value = registerValue(register, place.activation, () => {});
    if (!value.contents) return { name: register.name, raw: absenceOf(value) };
    const natural = asArray(value.type) ? undefined : valueText(store, value, settings);
    return { name: register.name, raw: valueText(store, value, settings, 'x'), natural };
  });
}
