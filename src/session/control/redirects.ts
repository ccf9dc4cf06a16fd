/** `return` and `jump`, which move a wave without running it. */
import { sizeOf, type Type, underlying } from '../../dwarf/types.js';
import { errors as pastErrors } from '../../history/errors.js';
import { prepareUnwind, resultSetterOf } from '../../source/frames/index.js';
import type { Frame } from '../../source/frames/model.js';
import { lanesOf, usedLanes } from '../../source/lanes.js';
import { analysisOf } from '../../source/machine-code/code-analysis.js';
import { effectsOf } from '../../source/machine-code/flow-graph.js';
import { dependsOnCodeBetween } from '../../source/machine-code/liveness.js';
import type { FunctionSymbol } from '../../source/symbols/model.js';
import { converted } from '../../source/values/convert.js';
import { bytesOf } from '../../source/values/value.js';
import { deviceAddressesOf } from '../breakpoints/location.js';
import type { Context } from '../context.js';
import { errors } from '../errors.js';
import type { WaveThread } from '../threads.js';

/** A return that is known to be possible. Nothing has changed until it is performed. */
export interface PreparedReturn {
  /** The function, with its parameter types. */
  readonly callee?: string;
  perform(): void;
}

export interface JumpTarget {
  readonly address: number;
  /** Set to the function that the wave is in, if the target lies outside it. */
  readonly leaves?: string;
  /** The target lies past a place where lanes are switched on or off, so the wrong ones may be on there. */
  readonly crossesDivergence?: boolean;
  /** The code there uses a register that the code in between sets, so that may hold something else. */
  readonly spoilsRegisters?: boolean;
}

/** Every lane that made the call returns, also one that waits in the callee. Each gets its own value of `expression`. */
export async function prepareReturn(context: Context, thread: WaveThread, expression: string): Promise<PreparedReturn> {
  const { inferior, wave } = thread;
  const frames = thread.frames(context.focus.lane);
  const frame = frames[context.focus.frame] ?? frames[0];
  if (inferior.inPast) throw pastErrors.writesInPast();
  if (frame.function?.isInlined) throw errors.returnFromInlined();
  if (frame === frames.at(-1)) throw errors.returnFromKernel();
  const unwind = prepareUnwind(inferior.code.loaded, wave, frame.depth - 1);
  const results = expression ? await resultsOf(context, thread, frame, expression) : [];
  const setResult = results.length > 0 ? resultSetterOf(frame, results[0].type) : undefined;
  return {
    callee: frame.function?.signature,
    perform(): void {
      const edited = inferior.checker?.editable(wave) ?? wave;
      wave.inOneChange(() => {
        unwind(edited);
        for (const { lane, bytes } of results) setResult?.({ wave: edited, lane }, bytes);
      });
      forgetPlace(thread);
      context.noteChange();
    },
  };
}

async function resultsOf(
  { evaluator }: Context,
  thread: WaveThread,
  frame: Frame,
  expression: string,
): Promise<{ lane: number; type: Type; bytes: Uint8Array }[]> {
  const { wave } = thread;
  const declared = frame.function?.type?.returns;
  if (declared && underlying(declared).kind === 'void') throw errors.returnsNoValue(frame.function?.name ?? '');
  const results = [];
  for (const lane of lanesOf(wave.calls()[frame.depth - 1].exec & usedLanes(wave))) {
    const own = thread.frames(lane).findLast((each) => each.depth === frame.depth);
    const prepared = await evaluator.prepare(expression, own ?? Object.create(frame, { lane: { value: lane } }));
    if (!declared && prepared.root.kind !== 'cast') throw errors.returnTypeUnknown();
    const value = await evaluator.run(prepared);
    const { store } = prepared.environment;
    const type = declared ?? value.type;
    if (sizeOf(type) === undefined) throw errors.returnTypeUnknown();
    results.push({ lane, type, bytes: bytesOf(store, converted(store, value, type, 'implicit')) });
  }
  return results;
}

/** Where a location has several addresses, those in the innermost frame's own code come first. */
export async function jumpTargetOf(
  context: Context,
  { wave, inferior, tritonCode }: WaveThread,
  text: string,
): Promise<JumpTarget> {
  if (tritonCode && !text.startsWith('*')) throw errors.jumpInTriton();
  if (inferior.inPast) throw pastErrors.writesInPast();
  const symbols = inferior.code.loaded;
  const all = await deviceAddressesOf(context, text);
  const holder = symbols.functionAt(wave.pc);
  const innermost = symbols.levelsAt(wave.pc)[0]?.function;
  const within = (owner?: FunctionSymbol): number[] =>
    all.filter((address) => symbols.levelsAt(address).some((level) => level.function === owner));
  const choices = [within(innermost), within(holder), all].find((addresses) => addresses.length > 0) ?? [];
  const [address] = choices;
  const isInside = symbols.functionAt(address) === holder;
  // Without optimisation, a line that has several addresses is a loop's head, and the first is where that begins.
  if (choices.length > 1 && (!isInside || holder?.isOptimized)) throw errors.ambiguousJump(text, choices);
  if (!holder || !isInside) return { address, leaves: holder?.signature };

  const { image, loadBias } = holder.code;
  const owner = image.functionAt(wave.pc - loadBias);
  if (!owner) return { address };
  const listing = analysisOf(image, wave.size).listingOf(owner);
  const code = [...listing].map(([own, instruction]) => ({ address: own + loadBias, instruction }));
  const [start, end] = [Math.min(wave.pc, address), Math.max(wave.pc, address)];
  const effects = effectsOf(code);
  const diverges = effects.some((effect) => effect !== 'none');
  // The arms of a branch need not lie between its two writes of the mask, and are then parted by jumps.
  const crossesDivergence = code.some(
    ({ address: at, instruction }, index) =>
      at >= start && at < end && (effects[index] !== 'none' || (diverges && instruction.name === 's_branch')),
  );
  return {
    address,
    crossesDivergence,
    spoilsRegisters: dependsOnCodeBetween(listing, wave.pc - loadBias, address - loadBias),
  };
}

export async function jump(context: Context, thread: WaveThread, location: string): Promise<void> {
  const { address } = await jumpTargetOf(context, thread, location);
  thread.wave.jump(address, thread.wave.depth);
  forgetPlace(thread);
}

/** A fault belongs to the instruction that the wave has left. */
function forgetPlace(thread: WaveThread): void {
  thread.fault = undefined;
  thread.hiddenFrames = 0;
  thread.showsWave = false;
}
