import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import { KINDS } from '../../dist/check/index.js';
import { BUILDS, buildCorpus, checkReport, countCases, deadlocksOf, isAt, isOn, PLANTED } from './corpus.ts';

const brief = ({ severity, kind, message, location }) =>
  `${location.file}:${location.line}: ${severity} ${kind}: ${message}`;

function assertFound(findings, bug) {
  const found = findings.filter((finding) => isAt(finding, bug));
  assert.equal(
    found.length,
    1,
    `${bug.name} has ${found.length} findings of ${bug.kind}\n${found.map(brief).join('\n')}`,
  );
  const [{ severity, message, location, related }] = found;
  assert.equal(severity, bug.severity, brief(found[0]));
  assert.ok(message.includes(bug.words), `"${message}" lacks "${bug.words}"`);
  if (bug.other === undefined) return;
  const lines = related.filter(({ file }) => file === bug.file).map(({ line }) => line);
  if (bug.kind === 'data-race') assert.deepEqual([location.line, lines[0]].sort(), [bug.line, bug.other].sort());
  else assert.ok(lines.includes(bug.other), `line ${bug.other} is not among ${lines}`);
}

it('plants at least 40 bugs, of every kind', () => {
  assert.ok(PLANTED.length >= 40);
  assert.equal(new Set(BUILDS.flatMap(deadlocksOf)).size, countCases('HANG'), 'some deadlock runs in no build');
  assert.deepEqual(new Set(PLANTED.map(({ kind }) => kind)), new Set(KINDS));
});

for (const build of BUILDS) {
  describe(`the corpus on ${build.target} at -O${build.level}`, () => {
    const ownFamily = build.target.startsWith('gfx9') ? 'CDNA' : 'RDNA';
    const possible = PLANTED.filter((bug) => isOn(bug, build.target));
    const bugs = possible.filter(
      ({ level = build.level, family = ownFamily }) => Number(level) === build.level && family === ownFamily,
    );
    let program = [];
    let planted = {};
    before(async () => {
      program = ['--gpu', build.target, await buildCorpus(build)];
      planted = await checkReport([...program, 'planted']);
    });

    it('runs on to its end past every bug, and exits with 1', () => {
      assert.equal(planted.stdout, `ran ${countCases('BUG')} cases\n`, planted.stderr);
      assert.equal(planted.status, 1, planted.stderr);
    });

    for (const bug of bugs.filter(({ alone }) => !alone)) {
      it(`finds the ${bug.kind} at ${bug.name}`, () => assertFound(planted.report.findings, bug));
    }

    if (build.level === 0 || build.target === 'gfx1100') {
      it('says so if it has inferred a line, which it never has to at -O0', () => {
        const hints = planted.report.findings.flatMap((finding) => finding.hints);
        assert.equal(
          hints.some((hint) => hint.includes('gave an access no line')),
          build.level > 0,
        );
      });
    }

    it('finds nothing else', () => {
      const others = planted.report.findings.filter((finding) => !possible.some((bug) => isAt(finding, bug)));
      assert.deepEqual(others.map(brief), []);
    });

    for (const bug of deadlocksOf(build)) {
      it(`finds the ${bug.kind} at ${bug.name}, and ends the program`, async () => {
        const { status, stdout, stderr, report } = await checkReport([...program, 'planted', bug.alone]);
        assert.deepEqual({ status, stdout }, { status: 1, stdout: '' }, stderr);
        assertFound(report.findings, bug);
        assert.equal(report.findings.length, 1, report.findings.map(brief).join('\n'));
      });
    }

    it('finds nothing in the fixed twins and the correct programs', async () => {
      const { status, stdout, stderr, report } = await checkReport([...program, 'fixed']);
      assert.deepEqual(report.findings.map(brief), []);
      assert.equal(report.shortfall, undefined);
      assert.equal(stdout, `block 7\nblock 7\nran ${countCases('BUG', 'HANG', 'CORRECT')} cases\n`, stderr);
      assert.equal(status, 0, stderr);
    });
  });
}
