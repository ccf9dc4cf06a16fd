/** Ways to finish a name in Python's spelling. */

import { attemptNow } from '../../../common/user-error.js';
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
