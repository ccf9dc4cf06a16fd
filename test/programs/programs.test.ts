import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { wavebreak } from '../support/cli.ts';
import { buildSuite, CONFIGURATIONS, PROGRAMS } from './suite.ts';

describe('the self-checking programs agree with the CPU', { concurrency: 2 }, () => {
  for (const configuration of CONFIGURATIONS) {
    it(configuration.name, async () => {
      const suite = await buildSuite(configuration);
      const { status, stdout, stderr } = await wavebreak(['run', suite]);
      const report = `wavebreak run ${suite} [PROGRAM...]\n${stdout}${stderr}`;
      const passed = [...stdout.matchAll(/^(\S+): all \d+ checks passed$/gm)].map(([, name]) => name);
      assert.deepEqual({ status, passed, stderr }, { status: 0, passed: PROGRAMS, stderr: '' }, report);
    });
  }
});
