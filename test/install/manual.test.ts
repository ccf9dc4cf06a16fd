// Types the commands that the README and the docs show, as they stand there, in a project of a user's.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { follow } from '../support/cli.ts';
import { checkExample, checkSession, codeBlocks } from '../support/manual.ts';
import { fromRoot } from '../support/paths.ts';
import { withDebugger } from '../support/transcript.ts';
import { TRITON_ENVIRONMENT } from '../support/triton.ts';

const project = mkdtempSync(join(tmpdir(), 'manual-'));
after(() => rmSync(project, { recursive: true }));
copyFileSync(fromRoot('test/install/app.hip'), join(project, 'app.hip'));
copyFileSync(fromRoot('examples/scale.cl'), join(project, 'scale.cl'));
for (const name of ['examples', 'test']) symlinkSync(fromRoot(name), join(project, name));
writeFileSync(join(project, 'k.cl'), 'kernel void twice(global int *values) { values[get_global_id(0)] *= 2; }\n');
for (const name of ['kernel.py', 'test_kernel.py']) copyFileSync(fromRoot('examples/add.py'), join(project, name));
writeFileSync(join(project, 'wavebreak'), `#!/bin/sh\nexec "$NODE" "$MAIN" "$@"\n`, { mode: 0o755 });

function start(line, variables = {}) {
  const tools = { NODE: process.execPath, MAIN: fromRoot('dist/cli/main.js'), HIP_PLATFORM: 'amd' };
  const PATH = `${project}:${variables.PATH ?? process.env.PATH}`;
  const env = { ...process.env, ...tools, ...variables, PATH };
  return spawn('bash', ['-c', `exec 2>&1; exec ${line}`], { cwd: project, env, timeout: 180_000 });
}

async function type(line, { input = 'run\n', shows, status = 0, variables }) {
  const child = start(line, variables);
  child.stdin.on('error', () => {}).end(input);
  const [text, [ended]] = await Promise.all([follow(child.stdout)(), once(child, 'close')]);
  assert.match(text, shows);
  assert.equal(ended, status, text);
}

let hanging = '';

/** What a line must do, by the first pattern that it matches. */
const OUTCOMES = [
  [/^hipcc/, { shows: /^$/ }],
  [/^genhtml/, { shows: /lines\.+: 100/ }],
  [/ doctor/, { shows: /^ok/ }],
  [/ pytest/, { shows: /1 passed/, variables: TRITON_ENVIRONMENT }],
  [/check .*kernel\.py/, { shows: /element 3000 of `x`/, status: 1, variables: TRITON_ENVIRONMENT }],
  [/ kernel\.py/, { shows: /the sums are right/, variables: TRITON_ENVIRONMENT }],
  [/run --core/, { shows: /wrote a core/, status: 134, variables: { TROUBLE: 'fault' } }],
  [/debug --core/, { input: 'backtrace\n', shows: /SIGSEGV.*#0 .*scale/s }],
  [/--pid/, { input: 'info threads\nkill\n', shows: /AMDGPU Wave .*"scale"/ }],
  [/--batch/, { shows: /^before = /m }],
  [/ k\.cl/, { shows: /\{0, 2, 4, .* 510\}/ }],
  [/ scale\.cl/, { shows: /\{0\.5, 1, 1\.5, 2\}/ }],
  [/--explore/, { shows: /seeds 1 to 3 gave the same/ }],
  [/ ctest/, { shows: /100% tests passed/ }],
  [/ test\/programs/, { shows: /checks passed/ }],
  [/./, { shows: /the answer is 42/ }],
];

/** These pages have tests of their own. */
const ELSEWHERE = ['docs/installing.md'];
const PAGES = ['README.md', ...readdirSync(fromRoot('docs')).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith('.md') && !ELSEWHERE.includes(page),
);
const LINES = PAGES.flatMap((page) => codeBlocks(page, 'sh'))
  .flatMap((block) => block.split('\n'))
  .map((line) => line.replace(/(^| +)#.*/, ''))
  .filter(Boolean);
const isContributors = (line) => /^([A-Z_]+=\S+ )?(npm|node|bash) /.test(line);

for (const line of new Set(LINES.filter((each) => !isContributors(each)))) {
  test(line, async () => {
    if (line.endsWith('&')) {
      const child = start(line.slice(0, -1), { TROUBLE: 'hang' });
      await follow(child.stdout)(/launched/);
      hanging = String(child.pid);
      return;
    }
    const [, outcome] = OUTCOMES.find(([pattern]) => pattern.test(line));
    // ctest has no device code from which to tell the target, so its tests are built for the default one.
    if (/ ctest/.test(line)) await buildForCtest();
    await type(line.replace('$!', hanging), outcome);
  });
}

let ctestBuild: Promise<void> | undefined;
function buildForCtest() {
  writeFileSync(join(project, 'CTestTestfile.cmake'), 'add_test(app ./app906)\n');
  ctestBuild ??= type('hipcc --offload-arch=gfx906 -g -O0 app.hip -o app906', { shows: /^$/ });
  return ctestBuild;
}

test("the contributors' commands name scripts and files that exist", () => {
  const { scripts } = JSON.parse(readFileSync(fromRoot('package.json'), 'utf8'));
  for (const line of LINES.filter(isContributors)) {
    const [, script, file] = /^npm (?:run )?(\S+)|(\S+)$/.exec(line);
    assert.ok(script ? scripts[script] : readFileSync(fromRoot(file)), line);
  }
});

test('the commands that stop in any child do so', () =>
  withDebugger(['--args', '/bin/sh', '-c', `${project}/app906; true`], async ({ send, type, until }) => {
    await buildForCtest();
    const lines = codeBlocks('docs/debugging.md', '')[0].trimEnd().split('\n');
    for (const line of lines.slice(0, -1)) await send(line);
    type(lines.at(-1));
    await until(/hit Breakpoint 1, with lane 0, scale/);
  }));

test("the README's session is what the example gives", () => checkSession('README.md', ['examples/sum.hip']));
test('so is that on expressions', () => checkSession('docs/expressions.md', ['examples/sum.hip']));
test('so is the lone kernel', () => checkExample('docs/running.md'));
