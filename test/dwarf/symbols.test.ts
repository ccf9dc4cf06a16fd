import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { At } from '../../dist/dwarf/constants.js';
import { parseExpression } from '../../dist/dwarf/operations.js';
import { prepareProgram } from '../../dist/runtime/program.js';
import { globalScope, scopeAt } from '../../dist/source/frames/index.js';
import { programSymbols, readSymbols, sourceLines, waveName } from '../../dist/source/symbols/index.js';
import { buildHip, buildKernel, generatedSource, PLAIN_HOST } from '../support/toolchain.ts';
import { lineOf } from './stops.ts';

const SOURCE = 'test/dwarf/variables.hip';
const KERNEL = 'test/dwarf/spaces.cl';

const llvm = (tool, args, input) =>
  execFileSync(`llvm-${tool}-22`, args, { input, encoding: 'utf8', maxBuffer: 1 << 28 });

/** The path of the code object in a HIP program. */
async function deviceCode(options) {
  const [code] = (await prepareProgram(await buildHip(SOURCE, { ...options, flags: PLAIN_HOST }), {})).codeObjects();
  return generatedSource('variables.co', code.source.read());
}

const FILES = {
  'clang 15 -O0': () => deviceCode({ targets: ['gfx906'] }),
  'clang 15 -O2': () => deviceCode({ targets: ['gfx1030'], level: 2 }),
  'clang 19 -O2': () => deviceCode({ targets: ['gfx942'], level: 2 }),
  'DWARF 4': () => buildKernel(KERNEL, { level: 2, flags: ['-gdwarf-4'] }),
  'compressed DWARF 5': () => buildKernel(KERNEL, { target: 'gfx1100', level: 2, flags: ['-gz=zlib'] }),
};

const symbolsOf = (path) => readSymbols(readFileSync(path));

for (const [name, build] of Object.entries(FILES)) {
  test(`gives each address the frames that llvm-symbolizer gives it: ${name}`, async () => {
    const path = await build();
    const symbols = symbolsOf(path);
    const ranges = symbols.image
      .debugInfo()
      .functions()
      .flatMap((die) => die.ranges);
    const addresses = ranges.flatMap(({ start, end }) =>
      Array.from({ length: (end - start) / 4 }, (_, index) => start + 4 * index),
    );
    const output = llvm(
      'symbolizer',
      [`--obj=${path}`, '--output-style=JSON', '--functions=short'],
      addresses.join('\n'),
    );
    const answers = output
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).Symbol);
    assert.ok(addresses.length > 50);
    addresses.forEach((address, index) => {
      const levels = symbols.levelsAt(address);
      assert.deepEqual(
        levels.map((level) => level.function.die.name),
        answers[index].map((each) => each.FunctionName),
      );
      answers[index].forEach(({ FileName, Line }, level) => {
        const { position } = levels[level];
        if (Line !== 0) assert.deepEqual([position.file.path, position.line], [FileName, Line]);
      });
    });
  });

  test(`reads the entries and location lists that llvm-dwarfdump reads: ${name}`, async () => {
    const path = await build();
    const [unit] = symbolsOf(path).image.debugInfo().units;
    const entries = [...llvm('dwarfdump', [path]).matchAll(/^0x(\w+): +DW_TAG_\w+\n((?:.+\n)*)/gm)];
    const count = (die) => die.children.reduce((sum, child) => sum + count(child), 1);
    assert.equal(count(unit.root()), entries.length);
    for (const [, offset, text] of entries) {
      const die = unit.dieAt(Number.parseInt(offset, 16));
      assert.equal(die.string(At.name), /DW_AT_name\t\("(.*)"\)/.exec(text)?.[1]);
      for (const [, start, end, operations] of text.matchAll(/\[0x(\w+), 0x(\w+)\): (.*)/g)) {
        const [first, last] = [Number.parseInt(start, 16), Number.parseInt(end, 16) - 1];
        for (const address of first <= last ? [first, last] : []) {
          const parsed = parseExpression(die.expressionAt(At.location, address), unit);
          assert.equal(
            parsed.length,
            operations.replace(/entry_value\(.*?\)/g, '').match(/DW_OP_/g).length,
            operations,
          );
        }
      }
    }
  });
}

test('finds functions as gdb does', async () => {
  const symbols = symbolsOf(await FILES['clang 15 -O0']()).loadedAt(0x10000);
  const found = (name) => symbols.functionSites(name).map((site) => `${site.function.name}:${site.position.line}`);
  const twice = (type) => `geometry::twice<${type}>:${lineOf(SOURCE, 'in twice') - 1}`;
  assert.deepEqual(found('twice'), [twice('int'), twice('float')]);
  for (const name of [
    'twice<float>',
    'geometry::twice (float)',
    '::geometry::twice< float >',
    '_ZN8geometry5twiceIfEET_S1_',
  ]) {
    assert.deepEqual(found(name), [twice('float')], name);
  }
  assert.deepEqual(found('Point::sum(int) const'), [`geometry::Point::sum:${lineOf(SOURCE, 'in sum') - 1}`]);
  assert.deepEqual(found('square'), [`square:${lineOf(SOURCE, 'in square') - 1}`]);
  for (const name of ['::twice', 'twic', 'metry::twice', 'twice(double)', 'main', '', '(((', '<'])
    assert.deepEqual(found(name), [], name);
  assert.deepEqual(symbols.complete('geometry::t', 'function'), ['geometry::twice<float>', 'geometry::twice<int>']);
  assert.deepEqual(symbols.complete('geometry::o', 'variable'), ['geometry::origin']);
});

test('slides a line to the next with code, but never out of host code', async () => {
  const symbols = symbolsOf(await FILES['clang 15 -O0']());
  const lines = (file, line) => symbols.lineSites(file, line).map((site) => site.position.line);
  const block = lineOf(SOURCE, 'in block');
  assert.deepEqual(lines('variables.hip', block - 2), [block - 1]);
  assert.deepEqual(lines('dwarf/variables.hip', lineOf(SOURCE, 'in twice')).length, 2);
  assert.deepEqual(lines('variables.hip', lineOf(SOURCE, 'on host')), []);
  assert.deepEqual(lines('variables.hip', 1), []);
  assert.deepEqual(lines('ables.hip', block), []);
});

test('works by symbols and metadata without debug info', async () => {
  const code = symbolsOf(await buildKernel(KERNEL, { flags: ['-g0', '-cl-kernel-arg-info'] }));
  const [site] = code.functionSites('spaces');
  assert.deepEqual([code.hasDebugInfo, site.position, site.function.isKernel], [false, undefined, true]);
  assert.deepEqual(code.symbolAt(site.address + 8), { name: 'spaces', linkageName: 'spaces', offset: 8 });
  const parameters = scopeAt(programSymbols([code]), site.address).parameters();
  assert.deepEqual(
    parameters.map(({ name, type }) => [name, type.kind, type.space]),
    [
      ['out', 'pointer', undefined],
      ['extra', 'pointer', 'local'],
      ['base', 'base', undefined],
    ],
  );
  assert.equal(globalScope(programSymbols([code])).lookup('primes').variable.type.count, 16);
});

test('names waves after their kernels', () => {
  assert.equal(waveName('_ZN5outer6kernelIiLi3EEEvPT_'), 'kernel');
  assert.equal(waveName('_ZN12_GLOBAL__N_16hiddenEv'), 'hidden');
  assert.match(waveName('long_kernel_name_one'), /^long_kernel-[0-9a-f]{4}$/);
  assert.notEqual(waveName('long_kernel_name_one'), waveName('long_kernel_name_two'));
});

test('reads a source file with a BOM and CRLF', () => {
  const path = generatedSource('café au lait.hip', '\ufeffone\r\n\r\nthree\r\n');
  assert.deepEqual(sourceLines({ name: path, path }), ['one', '', 'three']);
});

test('goes on without the debug info that is corrupt, whichever byte of it is damaged', async () => {
  for (const build of [FILES['DWARF 4'], () => buildKernel(KERNEL)]) {
    const intact = readFileSync(await build());
    const original = readSymbols(intact);
    const { bodyStart } = original.functionsNamed('spaces')[0];
    const sections = original.image.codeObject.elf.sections.filter(({ name }) =>
      /^\.debug_(?!frame|str$|line_str)/.test(name),
    );
    let warnings = 0;
    for (const at of sections.flatMap(({ offset, size }) =>
      Array.from({ length: size }, (_, index) => offset + index),
    )) {
      const damaged = Buffer.from(intact);
      damaged[at] ^= at % 2 ? 0xff : 0x10;
      const symbols = programSymbols([readSymbols(damaged, () => warnings++)]);
      symbols.lineSites('spaces.cl', 20);
      const scope = scopeAt(symbols, bodyStart);
      for (const variable of [...scope.parameters(), ...scope.locals()]) variable.locate();
      scope.lookup('primes');
    }
    assert.ok(warnings > 0);
  }
});
