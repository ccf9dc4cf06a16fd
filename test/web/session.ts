import { once } from 'node:events';
import { startWavebreak } from '../support/cli.ts';

/** Starts `wavebreak debug --web`. `type` writes to its terminal, and `heard` reads on there up to a match. */
export async function startSession(args, options) {
  const child = startWavebreak(['debug', '-q', '--web', ...args], options);
  const ended = once(child, 'close');
  let unread = '';
  let wake = () => {};
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      unread += text;
      wake();
    });
  }
  async function heard(pattern) {
    for (;;) {
      const match = pattern.exec(unread);
      if (match) {
        unread = unread.slice(match.index + match[0].length);
        return match;
      }
      const more = new Promise((resolve) => {
        wake = resolve;
      });
      if (await Promise.race([more, ended])) throw new Error(`wavebreak ended without ${pattern}, after:\n${unread}`);
    }
  }
  const [url] = await heard(/http:\S+(?=\s)/);
  return { child, url, ended, heard, type: (line) => child.stdin.write(`${line}\n`) };
}
