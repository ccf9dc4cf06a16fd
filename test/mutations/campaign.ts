import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fromRoot, ROOT } from '../support/paths.ts';

/** Tries some seeds of a subject. An attempt that hangs or ends its process is a failure, and the rest go on. */
export async function campaign(subject, from, count, hangSeconds) {
  const result = { taken: 0, refused: 0, failures: [] };
  for (let next = from; next < from + count; ) {
    const args = ['--max-old-space-size=1024', '--import', 'tsx', fromRoot('test/mutations/attempts.ts')];
    const child = spawn(process.execPath, [...args, subject, next, from + count - next], {
      cwd: ROOT,
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    });
    const ended = Promise.all([text(child.stderr), once(child, 'close')]);
    let last = {};
    let watchdog: NodeJS.Timeout | undefined;
    for await (const line of createInterface({ input: child.stdio[3] })) {
      const report = JSON.parse(line);
      last = { ...last, ...report };
      if (report.outcome) result[report.outcome]++;
      if (report.failure) result.failures.push({ seed: last.seed, input: last.input, cause: report.failure });
      watchdog = watchdog?.refresh() ?? setTimeout(() => child.kill('SIGKILL'), hangSeconds * 1000);
    }
    clearTimeout(watchdog);
    const [stderr] = await ended;
    if (last.isDone) break;
    if (last.seed === undefined) throw new Error(`${subject} could not be set up:\n${stderr}`);
    const cause = child.killed ? 'it hangs' : `it crashed\n${/^.*(error|memory).*$(\n.*){0,8}/im.exec(stderr)?.[0]}`;
    result.failures.push({ seed: last.seed, input: last.input, cause });
    next = last.seed + 1;
  }
  return result;
}
