import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, it } from 'node:test';
import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { CodeObject } from '../../dist/binary/code-object.js';
import { findBundles } from '../../dist/binary/offload.js';
import { formatTargetId } from '../../dist/binary/processors.js';
import { Source } from '../../dist/binary/source.js';
import { UserError } from '../../dist/common/user-error.js';
import { TARGETS } from '../../dist/isa/targets.js';
import { buildOpenMp } from '../runtime/builds.ts';
import { buildKernel } from '../support/toolchain.ts';
import { findCodeObjects } from './code-objects.ts';

const SOURCE = 'test/binary/pointers.cl';
const folder = mkdtempSync(join(tmpdir(), 'binary-'));
after(() => rmSync(folder, { recursive: true }));

const run = (tool, ...args) => execFileSync(tool, args, { encoding: 'utf8', cwd: folder });
const [older, newer] = [await buildKernel(SOURCE), await buildKernel(SOURCE, { target: 'gfx1100' })];

function bundle(...flags) {
  const targets = 'host-x86_64-unknown-linux-gnu-,hipv4-amdgcn-amd-amdhsa--gfx906,hipv4-amdgcn-amd-amdhsa--gfx1100';
  const inputs = ['/dev/null', older, newer].map((path) => `-input=${path}`);
  const common = ['-type=o', '-bundle-align=4096', `-targets=${targets}`, '-output=bundle'];
  run('clang-offload-bundler-19', ...common, ...inputs, ...flags);
  return readFileSync(join(folder, 'bundle'));
}

/** The first version of the compressed format, which no installed LLVM writes any more. */
function firstVersion(plain) {
  const header = Buffer.alloc(20);
  header.write('CCOB\x01', 'latin1');
  header.writeUInt32LE(plain.length, 8);
  return Buffer.concat([header, deflateSync(plain)]);
}

/** The third, of LLVM 21 and later, is the second with its two sizes widened to 64 bits. */
function thirdVersion(second) {
  const header = Buffer.alloc(24);
  second.copy(header, 0, 0, 8);
  header.writeUInt16LE(3, 4);
  header.writeUInt32LE(second.readUInt32LE(8) + 8, 8);
  header.writeUInt32LE(second.readUInt32LE(12), 16);
  return Buffer.concat([header, second.subarray(16)]);
}

const [plain, compressed] = [bundle(), bundle('-compress')];
const BUNDLES = [plain, compressed, firstVersion(plain), thirdVersion(compressed)];

it('reads sections, symbols and relocations as llvm-readobj does', () => {
  const { elf } = CodeObject.fromFile(older);
  const [{ Sections, Symbols }] = JSON.parse(run('llvm-readobj-22', '--elf-output-style=JSON', '-S', '-s', older));
  assert.deepEqual(
    elf.sections.map(({ name, address, offset, size }) => [name, address, offset, size]),
    Sections.map(({ Section }) => [Section.Name.Name, Section.Address, Section.Offset, Section.Size]),
  );
  assert.deepEqual(
    elf.symbols.map(({ name, value, size, binding }) => [name, value, size, binding]),
    Symbols.map(({ Symbol: each }) => [each.Name.Name, each.Value, each.Size, each.Binding.Name.toLowerCase()]),
  );
  const relocations = [...run('llvm-readelf-22', '--dyn-relocations', older).matchAll(/^(\w{16}) +\w{8}(\w{8}) R_/gm)];
  assert.ok(relocations.length > 0);
  assert.deepEqual(
    elf.dynamicRelocations().map(({ offset, type }) => [offset, type]),
    relocations.map(([, offset, type]) => [Number(`0x${offset}`), Number(`0x${type}`)]),
  );
});

it('reads the version and the kernels', () => {
  const [first, second] = [older, newer].map(CodeObject.fromFile);
  assert.deepEqual([first.version, second.version], [4, 5]);
  for (const { kernels } of [first, second]) {
    const explicit = kernels[0].args.filter((arg) => !arg.hidden).map((arg) => [arg.typeName, arg.offset, arg.size]);
    assert.deepEqual(
      [kernels[0].symbol, explicit],
      [
        'pick.kd',
        [
          ['int*', 0, 8],
          ['uchar', 8, 1],
        ],
      ],
    );
  }
});

it('names every supported processor as LLVM does', () => {
  writeFileSync(join(folder, 'empty.s'), '');
  for (const name of [...TARGETS.map((target) => target.name), 'gfx90a:sramecc-:xnack+', 'gfx11-generic']) {
    const [processor, ...features] = name.split(':');
    const attributes = features.map((feature) => `-mattr=${feature.at(-1)}${feature.slice(0, -1)}`);
    run(
      'llvm-mc-22',
      '-triple=amdgcn-amd-amdhsa',
      `-mcpu=${processor}`,
      ...attributes,
      '-filetype=obj',
      'empty.s',
      '-o',
      'empty.o',
    );
    const { target, version } = CodeObject.fromFile(join(folder, 'empty.o'));
    assert.deepEqual([formatTargetId(target), version], [name, 6]);
  }
});

for (const method of ['zlib', 'zstd']) {
  it(`reads sections that ${method} has compressed`, () => {
    run('llvm-objcopy-22', `--compress-debug-sections=${method}`, older, method);
    const [packed, original] = [join(folder, method), older].map((path) => CodeObject.fromFile(path).elf);
    assert.ok(packed.section('.debug_abbrev').flags & 0x800);
    assert.deepEqual(packed.sectionData('.debug_abbrev'), original.sectionData('.debug_abbrev'));
  });
}

it('finds every bundle of a section, in every format', () => {
  assert.deepEqual(
    BUNDLES.slice(1).map((bytes) => bytes.readUInt16LE(4)),
    [2, 1, 3],
  );
  const padded = BUNDLES.flatMap((bytes) => [bytes, Buffer.alloc(4096 - (bytes.length % 4096))]);
  writeFileSync(join(folder, 'section'), Buffer.concat(padded));
  run('llvm-objcopy-22', '--add-section', '.hip_fatbin=section', '/bin/true', 'host');
  for (const [processor, path] of [
    ['gfx906', older],
    ['gfx1100', newer],
  ]) {
    const images = findCodeObjects(join(folder, 'host'), processor).map((code) => code.source.read());
    assert.deepEqual(images, Array(BUNDLES.length).fill(readFileSync(path)));
  }
});

it("finds OpenMP's images", async () => {
  const [code] = findCodeObjects(await buildOpenMp(), 'gfx90a');
  assert.match(code.kernels[0].name, /^__omp_offloading_.*_main_l\d+$/);
});

it('refuses damaged input by name, or reads it', () => {
  const originals = [readFileSync(older), ...BUNDLES];
  const place = fc.oneof(fc.nat(200), fc.integer({ min: -1500, max: -1 }), fc.nat(1 << 20));
  const damage = fc.array(fc.tuple(place, fc.nat(255)), { minLength: 1, maxLength: 8 });
  let [refusals, reads] = [0, 0];
  const property = fc.property(fc.constantFrom(...originals), damage, (original, changes) => {
    const bytes = Buffer.from(original);
    for (const [at, value] of changes) bytes[(at + 2 * bytes.length) % bytes.length] = value;
    try {
      for (const { source } of [...findBundles(Source.fromBytes(bytes, 'damaged'))].flat()) {
        const { elf, kernels } = new CodeObject(source);
        assert.ok([kernels, elf.segments, elf.symbols, elf.dynamicRelocations()].every(Array.isArray));
        reads++;
      }
    } catch (error) {
      assert.ok(error instanceof UserError && error.message.startsWith('damaged '), error);
      refusals++;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
  assert.ok(refusals > 100 && reads > 100, `${refusals} were refused, and ${reads} read`);
});
