/** One expression, shown again at each stop: across the lanes, or as the elements of a buffer. */
import type { ArrayValues, Calls, LaneValues, State, ValuesRequest } from '../protocol.js';
import { call, command, oneAtATime, type Refused } from './api.js';
import { ArrayTable, subscriptOf } from './array-table.js';
import { CellGrid } from './cell-grid.js';
import { button, byId, type Child, choice, fill, h, heading, notice, refill } from './dom.js';
import { scaleLegend } from './heat.js';
import { HeatMap } from './heat-map.js';
import { laneTable } from './lane-table.js';
import { counted } from './words.js';

type Subject = Omit<ValuesRequest, 'scope' | 'showsMemory'>;

const HINT =
  'Type an expression, or pick a variable. A number is shown in every lane, and a pointer or an array as its elements.';

export class ValuesView {
  private readonly input = h('input', {
    'aria-label': 'Expression',
    placeholder: 'expression, pointer or *pointer@count',
    spellcheck: 'false',
    autocomplete: 'off',
  });
  private readonly styles = h('div');
  private readonly options = h('div.options');
  private readonly summary = h('div.summary');
  private readonly message = notice(HINT);
  private readonly readout = h('span.readout');
  private readonly origin = button(
    'link',
    { title: 'Go back to the last write of the chosen element (O)' },
    () => this.findOrigin(),
    'Who wrote it?',
  );
  private readonly grid = new CellGrid('Values', this.readout);
  private readonly heatMap = new HeatMap(this.readout, (index) => this.openElement(index));
  private readonly refresh = oneAtATime(() => this.fetchAndDraw());
  private state?: State;
  private request: Subject = { expression: sessionStorage.expression ?? '' };
  private scope: 'wave' | 'block' = 'wave';
  private showsMemory = true;
  private style: 'table' | 'heat' = 'table';
  private answer?: ReturnType<Calls['values']> | Refused;
  private table?: ArrayTable;

  constructor() {
    const form = h('form', {}, this.input);
    form.onsubmit = (event): void => {
      event.preventDefault();
      this.watch(this.input.value.trim());
    };
    this.input.value = this.request.expression;
    const views = [this.message, this.grid.element, this.heatMap.element];
    const bar = h('div.bar', {}, this.summary, this.options);
    fill(byId('values'), [
      heading('Values', form, this.styles),
      bar,
      ...views,
      h('div.footer', {}, this.origin, this.readout),
    ]);
    this.draw();
  }

  show(state: State): void {
    this.state = state;
    this.refresh();
  }

  edit(): void {
    this.input.focus();
    this.input.select();
  }

  watch(expression: string): void {
    this.input.value = expression;
    sessionStorage.expression = expression;
    this.showsMemory = true;
    this.change({ expression });
  }

  findOrigin(): void {
    const { answer, table } = this;
    if (this.origin.hidden || answer instanceof Error || answer?.kind !== 'array' || !table) return;
    const { expression } = this.request;
    const operand = /^\w+$/.test(expression) ? expression : `(${expression})`;
    command(`origin ${operand}${subscriptOf(answer, table.indexOf(this.grid.cursor))}`);
  }

  private change(request: Subject): void {
    this.request = request;
    this.grid.element.classList.remove('pointed');
    this.table = undefined;
    this.refresh();
  }

  private async fetchAndDraw(): Promise<void> {
    const { request, state, scope, showsMemory } = this;
    const ask = (): Promise<ValuesView['answer']> =>
      call('values', { ...request, scope, showsMemory }).catch((error: Refused) => error);
    const answer = request.expression ? await ask() : undefined;
    if (request !== this.request || state !== this.state || (request.expression && !answer)) return;
    this.answer = answer;
    this.draw();
  }

  private draw(): void {
    const { answer, state } = this;
    const values = answer instanceof Error ? undefined : answer;
    const isPicture = values?.kind === 'array' && this.style === 'heat';
    this.message.hidden = values !== undefined && values.kind !== 'single';
    this.heatMap.element.hidden = !isPicture;
    this.origin.hidden = values?.kind !== 'array' || isPicture || !state?.history.canGoBack;
    this.grid.element.hidden = !this.message.hidden || isPicture;
    this.message.className = `notice ${answer instanceof Error ? 'failure' : values ? 'single' : ''}`;
    this.message.textContent =
      answer instanceof Error ? answer.message : values?.kind === 'single' ? values.text : HINT;
    this.readout.textContent = '';
    const styles = [['table', 'Table'] as const, ['heat', 'Heat map'] as const];
    const restyle = (style: 'table' | 'heat'): void => {
      this.style = style;
      this.draw();
    };
    refill(this.styles, [choice('Style', styles, this.style, restyle)]);
    refill(this.options, values && values.kind !== 'single' ? this.optionsFor(values) : []);
    if (values?.kind === 'array') this.drawArray(values);
    else if (values?.kind === 'lanes' && state) this.drawLanes(values, state);
    else fill(this.summary, [values && h('span.typed', {}, values.type)]);
  }

  private drawLanes(values: LaneValues, state: State): void {
    const { model, focus, summary } = laneTable(values, state, {
      wholeBlock: this.scope === 'block',
      isHeatMap: this.style === 'heat',
      width: this.grid.element.clientWidth,
    });
    fill(this.summary, summary);
    this.table = undefined;
    this.grid.show(model, focus);
  }

  private drawArray(array: ArrayValues): void {
    const { length, surveyed, reachesEndOf, nans, infinities } = array;
    const badge = (count: number, className: string, words: string): Child =>
      count > 0 &&
      button(
        `badge.${className}`,
        { title: 'Go to the next one that is not finite', 'data-key': className },
        () => void this.findOutlier(),
        `${count.toLocaleString('en')} ${words}`,
      );
    const type = array.type + array.shape.map((size) => `[${size}]`).join('');
    refill(this.summary, [
      h('span.typed', { title: array.address && `At ${array.address}` }, type),
      reachesEndOf && h('span', {}, `to the end of the ${reachesEndOf}`),
      surveyed < length && h('span', {}, `in the first ${counted(surveyed, 'element')}:`),
      scaleLegend(array.smallest, array.largest),
      badge(nans, 'nan', 'NaN'),
      badge(infinities, 'infinity', 'infinite'),
    ]);
    const { table: earlier, grid } = this;
    this.table = new ArrayTable(grid, this.request, array, earlier);
    const index = Math.min(earlier?.indexOf(grid.cursor) ?? 0, Math.max(length - 1, 0));
    grid.show(this.table, earlier?.columns === array.columns ? undefined : this.table.positionOf(index));
    if (this.style === 'heat') this.heatMap.show(array);
  }

  private optionsFor(values: LaneValues | ArrayValues): Child[] {
    const isArray = values.kind === 'array' || values.isArray;
    const scopes = [['wave', 'Wave'] as const, ['block', 'Block'] as const];
    const choose = (chosen: 'memory' | 'wave' | 'block'): void => {
      this.showsMemory = chosen === 'memory';
      if (chosen !== 'memory') this.scope = chosen;
      this.refresh();
    };
    const current = values.kind === 'array' ? 'memory' : this.scope;
    const across = choice('Across', isArray ? [['memory', 'Elements'], ...scopes] : scopes, current, choose);
    if (values.kind === 'lanes') return [across];

    const fields = values.fields.map((name) => h('option', { selected: name === values.field }, name));
    const field = h('select', { 'aria-label': 'Member', 'data-key': 'field' }, ...fields);
    field.onchange = (): void => this.change({ ...this.request, field: field.value });
    const columns = h('input', { type: 'number', min: 1, value: values.columns, 'data-key': 'columns' });
    columns.onchange = (): void => {
      const count = Math.floor(columns.valueAsNumber);
      this.change({ ...this.request, columns: count >= 1 && count <= Number.MAX_SAFE_INTEGER ? count : undefined });
    };
    const hasLanes = this.state?.focus?.lane !== undefined;
    return [values.field !== '' && field, h('label', {}, 'Columns', columns), hasLanes && across];
  }

  private openElement(index: number): void {
    if (this.style === 'heat') {
      this.style = 'table';
      this.draw();
      this.grid.element.focus();
    }
    if (this.table) this.grid.moveTo(this.table.positionOf(index));
    this.grid.element.classList.add('pointed');
  }

  private async findOutlier(): Promise<void> {
    const isAtStart = this.style === 'heat' || !this.grid.element.classList.contains('pointed');
    const after = isAtStart ? -1 : (this.table?.indexOf(this.grid.cursor) ?? -1);
    const { index } = (await call('outlier', { ...this.request, after })) ?? {};
    if (index !== undefined) this.openElement(index);
  }
}
