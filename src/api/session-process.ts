/** The process behind a `DebugSession`. It ends when its parent lets go of it. */

import { shellQuote } from '../common/shell.js';
import { UserError } from '../common/user-error.js';
import { clearUp } from '../runtime/temporary.js';
import type * as events from '../session/events.js';
import { laneValues } from '../session/inspection/lane-values.js';
import { numberArrayOf } from '../session/inspection/number-array.js';
import { preparePassive } from '../session/inspection/passive.js';
import { signalOfStop, stackOf } from '../session/inspection/stop-summary.js';
import { Session } from '../session/session.js';
import { isFloat } from '../source/values/types.js';
import { EmbeddedTerminal } from '../terminal/embedded.js';
import { loadProgram } from '../terminal/loading.js';
import type { Calls, Opening, Reply, Request } from './messages.js';
import type { Exit, Frame, Stop } from './model.js';

/** An array of doubles is copied several times on its way. */
const MAX_NUMBERS = 2 ** 24;

const REASONS: Readonly<Record<string, Stop['reason'] | undefined>> = {
  breakpoint: 'breakpoint',
  'breakpoint-hit': 'breakpoint',
  watch: 'watchpoint',
  'watchpoint-trigger': 'watchpoint',
  stepped: 'step',
  arrived: 'step',
  'end-stepping-range': 'step',
  'function-finished': 'step',
  'location-reached': 'step',
  signal: 'signal',
  'signal-received': 'signal',
};

const reply = (message: Reply): void => void process.send?.(message, undefined, undefined, () => {});

class Server {
  readonly session: Session;
  readonly terminal: EmbeddedTerminal;
  private text = '';
  private end?: Omit<Stop, 'text'> | Omit<Exit, 'text'>;

  constructor(opening: Opening) {
    this.session = new Session({ seed: opening.seed, jobs: 1, tracksLanes: true });
    this.terminal = new EmbeddedTerminal(this.session, opening, {
      printed: (text) => {
        this.text += text;
      },
      programPrinted: (output) => reply({ output }),
      resumed: () => {},
      stopped: async (event, print) => {
        await print();
        this.end =
          event.kind === 'exited'
            ? { reason: 'exited', code: event.code, signal: event.signal }
            : await this.stopOf(event);
      },
      settled: () => {},
      quit: leave,
    });
  }

  async open({ program, args }: Opening): Promise<void> {
    await loadProgram(this.terminal, program);
    if (args.length > 0) this.session.settings.args = args.map(shellQuote).join(' ');
  }

  async command(lines: string): Promise<ReturnType<Calls['command']>> {
    Object.assign(this, { text: '', end: undefined });
    await this.terminal.runLines(lines.split(/\r?\n/));
    const { text, end } = this;
    return { text, end: end && { ...end, text } };
  }

  async lanes(expression: string): Promise<(string | undefined)[]> {
    const texts: (string | undefined)[] = [];
    for (const { lanes, text } of await laneValues(this.session, expression, undefined, false)) {
      for (const lane of lanes) texts[lane] = text === '<inactive>' ? undefined : text;
    }
    return texts;
  }

  async numbers(expression: string): Promise<number[]> {
    const array = numberArrayOf(this.session, await preparePassive(this.session, expression));
    if (array.length > MAX_NUMBERS)
      throw new UserError(`That is more than ${MAX_NUMBERS} numbers. Ask for *POINTER@COUNT.`);
    if (array.fields.length > 1) throw new UserError('Each element holds several numbers. Cast it, as in (float *) p.');
    const numbers = [...array.numbers(0, array.length)];
    const isRounded = (value: number, index: number): boolean =>
      !Number.isSafeInteger(value) && String(BigInt(value)) !== array.texts(index, 1)[0];
    const rounded = isFloat(array.field.type) ? -1 : numbers.findIndex(isRounded);
    if (rounded < 0) return numbers;
    const [text] = array.texts(rounded, 1);
    throw new UserError(`Element ${rounded} is ${text}, which a JavaScript number cannot hold. Read it with print.`);
  }

  async frames(): Promise<Frame[]> {
    return (await stackOf(this.session)).map(({ name, path, line }) => ({ function: name, file: path, line }));
  }

  private async stopOf({ reason }: events.Stop): Promise<Omit<Stop, 'text'>> {
    const thread = this.session.focus?.thread;
    const wave = thread?.kind === 'wave' && thread.state === 'stopped' ? thread : undefined;
    return {
      reason: REASONS[reason.kind === 'host' ? reason.cause : reason.kind] ?? 'other',
      signal: signalOfStop(reason),
      ...(await this.frames())[0],
      ...(wave && { lane: wave.lane, blockIdx: wave.wave.groupId, threadIdx: wave.wave.workItemId(wave.lane) }),
    };
  }
}

let server: Server | undefined;

function leave(): void {
  server?.session.killNow();
  void clearUp().finally(() => process.exit());
}

process.on('disconnect', leave);
process.on('message', ({ name, argument }: Request) => {
  server ??= new Server(argument as Opening);
  const served = server;
  served.terminal
    .inTurn<unknown>(() => served[name](argument as never))
    .then(
      (result) => reply({ result }),
      (error) => reply({ error: error instanceof UserError ? error.message : `Internal error: ${error.stack}` }),
    );
});
