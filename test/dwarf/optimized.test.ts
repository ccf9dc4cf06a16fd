// At every instruction, in every lane and frame, a variable is optimized out or has a value that it takes on the CPU.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { sizeOf } from '../../dist/dwarf/types.js';
import { readLocation } from '../../dist/source/frames/index.js';
import { buildsOf } from './builds.ts';
import { visit } from './stops.ts';

const SOURCE = 'test/dwarf/optimized.hip';
/** Between them, these take every path. */
const LANES = 4;

function valuesOnHost(program) {
  const values = new Map();
  for (const line of execFileSync(program, ['list'], { encoding: 'utf8' }).trim().split('\n')) {
    const [item, owner, name, bytes] = line.split(' ');
    const key = `${item} ${owner} ${name}`;
    values.set(key, [...(values.get(key) ?? []), Buffer.from(bytes, 'hex')]);
  }
  return values;
}

for (const { name, level, build } of buildsOf(SOURCE, 1, 3)) {
  test(`shows no wrong value at any instruction: ${name}`, async (context) => {
    const program = await build();
    const truths = valuesOnHost(program);
    const wrong = new Map();
    const shown = new Set();

    function check(frame, variable) {
      const label = `${frame.function.name} ${variable.name}`;
      const allowed = truths.get(`${frame.lane} ${label}`) ?? [];
      // The compiler may compute a variable ahead for a lane that never comes to it.
      if (allowed.length === 0) return;
      const { bytes, missing } = readLocation(variable.locate(frame), sizeOf(variable.type), frame);
      if (missing?.every((mask) => mask === 0xff)) return;
      shown.add(label);
      // The parts of a record change one after another.
      const isTaken = (byte, at) => allowed.some((truth) => ((truth[at] ^ byte) & ~(missing?.[at] ?? 0)) === 0);
      if (bytes.every(isTaken)) return;
      const offset = (frame.pc - frame.function.code.loadBias).toString(16);
      wrong.set(label, `${label} is ${Buffer.from(bytes).toString('hex')} in lane ${frame.lane} at 0x${offset}`);
    }

    async function start(stop) {
      do {
        for (const frame of Array.from({ length: LANES }, (_, lane) => stop.frames(lane)).flat()) {
          // Unoptimised locals hold whatever was on the stack until they are set.
          const locals = level > 0 ? frame.scope.locals() : [];
          for (const variable of [...frame.scope.parameters(), ...locals]) check(frame, variable);
        }
      } while (await stop.stepInstruction());
    }

    await visit(program, SOURCE, { start });
    context.diagnostic(`${shown.size} variables had a value`);
    assert.equal([...wrong.values()].join('\n'), '');
    assert.ok(shown.size >= (level > 0 ? 30 : 15), `only ${shown.size} variables had a value`);
  });
}
