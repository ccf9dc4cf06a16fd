/** All that the commands and the front ends may import of what lies below them. */

// Errors, and functions of that data which touch no session.
export { KINDS, parseDiagnosticId, parseKinds } from '../check/index.js';
// The plain data that those take and return.
export type { Dispatch, Vector3 } from '../gpu/contract.js';
export { MAX_PID } from '../runtime/process-tree.js';
export type { CodeRequest } from '../session/breakpoints/table.js';
export type { Resume } from '../session/control/resume.js';
export { commandOf } from '../session/control/resume.js';
export { signalNumber } from '../session/control/signals.js';
export type { Skip } from '../session/control/skips.js';
export { errors as sessionErrors, StillRunning } from '../session/errors.js';
export { unescaped } from '../session/expressions/tokens.js';
export type { Bookmark } from '../session/history/bookmarks.js';
export type { HistoryEdge, HostWrite, Origin } from '../session/history/model.js';
export type { Destination } from '../session/history/time-travel.js';
export { LEAST_BUDGET } from '../session/history/time-travel.js';
export type { CodeRow, HipError } from '../session/host/model.js';
export { settingText } from '../session/host/settings.js';
export type { Exit } from '../session/inferior.js';
export type { SymbolKind } from '../session/inspection/catalogue.js';
export type { DisassemblyStyle } from '../session/inspection/disassembly.js';
export type { Display } from '../session/inspection/displays.js';
export type { Examination } from '../session/inspection/examine.js';
export type { NumberArray } from '../session/inspection/number-array.js';
export { NoElements } from '../session/inspection/number-array.js';
export type { InferiorSettings, Settings, StreamPaths } from '../session/settings.js';
export type { ValueNode } from '../session/tree/model.js';
export { mayHaveEffect } from '../session/tree/value-tree.js';
export type { LaneState } from '../source/lanes.js';
export { lanesOf } from '../source/lanes.js';
export { isInToolchain } from '../source/stacks/symbolize.js';
export type { SourceFile, SourcePosition } from '../source/symbols/model.js';
export { sourceLines, sourcePath } from '../source/symbols/source-text.js';
export type { Address, FormatLetter, PrintSettings } from '../source/values/model.js';
export { addressText, advanced, globalAddress, resolved } from '../source/values/pointers.js';
export type { Breakpoint, BreakpointLocation, BreakpointSummary } from './breakpoints.js';
export type { CodeChoice } from './code.js';
export type { Notice, StepEnd, Stop, StopReason } from './events.js';
export type { LaneCell, PassiveExpression } from './expressions.js';
export type { DispatchStatus, Finding, Inferior } from './inferior.js';
export type { Focus, Frame, Thread, ThreadDescription, Variable, Wave, WaveFrame } from './model.js';
export { type CoreFile, enterFolder, type RunObserver, type RunRequest, type Writer } from './programs.js';
export { ARCHITECTURES, isArchitecture, type RegisterRow } from './registers.js';
export { type ResumeRequest, Service, type ServiceOptions } from './service.js';
export type { Side } from './symbols.js';
export { readableStack, usersFrameLevel } from './threads.js';
export type { BoundValue, View } from './view.js';
