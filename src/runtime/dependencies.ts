/** The user's files that went into a compilation, as the compiler lists them for make. */
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

const listOf = (output: string): string => join(dirname(output), 'wavebreak-dependencies.d');

export function dependencyFlags(output: string): string[] {
  return ['-MMD', '-MT', 'output', '-MF', listOf(output)];
}

/** Absolute paths. There are none for a file that wavebreak has not compiled. */
export function dependenciesOf(output: string): string[] {
  if (!existsSync(listOf(output))) return [];
  const rule = readFileSync(listOf(output), 'utf8').replaceAll('\\\n', ' ');
  const words = rule.slice(rule.indexOf(':') + 1).match(/(?:\\ |\S)+/g) ?? [];
  return words.map((word) => resolve(word.replace(/\\([ #])|\$(\$)/g, '$1$2')));
}
