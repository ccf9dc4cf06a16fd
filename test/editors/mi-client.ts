// Speaks GDB/MI to a process, be it wavebreak-gdb or gdb, and holds each line of its output to the manual's grammar.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { parseRecord } from '../../dist/session/host/mi.js';
import { fromRoot, ROOT } from '../support/paths.ts';

export const WAVEBREAK_GDB = [process.execPath, fromRoot('dist/cli/gdb-main.js')];

/** Folds strings, and then tuples and lists from the inside out, each into one `V`. */
export function isWellFormed(line) {
  const [result, results] = ['[\\w-]+=V', '[\\w-]+=V(?:,[\\w-]+=V)*'];
  const innermost = new RegExp(`\\{(?:${results})?\\}|\\[(?:${results}|V(?:,V)*)?\\]`, 'g');
  let rest = line.replace(/\\./g, '').replace(/"[ !#-~]*"/g, 'V');
  for (let before = ''; before !== rest; rest = rest.replace(innermost, 'V')) before = rest;
  return new RegExp(`^(\\(gdb\\) |[~@&]V|\\d*(\\^(done|running|connected|error|exit)|[*=][a-z-]+)(,${result})*)$`).test(
    rest,
  );
}

/** Runs `body` with a client, and then ends the input. Returns what `body` does. */
export async function withMi(args, body, [command, ...leading] = WAVEBREAK_GDB) {
  const child = spawn(command, [...leading, '-q', '-nx', '-i=mi', ...args], {
    cwd: ROOT,
    stdio: ['pipe', 'pipe', 'inherit'],
    timeout: 120_000,
    killSignal: 'SIGKILL',
  });
  const closed = once(child, 'close');
  const lines = createInterface({ input: child.stdout.setEncoding('latin1') })[Symbol.asyncIterator]();
  child.stdin.on('error', () => {});
  let token = 0;
  const client = {
    child,
    closed,
    /** The lines since the last command was sent. */
    heard: [],

    /** Reads up to a line that matches, and returns its fields. */
    async until(pattern) {
      for (;;) {
        const { value: line, done } = await lines.next();
        assert(!done, `The output ended before ${pattern}:\n${client.heard.join('\n')}`);
        assert(isWellFormed(line), line);
        assert.doesNotMatch(line, /Internal error/);
        client.heard.push(line);
        if (pattern.test(line)) return parseRecord(line)?.fields;
      }
    },

    /** Returns the fields of the answer, which may be an error. */
    ask(line) {
      client.heard = [];
      child.stdin.write(`${++token}${line}\n`);
      return client.until(new RegExp(`^${token}\\^`));
    },

    async send(line) {
      const fields = await client.ask(line);
      assert.doesNotMatch(client.heard.at(-1), /^\d+\^error/, `${line}: ${fields.msg}`);
      return fields;
    },

    /** Returns the fields of the next stop. */
    async move(line) {
      await client.send(line);
      return client.until(/^\*stopped/);
    },

    /** The fields of each record that was heard with this head, such as `=thread-created`. */
    records: (head) =>
      client.heard.filter((line) => line.split(',')[0] === head).map((line) => parseRecord(line).fields),

    /** The text that was heard on the stream with this sign. */
    stream: (sign) =>
      client.heard.flatMap((line) => (line[0] === sign ? parseRecord(`~${line.slice(1)}`).text : [])).join(''),
  };
  try {
    return await body(client);
  } finally {
    child.stdin.end();
    await closed;
  }
}
