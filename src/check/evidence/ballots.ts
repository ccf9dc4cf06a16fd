/** Machine code reads a ballot by halves in any case. Only the source shows that the upper half is thrown away. */

import { sizeOf } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import { framesOf } from '../../source/frames/index.js';
import { lanesOf } from '../../source/lanes.js';
import { analysisOf } from '../../source/machine-code/code-analysis.js';
import { readBy, writtenBy } from '../../source/machine-code/tracker.js';
import { deviceStack, isInToolchain } from '../../source/stacks/symbolize.js';
import type { CodeSymbols, ProgramSymbols } from '../../source/symbols/model.js';
import { codeLines } from '../../source/symbols/source-text.js';
import type { BallotPlace } from '../lane-contract.js';

const BALLOT = String.raw`__(?:ballot(?:_sync)?|activemask)\s*\(`;
const ASSIGNED = new RegExp(String.raw`(?<![.>\w])(\w+)\s*=\s*(?:\([\w\s]+\)\s*)?${BALLOT}`);
const DECLARED = new RegExp(
  String.raw`(?<!long\s+)\b(?:unsigned|int|uint|u?int32_t)\s+(?:const\s+)?${ASSIGNED.source}`,
);
const COUNTED = new RegExp(String.raw`\b__(?:popc|ffs|clz|brev)\s*\(\s*${BALLOT}`);
/** The program takes the upper half on a line this near, or picks its own half. */
const SHIFT_REACH = 2;
const READER_BYTES = 192;

function takesUpperHalf(lines: readonly string[], line: number): boolean {
  const near = lines.slice(Math.max(line - 1 - SHIFT_REACH, 0), line + SHIFT_REACH);
  return near.some((text) => new RegExp(`${BALLOT}.*>>`).test(text));
}

function byOwnLine(symbols: ProgramSymbols, wave: Wave): BallotPlace | undefined {
  const frames = framesOf(symbols, wave, lanesOf(wave.exec)[0] ?? 0, { followWave: true });
  const level = frames.findIndex(({ position, function: own }) => !isInToolchain({ position, function: own?.name }));
  const { position, scope } = frames[level] ?? {};
  if (!position || !/^__(ballot|activemask)/.test(frames[level - 1]?.function?.name ?? '')) return undefined;
  const lines = codeLines(position.file) ?? [];
  const text = lines[position.line - 1] ?? '';
  const [, name] = ASSIGNED.exec(text) ?? [];
  const binding = name === undefined ? undefined : scope.lookup(name);
  const isCut = COUNTED.test(text) || (binding?.kind === 'variable' && sizeOf(binding.variable.type) === 4);
  return isCut && !takesUpperHalf(lines, position.line) ? { pc: wave.pc, line: position.line } : undefined;
}

/** The optimiser makes one instruction of a ballot and its condition, with the condition's line. */
function byReader({ image, loadBias }: CodeSymbols, symbols: ProgramSymbols, pc: number): BallotPlace | undefined {
  const analysis = analysisOf(image, 64);
  const own = analysis.instructionAt(pc - loadBias);
  const [low] = own ? writtenBy(own) : [];
  const reader = Array.from({ length: READER_BYTES / 4 }, (_, word) => pc + 4 * (word + 1)).find((each) => {
    const instruction = analysis.instructionAt(each - loadBias);
    return instruction && readBy(instruction).includes(low);
  });
  const frame = reader === undefined ? undefined : deviceStack(symbols, [reader]).find((each) => !isInToolchain(each));
  if (reader === undefined || !frame?.position || !frame.declaredLine) return undefined;
  const lines = codeLines(frame.position.file) ?? [];
  const use = lines[frame.position.line - 1] ?? '';
  for (let line = frame.position.line; line >= frame.declaredLine; line--) {
    const [, name] = DECLARED.exec(lines[line - 1] ?? '') ?? [];
    const isCut = name
      ? new RegExp(String.raw`\b${name}\b`).test(use)
      : line === frame.position.line && COUNTED.test(use);
    if (isCut) return takesUpperHalf(lines, line) ? undefined : { pc: reader, line };
  }
  return undefined;
}

/** The wave is stopped at an instruction that may be a ballot. Returns where that is, if it is one and is cut. */
export function cutBallotAt(symbols: ProgramSymbols, wave: Wave): BallotPlace | undefined {
  const code = symbols.codeAt(wave.pc);
  return code?.hasDebugInfo ? (byOwnLine(symbols, wave) ?? byReader(code, symbols, wave.pc)) : undefined;
}
