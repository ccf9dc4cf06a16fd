import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fromRoot, ROOT } from './paths.ts';

/** Starts the built command line. The time limit only keeps a hang from stalling the whole run. */
export function startWavebreak(args, options = {}) {
  const settings = { cwd: ROOT, timeout: 180_000, killSignal: 'SIGKILL', ...options };
  return spawn(process.execPath, [fromRoot('dist/cli/main.js'), ...args], settings);
}

/** Runs the built command line to its end. */
export async function wavebreak(args, { input = '', ...options } = {}) {
  const child = startWavebreak(args, options);
  child.stdin.end(input);
  const [stdout, stderr, [status, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { status, signal, stdout, stderr };
}

/** Collects a stream's text. The result waits until that matches, or with no pattern until the stream ends. */
export function follow(stream) {
  let seen = '';
  const ended = once(stream.setEncoding('utf8'), 'end');
  stream.on('data', (text) => {
    seen += text;
  });
  return async (pattern) => {
    while (!pattern?.test(seen) && !stream.readableEnded) await Promise.race([once(stream, 'data'), ended]);
    if (pattern) assert.match(seen, pattern);
    return seen;
  };
}
