/** What the layers above see of the profiler. The device's worker loads `instrument/instrument.ts`, and never this file. */
export { Profiler } from './collect/profiler.js';
export { withCounter } from './contract.js';
export { jsonReport } from './report/json.js';
export { lcovReport } from './report/lcov.js';
export { textReport } from './report/text.js';
export { worstLines } from './report/worst-lines.js';
