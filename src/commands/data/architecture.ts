/** The commands that describe the GPU's registers and address spaces, with or without a program. */

import { hex } from '../../common/hex.js';
import { ARCHITECTURES, isArchitecture } from '../../service/index.js';
import type { Command } from '../command.js';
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
        for (const { name, dwarf, bits, nullAddress, sharedBy } of here.memory.spaces()) {
          out.line(row(widths, [name, dwarf, bits, hex(nullAddress), sharedBy]));
        }
      },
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
