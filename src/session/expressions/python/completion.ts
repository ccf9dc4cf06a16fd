/** Ways to finish a name in Python's spelling. */

import { attemptNow } from '../../../common/user-error.js';
import type { SourcePosition } from '../../../source/symbols/model.js';
import { sourceLines } from '../../../source/symbols/source-text.js';
import { definitionAt, NOT_CODE } from '../../../source/triton/python-source.js';
import type { Environment } from '../environment.js';
import { attributesOf, MODULE_MEMBERS } from './attributes.js';
import { modulePath, objectFor } from './evaluate.js';
import { METHODS } from './functions.js';
import { Namespace } from './namespace.js';
import { PythonParser } from './parser.js';

const WORDS = ['tl', 'torch', 'True', 'False', 'None'];

export function pythonNames(environment: Environment): string[] {
  return [...new Namespace(environment).variables.map(({ name }) => name), ...WORDS];
}

/** What may follow `operand` and a dot. */
export function pythonMembers(operand: string, environment: Environment): string[] {
  const namespace = new Namespace({ ...environment, typesOnly: true, warn: () => {} });
  const members = attemptNow(() => {
    const root = new PythonParser(operand).expression();
    if (modulePath(root, namespace)) return MODULE_MEMBERS;
    const object = objectFor(root, namespace);
    return [...attributesOf(object, namespace).keys(), ...(object.kind === 'tensor' ? METHODS.keys() : [])];
  });
  return members ?? [];
}

/** Before a kernel runs, its names are only known as the words of its source. Each is the whole text, finished. */
export function completionsInSource(text: string, { file, line }: SourcePosition): string[] {
  const lines = sourceLines(file) ?? [];
  const { line: first = 1, last = 0 } = definitionAt(lines, line) ?? {};
  const code = lines
    .slice(first - 1, last)
    .join('\n')
    .replace(NOT_CODE, '');
  const start = text.search(/\w*$/);
  const own = code.match(/(?<![\w.])[A-Za-z_]\w*(?![\w.(])/g) ?? [];
  const words = /\btl\.$/.test(text.slice(0, start))
    ? MODULE_MEMBERS
    : text[start - 1] === '.'
      ? [...METHODS.keys()]
      : [...own, ...WORDS];
  return [...new Set(words)]
    .filter((word) => word.startsWith(text.slice(start)))
    .sort()
    .map((word) => text.slice(0, start) + word);
}
