import { test } from 'node:test';
import { killAndLook, planOf } from './kills.ts';

for (let seed = 0; seed < Number(process.env.KILLS ?? 8); seed++) {
  const plan = planOf(seed);
  test(`${seed}: ${plan.victim} gets ${plan.signal} after ${plan.delay} ms of ${plan.command}`, () =>
    killAndLook(plan));
}
