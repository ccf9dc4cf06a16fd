/** All that `history` sees of the device beyond contract.ts: the recording, and a replica in which to replay it. */
export { Exit } from '../jit/host.js';
export { BLOCK_BYTES, BlockFlag } from '../jit/tape.js';
export type { PlacedWatch } from './messages.js';
export { type Images, type Piece, Turn } from './recording/format.js';
export { bytesOf, discardThrough } from './recording/piece-buffers.js';
export { canRecord, Recording } from './recording/recording.js';
export { Replica } from './recording/replica.js';
