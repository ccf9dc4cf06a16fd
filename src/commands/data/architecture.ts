/** The commands that describe the GPU's registers and address spaces, with or without a program. */

import { hex } from '../../common/hex.js';
import { ARCHITECTURES, addressText, isArchitecture } from '../../service/index.js';
import type { Command } from '../command.js';
import { errors } from '../errors.js';
import { completeExpression } from './completion.js';
import { dataErrors } from './errors.js';

function row(widths: readonly number[], cells: readonly (string | number)[]): string {
  return cells.map((cell, index) => String(cell).padEnd(widths[index] ?? 0)).join(' ');
}

export function architectureCommands(): Command[] {
  let chosen: string | undefined;
  return [
    {
      name: 'set architecture',
      category: 'settings',
      usage: 'amdgcn:TARGET | auto',
      summary: 'Choose the GPU that "maintenance print registers" describes. Any other name is gdb\'s.',
      async run({ here, out, forward }, name): Promise<void> {
        const [, processor] = /^amdgcn:(.*)$/.exec(name) ?? [];
        chosen = processor !== undefined && isArchitecture(processor) ? processor : undefined;
        if (processor !== undefined && !chosen)
          throw dataErrors.unknownArchitecture(
            name,
            ARCHITECTURES.map((each) => `amdgcn:${each}`),
          );
        if (!chosen && (here.host || name !== 'auto')) await forward(`set architecture ${name}`);
        else out.line(`The target architecture is set to "${name}".`);
      },
    },
    {
      name: 'maintenance print address-spaces',
      aliases: ['mt print address-spaces'],
      category: 'data',
      summary: 'List the address spaces that SPACE#ADDRESS can name.',
      run({ here, out }): void {
        const widths = [13, 6, 10, 19];
        out.line(row(widths, ['Name', 'DWARF', 'Addr Bits', 'Null Address', 'Access']));
        for (const { name, dwarf, bits, nullAddress } of here.memory.spaces()) {
          out.line(row(widths, [name, dwarf, bits, hex(nullAddress), 'all']));
        }
      },
    },
    {
      name: 'maintenance info amdgpu address-aliases',
      category: 'data',
      usage: 'ADDRESS',
      summary: 'Show what each address space calls one place, and for how many bytes that holds.',
      async run({ here, out }, argument): Promise<void> {
        if (!argument) throw errors.argumentRequired('expression to compute');
        const aliases = await here.memory.aliases(argument);
        if (!aliases) throw dataErrors.notOnGpu();
        const widths = [13, 32];
        out.line(row(widths, ['Address space', 'Address', 'Valid for']));
        for (const { space, address, span } of aliases) {
          const place = address ? addressText(address) : '<not reachable>';
          out.line(row(widths, [space, place, span === undefined ? '<null>' : hex(span)]));
        }
      },
      complete: completeExpression,
    },
    {
      name: 'maintenance print registers',
      aliases: ['mt print registers'],
      category: 'data',
      summary: "List the names, sizes and types of a wave's registers.",
      async run({ here, out, forward }, argument): Promise<void> {
        if (!chosen && here.isOnHost && here.focus.thread) return forward(`maintenance print registers ${argument}`);
        const widths = [13, 4, 4, 7, 5];
        out.line(row(widths, [' Name', 'Nr', 'Rel', 'Offset', 'Size', 'Type']));
        let offset = 0;
        for (const [number, { name, size, type }] of here.registers.layout(chosen).entries()) {
          out.line(row(widths, [` ${name}`, number, number, offset, size, type]));
          offset += size;
        }
      },
    },
  ];
}
