import { hex } from '../../common/hex.js';
import type { CodeChoice, CodeRow } from '../../service/index.js';
import { type Commands, forward } from '../command.js';
import { errors } from '../errors.js';
import { integerOf, takeOptions } from '../input.js';
import type { Fields } from '../output.js';
import { positionFields } from '../records/frames.js';

const USAGE = '( [-f filename -l linenum [-n howmany]] | [-s startaddr -e endaddr] | [-a addr] ) [--] mode.';

function choiceOf(options: ReadonlyMap<string, string>): CodeChoice {
  const [file, address] = [options.get('-f'), options.get('-a')];
  if (file !== undefined) return { file, line: integerOf(options.get('-l') ?? '') };
  return address === undefined ? { address: options.get('-s') ?? '', end: options.get('-e') } : { address };
}

function rowFields({ address, symbol, bytes, text }: CodeRow, withBytes: boolean): Fields {
  const opcodes = withBytes ? Array.from(bytes, (byte) => hex(byte, 2).slice(2)).join(' ') : undefined;
  return { address: hex(address, 16), 'func-name': symbol?.name, offset: symbol?.offset, opcodes, inst: text };
}

/** Each run of instructions of one line, by address. */
function bySource(rows: readonly CodeRow[], withBytes: boolean): Fields[] {
  const keyOf = (row?: CodeRow): string => `${row?.position?.file.path}:${row?.position?.line}`;
  const starts = rows.flatMap((row, index) => (index === 0 || keyOf(row) !== keyOf(rows[index - 1]) ? [index] : []));
  return starts.map((start, index) => ({
    line: 0,
    ...(rows[start].position && positionFields(rows[start].position)),
    line_asm_insn: rows.slice(start, starts[index + 1]).map((row) => rowFields(row, withBytes)),
  }));
}

export const DISASSEMBLY_COMMANDS: Commands = {
  'data-disassemble': async (mi, request, view) => {
    const { options, operands } = takeOptions(request.words, '-s= -e= -a= -f= -l= -n= --opcodes= --source');
    const hasPlace =
      options.has('-a') || ['-s -e', '-f -l'].some((pair) => pair.split(' ').every((name) => options.has(name)));
    if (!hasPlace) throw errors.usage(USAGE);
    const found = await view.code.rows(choiceOf(options));
    if (!found) return forward(mi, request, view);
    const mode = integerOf(operands[0] ?? '0');
    if (mode < 0 || mode > 5) throw errors.misuse('Mode argument must be in the range 0-5.');
    const withBytes = [2, 3, 5].includes(mode) || (options.get('--opcodes') ?? 'none') !== 'none';
    const limit = integerOf(options.get('-n') ?? '-1');
    const rows = found.slice(0, limit < 0 ? undefined : limit);
    const withSource =
      ([1, 3, 4, 5].includes(mode) || options.has('--source')) && rows.some(({ position }) => position);
    return { asm_insns: withSource ? bySource(rows, withBytes) : rows.map((row) => rowFields(row, withBytes)) };
  },
};
