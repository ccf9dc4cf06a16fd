/**
 * The optimiser leaves many accesses with no position: those that it hoists or merges, and all but the first of a clause.
 * They seem to have that of the instruction before. What forms the address or uses the result often has the right one.
 */
import type { Instruction } from '../../isa/instruction.js';
import { analysisOf, targetOf } from '../machine-code/code-analysis.js';
import { readBy, registersOf, writtenBy } from '../machine-code/tracker.js';
import type { CodeImage } from '../symbols/image.js';
import type { SourcePosition } from '../symbols/model.js';
import { codeLines, sourceLines } from '../symbols/source-text.js';

const MEMORY_ENCODINGS = ['ds', 'flat', 'global', 'scratch', 'mubuf', 'smem'];
/** These are encoded like accesses to the LDS, and make none. */
const SHUFFLE = /^ds_(b?permute|swizzle)/;
/** This many instructions are searched on each side. */
const REACH = 64;
/** This matches a subscript, a member through a pointer, or a dereference that is no declaration or product. */
const ACCESS_TEXT = /\[|->|(^|[-+*/=(,;{?:<>!&|]|return)\s*\*\s*[\w(]/;
const ASM = /\b_*asm_*\b/;
const TRITON_ACCESS_TEXT = /(load|store|atomic_\w+|gather|scatter)\w*\s*\(/;

interface Placed {
  readonly address: number;
  readonly instruction: Instruction;
}

function shares(a: readonly number[], b: readonly number[]): boolean {
  return a.some((register) => b.includes(register));
}

/** All the instructions of an `asm` statement have its line, also if a macro of the same file holds it. */
function isAssembly(position: SourcePosition | undefined): boolean {
  const code = position && codeLines(position.file);
  const line = code?.[(position?.line ?? 0) - 1] ?? '';
  const macros =
    code
      ?.join('\n')
      .replaceAll('\\\n', ' ')
      .matchAll(/#\s*define\s+(\w+)(.*)/g) ?? [];
  const words = line.match(/\w+/g) ?? [];
  return ASM.test(line) || [...macros].some(([, name, body]) => words.some((word) => word === name) && ASM.test(body));
}

/**
 * Returns the instruction whose position stands for this one's, which is mostly itself. Addresses are the file's own.
 */
export function positionedAddress(image: CodeImage, address: number): number {
  const lines = image.linesAround(address);
  const row = lines?.rowAt(address);
  if (!lines || !row || (row.address === address && row.line !== 0)) return address;
  const analysis = analysisOf(image, targetOf(image).defaultWaveSize);
  const own = analysis.instructionAt(address);
  if (!own || !MEMORY_ENCODINGS.includes(own.encoding) || SHUFFLE.test(own.name)) return address;
  if (isAssembly(lines.exactlyAt(address))) return address;

  const neighbours = (step: number): Placed[] =>
    Array.from({ length: 2 * REACH }, (_, index) => address + step * (index + 1)).flatMap((each) => {
      const instruction = image.functionAt(each) === image.functionAt(address) && analysis.instructionAt(each);
      return instruction ? [{ address: each, instruction }] : [];
    });
  const [before, after] = [neighbours(-4), neighbours(4)];
  const { vaddr, sbase, data0, dst } = own.operands;
  const makerOf = (registers: number[]): number | undefined =>
    before.find(({ instruction }) => shares(writtenBy(instruction), registers))?.address;
  const user = after.find(({ instruction }) => shares(readBy(instruction), registersOf(dst)))?.address;
  const pointer = registersOf(vaddr ?? sbase);
  const clause = before.slice(0, before.findIndex(({ instruction }) => instruction.encoding !== own.encoding) >>> 0);
  const hasOwnPointer = clause.length > 0 && !clause.some(({ instruction }) => shares(readBy(instruction), pointer));

  const showsAccess = (candidate: number | undefined): boolean => {
    const position = candidate === undefined ? undefined : lines.exactlyAt(candidate);
    if (!position) return false;
    // Triton's subscripts are no accesses, and its uses of shared memory have no spelling.
    if (position.file.path.endsWith('.py'))
      return own.encoding !== 'ds' && TRITON_ACCESS_TEXT.test(sourceLines(position.file)?.[position.line - 1] ?? '');
    return ACCESS_TEXT.test(codeLines(position.file)?.[position.line - 1] ?? '');
  };
  const isLater = (candidate = address): boolean =>
    candidate > row.address || (lines.exactlyAt(candidate)?.line ?? 0) >= row.line;
  const maker = makerOf(pointer);
  // A pointer that comes from an earlier line is more likely one that several accesses share.
  const first = hasOwnPointer && isLater(maker) ? maker : undefined;
  return [first, address, user, makerOf(registersOf(data0)), maker].find(showsAccess) ?? address;
}
