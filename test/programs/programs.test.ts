import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildSuite, CONFIGURATIONS, PROGRAMS } from './suite.ts';

describe('the self-checking programs agree with the CPU', { concurrency: 2 }, () => {
  for (const configuration of CONFIGURATIONS) {
    it(configuration.name, async () => {
      const suite = await buildSuite(configuration);
      // Each thread translates the code for itself, and that is most of the work at -O0.
      const args = ['run', '--gpu', configuration.gpu, '--jobs', configuration.level === 0 ? '1' : '2', suite];
      const { status, stdout, stderr } = await wavebreak(args);
      const report = `wavebreak ${args.join(' ')} [PROGRAM...]\n${stdout}${stderr}`;
      const passed = [...stdout.matchAll(/^(\S+): all \d+ checks passed$/gm)].map(([, name]) => name);
      assert.deepEqual({ status, passed, stderr }, { status: 0, passed: PROGRAMS, stderr: '' }, report);
    });
  }
});
