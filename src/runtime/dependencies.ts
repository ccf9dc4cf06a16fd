/** The user's files that went into a compilation, as the compiler lists them for make. */
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Program } from './contract.js';

const listOf = (output: string): string => join(dirname(output), 'wavebreak-dependencies.d');

export function dependencyFlags(output: string): string[] {
  return ['-MMD', '-MT', 'output', '-MF', listOf(output)];
}

/** Absolute paths. There are none for a file that wavebreak has not compiled. */
function dependenciesOf(output: string): string[] {
  if (!existsSync(listOf(output))) return [];
  const rule = readFileSync(listOf(output), 'utf8').replaceAll('\\\n', ' ');
  const words = rule.slice(rule.indexOf(':') + 1).match(/(?:\\ |\S)+/g) ?? [];
  return words.map((word) => resolve(word.replace(/\\([ #])|\$(\$)/g, '$1$2')));
}

/** The source and the user's headers, if wavebreak has compiled the program. */
export function sourcesOfProgram(program: Program): string[] {
  const output = program.kind === 'host' ? program.executable : program.codeObjects()[0].source.path;
  return output ? dependenciesOf(output) : [];
}
