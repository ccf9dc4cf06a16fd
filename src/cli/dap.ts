/** `wavebreak dap`, from the first request to the exit. */
import { Command, CommanderError } from 'commander';
import { UserError } from '../common/user-error.js';
import { Adapter } from '../dap/adapter.js';
import type { Attributes } from '../dap/configuration.js';
import { setUp } from './debug.js';
import { addSessionOptions } from './debug-command.js';
import { exit, exitOnEndingSignal } from './exit.js';

/** An attribute is named as its option is, in camel case. A list repeats the option, or gives a shape's axes. */
function wordsFor(command: Command, attributes: Attributes): string[] {
  return command.options.flatMap((option) => {
    const { long = '' } = option;
    const value = attributes[option.attributeName()] ?? false;
    if (value === false) return [];
    if (value === true && !option.required) return [long];
    const values = Array.isArray(value) && option.flags.includes('<x[') ? [value.join()] : [value].flat();
    return values.map((each) => `${long}=${each}`);
  });
}

export function dap(): void {
  exitOnEndingSignal();
  const adapter = new Adapter(
    (attributes, program) => {
      const command = addSessionOptions(new Command().exitOverride().configureOutput({ outputError: () => {} }));
      try {
        command.parse(wordsFor(command, attributes), { from: 'user' });
      } catch (error) {
        if (!(error instanceof CommanderError)) throw error;
        throw new UserError(error.message.replace(/^error: (option '--([\w-]+).*?' argument)?/, 'In "$2",'));
      }
      const options = { ...command.opts(), quiet: true, nx: true };
      return setUp({ program, args: [], firstSteps: [], earlySteps: [], steps: [], options });
    },
    () => void exit(0),
  );
  adapter.start(process.stdin, process.stdout);
}
