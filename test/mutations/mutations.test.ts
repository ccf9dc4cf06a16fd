import assert from 'node:assert/strict';
import { test } from 'node:test';
import { campaign } from './campaign.ts';
import { SUBJECTS } from './subjects.ts';

const ATTEMPTS = 60;
/** A parser that refused everything would never crash either, and the mutations would reach nothing behind it. */
const LEAST_TAKEN = ATTEMPTS / 10;
const HANG_SECONDS = 120;

for (const subject of Object.keys(SUBJECTS)) {
  test(`mutations of ${subject} crash nothing, and some are taken`, async () => {
    const { taken, refused, failures } = await campaign(subject, 1, ATTEMPTS, HANG_SECONDS);
    assert.deepEqual(failures, []);
    assert.equal(taken + refused, ATTEMPTS);
    assert.ok(taken >= LEAST_TAKEN, `only ${taken} of ${ATTEMPTS} were taken`);
  });
}
