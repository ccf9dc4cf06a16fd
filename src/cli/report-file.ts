/** Where `--output` sends a report. */

import { checkWritable, writeOutput } from '../common/replace-file.js';
import { systemReason, UserError } from '../common/user-error.js';

export const isStdout = (path: string): boolean => path === '-' || path === '/dev/stdout';

export const whereIsReport = (path: string): string => `the report is ${isStdout(path) ? 'on stdout' : `in ${path}`}`;

/**
 * Returns a function that writes the report: to stderr if there is no path. A bad path is refused at once, before the
 * program runs, but an earlier report stays whole until the new one is.
 */
export function openReport(path: string | undefined): (report: string) => void {
  if (path === undefined || path === '/dev/stderr') return (report) => void process.stderr.write(report);
  if (isStdout(path)) return (report) => void process.stdout.write(report);
  const guarded = (action: () => void): void => {
    try {
      action();
    } catch (error) {
      throw new UserError(`cannot write the report to ${path}: ${systemReason(error)}`);
    }
  };
  guarded(() => checkWritable(path));
  return (report) => guarded(() => writeOutput(path, report));
}
