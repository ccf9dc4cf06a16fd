// The host's instructions that fault on watched memory run from a copy, so a wrong length would break the program.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { compile } from '../support/toolchain.ts';

const SIZES = { byte: 1, word: 2, dword: 4, qword: 8, tbyte: 10, xmmword: 16, ymmword: 32, zmmword: 64 };
/** The first has the vector instructions of every generation. */
const LIBRARIES = ['libmvec.so.1', 'libc.so.6'].map((name) => `/usr/lib/x86_64-linux-gnu/${name}`);

test("lengths and sizes agree with objdump's, over the C library", async () => {
  const options = { encoding: 'utf8', maxBuffer: 1 << 28 } as const;
  const listing = execFileSync('objdump', ['-dw', '-Mintel', ...LIBRARIES], options);
  const lines = listing.matchAll(/^ *\w+:\t((?:\w\w )*\w\w) *\t(.*?(\w+) PTR \[(?!rip).*)$/gm);
  const all = [
    ...new Map(
      Array.from(lines, ([, bytes, text, size]) => [bytes, { bytes, text, size: size.toLowerCase() }]),
    ).values(),
  ];
  const decoder = await compile('cc', ['-O1', '-Inative'], 'test/check/x86-access.c');
  const input = all.map(({ bytes }) => `${bytes}\n`).join('');
  const results = execFileSync(decoder, { ...options, input }).split('\n');
  const decoded = all.map((each, index) => {
    const [length, accessed] = results[index].split(' ').map(Number);
    return { ...each, length, accessed };
  });
  const movable = decoded.filter(({ length, text }) => length > 0 && !text.includes('nop'));
  const wrong = movable.filter(
    ({ bytes, length, accessed, size, text }) =>
      length !== bytes.split(' ').length ||
      accessed > SIZES[size] ||
      /^(call|jmp|push|pop|v\w*(gather|scatter))/.test(text),
  );
  assert.deepEqual(wrong.slice(0, 20), []);
  const exact = movable.filter(({ accessed, size }) => accessed === SIZES[size]);
  assert.ok(exact.length > 0.9 * all.length, `${exact.length} of ${all.length} are known exactly`);
});
