/** A watchpoint's condition names things of the place where it was set, but is tested wherever the access is made. */

import { attempt } from '../../common/user-error.js';
import type { Wave } from '../../gpu/contract.js';
import type { Frame } from '../../source/frames/model.js';
import { laneBit, lanesOf } from '../../source/lanes.js';
import type { Context, Contexts } from '../context.js';
import type { WatchSample } from '../expressions/model.js';
import type { Inferior } from '../inferior.js';
import type { ThreadList } from '../thread-list.js';
import { focusOn } from '../threads.js';
import type { Watchpoint } from './model.js';

/** A quoted text, or a name that is no member and has no qualifier. */
const FREE_NAME = /"(?:[^"\\]|\\.)*"|'[^']*'|(?<![\w$.]|->|::)[A-Za-z_]\w*\b(?!\s*::)/g;

export class WatchConditions {
  /** Conditions of the host's side, rewritten so that gdb can read them in any frame, and while the thread runs. */
  private readonly onHost = new WeakMap<Watchpoint, string>();
  /** The watched expressions whose address is kept in a convenience variable. */
  private readonly subjects = new WeakMap<Watchpoint, string>();

  constructor(
    private readonly needs: { readonly threads: ThreadList; readonly contexts: Contexts },
    private readonly inferior: Inferior,
  ) {}

  /** In `watch out[id] if out[id] > 5`, the condition means the same element when another wave writes it. */
  async noteSubject(
    { evaluator }: Context,
    watchpoint: Watchpoint,
    expression: string,
    { ownRanges }: WatchSample,
  ): Promise<void> {
    if (ownRanges.some((range) => range.space === 'private_lane')) return;
    const pointer = await attempt(() => evaluator.evaluate(`&(${expression})`));
    if (!pointer) return;
    await evaluator.setVariables({ [keptName(watchpoint)]: pointer });
    this.subjects.set(watchpoint, expression);
  }

  /** Each host variable in the condition is from now on reached through a pointer. */
  async changed({ host, evaluator, focus }: Context, watchpoint: Watchpoint): Promise<void> {
    const { condition } = watchpoint;
    this.onHost.delete(watchpoint);
    if (!condition || !host || focus.thread?.kind === 'wave' || this.subjects.has(watchpoint)) return;
    if (await evaluator.concernsDevice(condition)) return;
    const pinned = new Map<string, string>();
    for (const [name] of condition.matchAll(FREE_NAME)) {
      if (pinned.has(name) || /^["']/.test(name)) continue;
      const kept = `$${keptName(watchpoint)}_${name}`;
      if (await attempt(() => host.evaluate(`${kept} = &${name}`))) pinned.set(name, `(*${kept})`);
      else if (await attempt(() => host.evaluate(`${kept} = ${name}`))) pinned.set(name, kept);
    }
    this.onHost.set(
      watchpoint,
      (await host.withOperatorsNamed(condition)).replace(FREE_NAME, (name) => pinned.get(name) ?? name),
    );
  }

  /** `frame` is the watched one, if it has not ended. `wave` is undefined if the host or a copy made the access. */
  async lanesThatHold(
    watchpoint: Watchpoint,
    frame: Frame | undefined,
    wave: Wave | undefined,
    lanes: bigint,
  ): Promise<bigint> {
    if (!watchpoint.condition) return lanes;
    const { inferior } = this;
    const { threads, contexts } = this.needs;
    const onHostThread = contexts.at({ inferior, thread: threads.hostFocusIn(inferior)?.thread, frame: 0 });
    const onHost = this.onHost.get(watchpoint);
    if (onHost) return (await onHostThread.requireHost().evaluate(`(${onHost}) ? 1 : 0`)).endsWith('1') ? lanes : 0n;
    const isOwn = frame !== undefined && wave?.id === frame.wave.id;
    const condition = isOwn ? watchpoint.condition : this.anywhere(watchpoint, watchpoint.condition);
    const { evaluator, host } = onHostThread;
    if (!wave) return (await this.holds(condition, onHostThread)) ? lanes : 0n;

    // It is read in the watched frame, or else in the innermost frame that knows its names.
    const thread = threads.threadOf(inferior, wave);
    const all = thread.frames(lanesOf(lanes)[0], true);
    const own = isOwn ? all.filter((each) => each.depth === frame.depth && each.function === frame.function) : [];
    const frames = own.length > 0 ? own : all;
    for (const { scope, depth } of frames) {
      const compiled = await attempt(async () => evaluator.compileCondition(condition, scope));
      if (compiled) return compiled.passing(thread, lanes, depth);
    }
    // It names something of the host's, or calls a function.
    const answer = host && (await attempt(() => this.holds(condition, onHostThread)));
    if (answer !== undefined) return answer ? lanes : 0n;
    let passing = 0n;
    for (const lane of lanesOf(lanes)) {
      if (await this.holds(condition, contexts.atPaused(focusOn(thread, frames[0].level, lane))))
        passing |= laneBit(lane);
    }
    return passing;
  }

  private anywhere(watchpoint: Watchpoint, condition: string): string {
    const subject = this.subjects.get(watchpoint)?.replace(/\W/g, '\\$&');
    const whole = new RegExp(`(?<![\\w$.\\])]\\s*|->|::)${subject}(?!\\w)`, 'g');
    return subject ? condition.replace(whole, () => `(*$${keptName(watchpoint)})`) : condition;
  }

  private async holds(condition: string, { evaluator }: Context): Promise<boolean> {
    return (await evaluator.integer(`(${condition}) ? 1 : 0`)) !== 0n;
  }
}

function keptName({ number }: Watchpoint): string {
  return `_wavebreak_watch${number}`;
}
