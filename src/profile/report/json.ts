/** Writes the profile as JSON. docs/profiling.md describes the fields. */

import { type Counts, excessOf } from '../counts.js';
import { activeShare, type KernelProfile, type LineProfile } from '../model.js';
import type { Report } from './report.js';

const JSON_VERSION = 1;

function countsJson(counts: Counts, { waveSize }: KernelProfile): object {
  const { instructions, vectorInstructions, activeLanes, global, shared } = counts;
  return {
    ...{ instructions, vectorInstructions, activeLanes },
    activeLaneShare: activeShare(counts, waveSize) ?? null,
    globalAccesses: global.accesses,
    transactions: global.steps,
    fewestTransactions: global.fewestSteps,
    sharedAccesses: shared.accesses,
    bankConflicts: excessOf(shared),
  };
}

function locationJson({ position, function: name }: LineProfile): object {
  return { file: position?.file.path ?? '', line: position?.line ?? 0, function: name ?? '' };
}

function kernelJson(kernel: KernelProfile): object {
  const { name, target, waveSize, segmentBytes, dispatches, programs, waves, workItems } = kernel;
  return {
    ...{ name, target, waveSize, segmentBytes, dispatches, programs, waves, workItems },
    ...countsJson(kernel.counts, kernel),
    lines: kernel.lines.map((line) => ({
      ...locationJson(line),
      workItems: line.workItems ?? null,
      ...countsJson(line.counts, kernel),
    })),
  };
}

export function jsonReport({ kernels, worst, shortfall }: Report): string {
  const worstLines = worst.map(({ kernel, line, ...rest }) => ({
    kernel: kernel.name,
    ...locationJson(line),
    ...rest,
  }));
  const report = { version: JSON_VERSION, worstLines, kernels: kernels.map(kernelJson), shortfall };
  return `${JSON.stringify(report, undefined, 2)}\n`;
}
