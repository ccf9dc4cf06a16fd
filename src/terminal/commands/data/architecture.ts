/** The commands that describe the GPU's registers and address spaces, with or without a program. */
import { ADDRESS_SPACES, type AddressSpace } from '../../../common/address-space.js';
import { hex } from '../../../common/hex.js';
import { findTarget, TARGETS, type Target } from '../../../isa/targets.js';
import { LARGEST_WAVE, registersOf } from '../../../session/expressions/registers.js';
import { addressBits, nullOffset } from '../../../source/values/pointers.js';
import { typeName } from '../../../source/values/type-names.js';
import { byteSize } from '../../../source/values/types.js';
import type { Command } from '../../command.js';
import { dataErrors } from './errors.js';

/** The number that DWARF gives each space, and who shares it. */
const SPACE_FACTS: Record<AddressSpace, [dwarf: number, access: string]> = {
  global: [0, 'process'],
  generic: [1, 'lane'],
  local: [3, 'work-group'],
  private_lane: [5, 'lane'],
  private_wave: [6, 'wave'],
};

function row(widths: readonly number[], cells: readonly (string | number)[]): string {
  return cells.map((cell, index) => String(cell).padEnd(widths[index] ?? 0)).join(' ');
}

export function architectureCommands(): Command[] {
  let chosen: Target | undefined;
  return [
    {
      name: 'set architecture',
      category: 'settings',
      usage: 'amdgcn:TARGET | auto',
      summary: 'Choose the GPU that "maintenance print registers" describes. Any other name is gdb\'s.',
      async run({ session, out, forward }, name): Promise<void> {
        const [, processor] = /^amdgcn:(.*)$/.exec(name) ?? [];
        chosen = processor === undefined ? undefined : findTarget(processor);
        if (processor !== undefined && !chosen)
          throw dataErrors.unknownArchitecture(
            name,
            TARGETS.map((each) => `amdgcn:${each.name}`),
          );
        if (!chosen && (session.host || name !== 'auto')) await forward(`set architecture ${name}`);
        else out.line(`The target architecture is set to "${name}".`);
      },
    },
    {
      name: 'maintenance print address-spaces',
      aliases: ['mt print address-spaces'],
      category: 'data',
      summary: 'List the address spaces that SPACE#ADDRESS can name.',
      run({ out }): void {
        const widths = [13, 6, 10, 19];
        out.line(row(widths, ['Name', 'DWARF', 'Addr Bits', 'Null Address', 'Access']));
        for (const space of ADDRESS_SPACES) {
          const [dwarf, access] = SPACE_FACTS[space];
          out.line(row(widths, [space, dwarf, addressBits(space), hex(nullOffset(space)), access]));
        }
      },
    },
    {
      name: 'maintenance print registers',
      aliases: ['mt print registers'],
      category: 'data',
      summary: "List the names, sizes and types of a wave's registers.",
      async run({ session, out, forward }, argument): Promise<void> {
        if (!chosen && session.focus?.thread.kind === 'host') return forward(`maintenance print registers ${argument}`);
        const registers = registersOf(
          (chosen ? undefined : session.focusedWave()?.wave) ?? {
            ...LARGEST_WAVE,
            size: chosen?.defaultWaveSize ?? LARGEST_WAVE.size,
          },
          chosen ?? session.device?.target,
        );
        const widths = [13, 4, 4, 7, 5];
        out.line(row(widths, [' Name', 'Nr', 'Rel', 'Offset', 'Size', 'Type']));
        let offset = 0;
        for (const [number, { name, type }] of [...registers.values()].filter(({ groups }) => groups).entries()) {
          out.line(row(widths, [` ${name}`, number, number, offset, byteSize(type), typeName(type)]));
          offset += byteSize(type);
        }
      },
    },
  ];
}
