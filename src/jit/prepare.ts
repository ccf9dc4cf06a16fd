import { setFlagsFromString } from 'node:v8';
import { addressOf } from '../common/libc.js';
import { UserError } from '../common/user-error.js';
import { Assembler, createWideMemory, ValueType } from './assembler.js';
import { f32x4, i32, i32x4 } from './opcodes.js';
import { WideAssembler, type WideReach } from './wide.js';

/** (1 + 2^-23) * (1 - 2^-23) - 1 is -2^-46, but 0 if the product is rounded first. */
const FUSED_PROBE = { operands: [0x3f80_0001, 0x3f7f_fffe, 0xbf80_0000], result: 0xa880_0000 | 0 };

/** Turns on what generated code needs. Call it before any worker starts, as V8's flags belong to the whole process. */
export function prepareWebAssembly(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--experimental-wasm-relaxed-simd');
  // Generated code never recurses, and its loops are bounded by the budget, so it needs no checks of the stack.
  setFlagsFromString('--no-wasm-stack-checks');
  // Optimising a region takes tens of milliseconds, so V8 is to wait until it has run for a few.
  setFlagsFromString('--wasm-tiering-budget=8000000');

  // The standard lets relaxed_madd round twice, which would make every fma wrong in its last bit.
  const probe = new Assembler({ parameters: [], results: [ValueType.i32] });
  for (const bits of FUSED_PROBE.operands) probe.i32(bits).op(i32x4.splat);
  probe.op(f32x4.relaxed_madd).opWith(i32x4.extract_lane, 0);
  if (probe.link().call() !== FUSED_PROBE.result) {
    throw new UserError(
      'This CPU has no fused multiply-add, which exact results need. Use one with FMA3 (2013 or later).',
    );
  }
}

/**
 * V8 takes longer to optimise the translator with inlining than that takes to run, and on the same cores. It reads the
 * flag as it decides to optimise a function, so other code keeps its inlining.
 */
export function withoutInlining<T>(translate: () => T): T {
  setFlagsFromString('--no-turbo-inlining');
  try {
    return translate();
  } finally {
    setFlagsFromString('--turbo-inlining');
  }
}

/** Takes the addresses in this process from which near and far offsets count. Call `prepareWideCode` first. */
export function createReach(nearBase: number, farBase: number): WideReach {
  const memory = createWideMemory();
  const origin = addressOf(new Uint8Array(memory.buffer));
  return { memory, near: nearBase - origin, far: farBase - origin };
}

/** Turns on what wide routines need, and returns whether this Node then lets one read at an address. */
export function prepareWideCode(address: number): boolean {
  if (Number.parseInt(process.versions.node, 10) < 24) setFlagsFromString('--experimental-wasm-memory64');
  // This changes nothing for other generated code, whose 32-bit addresses all lie in its memory.
  setFlagsFromString('--no-wasm-bounds-checks');
  try {
    const probe = new WideAssembler(createReach(address, address), { parameters: [], results: [ValueType.i32] });
    probe.i32(0).memory(i32.load).link().call();
    return true;
  } catch {
    return false;
  }
}
