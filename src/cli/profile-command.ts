import { type Command, Option } from 'commander';
import { wholeNumber } from './options.js';
import type { ProfileOptions } from './requests.js';
import { addProgramCommand, MAX_JOBS } from './run-command.js';

export function addProfileCommand(program: Command): void {
  addProgramCommand<ProfileOptions>(program, 'profile', async (...request) =>
    (await import('./profile.js')).profile(...request),
  )
    .description('run a program, and count instructions, active lanes and memory traffic for each source line')
    .addOption(
      new Option('--format <format>', 'how to write the report; lcov gives line coverage')
        .choices(['text', 'json', 'lcov'])
        .default('text'),
    )
    .option('--output <file>', 'where to write the report (default: stderr)')
    .option('--jobs <n>', 'has no effect: one thread counts, so that counts repeat', wholeNumber(1, MAX_JOBS));
}
