/** The layers above import only this file. The device's worker loads `instrument/instrument.ts` instead. */

export { KINDS, type Kind } from './contract.js';
export { parseDiagnosticId, parseKinds, parseSuppression, readSuppressions } from './findings/filters.js';
export { causeOf, findingOf, isSettledBug, mergeDiagnostics } from './findings/merging.js';
export type { Diagnostic, Finding } from './findings/model.js';
export { checkedSettings, type DeviceChecker } from './process/device-checker.js';
export { ProcessChecker } from './process/process-checker.js';
export { REPORT_FORMATS, Reporter } from './report/reporter.js';
export { detailLines, findingText, summary } from './report/text.js';
