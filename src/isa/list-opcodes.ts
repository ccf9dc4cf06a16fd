import { decode } from './decode.js';
import { MAX_WORDS, type Setting, withSettings } from './encodings/fields.js';
import { OpcodeFinder } from './encodings/opcode-finder.js';
import type { Opcode } from './encodings/opcode-table.js';
import { Code } from './encodings/operand-codes.js';
import type { Instruction } from './instruction.js';
import type { Architecture, WaveSize } from './targets.js';

/** Machine code for an opcode, with v0 or s0 in every operand, no modifiers, and room for a literal. */
export function sampleCode({ format, number, operands }: Opcode): Uint32Array {
  const vectorSources = operands.flatMap(({ slot: { field, takesConstants }, type }): Setting[] => {
    const reachesVectors = takesConstants && field?.positions.length === 9 && format.extension !== 'sdwa';
    return reachesVectors && type.file !== 'sgpr' ? [[field, Code.v0]] : [];
  });
  const settings = [...format.pattern, ...(format.usualSettings ?? []), ...vectorSources];
  return withSettings(new Uint32Array(MAX_WORDS + 1), [...settings, [format.opcode, number]]);
}

/**
 * A sample of every opcode of an instruction set. A name comes once for each of its encodings and extensions, and
 * each half of a VOPD pair stands alone.
 */
export function listOpcodes(target: Architecture, waveSize: WaveSize = target.defaultWaveSize): Instruction[] {
  return OpcodeFinder.for(target, waveSize)
    .all()
    .map((opcode) => {
      const whole = decode(target, waveSize, new DataView(sampleCode(opcode).buffer), 0);
      const sample = [whole, whole?.partner].find((instruction) => instruction?.opcode === opcode);
      if (!sample) throw new Error(`The sample of ${opcode.name} in ${opcode.format.name} does not decode`);
      return { ...sample, partner: undefined };
    });
}
