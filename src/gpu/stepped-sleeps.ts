/**
 * A step is short in instructions but long to the user, who expects other waves to get ahead of one that sleeps in it.
 * So that wave sits out some turns, once in each step.
 */
import type { PlacedPlan } from './messages.js';

const TURNS = 32;

/** Bounds the wait where the other waves have long turns. */
const INSTRUCTIONS = 2_000_000;

export class SteppedSleeps {
  private readonly sleeps = new WeakMap<PlacedPlan, { turnsLeft: number; readonly until: number }>();

  begin(plan: PlacedPlan | undefined, executed: number): void {
    if (plan && !this.sleeps.has(plan)) this.sleeps.set(plan, { turnsLeft: TURNS, until: executed + INSTRUCTIONS });
  }

  skipsTurn(plan: PlacedPlan, executed: number): boolean {
    const sleep = this.sleeps.get(plan);
    return sleep !== undefined && sleep.turnsLeft-- > 0 && executed < sleep.until;
  }
}
