import { posix } from 'node:path';
import { toLittleEndian } from '../common/bytes.js';
import { lazy } from '../common/collections.js';
import { At } from './constants.js';
import { Cursor } from './cursor.js';
import { errors } from './errors.js';
import { type Format, readForm } from './forms.js';
import type { UnitReader } from './unit-reader.js';

export interface FileName {
  /** Relative to the compiler's directory, if it was given so. */
  readonly name: string;
  readonly path: string;
  /** The MD5 of the text that was compiled, in hex. DWARF 5 has it. */
  readonly checksum?: string;
  readonly builtAt?: number;
}

export interface LineRow {
  readonly address: number;
  readonly file: number;
  /** It is 0 for code that belongs to no line. */
  readonly line: number;
  /** It counts bytes from 1, and is 0 if there is none. */
  readonly column: number;
  readonly isStatement: boolean;
  readonly endsPrologue: boolean;
  /** The address is the first after the sequence. */
  readonly endsSequence: boolean;
}

export interface LineTable {
  /** Rows and entries use these indices. */
  readonly files: readonly (FileName | undefined)[];
  /** They come by rising address. */
  rows(): readonly LineRow[];
}

interface Parameters {
  readonly instructionSize: number;
  readonly defaultIsStatement: boolean;
  readonly lineBase: number;
  readonly lineRange: number;
  readonly operandCounts: Uint8Array;
}

interface PathEntry {
  readonly name: string;
  readonly directory: number;
  readonly checksum?: string;
}

const Content = { path: 1, directoryIndex: 2, md5: 5 } as const;
const Extended = { endSequence: 1, setAddress: 2 } as const;
const Standard = {
  extended: 0,
  copy: 1,
  advancePc: 2,
  advanceLine: 3,
  setFile: 4,
  setColumn: 5,
  negateStatement: 6,
  constAddPc: 8,
  fixedAdvancePc: 9,
  setPrologueEnd: 10,
} as const;

export function readLineTable(unit: UnitReader, offset: number): LineTable {
  const cursor = unit.cursor('.debug_line', offset);
  const { end, offsetSize } = cursor.initialLength();
  const version = cursor.unsigned(2);
  if (version >= 5) cursor.skip(2);
  const programAt = cursor.unsigned(offsetSize) + cursor.offset;
  const instructionSize = cursor.byte();
  if (version >= 4) cursor.skip(1);
  const parameters: Parameters = {
    instructionSize,
    defaultIsStatement: cursor.byte() !== 0,
    lineBase: cursor.signedByte(),
    lineRange: cursor.byte(),
    operandCounts: cursor.bytes(cursor.byte() - 1),
  };
  if (parameters.lineRange === 0) throw errors.corrupt('a line table has a range of 0');

  const format = { version, offsetSize, addressSize: unit.addressSize };
  const directories = version >= 5 ? describedEntries(unit, cursor, format) : plainEntries(cursor, false);
  const entries = version >= 5 ? describedEntries(unit, cursor, format) : plainEntries(cursor, true);
  const home = unit.root().string(At.compDir) ?? directories[0]?.name ?? '';
  const files = entries.map((entry) => {
    if (!entry) return undefined;
    const directory = entry.directory === 0 || posix.isAbsolute(entry.name) ? '' : directories[entry.directory]?.name;
    const name = directory ? `${directory}/${entry.name}` : entry.name;
    return { name, path: posix.resolve(home, name), checksum: entry.checksum, builtAt: unit.sections.builtAt };
  });
  return { files, rows: lazy(() => runProgram(new Cursor(cursor.data.subarray(0, end), programAt), parameters)) };
}

function describedEntries(unit: UnitReader, cursor: Cursor, format: Format): PathEntry[] {
  const fields = Array.from({ length: cursor.byte() }, () => ({ content: cursor.uleb(), form: cursor.uleb() }));
  const count = cursor.uleb();
  if (count > cursor.data.length) throw errors.corrupt('a line table has too many files');
  return Array.from({ length: count }, () => {
    const entry = { name: '', directory: 0, checksum: undefined as string | undefined };
    for (const { content, form } of fields) {
      const value = readForm(cursor, form, format);
      if (content === Content.path) entry.name = unit.stringOf(form, value);
      if (content === Content.directoryIndex) entry.directory = Number(value);
      if (content === Content.md5 && typeof value === 'bigint')
        entry.checksum = Buffer.from(toLittleEndian(value, 16)).toString('hex');
    }
    return entry;
  });
}

/** Before DWARF 5, entries count from 1. */
function plainEntries(cursor: Cursor, areFiles: boolean): (PathEntry | undefined)[] {
  const entries: (PathEntry | undefined)[] = [undefined];
  for (let name = cursor.string(); name !== ''; name = cursor.string()) {
    const [directory] = areFiles ? [cursor.uleb(), cursor.uleb(), cursor.uleb()] : [0];
    entries.push({ name, directory });
  }
  return entries;
}

function runProgram(cursor: Cursor, parameters: Parameters): LineRow[] {
  const sequences: LineRow[][] = [];
  while (!cursor.atEnd) sequences.push(runSequence(cursor, parameters));
  // The linker moves the sequences of discarded code to address 0 or -1.
  const kept = sequences.filter((rows) => rows[0]?.address > 0 && rows[0].address < 2 ** 53);
  return kept.sort((a, b) => a[0].address - b[0].address).flat();
}

function runSequence(cursor: Cursor, parameters: Parameters): LineRow[] {
  const { instructionSize, lineBase, lineRange, operandCounts } = parameters;
  const firstSpecial = operandCounts.length + 1;
  const rows: LineRow[] = [];
  let [address, file, line, isStatement, endsPrologue] = [0, 1, 1, parameters.defaultIsStatement, false];
  let column = 0;
  const emit = (endsSequence = false): void => {
    rows.push({ address, file, line, column, isStatement, endsPrologue, endsSequence });
    endsPrologue = false;
  };
  const advanceAsSpecial = (opcode: number): void => {
    address += Math.floor((opcode - firstSpecial) / lineRange) * instructionSize;
  };

  while (!cursor.atEnd) {
    const opcode = cursor.byte();
    if (opcode >= firstSpecial) {
      advanceAsSpecial(opcode);
      line += lineBase + ((opcode - firstSpecial) % lineRange);
      emit();
    } else if (opcode === Standard.extended) {
      const operation = new Cursor(cursor.bytes(cursor.uleb()));
      const kind = operation.byte();
      if (kind === Extended.setAddress) address = operation.unsigned(operation.data.length - 1);
      if (kind !== Extended.endSequence) continue;
      emit(true);
      return rows;
    } else if (opcode === Standard.copy) emit();
    else if (opcode === Standard.advancePc) address += cursor.uleb() * instructionSize;
    else if (opcode === Standard.advanceLine) line += cursor.sleb();
    else if (opcode === Standard.setFile) file = cursor.uleb();
    else if (opcode === Standard.setColumn) column = cursor.uleb();
    else if (opcode === Standard.negateStatement) isStatement = !isStatement;
    else if (opcode === Standard.constAddPc) advanceAsSpecial(255);
    else if (opcode === Standard.fixedAdvancePc) address += cursor.unsigned(2);
    else if (opcode === Standard.setPrologueEnd) endsPrologue = true;
    else for (let count = operandCounts[opcode - 1]; count > 0; count--) cursor.uleb();
  }
  return [];
}
