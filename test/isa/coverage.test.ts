import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { instructionsPage } from '../../scripts/instructions/page.ts';
import { fromRoot } from '../support/paths.ts';

test('docs/instructions.md is what scripts/instructions/write.ts would write', () => {
  assert.equal(readFileSync(fromRoot('docs/instructions.md'), 'utf8'), instructionsPage());
});
