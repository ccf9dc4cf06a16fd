import type { KernelProfile } from '../model.js';
import type { WorstLine } from './worst-lines.js';

export interface Report {
  readonly kernels: readonly KernelProfile[];
  readonly worst: readonly WorstLine[];
  /** Why the counts may not be those of a whole run, such as `the span timed out`. */
  readonly shortfall?: string;
}
