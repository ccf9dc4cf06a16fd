/** The process behind a `DebugSession`. It ends when its parent lets go of it. */

import { showValue } from '../commands/data/printing.js';
import { EditorConsole } from '../commands/editor-console.js';
import { createBreakpoint, splitQualifiers } from '../commands/groups/breakpoints.js';
import { shellQuote } from '../common/shell.js';
import { clearUp } from '../common/temporary.js';
import { messageOf, UserError } from '../common/user-error.js';
import type { Stop as ServiceStop } from '../service/index.js';
import { readableStack, Service } from '../service/index.js';
import type { Calls, Opening, Outcome, Reply, Request } from './messages.js';
import type { Exit, Frame, Stop } from './model.js';

/** An array of doubles is copied several times on its way. */
const MAX_NUMBERS = 2 ** 24;

const REASONS: Readonly<Record<string, Stop['reason'] | undefined>> = {
  breakpoint: 'breakpoint',
  'breakpoint-hit': 'breakpoint',
  watch: 'watchpoint',
  'watchpoint-trigger': 'watchpoint',
  signal: 'signal',
  'signal-received': 'signal',
};

const reply = (message: Reply): void => void process.send?.(message, undefined, undefined, () => {});

class Server {
  readonly service: Service;
  readonly console: EditorConsole;
  private text = '';
  private end?: Omit<Stop, 'text'> | Omit<Exit, 'text'>;

  constructor(opening: Opening) {
    this.service = new Service(opening);
    this.console = new EditorConsole(this.service, opening, {
      printed: (text) => {
        this.text += text;
      },
      programPrinted: (output) => reply({ output }),
      stopped: async (event, print) => {
        await print();
        this.end =
          event.kind === 'exited'
            ? { reason: 'exited', code: event.code, signal: event.signal }
            : await this.stopOf(event);
      },
      quit: leave,
    });
  }

  async open({ program, args }: Opening): Promise<void> {
    const { service } = this;
    const { inferior } = service.selection;
    await service.programs.load(inferior, program);
    if (args.length > 0) service.configureInferior(inferior, { args: args.map(shellQuote).join(' ') });
  }

  command(lines: string): Promise<Outcome> {
    return this.outcomeOf(() => this.console.runLines(lines.split(/\r?\n/)));
  }

  /** The location may end in `thread N` and its kin, as that of the command does. */
  async break({ location, condition }: Parameters<Calls['break']>[0]): Promise<void> {
    const [place, qualifiers] = await splitQualifiers(this.console, location);
    await createBreakpoint(this.console, { location: place, ...qualifiers, ...(condition && { condition }) });
  }

  /** The expression may start with a format, such as `/x`. */
  async print(expression: string): Promise<string> {
    return (await this.outcomeOf(() => showValue(this.console, 'output', expression.trim()))).text;
  }

  async lanes(expression: string): Promise<(string | undefined)[]> {
    const texts: (string | undefined)[] = [];
    for (const { lanes, text } of await this.console.here.expressions.inLanes(expression)) {
      for (const lane of lanes) texts[lane] = text;
    }
    return texts;
  }

  async numbers(expression: string): Promise<number[]> {
    const array = (await this.console.here.expressions.passive(expression)).numbers();
    if (array.length > MAX_NUMBERS)
      throw new UserError(
        `That is more than ${MAX_NUMBERS} numbers. Ask for ${array.tensor ? 'a slice' : '*POINTER@COUNT'}.`,
      );
    if (array.fields.length > 1) throw new UserError('Each element holds several numbers. Cast it, as in (float *) p.');
    const numbers = [...array.numbers(0, array.length)];
    const isRounded = (value: number, index: number): boolean =>
      !Number.isSafeInteger(value) && String(BigInt(value)) !== array.texts(index, 1)[0];
    const rounded = array.holdsFloats ? -1 : numbers.findIndex(isRounded);
    if (rounded < 0) return numbers;
    const [text] = array.texts(rounded, 1);
    throw new UserError(`Element ${rounded} is ${text}, which a JavaScript number cannot hold. Read it with print.`);
  }

  async frames(): Promise<Frame[]> {
    const frames = await readableStack(this.service.selection.thread);
    return frames.map(({ function: name, position }) => ({
      function: name,
      file: position?.file.path,
      line: position?.line,
    }));
  }

  private async outcomeOf(action: () => Promise<void>): Promise<Outcome> {
    Object.assign(this, { text: '', end: undefined });
    await action();
    const { text, end } = this;
    return { text, end: end && { ...end, text } };
  }

  private async stopOf({ reason, signal, isStepEnd }: ServiceStop): Promise<Omit<Stop, 'text'>> {
    const { thread } = this.service.selection;
    const { wave, lane = 0 } = thread?.state === 'stopped' ? thread : {};
    return {
      reason: isStepEnd ? 'step' : (REASONS[reason.kind === 'host' ? reason.cause : reason.kind] ?? 'other'),
      signal,
      ...(await this.frames())[0],
      ...(wave && { lane, blockIdx: wave.block, threadIdx: wave.workItem(lane) }),
    };
  }
}

let server: Server | undefined;

function leave(): void {
  server?.service.killNow();
  void clearUp().finally(() => process.exit());
}

process.on('disconnect', leave);
process.on('message', ({ name, argument }: Request) => {
  server ??= new Server(argument as Opening);
  const served = server;
  served.console
    .inTurn<unknown>(() => served[name](argument as never))
    .then(
      (result) => reply({ result }),
      (error) => reply({ error: messageOf(error) }),
    );
});
