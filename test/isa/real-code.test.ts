// What compilers emit, against llvm-objdump.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { branchTarget } from '../../dist/isa/disassemble.js';
import { findTarget } from '../../dist/isa/targets.js';
import { llvmFeatures } from '../../scripts/opcodes/llvm.ts';
import { findCodeObjects } from '../binary/code-objects.ts';
import { buildSuite, CONFIGURATIONS } from '../programs/suite.ts';
import { compile, NEWER_ROCM } from '../support/toolchain.ts';
import { assertAgreement, decodeWords, MAIN_SETS } from './oracle.ts';

const LINE = /^(?:(\w+) <(.*)>:|\t(.*?) *\/\/ (\w+): ([\dA-F ]+?)(?: <(.*?)(?:\+(0x\w+))?>)?)$/gm;

function checkCodeObject(target, waveSize, file, input?) {
  const options = ['-d', `--mattr=${llvmFeatures(target, waveSize)}`, file];
  const listing = execFileSync('llvm-objdump-22', options, { input, encoding: 'latin1', maxBuffer: 1 << 29 });
  const symbols = new Map();
  const branches = [];
  const cases = new Map();
  for (const [, start, symbol, text, address, code, base, distance = 0] of listing.matchAll(LINE)) {
    if (symbol) symbols.set(symbol, BigInt(`0x${start}`));
    // Clang 15 sets unused bits of v_permlanex16_b32, which LLVM 22 then refuses.
    if (symbol || text.startsWith('.long') || (cases.has(code) && !base)) continue;
    const words = code.split(' ').map((word) => Number.parseInt(word, 16));
    cases.set(code, { words, text, dwords: words.length });
    if (base) branches.push({ words, address: BigInt(`0x${address}`), base, distance: BigInt(distance) });
  }
  assert.ok(cases.size > 1000 && branches.length > 0);
  assertAgreement(target, waveSize, [...cases.values()]);
  for (const { words, address, base, distance } of branches) {
    assert.equal(branchTarget(decodeWords(target, waveSize, words), address), symbols.get(base) + distance);
  }
}

for (const configuration of CONFIGURATIONS) {
  test(`the test programs for ${configuration.name}`, async () => {
    const target = findTarget(configuration.gpu);
    const waveSize = configuration.wave64 ? 64 : target.defaultWaveSize;
    const [{ source }] = findCodeObjects(await buildSuite(configuration), target.name);
    checkCodeObject(target, waveSize, '-', source.read(0, source.size));
  });
}

for (const target of MAIN_SETS) {
  test(`AMD's maths library for ${target.name}, compiled by LLVM 22`, async () => {
    const library = join(NEWER_ROCM, 'lib/amdgcn/bitcode/ocml.bc');
    const object = await compile('llc-22', ['-O1', `-mcpu=${target.name}`, '-filetype=obj'], library);
    checkCodeObject(target, target.defaultWaveSize, object);
  });
}
