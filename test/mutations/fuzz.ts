// `npm run fuzz:parsers -- [--from SEED] [--count N] [SUBJECT...]`
import { parseArgs } from 'node:util';
import { campaign } from './campaign.ts';
import { SUBJECTS } from './subjects.ts';

const options = { from: { type: 'string', default: '1000' }, count: { type: 'string', default: '2000' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
for (const subject of positionals.length > 0 ? positionals : Object.keys(SUBJECTS)) {
  const { taken, refused, failures } = await campaign(subject, Number(values.from), Number(values.count), 10);
  console.log(`${subject}: ${taken} taken, ${refused} refused, ${failures.length} failed`);
  const placeOf = ({ cause, input }) =>
    cause
      .match(/\w+\.js:\d+/g)
      ?.slice(0, 3)
      .join() ?? cause + input;
  for (const { seed, input, cause } of new Map(failures.map((each) => [placeOf(each), each])).values()) {
    const lines = cause.split('\n').map((line) => line.replace(/file:.*\/dist\//, '').slice(0, 200));
    console.log(`  seed ${seed}: ${input}\n    ${lines.slice(0, 7).join('\n    ')}`);
    process.exitCode = 1;
  }
}
