/** One expression, shown again at each stop: across the lanes, or as the elements of a buffer. */

import type { ArrayValues, Calls, LaneValues, Outlier, State, ValuesRequest } from '../protocol.js';
import { act, call, oneAtATime, type Refused } from './api.js';
import { ArrayTable, elementOf } from './array-table.js';
import { CellGrid } from './cell-grid.js';
import { button, byId, type Child, choice, fill, h, heading, notice, refill, single } from './dom.js';
import { outlierBadge, scaleLegend } from './heat.js';
import { HeatMap } from './heat-map.js';
import { laneTable } from './lane-table.js';
import { clamp } from './navigation.js';

type Subject = Omit<ValuesRequest, 'scope' | 'showsMemory'>;

/** Memory that stays in view whatever the expression's names come to mean. */
interface Held {
  readonly address: string;
  /** It uses a convenience variable, and no name of the program's. */
  readonly expression: string;
}

/** Values that take longer than this to come are dimmed meanwhile, as they are those of an earlier stop. */
const PATIENCE_MILLISECONDS = 300;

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
  private readonly pointed = h('span.pointed');
  private readonly origin = button(
    'link',
    { title: 'Go back to the last write of the chosen element (O)' },
    single(() => this.findOrigin()),
    'Who wrote it?',
  );
  private readonly grid = new CellGrid('Values', this.readout, this.pointed);
  private readonly heatMap = new HeatMap(this.readout, (index) => this.openElement(index));
  private readonly refresh = oneAtATime(() => this.fetchAndDraw());
  private state?: State;
  private request: Subject = { expression: sessionStorage.expression ?? '' };
  private held?: Held;
  private scope: 'wave' | 'block' = 'wave';
  private showsMemory = true;
  private style: 'table' | 'heat' = 'table';
  private hasChosenStyle = false;
  private answer?: ReturnType<Calls['values']> | Refused;
  private table?: ArrayTable;
  /** The element to choose in the next table, if there is no earlier one to tell. */
  private chosen = 0;
  private hasJumped = false;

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
      h('div.footer', {}, this.readout, this.origin, this.pointed),
    ]);
    this.draw();
  }

  show(state: State): void {
    if (this.state?.history.isInPast && !state.history.isInPast) this.held = undefined;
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
    this.held = undefined;
    this.hasJumped = false;
    this.change({ expression }, 0);
  }

  findOrigin(): void {
    const { answer, table } = this;
    if (this.origin.hidden || answer instanceof Error || answer?.kind !== 'array' || !table) return;
    const { expression } = this.subject;
    const operand = /^\w+$/.test(expression) ? expression : `(${expression})`;
    const origin = { kind: 'origin', expression: elementOf(operand, answer, this.chosenIndex) } as const;
    const { address, shape } = answer;
    if (this.held || !address || answer.tensor) {
      act(origin);
      return;
    }
    // The writer's frame may have another variable of this name, or none.
    const variable = `$at_${address.replace(/\W/g, '_')}`;
    // A copy of an mdspan names the same memory, and keeps the layout.
    const isMdspan = answer.rank !== undefined;
    this.held = { address, expression: isMdspan ? variable : `*${variable}@${shape[0]}` };
    this.request = { ...this.request, columns: answer.columns };
    act({ kind: 'assign', variable, expression: isMdspan ? operand : `&${operand}[0]` }, origin);
  }

  private get subject(): Subject {
    return { ...this.request, expression: this.held?.expression ?? this.request.expression };
  }

  /** The last row of the table may have cells to spare. */
  private get chosenIndex(): number {
    return this.table ? Math.min(this.table.indexOf(this.grid.cursor), this.table.length - 1) : this.chosen;
  }

  private change(request: Subject, chosen = this.chosenIndex): void {
    this.request = request;
    this.chosen = chosen;
    this.table = undefined;
    this.refresh();
  }

  private async fetchAndDraw(): Promise<void> {
    const { request, subject, state, scope, showsMemory } = this;
    const ask = (): Promise<ValuesView['answer']> =>
      call('values', { ...subject, scope, showsMemory }).catch((error: Refused) => error);
    const slow = setTimeout(() => byId('values').setAttribute('aria-busy', 'true'), PATIENCE_MILLISECONDS);
    const answer = request.expression ? await ask() : undefined;
    clearTimeout(slow);
    if (request !== this.request || state !== this.state || (request.expression && !answer)) return;
    byId('values').removeAttribute('aria-busy');
    this.answer = answer;
    // A tile is taken in at a glance, so a tensor comes as a picture until the user has chosen a style.
    const isTensor = !(answer instanceof Error) && answer?.kind === 'array' && answer.tensor !== undefined;
    if (!this.hasChosenStyle) this.style = isTensor ? 'heat' : 'table';
    this.draw();
  }

  private draw(): void {
    const { answer, state } = this;
    const values = answer instanceof Error ? undefined : answer;
    const isPicture = values?.kind === 'array' && this.style === 'heat';
    this.message.hidden = values !== undefined && values.kind !== 'single';
    this.heatMap.element.hidden = !isPicture;
    this.grid.element.classList.toggle('elements', values?.kind === 'array');
    this.origin.hidden = values?.kind !== 'array' || isPicture || !state?.history.canGoBack;
    this.grid.element.hidden = !this.message.hidden || isPicture;
    this.message.className = `notice ${answer instanceof Error ? 'failure' : values ? 'single' : ''}`;
    this.message.textContent =
      answer instanceof Error ? answer.message : values?.kind === 'single' ? values.text : HINT;
    this.readout.textContent = '';
    this.pointed.textContent = '';
    const styles = [['table', 'Table'] as const, ['heat', 'Heat map'] as const];
    const restyle = (style: 'table' | 'heat'): void => {
      this.style = style;
      this.hasChosenStyle = true;
      this.draw();
    };
    refill(this.styles, [choice('Style', styles, this.style, restyle)]);
    refill(this.options, values && values.kind !== 'single' ? this.optionsFor(values) : []);
    if (values?.kind === 'array') this.drawArray(values);
    else if (values?.kind === 'lanes' && state) this.drawLanes(values, state);
    else fill(this.summary, [values && h('span.typed', {}, values.type), this.heldNote()]);
    if (values?.kind !== 'array' && values?.whyNoElements) this.summary.append(h('span', {}, values.whyNoElements));
  }

  private drawLanes(values: LaneValues, state: State): void {
    const { model, focus, summary } = laneTable(values, state, {
      wholeBlock: this.scope === 'block',
      isHeatMap: this.style === 'heat',
      width: this.grid.element.clientWidth,
    });
    refill(this.summary, summary);
    this.table = undefined;
    this.grid.show(model, focus);
  }

  private drawArray(array: ArrayValues): void {
    const { length, reachesEndOf, nans, infinities } = array;
    const type = `${array.type}[${array.tensor?.shape.join(', ') ?? array.shape.join('][')}]`;
    refill(this.summary, [
      h('span.typed', { title: array.address && `At ${array.address}` }, type),
      reachesEndOf && h('span', {}, `to the end of the ${reachesEndOf}`),
      this.heldNote(),
      scaleLegend(array.smallest, array.largest),
      outlierBadge('nan', nans, () => void this.findOutlier('nan')),
      outlierBadge('infinity', infinities, () => void this.findOutlier('infinity')),
    ]);
    const { table: earlier, grid } = this;
    const index = clamp(this.chosenIndex, 0, Math.max(length - 1, 0));
    const stays = earlier?.columns === array.columns && earlier.indexOf(grid.cursor) === index;
    this.table = new ArrayTable(grid, this.subject, array, earlier);
    grid.show(this.table, stays ? undefined : this.table.positionOf(index));
    if (this.style === 'heat') this.heatMap.show(array);
  }

  private heldNote(): Child {
    const title = `This is the memory that ${this.request.expression} named at "Who wrote it?". Click to look it up anew`;
    const release = (): void => this.watch(this.request.expression);
    return this.held && button('quiet.held', { title }, release, `held at ${this.held.address} ×`);
  }

  private optionsFor(values: LaneValues | ArrayValues): Child[] {
    const isArray = values.kind === 'array' || values.isArray;
    const scopes = [['wave', 'Wave'] as const, ['block', 'Block'] as const];
    const choose = (chosen: 'memory' | 'wave' | 'block'): void => {
      this.showsMemory = chosen === 'memory';
      if (chosen !== 'memory') {
        this.scope = chosen;
        this.held = undefined;
      }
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
    const width = h('label', {}, 'Columns', columns);
    if (values.tensor) return values.tensor.shape.length > 1 ? this.planeOptions(values.tensor) : [width];
    return [values.field !== '' && field, width, this.state?.focus?.lane !== undefined && across];
  }

  private planeOptions({ shape, plane }: NonNullable<ArrayValues['tensor']>): Child[] {
    if (shape.length < 3) return [];
    const choose = (chosen?: readonly number[]): void => this.change({ ...this.request, plane: chosen }, 0);
    const positions = plane.map((value, axis) => {
      const attributes = { type: 'number', min: 0, max: shape[axis] - 1, value, 'aria-label': `Axis ${axis}` };
      const input = h('input', { ...attributes, 'data-key': `axis-${axis}` });
      input.onchange = (): void =>
        choose(plane.with(axis, clamp(Math.floor(input.valueAsNumber) || 0, 0, shape[axis] - 1)));
      return input;
    });
    const extents = [['all', 'All planes'] as const, ['one', 'One plane'] as const];
    const extend = (extent: 'all' | 'one'): void => choose(extent === 'one' ? shape.slice(2).map(() => 0) : undefined);
    return [
      plane.length > 0 && h('label', {}, '[', ...positions, ':, :]'),
      choice('Planes', extents, plane.length > 0 ? 'one' : 'all', extend),
    ];
  }

  private openElement(index: number): void {
    if (this.style === 'heat') {
      this.style = 'table';
      this.hasChosenStyle = true;
      this.draw();
      this.grid.element.focus();
    }
    if (this.table) this.grid.moveTo(this.table.positionOf(index));
    this.hasJumped = true;
  }

  private async findOutlier(kind: Outlier): Promise<void> {
    const isAtStart = this.style === 'heat' || (!this.hasJumped && this.chosenIndex === 0);
    const { index } =
      (await call('outlier', { ...this.subject, kind, after: isAtStart ? -1 : this.chosenIndex })) ?? {};
    if (index !== undefined) this.openElement(index);
  }
}
