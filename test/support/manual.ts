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

function examplesOf(page) {
  const text = readFileSync(fromRoot(page), 'utf8');
  const examples = [...text.matchAll(/^\$ wavebreak (.*?)( >\/dev\/null)?\n((?:(?!```).*\n)*)/gm)];
  assert.ok(examples.length > 0, `${page} shows no command`);
  return examples;
}

async function runExample([, words, silenced, shown], gap, options) {
  const result = await wavebreak(words.replaceAll("'", '').split(' '), options);
  const printed = (silenced ? '' : result.stdout) + result.stderr;
  for (const part of shown.split(gap)) assert.ok(printed.includes(part), `${printed}\nlacks\n${part}`);
  return result;
}

/** Runs the first `$ wavebreak` command of a page, which must print what follows it there. A line of `...` is a gap. */
export function checkExample(page) {
  return runExample(examplesOf(page)[0], /^\.\.\.\n/m);
}

/** Runs every such command of a page. `...` within a line is a gap too. */
export async function checkExamples(page, options) {
  for (const example of examplesOf(page)) await runExample(example, /\.\.\.\n?/, options);
}

/** Plays the conversations of a page as one transcript. */
export function checkSession(page, args) {
  const blocks = [...readFileSync(fromRoot(page), 'utf8').matchAll(/^```\n(\(wavebreak\) .*?)^```/gms)];
  assert.ok(blocks.length > 0, `${page} shows no conversation`);
  return checkTranscript(generatedSource('page.txt', blocks.map(([, text]) => text).join('')), args);
}
