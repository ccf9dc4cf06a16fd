// A user who is not root, with a project in an awkward path, who follows the docs.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after } from 'node:test';
import { promisify } from 'node:util';
import { codeBlocks } from '../support/manual.ts';
import { fromRoot } from '../support/paths.ts';

export const run = promisify(execFile);

const NOBODY = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export class Stranger {
  home = mkdtempSync(join(tmpdir(), 'José Núñez '));
  project = join(this.home, 'mon projet à moi');

  constructor(node = process.execPath, variables = {}) {
    this.env = { HOME: this.home, PATH: `${this.home}/.local/bin:${dirname(node)}:/usr/bin:/bin`, ...variables };
    mkdirSync(this.project);
    writeFileSync(join(this.project, 'package.json'), '{}');
    copyFileSync(fromRoot('examples/scale.cl'), join(this.project, 'scale.cl'));
    copyFileSync(fromRoot('examples/sum.hip'), join(this.project, 'sum.hip'));
    after(() => rmSync(this.home, { recursive: true }));
  }

  /** Gives the user all that has been put into their home. */
  async moveIn() {
    if (NOBODY) await run('chown', ['-R', `${NOBODY.uid}:${NOBODY.gid}`, this.home]);
  }

  /** Returns what the script prints, and throws unless it succeeds. */
  async types(script) {
    const options = { cwd: this.project, env: this.env, timeout: 900_000, ...NOBODY };
    const { stdout } = await run('/bin/sh', ['-ec', script], options).catch((error) =>
      assert.fail(`${error.message}${error.stdout}`),
    );
    return stdout;
  }

  /** `program` is examples/sum.hip, or a build of it. */
  async debugsSum(wavebreak, program) {
    const commands = ['break sum.hip:21', 'run', 'print partial[0]', 'break sum.hip:31', 'continue', 'print expected'];
    const output = await this.types(
      `${wavebreak} debug -batch ${commands.map((it) => `-ex '${it}'`).join(' ')} ${program}`,
    );
    assert.match(output, /with lane 0, sum .*\$1 = 3072\n.*main \(\).*\$2 = 4656\n/s);
  }

  async usesLibrary() {
    writeFileSync(join(this.project, 'scale.test.mjs'), codeBlocks('docs/library.md', 'js')[0]);
    assert.match(await this.types('node --test-reporter=tap scale.test.mjs'), /^# pass 2$/m);
  }
}
