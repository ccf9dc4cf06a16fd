/** The host's gdb at one focus, for the commands and the MI requests that are passed on to it as they were typed. */

import type { BreakpointList } from '../session/breakpoints/list.js';
import type { HostRecord } from '../session/host/model.js';
import { renumber } from '../session/host/numbering.js';
import type { HostView } from '../session/host/view.js';
import type { SourcePosition } from '../source/symbols/model.js';

export class HostConsole {
  constructor(
    private readonly view: HostView,
    private readonly list: BreakpointList,
  ) {}

  /** Returns what the command printed. gdb's error becomes a `UserError`. */
  run(line: string): Promise<string> {
    return this.view.console(line);
  }

  /** This never throws. If the command has made a breakpoint, the text has the session's number for it. */
  async tryRun(line: string): Promise<{ text: string; warnings: string; error?: string }> {
    const before = this.list.nextNumber;
    const { text, warnings, error } = await this.view.tryConsole(line);
    const isSame = this.list.nextNumber === before;
    return { text: isSame ? text : text.replace(/^.*$/gm, (each) => renumber(this.list, each)), warnings, error };
  }

  /** Each whole line that gdb can continue `line` to. */
  complete(line: string): Promise<string[]> {
    return this.view.complete(line);
  }

  /** The value of one of gdb's own settings. */
  show(name: string): Promise<string> {
    return this.view.show(name);
  }

  /** The position of the host frame in focus, if it has one that can be found. */
  async position(): Promise<SourcePosition | undefined> {
    const { position } = await this.view.frame();
    return position?.file.path.startsWith('/') ? position : undefined;
  }

  /** Passes on an MI request, for a client that reads gdb's answer itself. */
  relay(operation: string, ...parameters: string[]): Promise<HostRecord> {
    return this.view.mi(operation, ...parameters);
  }
}
