import assert from 'node:assert/strict';
import { test } from 'node:test';
import { campaign } from './campaign.ts';
import { SUBJECTS } from './subjects.ts';

const ATTEMPTS = 60;
const HANG_SECONDS = 120;

for (const subject of Object.keys(SUBJECTS)) {
  test(`mutations of ${subject} are taken or refused`, async () => {
    const { taken, refused, failures } = await campaign(subject, 1, ATTEMPTS, HANG_SECONDS);
    assert.deepEqual(failures, []);
    assert.equal(taken + refused, ATTEMPTS);
  });
}
