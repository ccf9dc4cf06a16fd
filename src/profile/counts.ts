/** These counts are kept for each instruction, and summed for a line or a kernel. */

/**
 * Traffic counts the accesses of whole waves to one kind of memory. A step is a transaction, or a pass over the banks.
 */
export interface Traffic {
  accesses: number;
  steps: number;
  /** The same bytes would have taken this many steps, had they been laid out ideally. */
  fewestSteps: number;
  /** This access took the most steps beyond the fewest. */
  worst?: Pattern;
}

export interface Pattern {
  readonly steps: number;
  readonly fewestSteps: number;
  /** Each lane moves this many bytes. */
  readonly bytes: number;
  /** This is the distance from one active lane's address to the next one's, if that is the same for most. */
  readonly stride?: number;
  /** Shared memory has this many for such an access. */
  readonly banks?: number;
}

export interface Counts {
  /** Each wave's execution of an instruction counts as one. */
  instructions: number;
  /** These work in each active lane. Spill code, which switches all lanes on, is left out. */
  vectorInstructions: number;
  /** The active lanes are summed over the vector instructions. */
  activeLanes: number;
  readonly global: Traffic;
  readonly shared: Traffic;
}

export function noCounts(): Counts {
  const noTraffic = (): Traffic => ({ accesses: 0, steps: 0, fewestSteps: 0, worst: undefined });
  return { instructions: 0, vectorInstructions: 0, activeLanes: 0, global: noTraffic(), shared: noTraffic() };
}

export function excessOf(traffic: Traffic | Pattern | undefined): number {
  return traffic ? traffic.steps - traffic.fewestSteps : 0;
}

function addTraffic(sum: Traffic, more: Traffic): void {
  sum.accesses += more.accesses;
  sum.steps += more.steps;
  sum.fewestSteps += more.fewestSteps;
  if (excessOf(more.worst) > excessOf(sum.worst)) sum.worst = more.worst;
}

export function addCounts(sum: Counts, more: Counts): void {
  sum.instructions += more.instructions;
  sum.vectorInstructions += more.vectorInstructions;
  sum.activeLanes += more.activeLanes;
  addTraffic(sum.global, more.global);
  addTraffic(sum.shared, more.shared);
}
