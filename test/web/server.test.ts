import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { startSession } from './session.ts';

const session = await startSession([]);
const { port, pathname, origin } = new URL(session.url);
after(() => session.child.kill());

async function ask(path, { body, headers } = {}) {
  const sent = request({ host: '127.0.0.1', port, path, headers, method: body === undefined ? 'GET' : 'POST' }).end(
    body,
  );
  const [response] = await once(sent, 'response');
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

const echo = (word) => JSON.stringify({ lines: [`echo ${word}\\n`] });

test('it listens on loopback alone', () => {
  const hexPort = Number(port).toString(16).toUpperCase().padStart(4, '0');
  const listeners = readFileSync('/proc/net/tcp', 'utf8').match(new RegExp(`\\w+(?=:${hexPort} 0+:0000 0A)`, 'g'));
  assert.deepEqual(listeners, ['0100007F']);
});

test('a command needs the token, our own Host and our own Origin', async () => {
  const wrongToken = pathname.replace(/\w\/$/, 'x/');
  const refused = [
    ['/command'],
    [`${wrongToken}command`],
    [`${pathname}command`, { host: `example.test:${port}` }],
    [`${pathname}command`, { host: `127.0.0.1.example.test:${port}` }],
    [`${pathname}command`, { origin: 'http://example.test' }],
    [`${pathname}command`, { origin: 'http://127.0.0.1:1' }],
    [`${pathname}command`, { origin: 'null' }],
  ];
  for (const [path, headers] of refused)
    assert.equal((await ask(path, { body: echo('refused'), headers })).status, 403);
  for (const path of ['/', '/events', '/main.js']) assert.equal((await ask(path)).status, 403);

  assert.equal((await ask(`${pathname}command`, { body: echo('admitted'), headers: { origin } })).status, 200);
  assert.doesNotMatch((await session.heard(/.*admitted\n/s))[0], /refused/);
  const forwarded = await ask(pathname, { headers: { host: 'localhost:9' } });
  assert.match(forwarded.text, /<title>wavebreak/);
  assert.match(forwarded.headers['content-security-policy'], /default-src 'none'/);
});

test('a bad request gets its reason, and harms nothing', async () => {
  assert.equal((await ask(`${pathname}../server.js`)).status, 404);
  const bad = [
    ['command', '{', 400, /not JSON/],
    ['command', '{"lines": "quit"}', 400, /"lines"/],
    ['act', '{"actions": [{"kind": "resume", "step": "next"}]}', 400, /"actions"/],
    ['cells', '{"expression": "x", "starts": [-1], "count": 1}', 400, /"starts"/],
    ['constructor', '{}', 404, /no such/],
    ['complete', JSON.stringify({ line: 'x'.repeat(1 << 21) }), 413, /at most/],
    ['values', '{"expression": "1 +", "scope": "wave", "showsMemory": true}', 422, /syntax error/],
  ];
  for (const [name, body, status, reason] of bad) {
    const answer = await ask(pathname + name, { body });
    assert.equal(answer.status, status, answer.text);
    assert.match(answer.text, reason);
  }
  assert.equal(JSON.parse((await ask(`${pathname}state`, { body: '{}' })).text).status.text, 'No program');
});

test('a port that is taken, and --batch, are refused', async () => {
  const taken = await wavebreak(['debug', '--web-port', port]);
  assert.equal(taken.status, 125);
  assert.match(taken.stderr, /cannot listen on port \d+: .*in use.* --web-port/);
  assert.match((await wavebreak(['debug', '--web', '--batch'])).stderr, /cannot go with --batch/);
});
