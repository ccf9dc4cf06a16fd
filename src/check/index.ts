/** The layers above import only this file. The device's worker loads `instrument/instrument.ts` instead. */
export { parseDiagnosticId, parseKinds, parseSuppression, readSuppressions } from './findings/filters.js';
export { causeOf, findingOf, isSettledBug, mergeDiagnostics } from './findings/merging.js';
export { type Diagnostic, type Finding, KINDS, type Kind } from './findings/model.js';
export type { DeviceChecker } from './process/device-checker.js';
export { checkedSettings, ProcessChecker } from './process/process-checker.js';
export { REPORT_FORMATS, Reporter } from './report/reporter.js';
export { detailLines, findingText, summary } from './report/text.js';
