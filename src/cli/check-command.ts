import { type Command, Option } from 'commander';
import { collect, wholeNumber } from './options.js';
import type { CheckOptions } from './requests.js';
import { addProgramCommand } from './run-command.js';

export function addCheckCommand(program: Command): void {
  addProgramCommand<CheckOptions>(program, 'check', async (...request) =>
    (await import('./check.js')).check(...request),
  )
    .description('run a program, and find bad accesses, races, uninitialized values, deadlocks and leaks')
    .addOption(
      new Option('--format <format>', 'how to write the report').choices(['text', 'json', 'sarif']).default('text'),
    )
    .option('--output <file>', 'where to write the report (default: stderr)')
    .option('--kinds <list>', 'what to look for, such as "data-race,deadlock" or "-leak" (default: all)')
    .option(
      '--suppress <rule>',
      "leave findings out: KIND, KIND:FUNCTION, KIND:FILE[:LINE], or a finding's id",
      collect,
    )
    .option('--suppressions <file>', 'a file of such rules, one to a line', collect)
    .option('--jobs <n>', 'only 1, so that runs repeat', wholeNumber(1, 1));
}
