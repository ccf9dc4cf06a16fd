import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { wavebreak } from './cli.ts';
import { fromRoot } from './paths.ts';
import { generatedSource } from './toolchain.ts';
import { checkTranscript } from './transcript.ts';

export function codeBlocks(page, language) {
  const blocks = readFileSync(fromRoot(page), 'utf8').matchAll(/^```(\w*)\n(.*?)^```$/gms);
  return [...blocks].filter(([, tag]) => tag === language).map(([, , code]) => code);
}

/** Runs the first `$ wavebreak` command of a page, which must print what follows it there. A line of `...` is a gap. */
export async function checkExample(page) {
  const [, words, silenced, shown] = /^\$ wavebreak (.*?)( >\/dev\/null)?\n([^`]*)/m.exec(
    readFileSync(fromRoot(page), 'utf8'),
  );
  const result = await wavebreak(words.replaceAll("'", '').split(' '));
  const printed = (silenced ? '' : result.stdout) + result.stderr;
  for (const part of shown.split(/^\.\.\.\n/m)) assert.ok(printed.includes(part), `${printed}\nlacks\n${part}`);
  return result;
}

/** Runs every `$ wavebreak` command of a page in the same way. `...` within a line stands for any text. */
export async function checkExamples(page, options) {
  const examples = [...readFileSync(fromRoot(page), 'utf8').matchAll(/^\$ wavebreak (.*)\n((?:(?!```|\$ ).*\n)*)/gm)];
  assert.ok(examples.length > 0, `${page} shows no command`);
  for (const [, words, shown] of examples) {
    const { stdout, stderr } = await wavebreak(words.split(' '), options);
    const printed = stdout + stderr;
    for (const part of shown.split(/\.\.\.\n?/)) assert.ok(printed.includes(part), `${printed}\nlacks\n${part}`);
  }
}

/** Plays the conversations of a page as one transcript. */
export function checkSession(page, args) {
  const blocks = [...readFileSync(fromRoot(page), 'utf8').matchAll(/^```\n(\(wavebreak\) .*?)^```/gms)];
  assert.ok(blocks.length > 0, `${page} shows no conversation`);
  return checkTranscript(generatedSource('page.txt', blocks.map(([, text]) => text).join('')), args);
}
