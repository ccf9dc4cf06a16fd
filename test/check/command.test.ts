// `wavebreak check` around the detectors: formats, choices, crashes and several processes.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import { wavebreak } from '../support/cli.ts';
import { checkExample } from '../support/manual.ts';
import { fromRoot } from '../support/paths.ts';
import { buildKernel } from '../support/toolchain.ts';
import { buildCorpus, checkReport } from './corpus.ts';

const SOURCE = 'test/check/shift.cl';
const LAUNCH = '--kernel shift --grid 2 --block 4 --arg int[4] --arg int[1]'.split(' ');
const shift = async (options) => [await buildKernel(SOURCE, options), ...LAUNCH];

const folder = mkdtempSync(join(tmpdir(), 'check-'));
after(() => rmSync(folder, { recursive: true }));

async function sarifOf(args, options) {
  const { stdout } = await wavebreak(['check', '--format', 'sarif', '--output', '-', ...args], options);
  const log = JSON.parse(stdout.slice(stdout.indexOf('{\n')));
  const schema = createRequire(import.meta.url)('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
  assert.ok(validate(log), JSON.stringify(validate.errors));
  assert.ok(!validate({ ...log, runs: [{ ...log.runs[0], results: [{ level: 'grave' }] }] }));
  return log.runs[0].results;
}

test('the manual shows what the example gives', async () => {
  assert.equal((await checkExample('docs/checking.md')).status, 1);
});

// The sample is what the first release writes. Never write it anew: a new version gets a sample of its own.
test('JSON keeps the fields of version 1', async () => {
  const { report, status, stdout } = await checkReport([SOURCE, ...LAUNCH]);
  const kept = readFileSync(fromRoot('test/check/report-1.json'), 'utf8').replaceAll('ROOT/', fromRoot('./'));
  const withoutAddresses = (text) => JSON.parse(text.replace(/0x[\da-f]+/g, ''));
  assert.deepEqual(withoutAddresses(JSON.stringify(report)), withoutAddresses(kept));
  assert.equal(status, 1);
  assert.match(stdout, /^arg 0 \(out\): int\[4\] = \{0, 1, 2, 3\}$/m);
});

const placeOf = ({ ruleId, locations: [{ physicalLocation }] }) => [
  ruleId,
  physicalLocation.artifactLocation.uri,
  physicalLocation.region.startLine,
];

test('SARIF is valid, and has no result for what is suppressed', async () => {
  const results = await sarifOf(['--suppress', 'out-of-bounds:put', ...(await shift())]);
  assert.deepEqual(results.map(placeOf), [['data-race', SOURCE, 7]]);
});

test('a SARIF result in a header outside the checkout stands at its caller', async () => {
  const checkout = join(folder, 'checkout');
  mkdirSync(join(checkout, '.git'), { recursive: true });
  writeFileSync(join(folder, 'put.h'), 'void put(global int *p) {\n  p[4] = 1;\n}\n');
  writeFileSync(join(checkout, 'k.cl'), '#include "../put.h"\nkernel void k(global int *p) {\n  put(p);\n}\n');
  const results = await sarifOf(['k.cl', '--grid', '1', '--block', '1', '--arg', 'int[4]'], { cwd: checkout });
  assert.deepEqual(results.map(placeOf), [['out-of-bounds', 'k.cl', 3]]);
  assert.match(results[0].message.text, /It happens at put\.h:2\./);
});

test('without debug info, a finding names the function and the address', async () => {
  const [first] = await sarifOf(await shift({ level: 2, flags: ['-g0'] }));
  const [{ logicalLocations, physicalLocation }] = first.locations;
  assert.equal(logicalLocations[0].fullyQualifiedName, 'shift');
  assert.deepEqual(Object.keys(physicalLocation), ['artifactLocation', 'region', 'address']);
});

test('--kinds chooses what is looked for', async () => {
  const { report } = await checkReport(['--kinds', '-out-of-bounds', ...(await shift())]);
  assert.deepEqual(
    report.findings.map(({ kind }) => kind),
    ['data-race'],
  );
});

test('suppressed errors do not fail the run', async () => {
  const rules = join(folder, 'règles 1.txt');
  writeFileSync(rules, '\uFEFF# Known.\r\n\r\nout-of-bounds: check/shift.cl:2  # Harmless.\r\n*:shi*.cl:7\r\n');
  const { status, stderr } = await wavebreak(['check', '--suppressions', rules, ...(await shift())]);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: 'wavebreak: no findings, 2 suppressed\n' });
});

test('bad choices are refused before anything runs', async () => {
  const rules = join(folder, 'bad.txt');
  writeFileSync(rules, 'leak\nraces:main\n');
  for (const [args, message] of [
    [['check', '--kinds', 'leaks'], /"leaks" is no kind of finding\. The kinds are out-of-bounds, /],
    [['check', '--suppressions', rules], /bad\.txt:2: "races" is no kind/],
    [['check', '--output', join(folder, 'no/report')], /cannot write the report to /],
    [['debug', '--finding', 'first'], /"first" is not the id of a finding/],
  ]) {
    const { status, stdout, stderr } = await wavebreak([...args, 'env']);
    assert.deepEqual({ status, stdout }, { status: 125, stdout: '' }, stderr);
    assert.match(stderr, message);
  }
});

test('one report covers all processes, those that crash included', async () => {
  const script = '"$0" planted one_byte leak_once; CORPUS_CRASHES=1 exec "$0" planted one_byte leak_pinned';
  const { report, status } = await checkReport(['sh', '-c', script, await buildCorpus()]);
  assert.deepEqual(
    report.findings.map(({ kind, count }) => `${kind} ${count}`),
    ['out-of-bounds 2', 'leak 1'],
  );
  assert.match(report.findings[0].command, /--args \S+corpus planted one_byte leak_once$/);
  assert.equal(report.shortfall, 'a signal ended the program');
  assert.equal(status, 1);
});

test("a defined operand of gfx950's truth table can settle a bit by itself", async () => {
  const kernel = await buildKernel('test/check/truth-table.cl', { target: 'gfx950' });
  const kindsWith = async (b) => {
    const { report } = await checkReport([kernel, ...`--grid 1 --block 1 --arg int[1] --arg ${b}`.split(' ')]);
    return report.findings.map(({ kind }) => kind);
  };
  assert.deepEqual([await kindsWith(1), await kindsWith(0)], [[], ['uninitialized']]);
});

test('a permutation of bytes moves their definedness with them', async () => {
  const kernel = await buildKernel('test/check/permute.cl');
  const countWith = async (selectors) => {
    const shape = `--grid 1 --block 1 --arg int[1] --arg ${selectors}`.split(' ');
    return (await checkReport([kernel, ...shape])).report.findings.length;
  };
  assert.deepEqual([await countWith(0x0404_0d00), await countWith(0x0000_0400)], [0, 1]);
});
