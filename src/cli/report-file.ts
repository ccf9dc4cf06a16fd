/** Where `--output` sends a report. */
import { closeSync, openSync, statSync, writeFileSync } from 'node:fs';
import { systemReason } from '../binary/source.js';
import { UserError } from '../common/user-error.js';

export function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => statSync(path, { throwIfNoEntry: false }));
  return Boolean(first?.isFile() && first.ino === second?.ino && first.dev === second.dev);
}

const isStdout = (path: string): boolean => path === '-' || path === '/dev/stdout';

export const whereIsReport = (path: string): string => `the report is ${isStdout(path) ? 'on stdout' : `in ${path}`}`;

/**
 * Returns a function that writes the report: to stderr if there is no path. The file is emptied at once, so that a bad
 * path is refused before the program runs, and an earlier run's report is never taken for this one's.
 */
export function openReport(path: string | undefined, program: string): (report: string) => void {
  if (path === undefined) return (report) => void process.stderr.write(report);
  if (isStdout(path)) return (report) => void process.stdout.write(report);
  const guarded = <T>(action: () => T): T => {
    try {
      return action();
    } catch (error) {
      throw new UserError(`cannot write the report to ${path}: ${systemReason(error)}`);
    }
  };
  if (guarded(() => isSameFile(path, program))) {
    throw new UserError(`--output would overwrite the program, ${program}. Name another file`);
  }
  const file = guarded(() => openSync(path, 'w'));
  return (report) =>
    guarded(() => {
      writeFileSync(file, report);
      closeSync(file);
    });
}
