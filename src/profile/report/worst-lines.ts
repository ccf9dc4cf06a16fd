/**
 * Picks the lines to look at first, and says what to do about each. They are ranked by what they waste: a transaction or
 * a pass over the banks beyond the fewest counts as one, and so does a whole wave's worth of idle lanes.
 */

import { excessOf, type Pattern } from '../counts.js';
import { BANK_BYTES, BANKS } from '../memory-model.js';
import { activeShare, type KernelProfile, type LineProfile } from '../model.js';
import { grouped, percent, ratio } from './numbers.js';
import { TRITON_ADVICE } from './triton-advice.js';

const SHOWN = 3;

/** Waste below this share of a line's own work is ignored, as when the last wave of a grid is not full. */
const SHARE_OF_LINE = 0.1;

/** Waste below this share of the run's instructions must not hide the lines that do the work. */
const SHARE_OF_RUN = 0.001;

interface Diagnosis {
  readonly cause: 'uncoalesced' | 'bank-conflicts' | 'idle-lanes' | 'instructions';
  readonly message: string;
  readonly advice: string;
}

export interface WorstLine {
  readonly kernel: KernelProfile;
  readonly line: LineProfile;
  /** The largest problem comes first. */
  readonly problems: readonly Diagnosis[];
}

interface Waste {
  readonly amount: number;
  /** The amount is a part of this total. */
  readonly whole: number;
  diagnose(): Diagnosis;
}

function coalescingAdvice({ stride, bytes }: Pattern, segmentBytes: number): string {
  if (stride === undefined || stride === 0) {
    return (
      'The lanes of a wave go to scattered addresses. Order the data or the indices so that neighbouring lanes use ' +
      'neighbouring elements, or stage the data in shared memory.'
    );
  }
  if (Math.abs(stride) <= bytes) {
    return (
      `Neighbouring lanes use neighbouring elements, but in runs that do not fill whole ${segmentBytes}-byte segments. ` +
      `Start each row at a multiple of ${segmentBytes} bytes, and make the work-group wider in x.`
    );
  }
  return (
    `Neighbouring lanes are ${grouped(Math.abs(stride))} bytes apart, and each uses ${bytes}. Let the work-item's x ` +
    'index pick neighbouring elements: swap the indices, use a struct of arrays, or transpose through shared memory.'
  );
}

function bankAdvice({ stride, bytes, banks: count = BANKS }: Pattern): string {
  const banks = `${count} banks of ${BANK_BYTES} bytes`;
  if (stride === undefined || Math.abs(stride) <= bytes) {
    return (
      `Lanes use different words in the same one of the ${banks}. Pad the array's rows, or change the indices so ` +
      'that neighbouring lanes use neighbouring words.'
    );
  }
  return (
    `Neighbouring lanes are ${grouped(Math.abs(stride))} bytes apart, so several meet in one of the ${banks}. Pad each ` +
    `row of the array by ${Math.max(bytes, BANK_BYTES)} bytes, or let neighbouring lanes use neighbouring elements.`
  );
}

function laneAdvice({ workItems, waves, waveSize }: KernelProfile, share: number): string {
  const filled = workItems / (waves * waveSize);
  if (1 - filled >= filled - share) {
    return (
      `The kernel's waves start with only ${percent(filled)} of their ${waveSize} lanes. Make the size of the ` +
      `work-group a multiple of ${waveSize}.`
    );
  }
  return (
    'The other lanes wait while it runs. Give neighbouring work-items the same branches and trip counts, so that ' +
    'whole waves skip it, or move work out of the branch.'
  );
}

const HIP_ADVICE = {
  coalescing: coalescingAdvice,
  banks: bankAdvice,
  lanes: laneAdvice,
  scalarWork:
    'Most of it steers the wave or waits: give each work-item more to do, unroll loops, and use fewer barriers.',
  vectorWork: 'Take what does not change out of loops, and prefer float to double and a multiplication to a division.',
};

function adviceFor({ programs }: KernelProfile): typeof HIP_ADVICE {
  return programs === undefined ? HIP_ADVICE : TRITON_ADVICE;
}

function memoryWastes(kernel: KernelProfile, { counts: { global, shared } }: LineProfile): Waste[] {
  return [
    {
      amount: excessOf(global),
      whole: global.steps,
      diagnose: () => ({
        cause: 'uncoalesced',
        message:
          `${ratio(global.steps, global.accesses)} transactions for each access to global memory, where ` +
          `${ratio(global.fewestSteps, global.accesses)} would do`,
        advice: adviceFor(kernel).coalescing(global.worst as Pattern, kernel.segmentBytes),
      }),
    },
    {
      amount: excessOf(shared),
      whole: shared.steps,
      diagnose: () => ({
        cause: 'bank-conflicts',
        message:
          `${grouped(excessOf(shared))} bank conflicts: shared memory takes ` +
          `${ratio(shared.steps, shared.fewestSteps)} times the passes that it needs`,
        advice: adviceFor(kernel).banks(shared.worst as Pattern),
      }),
    },
  ];
}

function laneWaste(kernel: KernelProfile, { counts }: LineProfile): Waste {
  const { vectorInstructions } = counts;
  const share = activeShare(counts, kernel.waveSize) ?? 1;
  return {
    amount: vectorInstructions * (1 - share),
    whole: vectorInstructions,
    diagnose: () => ({
      cause: 'idle-lanes',
      message: `Only ${percent(share)} of the lanes are active in its ${grouped(vectorInstructions)} vector instructions`,
      advice: adviceFor(kernel).lanes(kernel, share),
    }),
  };
}

function instructionDiagnosis(kernel: KernelProfile, { counts }: LineProfile, instructions: number): Diagnosis {
  const { scalarWork, vectorWork } = adviceFor(kernel);
  const isMostlyScalar = 2 * counts.vectorInstructions < counts.instructions;
  return {
    cause: 'instructions',
    message: `${grouped(counts.instructions)} instructions, ${percent(counts.instructions / instructions)} of all`,
    advice: `It wastes little in lanes or memory, so only less work helps. ${isMostlyScalar ? scalarWork : vectorWork}`,
  };
}

export function worstLines(kernels: readonly KernelProfile[]): WorstLine[] {
  const instructions = kernels.reduce((sum, { counts }) => sum + counts.instructions, 0);
  const matters = ({ amount, whole }: Waste): boolean =>
    amount > whole * SHARE_OF_LINE && amount > instructions * SHARE_OF_RUN;
  const ranked = kernels.flatMap((kernel) => {
    const hasLines = kernel.lines.some(({ position }) => position);
    return kernel.lines.flatMap((line) => {
      // Beside real lines, code of no line is worth naming only for its accesses, which the optimiser has merged.
      const isSpare = hasLines && !line.position;
      const wastes = [...memoryWastes(kernel, line), ...(isSpare ? [] : [laneWaste(kernel, line)])].filter(matters);
      if (wastes.length === 0 && (isSpare || line.counts.instructions === 0)) return [];
      return { kernel, line, wastes, amount: wastes.reduce((sum, { amount }) => sum + amount, 0) };
    });
  });
  return ranked
    .sort((a, b) => b.amount - a.amount || b.line.counts.instructions - a.line.counts.instructions)
    .slice(0, SHOWN)
    .map(({ kernel, line, wastes }) => {
      const problems = wastes.sort((a, b) => b.amount - a.amount).map((waste) => waste.diagnose());
      return {
        kernel,
        line,
        problems: problems.length > 0 ? problems : [instructionDiagnosis(kernel, line, instructions)],
      };
    });
}
