import type { KernelProfile } from '../model.js';
import type { WorstLine } from './worst-lines.js';

export interface Report {
  readonly kernels: readonly KernelProfile[];
  readonly worst: readonly WorstLine[];
  /** This says why the counts may not be those of a whole run, as in `the run timed out`. */
  readonly shortfall?: string;
}
