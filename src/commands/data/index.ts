import type { CommandGroup } from '../command.js';
import { architectureCommands } from './architecture.js';
import { BULK_COMMANDS } from './bulk.js';
import { CATALOGUE_COMMANDS } from './catalogue.js';
import { displayCommands, showDisplays } from './displays.js';
import { FRAME_DATA_COMMANDS } from './frame-data.js';
import { type ExamineState, FIRST_EXAMINATION, memoryCommands } from './memory.js';
import { PRINTING_COMMANDS } from './printing.js';
import { type SourceState, sourceCommands } from './source.js';
import { SYMBOL_COMMANDS } from './symbols.js';

export function dataCommands(): CommandGroup {
  const examined: ExamineState = { last: FIRST_EXAMINATION };
  const source: SourceState = {};
  return {
    commands: [
      ...PRINTING_COMMANDS,
      ...memoryCommands(examined),
      ...BULK_COMMANDS,
      ...SYMBOL_COMMANDS,
      ...CATALOGUE_COMMANDS,
      ...architectureCommands(),
      ...FRAME_DATA_COMMANDS,
      ...sourceCommands(source, examined),
      ...displayCommands(),
    ],
    async afterStop(interpreter): Promise<void> {
      const { service, out } = interpreter;
      if (service.settings.disassembleNextLine) for (const line of interpreter.here.code.nextLine()) out.line(line);
      await showDisplays(interpreter);
    },
    sourceShown(): void {
      source.side = undefined;
    },
  };
}
