/** The listing of `disassemble`. */
import { hex } from '../../common/hex.js';
import type { AddressRange } from '../../common/ranges.js';
import { sourceLines } from '../../source/symbols/index.js';
import type { CodeSymbols, FunctionSymbol, SourcePosition } from '../../source/symbols/model.js';
import { globalAddress } from '../../source/values/pointers.js';
import type { Environment } from '../expressions/environment.js';
import { inspectionErrors } from './errors.js';
import { framePc, InstructionReader, type ListedInstruction } from './instructions.js';

const LONGEST_RANGE = 1 << 24;

export interface DisassemblyStyle {
  /** `/r`: each instruction's bytes. */
  readonly raw?: boolean;
  /** `/s` goes by address, and `/m` by source line. */
  readonly source?: 'by_address' | 'by_line';
}

/** Instructions in a row that belong to one source line. */
interface Run {
  readonly position?: SourcePosition;
  readonly instructions: ListedInstruction[];
}

export function functionAround(environment: Environment, address: number | undefined): FunctionSymbol {
  const at = address ?? framePc(environment);
  if (at === undefined) throw environment.whyNoLane ?? inspectionErrors.noFrame();
  const found = environment.symbols.functionAt(at);
  if (found) return found;
  throw address === undefined ? inspectionErrors.noFunctionAtPc() : inspectionErrors.noFunctionAt();
}

export function functionDump(environment: Environment, symbol: FunctionSymbol, style: DisassemblyStyle): string[] {
  const lines = symbol.ranges.flatMap((range) => instructionLines(environment, range, style, symbol));
  return [`Dump of assembler code for function ${symbol.signature}:`, ...lines, 'End of assembler dump.'];
}

export function rangeDump(environment: Environment, range: AddressRange, style: DisassemblyStyle): string[] {
  if (range.end - range.start > LONGEST_RANGE) throw inspectionErrors.rangeTooLong(LONGEST_RANGE);
  const lines = instructionLines(environment, range, style);
  return [`Dump of assembler code from ${hex(range.start)} to ${hex(range.end)}:`, ...lines, 'End of assembler dump.'];
}

/** What `set disassemble-next-line` adds to a stop: the rest of the line, or one instruction where there is no line. */
export function nextLineDump(environment: Environment): string[] {
  const pc = framePc(environment);
  if (pc === undefined || !environment.symbols.codeAt(pc)) return [];
  return instructionLines(environment, environment.symbols.lineAt(pc) ?? { start: pc, end: pc + 1 }, { raw: true });
}

function instructionLines(
  environment: Environment,
  range: AddressRange,
  style: DisassemblyStyle,
  within?: FunctionSymbol,
): string[] {
  const code = within?.code ?? environment.symbols.codeAt(range.start);
  const instructions = [
    ...new InstructionReader(environment, code).between(globalAddress(range.start), BigInt(range.end)),
  ];
  const text = ({ address, bytes, isCurrent, text }: ListedInstruction): string => {
    const at = Number(address.offset);
    const label = within ? ` <+${at - within.entry}>` : symbolLabel(environment, at);
    const raw = style.raw ? `${[...bytes].map((byte) => hex(byte, 2).slice(2)).join(' ')}\t` : '';
    return `${isCurrent ? '=> ' : '   '}${hex(at, 16)}${label}:\t${raw}${text}`;
  };
  if (!style.source || !code) return instructions.map(text);
  const runs = runsOf(instructions, code);
  return withSource(style.source === 'by_line' ? byLine(runs) : runs, style.source === 'by_address', text);
}

function symbolLabel({ symbols, settings }: Environment, address: number): string {
  const symbol = symbols.symbolAt(address);
  return symbol ? ` <${settings.printAsmDemangle ? symbol.name : symbol.linkageName}+${symbol.offset}>` : '';
}

function runsOf(instructions: readonly ListedInstruction[], code: CodeSymbols): Run[] {
  const runs: Run[] = [];
  for (const instruction of instructions) {
    const position = code.lineAt(Number(instruction.address.offset));
    const last = runs.at(-1);
    if (last && samePosition(last.position, position)) last.instructions.push(instruction);
    else runs.push({ position, instructions: [instruction] });
  }
  return runs;
}

function samePosition(a: SourcePosition | undefined, b: SourcePosition | undefined): boolean {
  return a?.line === b?.line && a?.file.path === b?.file.path;
}

/** The lines of the function's own file in order. Code from another file stays with the line that it follows. */
function byLine(runs: readonly Run[]): Run[] {
  const lines = new Map<number, Run>();
  let position = runs[0]?.position;
  for (const run of runs) {
    if (run.position?.file.path === position?.file.path) position = run.position;
    const merged = lines.get(position?.line ?? 0) ?? { position, instructions: [] };
    lines.set(position?.line ?? 0, { position, instructions: merged.instructions.concat(run.instructions) });
  }
  return [...lines].sort(([a], [b]) => a - b).map(([, run]) => run);
}

function withSource(
  runs: readonly Run[],
  namesFiles: boolean,
  text: (instruction: ListedInstruction) => string,
): string[] {
  const withCode = new Set(runs.map(({ position }) => `${position?.file.path}:${position?.line}`));
  return runs.flatMap(({ position, instructions }, index) => {
    const heading: string[] = [];
    const previous = runs[index - 1]?.position;
    if (position) {
      const { file, line } = position;
      const isSameFile = previous?.file.path === file.path;
      if (namesFiles && !isSameFile) heading.push(`${file.name}:`);
      // The lines just above that have no code of their own are shown too.
      let first = line;
      while (isSameFile && first - 1 > previous.line && !withCode.has(`${file.path}:${first - 1}`)) first--;
      const source = sourceLines(file);
      for (let at = first; at <= line; at++) heading.push(`${at}\t${source?.[at - 1] ?? `in ${file.name}`}`);
    }
    const isLast = index === runs.length - 1;
    return [...heading, ...instructions.map(text), ...(isLast && namesFiles ? [] : [''])];
  });
}
