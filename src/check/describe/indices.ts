/** Describes an access through an index that has left its array. */
import { counted } from '../../common/counted.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { deviceStack, isInToolchain, whereText } from '../../source/stacks/symbolize.js';
import type { ProgramSymbols } from '../../source/symbols/model.js';
import type { Backtrace, Description } from '../findings/model.js';
import type { StrayIndex } from '../strays.js';

const FLAT =
  'The index stays inside the matrix, but the optimiser may assume that it stays inside the row. To use a matrix as one ' +
  'long row, declare it as one.';

/** Returns the access's stack from the function on in which it parts from that of the index. */
function fromCommonFrame(access: readonly SymbolizedFrame[], indexed: readonly SymbolizedFrame[]): SymbolizedFrame[] {
  const others = indexed.toReversed();
  const common: SymbolizedFrame[] = [];
  for (const [level, frame] of access.toReversed().entries()) {
    if (frame.function !== others[level]?.function) break;
    common.unshift(frame);
    if (frame.position?.line !== others[level].position?.line) break;
  }
  return common;
}

/** `access` is a text such as `read of 4 bytes`, which `made` shows the place of. */
export function describeStray(
  symbols: ProgramSymbols,
  { array, index, stack }: StrayIndex,
  access: string,
  made: Backtrace,
): Description {
  const indexed = deviceStack(symbols, stack);
  const elements = counted(array.count, 'element');
  const name =
    indexed[0] && isInToolchain(indexed[0]) ? `an array of ${elements}` : `'${array.name}', which has ${elements}`;
  // A function that is handed a reference is not to blame for it.
  const stackToBlame = fromCommonFrame(made.stack, indexed);
  const isHandedOn = stackToBlame.length > 0 && whereText(stackToBlame) !== whereText(made.stack);
  const first = isHandedOn ? { ...made, stack: stackToBlame } : made;
  const others = [
    { title: 'accessed', stack: made.stack },
    { title: 'indexed', stack: indexed },
  ];
  return {
    message: `${access}, at index ${index} of ${name}`,
    backtraces: [first, ...others.filter((each) => whereText(each.stack) !== whereText(first.stack))],
    hints: [],
    warningHint: FLAT,
  };
}
