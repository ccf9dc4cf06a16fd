/** Machine code reads a ballot by halves in any case. Only the source shows that the upper half is thrown away. */

import { sizeOf } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import { framesOf } from '../../source/frames/index.js';
import { lanesOf } from '../../source/lanes.js';
import { isInToolchain } from '../../source/stacks/symbolize.js';
import type { ProgramSymbols } from '../../source/symbols/model.js';
import { codeLines } from '../../source/symbols/source-text.js';

const BALLOT = String.raw`__(?:ballot(?:_sync)?|activemask)\s*\(`;
const ASSIGNED = new RegExp(String.raw`(?<![.>\w])(\w+)\s*=\s*(?:\([\w\s]+\)\s*)?${BALLOT}`);
const COUNTED = new RegExp(String.raw`\b__(?:popc|ffs|clz|brev)\s*\(\s*${BALLOT}`);
/** The program takes the upper half on a line this near, or picks its own half. */
const SHIFT_REACH = 2;

/** The wave is stopped at an instruction that may be a ballot. */
export function isCutBallot(symbols: ProgramSymbols, wave: Wave): boolean {
  if (!symbols.codeAt(wave.pc)?.hasDebugInfo) return false;
  const frames = framesOf(symbols, wave, lanesOf(wave.exec)[0] ?? 0, { followWave: true });
  const level = frames.findIndex(({ position, function: own }) => !isInToolchain({ position, function: own?.name }));
  const { position, scope } = frames[level] ?? {};
  if (!position || !/^__(ballot|activemask)/.test(frames[level - 1]?.function?.name ?? '')) return false;
  const lines = codeLines(position.file) ?? [];
  const text = lines[position.line - 1] ?? '';
  const near = lines.slice(Math.max(position.line - 1 - SHIFT_REACH, 0), position.line + SHIFT_REACH);
  if (near.some((line) => new RegExp(`${BALLOT}.*>>`).test(line))) return false;
  const [, name] = ASSIGNED.exec(text) ?? [];
  const binding = name === undefined ? undefined : scope.lookup(name);
  return COUNTED.test(text) || (binding?.kind === 'variable' && sizeOf(binding.variable.type) === 4);
}
