import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { TRITON_ENVIRONMENT } from '../support/triton.ts';

const folder = mkdtempSync(join(tmpdir(), 'doctor-'));
after(() => rmSync(folder, { recursive: true }));

function verdicts(stdout) {
  return Object.fromEntries([...stdout.matchAll(/^(\w+) +(.+?): /gm)].map(([, verdict, name]) => [name, verdict]));
}

const OWN_PARTS = { 'temporary files': 'ok', 'virtual GPU': 'ok', 'HSA library': 'ok', 'HIP runtime': 'ok' };

describe('wavebreak doctor', () => {
  it('finds that all works', async () => {
    const { status, stdout } = await wavebreak(['doctor'], { env: { ...process.env, ...TRITON_ENVIRONMENT } });
    assert.deepEqual(
      verdicts(stdout),
      { ...OWN_PARTS, HIP: 'ok', OpenCL: 'ok', Triton: 'ok', gdb: 'ok', ptrace: 'ok' },
      stdout,
    );
    assert.equal(status, 0);
  });

  it('names each HIP that it finds, in wheels too', async () => {
    const wheel = join(folder, 'packages/_rocm_sdk_core/lib');
    mkdirSync(wheel, { recursive: true });
    writeFileSync(join(wheel, 'libamdhip64.so.7.2.1'), '');
    writeFileSync(join(wheel, 'python3'), `#!/bin/sh\necho ${folder}/packages\n`, { mode: 0o755 });
    const { stdout } = await wavebreak(['doctor'], { env: { PATH: wheel, ROCM_PATH: wheel } });
    assert.match(stdout, /HIP runtime: HIP 5\.2 in \/.*\n +HIP 7\.2 in .*_rocm_sdk_core.*, from pip\n/);
  });

  it('tells a tool that is missing from one that is broken', async () => {
    const env = { PATH: folder, ROCM_PATH: folder };
    const bare = await wavebreak(['doctor'], { env });
    assert.deepEqual(verdicts(bare.stdout), {
      ...OWN_PARTS,
      HIP: 'missing',
      OpenCL: 'missing',
      Triton: 'missing',
      gdb: 'missing',
      ptrace: 'missing',
    });
    assert.match(bare.stdout, /run: sudo apt-get install hipcc libamdhip64-dev rocm-device-libs$/m);
    assert.equal(bare.status, 0);

    writeFileSync(join(folder, 'hipcc'), '#!/bin/sh\necho no device libraries; exit 1\n', { mode: 0o755 });
    writeFileSync(join(folder, 'gdb'), '#!/bin/sh\n[ $1 = --version ] || ! echo ptrace: not permitted >&2\n', {
      mode: 0o755,
    });
    const broken = await wavebreak(['doctor'], { env });
    assert.match(broken.stdout, /^FAILED +HIP: .*\n +no device libraries$/m);
    assert.match(broken.stdout, /^FAILED +ptrace: .*\n +ptrace: not permitted\n.*--cap-add=SYS_PTRACE/m);
    assert.equal(broken.status, 125);
  });

  it('names the limit that leaves the device no room', () => {
    const command = ['-c', 'ulimit -v 4000000; exec "$@"', 'sh', process.execPath, fromRoot('dist/cli/main.js')];
    const env = { PATH: '/nowhere', ROCM_PATH: folder };
    const { status, stdout } = spawnSync('/bin/sh', [...command, 'doctor'], { encoding: 'utf8', env });
    assert.match(stdout, /^FAILED +virtual GPU: .*ulimit -v unlimited$/m);
    assert.equal(status, 125);
  });
});
