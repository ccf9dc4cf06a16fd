/** Only the source tells the user's shuffles from the compiler's and the libraries', and says how wide they are. */

import { UserError } from '../../common/user-error.js';
import { At, Tag } from '../../dwarf/constants.js';
import { parseExpression } from '../../dwarf/operations.js';
import type { Wave } from '../../gpu/contract.js';
import { framesOf } from '../../source/frames/index.js';
import { readNumber } from '../../source/frames/locations.js';
import type { Frame } from '../../source/frames/model.js';
import { lanesOf } from '../../source/lanes.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { deviceStack, isInToolchain } from '../../source/stacks/symbolize.js';
import type { ProgramSymbols, SourcePosition } from '../../source/symbols/model.js';
import { codeLines } from '../../source/symbols/source-text.js';
import type { ShuffleIntent, ShuffleKind } from '../lane-contract.js';
import { cutBallotAt } from './ballots.js';
import { addressesOf } from './variables.js';

/** `update_dpp` is left out, since it takes the value for a lane that has no source. */
const SPELLINGS: Readonly<Record<Exclude<ShuffleKind, 'ballot'>, RegExp>> = {
  bpermute: /bpermute|shfl|shuffle/i,
  push: /ds_permute/,
  swizzle: /swizzle|shfl|shuffle/i,
  dpp: /mov_dpp/,
  permlane: /permlane/,
  readlane: /readlane/,
};
const HIP_SHUFFLE = /^__shfl(_up|_down|_xor)?\b/;
const HIP_SHUFFLE_WRAPPER = /^__shfl/;
const WIDTH = /^width$/;
const DISTANCE = /^lane_(delta|mask)$/;
/** These know which lanes are active. */
const LIBRARY_COLLECTIVE = /^(__ockl|__kmpc|__reduce|__match)/;
const LIBRARY_CALL = /__ockl|reduce|scan/;

const macros = new WeakMap<readonly string[], RegExpMatchArray[]>();

/** Tests the line, and the definitions in its file of the macros that it uses. */
function mentions({ file, line }: SourcePosition, spelling: RegExp): boolean {
  const lines = codeLines(file);
  const text = lines?.[line - 1];
  if (!lines || text === undefined) return false;
  const defined = macros.get(lines) ?? [...lines.join('\n').matchAll(/#\s*define\s+(\w+)(?:\\\n|.)*/g)];
  macros.set(lines, defined);
  return spelling.test(text) || defined.some(([definition, name]) => text.includes(name) && spelling.test(definition));
}

function isUsersOwn(stack: readonly SymbolizedFrame[], kind: keyof typeof SPELLINGS): boolean {
  const [{ position } = { position: undefined }] = stack;
  if (position?.file.path.endsWith('.py')) return false;
  if (stack.some(({ function: name = '' }) => LIBRARY_COLLECTIVE.test(name))) return false;
  if (position && mentions(position, SPELLINGS[kind])) return true;
  // No compiler makes one of these by itself, but the device libraries are inlined with no frames of their own.
  return kind === 'bpermute' && !(position && mentions(position, LIBRARY_CALL));
}

function parameterOf(frames: readonly Frame[], names: RegExp): number | undefined {
  for (const frame of frames) {
    try {
      const location = frame.scope
        .parameters()
        .find(({ name }) => names.test(name))
        ?.locate(frame);
      const value = location && readNumber(location, 4, frame);
      if (value !== undefined) return value;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  return undefined;
}

/** The steps of an unrolled loop share one entry, which often has the value of another step. */
function largestConstant(frames: readonly Frame[], names: RegExp): number {
  const parameters = frames.flatMap(({ function: own }) => own?.die?.childrenTagged(Tag.formalParameter) ?? []);
  const constants = parameters
    .filter(({ name = '' }) => names.test(name))
    .flatMap((die) =>
      (die.locationList(At.location) ?? []).map(({ expression }) => parseExpression(expression, die.unit)),
    )
    .filter(([first, second]) => first?.name === 'const' && second?.name === 'stack_value');
  return Math.max(0, ...constants.map(([{ operands }]) => Number(operands[0])));
}

/** Cooperative groups pass a width of their own, which the user has not asked for. */
function argumentsOf(symbols: ProgramSymbols, wave: Wave, stack: readonly SymbolizedFrame[]): Partial<ShuffleIntent> {
  const [name] = HIP_SHUFFLE.exec(stack[0]?.function ?? '') ?? [];
  const callers = stack.findIndex((frame) => !HIP_SHUFFLE_WRAPPER.test(frame.function ?? ''));
  if (!name || callers < 0 || wave.size !== 32) return {};
  if (isInToolchain(stack[callers])) return { name, width: wave.size };
  const frames = framesOf(symbols, wave, lanesOf(wave.exec)[0] ?? 0, { followWave: true }).slice(0, callers);
  const distance = Math.max(parameterOf(frames, DISTANCE) ?? 0, largestConstant(frames, DISTANCE));
  return { name, width: parameterOf(frames, WIDTH) ?? (largestConstant(frames, WIDTH) || undefined), distance };
}

/** Returns the wave's function, if none of its lines has a `readlane`. */
function plainCodeAt(symbols: ProgramSymbols, pc: number): ShuffleIntent['plainCode'] {
  const code = symbols.codeAt(pc);
  const own = code?.image.functionAt(pc - code.loadBias);
  if (!code || !own) return undefined;
  const spans = code.image.linesAround(own.start)?.within(own) ?? [];
  if (spans.some((span) => mentions(span, SPELLINGS.readlane))) return undefined;
  return { start: own.start + code.loadBias, end: own.end + code.loadBias };
}

/** The wave is stopped at the shuffle. */
export function shuffleIntent(symbols: ProgramSymbols, wave: Wave, kind: ShuffleKind): ShuffleIntent {
  const isOptimized = symbols.functionAt(wave.pc)?.isOptimized ?? true;
  if (kind === 'ballot') {
    const ballot = cutBallotAt(symbols, wave);
    return { isFollowed: ballot !== undefined, isOptimized, ballot };
  }
  const plainCode = kind === 'readlane' ? plainCodeAt(symbols, wave.pc) : undefined;
  if (plainCode) return { isFollowed: false, isOptimized, plainCode };
  const stack = deviceStack(symbols, addressesOf(wave));
  return { isFollowed: isUsersOwn(stack, kind), isOptimized, ...argumentsOf(symbols, wave, stack) };
}
