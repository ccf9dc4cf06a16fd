import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { instructionsPage } from '../../scripts/coverage/page.ts';
import { fromRoot } from '../support/paths.ts';

test('docs/instructions.md is what scripts/coverage/write.ts would write', () => {
  assert.equal(readFileSync(fromRoot('docs/instructions.md'), 'utf8'), instructionsPage());
});
