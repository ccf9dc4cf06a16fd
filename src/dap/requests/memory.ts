import type { DebugProtocol } from '@vscode/debugprotocol';
import { hex } from '../../common/hex.js';
import type { CodeRow } from '../../service/index.js';
import { sourcePath } from '../../service/index.js';
import type { Client } from '../client.js';
import type { Debuggee } from '../debuggee.js';
import { errors } from '../errors.js';
import { parseReference } from '../memory-reference.js';

const MOST_BYTES = 1 << 24;
const MOST_INSTRUCTIONS = 100_000;

function instructionOf(client: Client, row: CodeRow): DebugProtocol.DisassembledInstruction {
  const { address, bytes, symbol, position } = row;
  return {
    address: hex(address),
    instructionBytes: Array.from(bytes, (byte) => hex(byte, 2).slice(2)).join(' '),
    instruction: row.text,
    symbol: symbol?.offset === 0 ? symbol.name : undefined,
    location: position && client.toSource(sourcePath(position.file)),
    line: position && client.toLine(position.line),
  };
}

/** Stands where there is no code. Each has an address of its own, as editors sort by it. */
function fillers(start: number, count: number): DebugProtocol.DisassembledInstruction[] {
  return Array.from({ length: count }, (_, index) => ({
    address: hex(Math.max(start + index, 0)),
    instruction: '??',
    presentationHint: 'invalid',
  }));
}

export const MEMORY_REQUESTS = {
  async readMemory({ service }: Debuggee, args: DebugProtocol.ReadMemoryArguments): Promise<object> {
    const { address, focus } = parseReference(service, args.memoryReference, args.offset);
    if (args.count > MOST_BYTES) throw errors.tooMuch(MOST_BYTES, 'bytes');
    const bytes = await service.at(focus).memory.read(address, args.count);
    return {
      address: hex(address.offset),
      data: Buffer.from(bytes).toString('base64'),
      unreadableBytes: args.count - bytes.length,
    };
  },

  async writeMemory(debuggee: Debuggee, args: DebugProtocol.WriteMemoryArguments): Promise<object> {
    const { address, focus } = parseReference(debuggee.service, args.memoryReference, args.offset);
    const { memory } = debuggee.service.at(focus);
    const bytes = Buffer.from(args.data, 'base64');
    const reach = args.allowPartial ? (await memory.read(address, bytes.length)).length : 0;
    const written = bytes.subarray(0, reach || bytes.length);
    if (written.length > 0) memory.write(address, written);
    debuggee.afterResponse('values');
    return { bytesWritten: written.length };
  },

  async disassemble(debuggee: Debuggee, args: DebugProtocol.DisassembleArguments): Promise<object> {
    const { service, client } = debuggee;
    const { code } = service.at(service.selection);
    const origin = Number(parseReference(service, args.memoryReference, args.offset).address.offset);
    const first = args.instructionOffset ?? 0;
    const count = args.instructionCount;
    if (Math.abs(first) + count > MOST_INSTRUCTIONS) throw errors.tooMuch(MOST_INSTRUCTIONS, 'instructions');
    const [back, ahead] = [Math.max(-first, 0), Math.max(first + count, 0)];
    const before = await code.before(origin, back);
    const after = await code.from(origin, ahead);
    const last = after.at(-1);
    const all = [
      ...fillers((before[0]?.address ?? origin) - (back - before.length), back - before.length),
      ...[...before, ...after].map((row) => instructionOf(client, row)),
      ...fillers(last ? last.address + last.bytes.length : origin, ahead - after.length),
    ];
    return { instructions: all.slice(first + back, first + back + count) };
  },
};
