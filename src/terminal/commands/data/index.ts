import type { CommandGroup } from '../../command.js';

export function dataCommands(): CommandGroup {
  return { commands: [] };
}
