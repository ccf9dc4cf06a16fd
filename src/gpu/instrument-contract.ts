/** All that an instrument sees of the device from inside a worker. It must not load the engine, which is slow to load. */

export type { Callee } from '../jit/assembler.js';
export { FIRST_SPARE_ROW } from '../jit/layout.js';
export * from '../jit/pointer-code.js';
export { inputsOf, type Original } from '../jit/region.js';
export { groupChecksum } from './dormancy.js';
export type { Instrument, WorkerContext } from './instrument.js';
export { exactAddress, type LaneRequest, laneRequests } from './lane-requests.js';
export type { Launch } from './launch.js';
export type { SeenMark } from './messages.js';
export { DEBUGGER_CALL, type RecordReader, registersOf, rowOf, scalarInRow } from './record-reader.js';
export { recordOf } from './wave-view.js';
