/** One source file, with its breakpoints and a mark for each group of lanes. */

import type { Action, Breakpoint, Source, SourceLine, State } from '../protocol.js';
import { act, actAtOnce, call, oneAtATime } from './api.js';
import { range } from './cell-grid.js';
import { byId, fill, h, heading, notice } from './dom.js';
import { highlighted } from './highlight.js';
import { marksOf } from './marks.js';
import { isActivation, moved } from './navigation.js';

/** The browser lays out only the runs of lines that are in sight. */
const LINES_A_RUN = 100;
const LINE_HEIGHT = 20;

const EDITS = {
  kept: 'This file has been edited. It is shown as it was built.',
  lost: 'This file has changed since the program was built, so its lines may not match the code.',
};

export class SourceView {
  private readonly picker = h('select', { 'aria-label': 'Source file' });
  private readonly detail = h('span.detail');
  private readonly edited = notice('', 'edited');
  private readonly body = h('div.code', { tabindex: 0, role: 'group', 'aria-label': 'Lines. Enter sets a breakpoint' });
  private state?: State;
  private wanted?: SourceLine;
  private reveals = false;
  private lastPlace = '';
  private shown?: Source & { readonly path: string };
  private listed = '';
  private lines: HTMLElement[] = [];
  private decorated = new Set<HTMLElement>();
  private cursor = 1;
  private readonly load = oneAtATime(() => this.fetchAndDraw());

  constructor() {
    fill(byId('source'), [heading('Source', this.picker, this.detail), this.edited, this.body]);
    this.picker.onchange = (): void => this.open({ path: this.picker.value, line: 1 });
    this.body.onclick = ({ target, detail }): void => {
      const line = (target as HTMLElement).closest<HTMLElement>('.line');
      if (!line) return;
      this.setCursor(Number(line.dataset.line));
      if ((target as HTMLElement).matches('.gutter') && detail <= 1) this.toggleBreakpoint();
    };
    this.body.onkeydown = (event): void => {
      if (event.target !== this.body || event.key === 'ArrowLeft' || event.key === 'ArrowRight') return;
      const size = { rows: this.lines.length, columns: 1 };
      const page = Math.floor(this.body.clientHeight / LINE_HEIGHT);
      const target = moved(event, { row: this.cursor - 1, column: 0 }, size, page);
      if (target) this.setCursor(target.row + 1)?.scrollIntoView({ block: 'nearest' });
      else if (isActivation(event)) this.toggleBreakpoint();
    };
  }

  show(state: State): void {
    this.state = state;
    const frames = state.focus?.frames.slice(state.focus.level) ?? [];
    const own = frames.find(({ place }) => state.files.some(({ path }) => path === place?.path));
    const isHost = state.focus?.lane === undefined;
    const place = ((isHost && own) || frames.find((frame) => frame.place))?.place;
    const key = JSON.stringify([place, state.focus?.thread, state.focus?.lane, state.home]);
    const next = key === this.lastPlace ? undefined : (place ?? (this.wanted ? undefined : state.home));
    this.lastPlace = key;
    if (next) this.open(next);
    else this.load();
  }

  open(place: SourceLine): void {
    this.wanted = place;
    this.reveals = true;
    this.load();
  }

  toggleBreakpoint(): void {
    const here = this.breakpoints().filter(({ line }) => line === this.cursor);
    if (here.length > 0) actAtOnce({ kind: 'delete', numbers: here.map(({ number }) => number) });
    else this.atCursor('break', actAtOnce);
  }

  atCursor(kind: 'advance' | 'break', give: (action: Action) => void = act): void {
    if (this.shown?.location) give({ kind, location: `${this.shown.location}:${this.cursor}` });
  }

  private breakpoints(): Breakpoint[] {
    return this.state?.breakpoints.filter(({ path }) => path === this.shown?.path) ?? [];
  }

  private setCursor(line: number): HTMLElement | undefined {
    this.lines[this.cursor - 1]?.classList.remove('cursor');
    this.cursor = line;
    this.lines[line - 1]?.classList.add('cursor');
    return this.lines[line - 1];
  }

  private async fetchAndDraw(): Promise<void> {
    const { wanted } = this;
    this.picker.hidden = !wanted;
    if (!wanted) {
      fill(this.body, [notice('There is no source to show. Build the program with -g.')]);
      return;
    }
    const { path } = wanted;
    // At any time the file may have been edited, or the program built again.
    const source = await call('source', { path });
    if (!source) return;
    const isSame = path === this.shown?.path && source.lines?.join('\n') === this.shown.lines?.join('\n');
    this.shown = { ...source, path };
    if (!isSame) this.drawText(path, source.lines);
    this.edited.textContent = source.edit ? EDITS[source.edit] : '';
    this.listFiles(path);
    this.decorate(path);
    if (this.reveals && wanted === this.wanted) this.reveal(wanted.line);
  }

  private drawText(path: string, text: readonly string[] | undefined): void {
    this.lines = highlighted(path, text ?? []).map((parts, index) =>
      h('div.line', { 'data-line': index + 1 }, h('span.gutter', {}, `${index + 1}`), h('code', {}, ...parts)),
    );
    const runs = range(0, Math.ceil(this.lines.length / LINES_A_RUN)).map((run) => {
      const element = h('div.run', {}, ...this.lines.slice(run * LINES_A_RUN, (run + 1) * LINES_A_RUN));
      element.style.height = `${element.childElementCount * LINE_HEIGHT}px`;
      return element;
    });
    const longest = (text ?? []).reduce((most, line) => Math.max(most, line.replaceAll('\t', '    ').length), 0);
    this.body.style.setProperty('--longest', `${longest}ch`);
    fill(this.body, text ? runs : [notice(`${path} cannot be read.`)]);
  }

  private listFiles(path: string): void {
    const files = new Map([[path, path], ...(this.state?.files ?? []).map((file) => [file.path, file.name] as const)]);
    // The user may have the list open.
    const listed = JSON.stringify([...files]);
    if (listed === this.listed) return;
    this.listed = listed;
    const options = [...files].map(([value, name]) => h('option', { value }, name.split('/').slice(-2).join('/')));
    fill(
      this.picker,
      options.toSorted((a, b) => a.text.localeCompare(b.text)),
    );
    this.picker.value = path;
    this.picker.title = path;
  }

  private decorate(path: string): void {
    const { state } = this;
    if (!state) return;
    const hadKeyboard = this.body.contains(document.activeElement);
    for (const line of this.decorated) {
      line.className = 'line';
      line.firstElementChild?.removeAttribute('title');
      line.querySelector('.marks')?.remove();
    }
    this.decorated.clear();
    const dress = (number: number, className: string): HTMLElement | undefined => {
      const line = this.lines[number - 1];
      line?.classList.add(className);
      if (line) this.decorated.add(line);
      return line;
    };
    for (const { line, number, enabled, condition } of this.breakpoints()) {
      const gutter = dress(line, !enabled ? 'disabled' : condition ? 'conditional' : 'breakpoint')?.firstElementChild;
      gutter?.setAttribute('title', `Breakpoint ${number}${condition ? ` if ${condition}` : ''}`);
    }
    for (const { severity, places } of state.findings) {
      for (const place of places) if (place.path === path) dress(place.line, `has-${severity}`);
    }
    const frames = state.focus?.frames.slice(state.focus.level) ?? [];
    const current = frames.find(({ place }) => place?.path === path);
    if (current?.place) dress(current.place.line, current === frames[0] ? 'current' : 'calling');
    for (const { line, mark } of marksOf(state, path)) {
      const element = dress(line, 'marked');
      (element?.querySelector('.marks') ?? element?.appendChild(h('span.marks')))?.append(mark);
    }
    this.detail.textContent = frames[0] ? `in ${frames[0].function}` : '';
    this.setCursor(this.cursor);
    if (hadKeyboard && !this.body.contains(document.activeElement)) this.body.focus({ preventScroll: true });
  }

  private reveal(line: number): void {
    const { body } = this;
    const top = (line - 1) * LINE_HEIGHT - body.scrollTop;
    if (top < LINE_HEIGHT || top > body.clientHeight - 3 * LINE_HEIGHT) body.scrollTop += top - body.clientHeight / 2;
    this.setCursor(line);
    this.reveals = false;
  }
}
