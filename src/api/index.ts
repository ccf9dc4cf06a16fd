/**
 * wavebreak as a library, for tests. The device always runs in a process of its own, since it sets flags of V8 and maps
 * memory in ways that a test runner's process should not have to bear.
 */
export { type DebugOptions, DebugSession, debug } from './debug-session.js';
export { launch } from './launch.js';
export * from './model.js';
