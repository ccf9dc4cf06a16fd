// `npm run test:install`: real installs of the latest commit, on each version of Node, by a user who is not root.
import assert from 'node:assert/strict';
import { copyFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { codeBlocks } from '../support/manual.ts';
import { BUILD, fromRoot, ROOT } from '../support/paths.ts';
import { run, Stranger } from './stranger.ts';

const [INSTALL, RECIPE] = codeBlocks('docs/installing.md', 'sh');
const TARBALL = /wavebreak-\S+\.tgz/.exec(INSTALL)[0];

const registry = (await run('npm', ['config', 'get', 'registry'])).stdout.trim();
const network = Object.entries(process.env).filter(([name]) => /_proxy$|^NODE_EXTRA_CA_CERTS$/i.test(name));
const variables = { ...Object.fromEntries(network), npm_config_registry: registry, npm_config_audit: 'false' };

const packer = new Stranger(process.execPath, variables);
const repository = join(packer.home, 'wavebreak');
await run('git', ['clone', '--quiet', '--no-hardlinks', ROOT, repository]);
await packer.moveIn();
await packer.types('cd ../wavebreak; npm ci --ignore-scripts; npm pack');

async function strangerWith(version) {
  const stranger = new Stranger(join(packer.home, `node-${version}/bin/node`), variables);
  cpSync(join(BUILD, `node-${version}`), join(packer.home, `node-${version}`), {
    recursive: true,
    verbatimSymlinks: true,
  });
  copyFileSync(join(repository, TARBALL), join(stranger.project, TARBALL));
  await stranger.moveIn();
  assert.match(await stranger.types('node --version'), new RegExp(`^v${version}\\.`));
  return stranger;
}

for (const version of [20, 22, 24]) {
  test(`Node ${version}`, async (t) => {
    const stranger = await strangerWith(version);

    await t.test('the tarball installs with no script, and debugs a program', async () => {
      assert.doesNotMatch(await stranger.types(INSTALL), /^(missing|FAILED)/m);
      await stranger.debugsSum('wavebreak', 'sum.hip');
    });

    await t.test('a git URL installs into a project, and debugs a program', async () => {
      await stranger.types(`npm install --save-dev 'git+file://${repository}'`);
      await stranger.debugsSum('npx wavebreak', 'sum.hip');
      await stranger.usesLibrary();
    });

    await t.test('the recipe for CI passes a good program', async () => {
      writeFileSync(
        join(stranger.project, 'tests.hip'),
        readFileSync(fromRoot('examples/sum.hip'), 'utf8').replace('= 96', '= 128'),
      );
      assert.equal(await stranger.types(RECIPE), 'The GPU says 8256, the CPU says 8256.\n'.repeat(2));
      const { results } = JSON.parse(readFileSync(join(stranger.project, 'findings.sarif'), 'utf8')).runs[0];
      // The example frees nothing.
      assert.deepEqual(
        results.map(({ level, ruleId }) => `${level} ${ruleId}`),
        ['warning leak'],
      );
    });
  });
}
