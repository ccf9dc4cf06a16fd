/** The terminal's conversation, and a line to join in. */
import type { Said } from '../protocol.js';
import { call, command, interrupt } from './api.js';
import { byId, fill, h, heading } from './dom.js';
import { clamp } from './navigation.js';

const MAX_ENTRIES = 2000;
const MAX_COMPLETIONS = 60;

export class ConsoleView {
  readonly input = h('textarea', {
    rows: 1,
    'aria-label': 'Command',
    placeholder: 'any debugger command',
    spellcheck: 'false',
  });
  private readonly log = h('pre.log', { role: 'log', tabindex: 0, 'aria-label': 'Output' });
  private readonly completions = h('div.completions');
  private readonly waiting = h('div.waiting-commands');
  private readonly history: string[] = [];
  private recalled = 0;

  constructor() {
    const top = heading('Console', h('span.detail', {}, 'shared with the terminal, where the program prints'));
    fill(byId('console'), [top, this.log, this.waiting, this.completions, h('label.prompt', {}, '›', this.input)]);
    this.input.oninput = (): void => this.setText(this.input.value);
    this.input.onkeydown = (event): void => {
      if (!event.isComposing && this.keyPressed(event)) event.preventDefault();
    };
  }

  clear(): void {
    fill(this.log, []);
    this.history.length = 0;
  }

  showWaiting(lines: readonly string[]): void {
    fill(this.waiting, lines.length > 0 ? ['At the next stop:', ...lines.map((line) => h('code', {}, line))] : []);
  }

  add(said: readonly Said[]): void {
    const { log } = this;
    const follows = log.scrollTop + log.clientHeight >= log.scrollHeight - 24;
    for (const { kind, text } of said.slice(-MAX_ENTRIES)) {
      log.append(h(`span.${kind}`, {}, text));
      if (kind === 'command' && text !== this.history.at(-1)) this.recalled = this.history.push(text);
    }
    while (log.childElementCount > MAX_ENTRIES) log.firstElementChild?.remove();
    if (follows || said.some(({ kind }) => kind === 'command')) log.scrollTop = log.scrollHeight;
  }

  /** Returns whether the key has been dealt with. */
  private keyPressed({ key, shiftKey, ctrlKey }: KeyboardEvent): boolean {
    const { value, selectionStart, selectionEnd } = this.input;
    const isOneLine = !value.includes('\n');
    if (key === 'Enter' && !shiftKey) {
      if (value.trim()) command(...value.split('\n'));
      this.setText('');
    } else if (key === 'c' && ctrlKey && selectionStart === selectionEnd) {
      interrupt();
      this.setText('');
    } else if ((key === 'ArrowUp' || key === 'ArrowDown') && isOneLine) {
      this.recalled = clamp(this.recalled + (key === 'ArrowUp' ? -1 : 1), 0, this.history.length);
      this.setText(this.history[this.recalled] ?? '');
    } else if (key === 'Tab' && !shiftKey && value && isOneLine) void this.complete(value);
    else return false;
    return true;
  }

  private setText(text: string): void {
    if (this.input.value !== text) this.input.value = text;
    this.input.rows = Math.min(text.split('\n').length, 8);
    this.completions.textContent = '';
    if (text === '') this.recalled = this.history.length;
  }

  private async complete(line: string): Promise<void> {
    const lines = await call('complete', { line });
    if (!lines?.length || this.input.value !== line) return;
    let common = lines[0];
    while (!lines.every((each) => each.startsWith(common))) common = common.slice(0, -1);
    this.setText(lines.length === 1 && /\w$/.test(common) ? `${common} ` : common);
    const words = lines.slice(0, MAX_COMPLETIONS).map((each) => each.slice(line.lastIndexOf(' ') + 1));
    if (lines.length > 1) this.completions.textContent = words.join('  ');
  }
}
