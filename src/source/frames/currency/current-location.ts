/** Gives a variable of optimised code only those of its bytes that are current. */
import type { Die } from '../../../dwarf/die.js';
import { sizeOf, type Type } from '../../../dwarf/types.js';
import { analysisOf } from '../../machine-code/code-analysis.js';
import { registerIn } from '../frame-registers.js';
import { OPTIMIZED_OUT, offsetLocation, piece, readNumber, readWhole } from '../locations.js';
import type { Activation, Location, Piece } from '../model.js';
import { type Locator, locatorOf, unreadable } from '../variable-locations.js';
import type { CodePoint } from '../wave-machine.js';
import { currencyOf } from './currency.js';
import type { CurrentPart } from './register-currency.js';

type Locate = (activation: Activation) => Location;

/** A copy, because the code has used the value already and would not see a change. */
function recovered({ offset, size, registers }: CurrentPart, locate: Locator, { owner }: CodePoint): Locate {
  return (activation) => {
    let isLost = false;
    const read = (register: number): number => {
      const value = readNumber(registerIn(owner.code, activation, register), 4, activation);
      isLost ||= value === undefined;
      return value ?? 0;
    };
    const earlier = new Map(Array.from(registers ?? [], ([register, recover]) => [register, recover(read)]));
    const { wave, lane, depth, parked } = activation;
    const location = offsetLocation(locate({ wave, lane, depth, parked, earlier }), offset);
    const bytes = isLost ? undefined : readWhole(location, size, activation);
    return bytes ? { kind: 'constant', bytes } : OPTIMIZED_OUT;
  };
}

/** `locate` is what the debug info says at `point`, and `level` is the function or inlined copy that has the variable. */
export function currentLocator(locate: Locator, variable: Die, type: Type, level: Die, point: CodePoint): Locator {
  const { code } = point.owner;
  const pc = point.pc - code.loadBias;
  const resumesAt = point.resumesAt === undefined ? undefined : point.resumesAt - code.loadBias;
  const size = sizeOf(type) ?? Infinity;

  const choose = ({ wave }: Activation): Locate => {
    const currency = currencyOf(analysisOf(code.image, wave.size), level, variable, type);
    const parts = currency?.currentParts({ pc, resumesAt });
    if (!parts) return locate;
    if (parts.length === 0) return () => OPTIMIZED_OUT;
    const covered = parts.reduce((sum, part) => sum + (part.registers ? 0 : part.size), 0);
    if (covered >= size) return locate;
    const located = parts.map((part) => ({
      ...part,
      locate: part.registers
        ? recovered(part, locatorOf(code, variable, type, { ...point, pc: part.pc + code.loadBias }), point)
        : (activation: Activation) => offsetLocation(locate(activation), part.offset),
    }));
    if (located[0].size >= size) return located[0].locate;
    return (activation) => {
      const pieces: Piece[] = [];
      let end = 0;
      for (const part of located) {
        if (part.offset > end) pieces.push(piece(OPTIMIZED_OUT, part.offset - end));
        pieces.push(piece(part.locate(activation), part.size));
        end = part.offset + part.size;
      }
      return { kind: 'pieces', pieces };
    };
  };

  let chosen: Locate | undefined;
  return (activation) => {
    if (!activation) return locate();
    try {
      chosen ??= choose(activation);
    } catch (error) {
      return unreadable(error);
    }
    return chosen(activation);
  };
}
