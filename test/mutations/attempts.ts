// The process that makes the attempts: `attempts.ts SUBJECT FROM COUNT`. It reports on descriptor 3 before each step,
// so that a hang or a crash can be put down to its seed.
import { writeSync } from 'node:fs';
import { seededRandom } from '../support/random.ts';
import { passUserError, SUBJECTS } from './subjects.ts';

const MAX_RESIDENT_BYTES = 1.5e9;

const [name, from, count] = process.argv.slice(2);
const tell = (report) => writeSync(3, `${JSON.stringify(report)}\n`);
const attempt = await SUBJECTS[name]();
for (let seed = Number(from); seed < Number(from) + Number(count); seed++) {
  const note = (input) => {
    tell({ seed, input: input.length > 200 ? `${input.slice(0, 200)}... (${input.length} characters)` : input });
    return input;
  };
  note('');
  try {
    try {
      await attempt(seededRandom(seed), note);
      tell({ seed, outcome: 'taken' });
    } catch (error) {
      passUserError(error);
      tell({ seed, outcome: 'refused' });
    }
  } catch (error) {
    tell({ seed, failure: String(error?.stack ?? error) });
  }
  if (process.resourceUsage().maxRSS * 1024 > MAX_RESIDENT_BYTES) throw new Error('it took too much memory');
}
tell({ isDone: true });
process.exit(0);
