/**
 * What a watchpoint or `origin` looks at in a Triton kernel. Each wave stores its part of a variable in its own time, so
 * a variable is read only between statements.
 */
import { createHash } from 'node:crypto';
import { attempt } from '../../common/user-error.js';
import { framesOf } from '../../source/frames/index.js';
import type { Frame } from '../../source/frames/model.js';
import { isLeader } from '../../source/triton/markers.js';
import { fetched } from '../../source/values/value.js';
import type { Context } from '../context.js';
import { errors } from '../errors.js';
import type { Prepared, WatchSample } from '../expressions/model.js';
import type { ThreadList } from '../thread-list.js';
import { inOneGroup } from '../threads.js';
import { deviceTarget, type WatchTarget } from './watch-targets.js';

/** An element or a slice of a tensor that was passed stays what it is, whichever kernel comes to write it. */
export async function tritonTarget(
  threads: ThreadList,
  context: Context,
  frame: Frame,
  expression: string,
): Promise<WatchTarget> {
  return (
    (await attempt(() => deviceTarget(context, expression, true))) ??
    (await statementTarget(threads, context, frame, expression))
  );
}

async function statementTarget(
  threads: ThreadList,
  { evaluator, inferior }: Context,
  frame: Frame,
  expression: string,
): Promise<WatchTarget> {
  const sampleOf = async (prepared: Prepared): Promise<WatchSample> => {
    const value = await evaluator.run(prepared);
    const text = evaluator.format(value);
    const bytes =
      value.python?.object.kind === 'tensor' ? fetched(prepared.environment.store, value).contents?.bytes : '';
    const key = createHash('sha1')
      .update(text)
      .update(bytes ?? '')
      .digest('hex');
    return { text, key, ranges: [], ownRanges: [] };
  };
  const { root, environment } = await evaluator.prepare(expression);
  let last = await sampleOf({ root, environment });
  const leader = threads.residentWaves(inferior).find(({ wave }) => isLeader(wave) && inOneGroup(wave, frame.wave));
  const markers = leader?.tritonCode?.markers();
  if (!leader || !markers) throw errors.valuesNotKept(expression);

  const { wave } = leader;
  const frameNow = (): Frame | undefined =>
    wave.alive ? framesOf(environment.symbols, wave, 0).find((each) => each.function === frame.function) : undefined;
  return {
    frame: frameNow(),
    lane: { wave, lane: 0 },
    stops: [...markers.stops.keys()],
    isOver: () => !frameNow() || (markers.stops.has(wave.pc) && /^(entry|exit)$/.test(markers.current(wave).kind)),
    // A variable keeps its last value while it is being assigned, or is out of scope until a loop comes round.
    async sample(): Promise<WatchSample> {
      const triton = inferior.whilePaused(() =>
        markers.current(wave).kind === 'storing' ? undefined : frameNow()?.triton,
      );
      const now = triton && (await attempt(() => sampleOf({ root, environment: { ...environment, triton } })));
      last = now ?? last;
      return last;
    },
  };
}
