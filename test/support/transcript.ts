// Golden transcripts. A transcript is the conversation as the terminal shows it:
//
//   # A line that starts with "# " is a remark.
//   (wavebreak) break kernel
//   Breakpoint 1 (kernel) pending.
//   (wavebreak) run
//   ...
//   Thread {T} "kernel" hit Breakpoint 1, with lane 0, kernel (p=0x...) at ...:7
//   (wavebreak) thread {T}
//
// Within a line `...` stands for any text, and alone on a line for any number of lines. `{NAME}` stands for a number or
// a word; later commands and answers reuse it. A line that starts with `>` goes on with the command above it, as the body
// of `commands` does. UPDATE_TRANSCRIPTS=1 rewrites the answers that differ, and keeps each line that still matches.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fromRoot, ROOT } from './paths.ts';

const PROMPT = '(wavebreak) ';
const TIME_LIMIT_MS = 120_000;
/** gdb's notes on the runtime's threads come at any moment, and a cached program may be older than a checkout. */
const THREAD_NOTICES =
  /^(\[(New (Thread|LWP)|Thread debugging|(Thread|LWP) .* exited\]|Detaching after)|Using host lib|warning: Source file is more).*\n/gm;

/**
 * Starts `wavebreak debug ARGS` on a pipe, with stderr joined to stdout. Paths under the project's root are shown
 * relative to it.
 */
export async function startDebugger(args, { env = {} } = {}) {
  const command = [process.execPath, fromRoot('dist/cli/main.js'), 'debug', '-q', '-nx', ...args];
  const child = spawn('/bin/sh', ['-c', 'exec "$@" 2>&1', 'sh', ...command], {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
    timeout: TIME_LIMIT_MS,
    killSignal: 'SIGKILL',
  });
  const closed = once(child, 'close');
  let unread = '';
  let ended = false;
  let wake = () => {};
  child.stdin.on('error', () => {});
  child.stdout.setEncoding('utf8').on('data', (text) => {
    unread += text;
    wake();
  });
  closed.then(() => {
    ended = true;
    wake();
  });

  /** Waits for output that matches, and returns everything up to the end of the match. */
  async function until(pattern) {
    for (;;) {
      const found = pattern.exec(unread);
      if (found) {
        const text = unread.slice(0, found.index + found[0].length);
        unread = unread.slice(text.length);
        return text.replaceAll(ROOT, '');
      }
      if (ended) assert.fail(`The debugger ended while ${pattern} was awaited, after:\n${unread}`);
      await new Promise((resolve) => {
        wake = resolve;
      });
    }
  }

  const answer = async () => (await until(/\(wavebreak\) /)).slice(0, -PROMPT.length);
  const greeting = await answer();
  return {
    pid: child.pid,
    greeting,
    until,
    answer,
    /** Types a line, and does not wait. */
    type: (line) => child.stdin.write(`${line}\n`),
    /** Types a line, and returns what is printed before the next prompt. */
    send(line) {
      child.stdin.write(`${line}\n`);
      return answer();
    },
    /** Presses Ctrl-C. */
    interrupt: () => child.kill('SIGINT'),
    /** Ends the input, and returns the exit status. */
    async close() {
      child.stdin.end();
      const [status] = await closed;
      return status;
    },
  };
}

/** Runs `body` with a debugger, and closes it whatever happens. */
export async function withDebugger(args, body, options = {}) {
  const session = await startDebugger(args, options);
  try {
    return await body(session);
  } finally {
    await session.close();
  }
}

/** Plays the transcript in `file` against `wavebreak debug ARGS`, and fails at the first answer that differs. */
export async function checkTranscript(file, args, options = {}) {
  const path = resolve(ROOT, file);
  const updating = Boolean(process.env.UPDATE_TRANSCRIPTS);
  const { heading, exchanges } = parse(readFileSync(path, 'utf8'));
  const names = {};
  const play = async (session) => {
    for (const exchange of exchanges) {
      const typed = exchange.input.join('\n').replace(/\{([A-Z]\w*)\}/g, (whole, name) => names[name] ?? whole);
      const actual = linesOf((await session.send(typed)).replace(THREAD_NOTICES, ''));
      if (matchLines(exchange.expected, actual, names)) continue;
      if (!updating) assert.fail(difference(file, exchange, actual));
      const patterns = exchange.expected.filter((line) => line !== '...');
      exchange.expected = actual.map(
        (line) => patterns.find((old) => matchLine(old, line, names)) ?? generalised(line),
      );
    }
  };
  await withDebugger(args, play, options);
  if (updating) writeFileSync(path, [...heading, ...exchanges.flatMap(format), ''].join('\n'));
}

/** Takes out what differs from machine to machine. */
function generalised(line) {
  return line
    .replace(/\b0x[\da-f]{4,}/g, '0x...')
    .replace(/\b(LWP|process) \d+/g, '$1 ...')
    .replace(/\b([Tt]hread( is)?) (?!1\b)\d+\b/g, '$1 ...')
    .replace(/\S*build\/cache\/\S*/g, '...');
}

function difference(file, { line, input, expected }, actual) {
  return [`${file}:${line}: ${PROMPT}${input[0]}`, '--- expected', ...expected, '--- actual', ...actual].join('\n');
}

function linesOf(text) {
  const lines = text.split('\n').map((line) => line.trimEnd());
  while (lines.at(-1) === '') lines.pop();
  return lines;
}

function parse(text) {
  const heading = [];
  const exchanges = [];
  for (const [index, line] of linesOf(text).entries()) {
    const last = exchanges.at(-1);
    if (`${line} `.startsWith(PROMPT)) {
      exchanges.push({ line: index + 1, input: [line.slice(PROMPT.length)], expected: [], remarks: [] });
    } else if (!last) heading.push(line);
    else if (line.startsWith('# ')) last.remarks.push(line);
    else if (line.startsWith('>') && last.expected.length === 0) last.input.push(line.slice(1));
    else last.expected.push(line);
  }
  for (const exchange of exchanges) exchange.expected = linesOf(exchange.expected.join('\n'));
  return { heading, exchanges };
}

function format({ input: [first, ...rest], expected, remarks }) {
  return [`${PROMPT}${first}`.trimEnd(), ...rest.map((line) => `>${line}`), ...expected, ...remarks];
}

/** Adds what it captures to `names`, but only if it matches. */
function matchLines(expected, actual, names) {
  if (expected.length === 0) return actual.length === 0;
  const [first, ...rest] = expected;
  if (first === '...') {
    return [...actual.keys(), actual.length].some((skipped) => matchLines(rest, actual.slice(skipped), names));
  }
  const trial = { ...names };
  const matches = actual.length > 0 && matchLine(first, actual[0], trial) && matchLines(rest, actual.slice(1), trial);
  if (matches) Object.assign(names, trial);
  return matches;
}

function matchLine(expected, actual, names) {
  const fresh = new Set();
  const source = expected.replace(/\.\.\.|\{([A-Z]\w*)\}|[\\^$.*+?()[\]{}|]/g, (token, name) => {
    if (token === '...') return '.*';
    if (!name) return `\\${token}`;
    if (name in names) return names[name];
    if (fresh.has(name)) return `\\k<${name}>`;
    fresh.add(name);
    return `(?<${name}>\\w+)`;
  });
  const found = new RegExp(`^${source}$`).exec(actual);
  Object.assign(names, found?.groups);
  return found !== null;
}
