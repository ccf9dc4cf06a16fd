// A generated kernel runs on the CPU with a mark before each statement, which notes the work-items that come there.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { generateKernel, sourceOf } from '../generator/kernels.ts';
import { wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { buildKernel, compile, generatedSource } from '../support/toolchain.ts';

const FLAGS = [`-I${fromRoot('test/generator')}`, '-fno-strict-aliasing', '-ffp-contract=off', '-w'];
const STATEMENT = /^(?!$|#|\/\/|}|case |end:|u64 own|CONSTANT|(NO)?INLINE|KERNEL|int main)/gm;
const MARKS = `
#include <stdio.h>
#include "shape.h"
static char came[4096][GROUPS * ITEMS];
#define MARK came[__LINE__][group * ITEMS + item] = 1;
__attribute__((destructor)) static void report(void) {
  for (int line = 0; line < 4096; line++) {
    int count = 0;
    for (int item = 0; item < GROUPS * ITEMS; item++) count += came[line][item];
    fprintf(stderr, "%d\\n", count);
  }
}
#line 1
`;

async function countsOnCpu(text) {
  const source = generatedSource('marked.c', MARKS + text.replace(STATEMENT, 'MARK '));
  const program = await compile('clang-19', [...FLAGS, '-fexcess-precision=16', '-lm'], source);
  return execFileSync('sh', ['-c', '"$0" 2>&1 >/dev/null', program], { encoding: 'utf8' }).split('\n').map(Number);
}

for (const [seed, target] of [
  [3, 'gfx906'],
  [4, 'gfx1100'],
]) {
  test(`each line is entered by as many work-items as on the CPU, on ${target}`, async () => {
    const text = sourceOf([generateKernel(seed)]);
    const source = generatedSource('kernel.cl', text);
    const code = await buildKernel(source, { target, flags: [...FLAGS, '-cl-fp32-correctly-rounded-divide-sqrt'] });
    const launch = '--grid 8 --block 70 --arg uchar[35904]'.split(' ');
    const { stderr } = await wavebreak(['profile', '--format', 'lcov', code, ...launch]);
    const record = stderr.split('end_of_record').find((each) => each.includes(`SF:${source}\n`));
    const counts = new Map(Array.from(record.matchAll(/^DA:(\d+),(\d+)/gm), ([, line, count]) => [+line, +count]));
    const onCpu = await countsOnCpu(text);
    const statements = text.split('\n').flatMap((line, index) => (line.match(STATEMENT) ? index + 1 : []));
    // A line that nothing can reach may have no code.
    const differing = statements.filter((line) => (counts.get(line) ?? 0) !== onCpu[line]);
    assert.deepEqual(
      differing.map((line) => `${source}:${line}: ${counts.get(line)}, not ${onCpu[line]}`),
      [],
    );
    assert.ok(new Set(statements.map((line) => onCpu[line])).size > 4);
  });
}
