import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as errata from '../../dist/isa/semantics/errata.js';
import { TOOLCHAIN_TARGETS } from '../support/toolchain.ts';
import { CDNA4 } from './cases/cdna4.ts';
import { CROSS_LANE } from './cases/cross-lane.ts';
import { DIVISION } from './cases/division.ts';
import { ERRATA } from './cases/errata.ts';
import { EXCEPTIONS } from './cases/exceptions.ts';
import { FLOAT } from './cases/float.ts';
import { INTEGER } from './cases/integer.ts';
import { MATRIX } from './cases/matrix.ts';
import { MEMORY } from './cases/memory.ts';
import { NANS } from './cases/nans.ts';
import { SCALAR } from './cases/scalar.ts';
import { SUBWORD } from './cases/subword.ts';
import { casesFor, failuresOf, nameOf } from './run.ts';

const CASES = [
  SCALAR,
  INTEGER,
  FLOAT,
  NANS,
  DIVISION,
  EXCEPTIONS,
  ...Object.values(ERRATA),
  SUBWORD,
  CROSS_LANE,
  MEMORY,
  MATRIX,
  CDNA4,
].flat();

const MACHINES = [...TOOLCHAIN_TARGETS.newer, 'gfx950'].flatMap((target) =>
  (target.startsWith('gfx9') ? [64] : [32, 64]).map((waveSize) => ({ target, waveSize })),
);

const casesByMachine = await Promise.all(MACHINES.map((machine) => casesFor(CASES, machine)));

describe('instructions give what the manuals say', { concurrency: 2 }, () => {
  it('every case runs on some machine', () => {
    const used = new Set(casesByMachine.flat());
    assert.deepEqual(
      CASES.filter((each) => !used.has(each)).map(({ text }) => text),
      [],
    );
  });

  it('every case expects something', () => {
    assert.deepEqual(
      CASES.filter(({ expected }) => Object.values(expected).flat().length === 0),
      [],
    );
  });

  it('every erratum has cases', () => {
    assert.deepEqual(Object.keys(ERRATA).sort(), Object.keys(errata).sort());
  });

  for (const [index, machine] of MACHINES.entries()) {
    it(`${nameOf(machine)}, ${casesByMachine[index].length} cases`, async () => {
      // A case that the assembler refuses is left out.
      assert.ok(casesByMachine[index].length > CASES.length / 2);
      const failures = await failuresOf(casesByMachine[index], machine);
      assert.equal(failures.length, 0, failures.join('\n'));
    });
  }
});
