/** The commands' user-facing errors. Where GDB has words for one, they are used. */
import { UserError } from '../common/user-error.js';

const error = (message: string): UserError => new UserError(message);

function hint(suggestions: readonly string[]): string {
  return suggestions.length > 0 ? `\nDid you mean ${suggestions.map((name) => `"${name}"`).join(' or ')}?` : '';
}

export const errors = {
  undefinedCommand(group: string, word: string, suggestions: readonly string[]): UserError {
    const help = `help ${group}`.trim();
    return error(`Undefined ${group && `${group} `}command: "${word}".  Try "${help}".${hint(suggestions)}`);
  },
  ambiguousCommand: (group: string, word: string, names: readonly string[]) =>
    error(`Ambiguous ${group && `${group} `}command "${word}": ${names.join(', ')}.`),
  needsSubcommand: (group: string) => error(`"${group}" must be followed by a subcommand.  Try "help ${group}".`),
  unsupported: (name: string, why: string) => error(`"${name}" is not supported: ${why}.`),
  argumentRequired: (what: string) => error(`Argument required (${what}).`),
  needsInferiors: (purpose: string) =>
    error(`Requires ${purpose === 'remove' ? 'an ' : ''}argument (inferior id(s) to ${purpose})`),
  noInferiorNumber: (number: number) => error(`No inferior number ${number}.`),
  badPid: (text: string) => error(`Illegal process-id: ${text}.`),
  junk: (text: string) => error(`Junk at end of arguments: ${text}`),
  unknownOption: (text: string) => error(`Unrecognized option at: ${text}`),
  badNumber: (text: string) => error(`Invalid number "${text}".`),
  badId: (what: string, text: string) => error(`Invalid ${what} ID: ${text}`),
  badCopies: (most: number) => error(`Invalid copies number. Give from 1 to ${most}.`),
  negativeValue: () => error('negative value'),
  invertedRange: () => error('inverted range'),
  badChoice: (text: string, choices: readonly string[]) =>
    error(
      `${text ? `Undefined item: "${text}".` : 'Requires an argument.'}  Valid arguments are ${choices.join(', ')}.`,
    ),
  noSubstitution: (from: string) => error(`No substitution rule defined for \`${from}'`),
  endlessLine: (limit: number) =>
    error(`a line of stdin is longer than ${limit / 2 ** 20} MiB. Under "debug", stdin holds commands`),
  badBudget: (text: string) => error(`"${text}" is no budget. Give a size of at least 1MB, such as 500MB or 4GB.`),
  onOrOff: () => error('"on" or "off" expected.'),
  needsCommand: (what: string) => error(`Please specify a command to apply on the selected ${what}.`),
  badWorkItem: () => error('Write "focus BLOCK THREAD", each as X or X,Y or X,Y,Z.'),
  noIgnoreCount: () => error('Second argument (specified ignore-count) is missing.'),
  noBreakpoints: () => error('No breakpoints specified.'),
  initialFrame: () => error("Initial frame selected; you can't go up."),
  bottomFrame: () => error("Bottom (innermost) frame selected; you can't go down."),
  noFrameFor: (name: string) => error(`No frame for function "${name}".`),
  commandAborted: (cause: string) => error(`Command aborted: ${cause}`),
  notConfirmed: () => error('Not confirmed.'),
  nothingToSave: () => error('Nothing to save.'),
  unusableFile: (path: string, reason: string) => error(`${path}: ${reason}.`),
  inScript: (path: string, line: number, cause: Error) =>
    error(`${path}:${line}: Error in sourced command file:\n${cause.message}`),
  missingEnd: (name: string) => error(`"${name}" has no "end".`),
  outsideBlock: (name: string) => error(`"${name}" cannot be used outside its block.`),
  tooDeep: (limit: number) => error(`Commands are nested more than ${limit} deep. Does one run itself?`),
  builtIn: (name: string) => error(`"${name}" is a built-in command. Choose another name.`),
  badCommandName: (name: string) => error(`"${name}" cannot name a command. Use letters, digits, "-" and "_".`),
  noInstances: () => error('No Triton kernel is stopped on the device.'),
  badInstance: () => error('Give a program id, as in "instance 3" or "instance 1,2".'),
  outsideGrid: (id: string, grid: readonly number[]) => error(`The grid of (${grid.join(', ')}) has no program ${id}.`),
  absentInstance: (id: string) =>
    error(`Program ${id} has ended, or has no room on the device yet. To stop in it, give a breakpoint a condition.`),
  notPending: (cause: Error) =>
    error(`${cause.message}\nTo wait for code that is loaded later, first "set breakpoint pending on".`),
};
