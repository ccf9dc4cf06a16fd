/** Ways to finish the word at the end of an expression. */
import { ADDRESS_SPACES } from '../../common/address-space.js';
import { UserError } from '../../common/user-error.js';
import type { RecordType } from '../../dwarf/types.js';
import { plainType } from '../../source/values/hip-types.js';
import { hierarchy } from '../../source/values/members.js';
import { asRecord, asVector } from '../../source/values/types.js';
import { objectOf } from './access.js';
import { CONVENIENCE_FUNCTIONS } from './convenience-functions.js';
import { type Environment, typesOnly } from './environment.js';
import { objectFor, parserFor } from './evaluate.js';
import { speaksPython } from './languages.js';
import { isHipName } from './names.js';
import { pythonMembers, pythonNames } from './python/completion.js';
import { registersOf } from './registers.js';
import { BUILT_IN_VARIABLES, HIP_NAMES, knowsHipNames } from './wave-variables.js';

/** Each is the whole text, finished. */
export function completions(text: string, environment: Environment): string[] {
  let start = text.length;
  const isPython = speaksPython(text, environment);
  while (start > 0 && (isPython ? /[\w$]/ : /[\w$:]/).test(text[start - 1])) start--;
  const [before, word] = [text.slice(0, start), text.slice(start)];
  const object = before.replace(/(\.|->)\s*$/, '');
  let words: string[];
  if (object === before)
    words = isPython && !word.startsWith('$') ? pythonNames(environment) : names(word, environment);
  else if (isPython) words = pythonMembers(lastOperand(object).replace(/^[\w$]*:/, ''), environment);
  else words = memberNames(lastOperand(object), /->\s*$/.test(before), environment);
  return [...new Set(words.filter((each) => each.startsWith(word)))].sort().map((each) => before + each);
}

function names(prefix: string, environment: Environment): string[] {
  const { place, scope, target, values } = environment;
  if (prefix.startsWith('$')) {
    const registers = place ? registersOf(place.activation.wave, target).keys() : [];
    return [...BUILT_IN_VARIABLES, ...CONVENIENCE_FUNCTIONS, ...values.variables.keys(), ...registers].map(
      (name) => `$${name}`,
    );
  }
  const isHips = (name: string): boolean => {
    if (!HIP_NAMES.includes(name)) return false;
    const binding = scope.lookup(name);
    return binding?.kind === 'variable' ? isHipName({ kind: 'name', name, binding }, 'hip') : !binding;
  };
  const own = scope.complete(prefix).filter((name) => !isHips(name));
  const spaces = place && prefix ? ADDRESS_SPACES.map((space) => `${space}#`) : [];
  return [...own, ...(knowsHipNames(environment) ? HIP_NAMES : []), ...spaces];
}

/** The postfix expression that the text ends in: `p->items[i + 1]` of `2 * p->items[i + 1]`. */
function lastOperand(text: string): string {
  let start = text.length;
  for (let open = 0; start > 0; start--) {
    const character = text[start - 1];
    if (')]'.includes(character)) open++;
    else if ('(['.includes(character) && open-- === 0) break;
    else if (
      open === 0 &&
      !/[\w$:.([]/.test(character) &&
      !text.slice(Math.max(start - 2, 0), start + 1).includes('->')
    )
      break;
  }
  return text.slice(start);
}

function memberNames(operand: string, arrow: boolean, environment: Environment): string[] {
  try {
    const dry = typesOnly(environment);
    const object = objectFor({ arrow, operands: [parserFor(operand, dry).expression()] }, dry).next();
    if (!object.done) return [];
    const { type } = objectOf(dry.store, object.value);
    const record = asRecord(plainType(type));
    if (record) return hierarchy(record).flatMap((part) => ownNames(part.record));
    return [...'xyzw'].slice(0, asVector(type)?.count ?? 0);
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}

function ownNames(record: RecordType): string[] {
  const fields = record.members.flatMap(({ name, type }) => {
    const anonymous = asRecord(type);
    return name ?? (anonymous ? ownNames(anonymous) : []);
  });
  const others = [...(record.staticMembers ?? []), ...(record.methods ?? [])].map(({ name }) => name);
  return [...fields, ...others].filter((name) => /^\w+$/.test(name));
}
