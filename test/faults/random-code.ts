// The long run of random-code.test.ts.
import { parseArgs } from 'node:util';
import { MODES } from '../isa/oracle.ts';
import { runStreams, VARIANTS } from './streams.ts';

const option = (fallback) => ({ type: 'string', default: String(fallback) });
const { values } = parseArgs({ options: { from: option(1000), count: option(20), only: option('.') } });

let first = Number(values.from);
for (const mode of MODES) {
  for (const [name, options] of Object.entries(VARIANTS)) {
    const seeds = Array.from({ length: Number(values.count) }, () => first++);
    const tally = await runStreams({ ...mode, seeds, options, only: new RegExp(values.only) }).catch((error) => {
      process.exitCode = 1;
      return `${error.message}\n${error.cause?.stack}`;
    });
    console.log(
      `${mode.target.name} wave${mode.waveSize}, ${name}:`,
      typeof tally === 'string' ? tally : JSON.stringify(tally),
    );
  }
}
