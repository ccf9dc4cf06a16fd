/** Builds a lane's frames from the device's shadow call stack. */

import { cached } from '../../common/collections.js';
import type { CallRecord, Wave } from '../../gpu/contract.js';
import { FRAME_POINTER } from '../../isa/registers.js';
import { OPENCL_BODY_PREFIX } from '../symbols/function-symbol.js';
import type { FunctionSymbol, ProgramSymbols, SourceLevel } from '../symbols/model.js';
import { startsLine } from '../symbols/statements.js';
import { TritonCode, tritonCodeOf } from '../triton/code.js';
import { type Markers, stackOf } from '../triton/markers.js';
import { exactScope, keptScope } from '../triton/scopes.js';
import { stackAddress } from './frame-registers.js';
import { FunctionScope, type ScopeOptions } from './function-scope.js';
import { GlobalScope } from './global-scope.js';
import type { Frame, Scope } from './model.js';
import { describedLanePc, resumePoint } from './parked-lane.js';
import { staticLocalBytes } from './variables.js';
import { frameRegisterOf } from './wave-machine.js';

/** One call that a lane is in. */
interface OpenCall {
  readonly depth: number;
  readonly pc: number;
  /** An address inside the instruction that the call is at. */
  readonly inside: number;
  readonly levels: readonly SourceLevel[];
  /** Set where the lane is off: the instruction that switched it off. */
  readonly parkedAt?: number;
}

function parkedCall(symbols: ProgramSymbols, wave: Wave, lane: number): OpenCall | undefined {
  const off = wave.switchedOffAt(lane);
  if (!off || off.depth > wave.depth) return undefined;
  const call: CallRecord | undefined = wave.calls()[off.depth];
  if (!call && off.depth !== wave.depth) return undefined;
  const code = symbols.codeAt(off.pc);
  const wavePc = off.depth === wave.depth ? wave.pc : call.returnAddress - 1;
  const pc = code
    ? (describedLanePc(code, { wave, lane, depth: off.depth }, wavePc) ?? resumePoint(code, wave, off.pc))
    : off.pc;
  // The next statement may start with an inlined call, which the lane has not entered yet.
  const entered = symbols.levelsAt(off.pc).map((level) => level.function);
  const levels = symbols.levelsAt(pc).filter((level) => entered.includes(level.function));
  return { depth: off.depth, pc, inside: pc, levels, parkedAt: off.pc };
}

/**
 * Innermost first, and never empty. A lane that is switched off gets the frames of the place where it waits. With
 * `followWave`, it gets the wave's.
 */
export function framesOf(symbols: ProgramSymbols, wave: Wave, lane: number, { followWave = false } = {}): Frame[] {
  const triton = tritonCodeOf(symbols, wave);
  const markers = triton?.markers();
  if (markers) return keptFrames(symbols, markers, wave, lane);
  const parked = followWave || triton ? undefined : parkedCall(symbols, wave, lane);
  const innermost = parked ?? { depth: wave.depth, pc: wave.pc, inside: wave.pc, levels: symbols.levelsAt(wave.pc) };
  const callers = wave
    .calls()
    .slice(0, innermost.depth)
    .map(({ returnAddress: pc }, depth): OpenCall => ({ depth, pc, inside: pc - 1, levels: symbols.levelsAt(pc - 1) }));

  const frames: Frame[] = [];
  for (const call of [innermost, ...callers.reverse()]) {
    for (const level of call.levels.length > 0 ? call.levels : [undefined]) {
      const isStub = level && frames.at(-1)?.function?.linkageName === OPENCL_BODY_PREFIX + level.function.linkageName;
      if (!isStub) frames.push(new LaneFrame(symbols, wave, lane, frames.length, call, level));
    }
  }
  return frames;
}

/** Python's calls are in the table of markers. Those of the device's libraries are left out. */
function keptFrames(symbols: ProgramSymbols, markers: Markers, wave: Wave, lane: number): Frame[] {
  const { pc, depth, dispatch } = wave;
  const shared = { wave, lane, pc, depth, atLineStart: true, base: 0 };
  return stackOf(markers.current(wave)).map((marker, level) => ({
    ...shared,
    level,
    function: marker.call.symbol,
    position: marker.position,
    scope: pythonScope(symbols, marker.call.symbol),
    triton: keptScope(wave, markers.table, marker, symbols.tritonLaunch?.(dispatch)),
  }));
}

/** It has no variables, since what Triton's debug info says of a tensor holds for one element only. */
function pythonScope(symbols: ProgramSymbols, symbol: FunctionSymbol): Scope {
  return Object.assign(new GlobalScope(symbols), { function: symbol });
}

class LaneFrame implements Frame {
  readonly depth: number;
  readonly pc: number;
  readonly parked: boolean;
  readonly function?: FunctionSymbol;
  readonly position: Frame['position'];
  private madeScope?: Scope;

  constructor(
    private readonly symbols: ProgramSymbols,
    readonly wave: Wave,
    readonly lane: number,
    readonly level: number,
    private readonly call: OpenCall,
    private readonly source: SourceLevel | undefined,
  ) {
    this.depth = call.depth;
    this.pc = call.pc;
    this.parked = call.parkedAt !== undefined;
    this.function = source?.function;
    this.position = source?.position;
  }

  get atLineStart(): boolean {
    if (!this.position) return false;
    const holdsInlined = this.source !== this.call.levels[0];
    const code = this.level === 0 ? this.function?.code : undefined;
    return holdsInlined || this.parked || (code !== undefined && startsLine(code.image, this.pc - code.loadBias));
  }

  get base(): number {
    const owner = this.call.levels.at(-1)?.function;
    if (!owner || this.depth === 0) return 0;
    return stackAddress(owner.code, this, frameRegisterOf({ owner, pc: this.call.inside }) ?? FRAME_POINTER);
  }

  get scope(): Scope {
    this.madeScope ??= this.makeScope();
    return this.madeScope;
  }

  get triton(): Frame['triton'] {
    const { symbols, wave } = this;
    const code = tritonCodeOf(symbols, wave);
    return code && exactScope(wave, code.table(), this.function, symbols.tritonLaunch?.(wave.dispatch));
  }

  private makeScope(): Scope {
    const { symbols, source, wave, call } = this;
    if (!source) return new GlobalScope(symbols);
    if (source.function.code instanceof TritonCode) return pythonScope(symbols, source.function);
    const dynamicBytes =
      wave.dispatch.localBytes - (staticLocalBytes(source.function.code, wave) ?? wave.dispatch.localBytes);
    return sharedScope(symbols, call.inside, source, { valuesAt: call.parkedAt, dynamicBytes });
  }
}

/** A listing of thousands of waves asks for the same few scopes. */
const MAX_KEPT_SCOPES = 64;
const keptScopes = new WeakMap<FunctionSymbol, Map<string, Scope>>();

function sharedScope(symbols: ProgramSymbols, pc: number, level: SourceLevel, options: ScopeOptions): Scope {
  const kept = keptScopes.get(level.function) ?? new Map<string, Scope>();
  keptScopes.set(level.function, kept);
  if (kept.size > MAX_KEPT_SCOPES) kept.clear();
  const key = [pc, options.valuesAt, options.dynamicBytes, symbols.codeObjects.length].join();
  return cached(kept, key, () => new FunctionScope(symbols, pc, level, options));
}

/** The scope at a pc: of its innermost level, or of the level of `within`, such as a breakpoint site's function. */
export function scopeAt(symbols: ProgramSymbols, pc: number, within?: FunctionSymbol): Scope {
  const levels = symbols.levelsAt(pc);
  const level = levels.find((each) => each.function === within) ?? levels[0];
  if (!level) return new GlobalScope(symbols);
  if (level.function.code instanceof TritonCode) return pythonScope(symbols, within ?? level.function);
  return new FunctionScope(symbols, pc, level);
}

/** Globals, functions and types only. Those of `file` come first. */
export function globalScope(symbols: ProgramSymbols, file?: string): Scope {
  return new GlobalScope(symbols, undefined, file);
}
