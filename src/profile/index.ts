/** The layers above import only this file. The device's worker loads `instrument/instrument.ts` instead. */
export { Profiler } from './collect/profiler.js';
export { withCounter } from './contract.js';
export { jsonReport } from './report/json.js';
export { lcovReport } from './report/lcov.js';
export { textReport } from './report/text.js';
export { worstLines } from './report/worst-lines.js';
