/**
 * `wavebreak debug --web`. The page takes turns with the terminal: it changes and reads the session only between two
 * commands, so the two cannot fall out of step.
 */

import type { InterpreterOptions } from '../commands/command.js';
import { completeLine } from '../commands/completion.js';
import { Busy, SharedInterpreter } from '../commands/shared-interpreter.js';
import type { Service } from '../service/index.js';
import { planOf } from './actions.js';
import { openBrowser } from './browser.js';
import { FindingList } from './findings.js';
import { NewsFeed } from './news.js';
import type { Actions, Calls } from './protocol.js';
import { checkedRequest, isCall } from './requests.js';
import { servePage } from './server.js';
import { sourceOf } from './source.js';
import { outlineOf, stateOf } from './state.js';
import { cellsOf, outlierOf, valuesOf } from './values.js';

export interface LaneView {
  readonly interpreter: SharedInterpreter;
  close(): void;
}

type Handlers = {
  readonly [Name in keyof Calls]: (request: Parameters<Calls[Name]>[0]) => Promise<ReturnType<Calls[Name]>>;
};

function handlersFor(interpreter: SharedInterpreter, findings: FindingList): Handlers {
  const { service } = interpreter;
  const act = ({ actions, ...manner }: Actions): void => {
    const plans = actions.map((action) => planOf(interpreter, action));
    interpreter.enqueue({ ...manner, lines: plans.map(([line]) => line), actions: plans.map(([, run]) => run) });
  };
  return {
    state: () =>
      interpreter
        .read(() => stateOf(interpreter, findings))
        .catch((error) => {
          if (error instanceof Busy) return outlineOf(interpreter, findings, error.by);
          throw error;
        }),
    source: async ({ path }) => sourceOf(interpreter.here, path),
    values: (request) => interpreter.read((giveWay) => valuesOf(service, request, giveWay)),
    cells: (request) => interpreter.read(() => cellsOf(service, request)),
    outlier: (request) => interpreter.read((giveWay) => outlierOf(service, request, giveWay)),
    complete: ({ line }) => interpreter.read(() => completeLine(interpreter, line)),
    command: async (typed) => interpreter.enqueue(typed),
    act: async (request) => act(request),
    async start(): Promise<void> {
      if (!interpreter.unfinished.includes('run') && !service.selection.inferior.live)
        act({ actions: [{ kind: 'run' }] });
    },
    interrupt: async () => interpreter.pause(),
  };
}

export async function openLaneView(
  service: Service,
  options: InterpreterOptions & { readonly webPort?: number },
): Promise<LaneView> {
  const interpreter = new SharedInterpreter(service, options);
  const news = new NewsFeed();
  const findings = new FindingList(service);
  const handlers = handlersFor(interpreter, findings);
  const server = await servePage(options.webPort ?? 0, {
    subscribe: (page) => news.subscribe(page),
    call(name, request) {
      if (!isCall(name)) return undefined;
      return handlers[name](checkedRequest(name, request) as never);
    },
  });
  interpreter.out.line(`The lane view is at ${server.url}`);
  if (process.stdout.isTTY && (process.env.DISPLAY || process.env.WAYLAND_DISPLAY)) openBrowser(server.url);
  interpreter.news
    .on('command', (line) => news.say('command', line))
    .on('output', (text, stream) => news.say(stream, text))
    .on('changed', () => news.noteChange());
  return {
    interpreter,
    close(): void {
      news.flush();
      server.close();
    },
  };
}
