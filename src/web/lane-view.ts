/**
 * `wavebreak debug --web`. The page changes the session only by giving the terminal command lines, and reads it only
 * between two commands, so the two cannot fall out of step.
 */
import type { Session } from '../session/session.js';
import { completeLine } from '../terminal/completion.js';
import { Occupied, SharedTerminal } from '../terminal/shared.js';
import type { TerminalOptions } from '../terminal/terminal.js';
import { openBrowser } from './browser.js';
import { FindingList } from './findings.js';
import { NewsFeed } from './news.js';
import type { Calls } from './protocol.js';
import { checkRequest, isCall } from './requests.js';
import { servePage } from './server.js';
import { sourceOf } from './source.js';
import { outlineOf, stateOf } from './state.js';
import { cellsOf, outlierOf, valuesOf } from './values.js';

export interface LaneView {
  readonly terminal: SharedTerminal;
  close(): void;
}

type Handlers = {
  readonly [Name in keyof Calls]: (request: Parameters<Calls[Name]>[0]) => Promise<ReturnType<Calls[Name]>>;
};

function handlersFor(terminal: SharedTerminal, findings: FindingList): Handlers {
  const { session } = terminal;
  return {
    state: () =>
      terminal
        .look(() => stateOf(terminal, findings))
        .catch((error) => {
          if (error instanceof Occupied) return outlineOf(terminal, findings, error.by);
          throw error;
        }),
    source: async ({ path }) => sourceOf(session, path),
    values: (request) => terminal.look((giveWay) => valuesOf(session, request, giveWay)),
    cells: (request) => terminal.look(() => cellsOf(session, request)),
    outlier: (request) => terminal.look((giveWay) => outlierOf(session, request, giveWay)),
    complete: ({ line }) => terminal.look(() => completeLine(terminal, line)),
    command: async (script) => terminal.type(script),
    start: async () => terminal.start(),
    interrupt: async () => terminal.pause(),
  };
}

export async function openLaneView(
  session: Session,
  options: TerminalOptions & { readonly webPort?: number },
): Promise<LaneView> {
  const terminal = new SharedTerminal(session, options);
  const news = new NewsFeed();
  const findings = new FindingList(session);
  const handlers = handlersFor(terminal, findings);
  const server = await servePage(options.webPort ?? 0, {
    subscribe: (page) => news.subscribe(page),
    call(name, request) {
      if (!isCall(name)) return undefined;
      checkRequest(name, request);
      return handlers[name](request as never);
    },
  });
  terminal.out.line(`The lane view is at ${server.url}`);
  if (process.stdout.isTTY && (process.env.DISPLAY || process.env.WAYLAND_DISPLAY)) openBrowser(server.url);
  terminal.listener = {
    command: (line) => news.say('command', line),
    output: (text, stream) => news.say(stream, text),
    event: (event) => findings.receive(event),
    changed: () => news.noteChange(),
  };
  return {
    terminal,
    close(): void {
      news.flush();
      server.close();
    },
  };
}
