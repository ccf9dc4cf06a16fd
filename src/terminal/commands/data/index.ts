import { nextLineDump } from '../../../session/inspection/disassembly.js';
import { Displays } from '../../../session/inspection/displays.js';
import { Listing } from '../../../session/inspection/listing.js';
import type { CommandContext, CommandGroup } from '../../command.js';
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
  let displays: Displays | undefined;
  let listing: Listing | undefined;
  let shown: { readonly path: string; readonly line: number } | undefined;
  const displaysOf = ({ session }: CommandContext): Displays => {
    displays ??= new Displays(session);
    return displays;
  };
  const examined: ExamineState = { last: FIRST_EXAMINATION };
  const source: SourceState = {
    listing({ session }): Listing {
      listing ??= new Listing(session, shown);
      return listing;
    },
  };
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
      ...displayCommands(displaysOf),
    ],
    async afterStop(context): Promise<void> {
      const { session, out } = context;
      if (session.settings.disassembleNextLine)
        for (const line of nextLineDump(session.evaluator.environment())) out.line(line);
      await showDisplays(context, displaysOf(context));
    },
    sourceShown(position): void {
      shown = position;
      listing = undefined;
      source.side = undefined;
    },
  };
}
