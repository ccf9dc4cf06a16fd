/** A whole array as a picture. NaNs and infinities are ringed, so that a single one among millions is seen. */
import type { ArrayValues } from '../protocol.js';
import { scaleOf, subscriptOf } from './array-table.js';
import { h } from './dom.js';
import { cssColour, OUTLIER_COLOURS, outlierOf } from './heat.js';
import { clamp, isActivation, moved, type Position } from './navigation.js';

const MARGIN = 10;
const LARGEST_TILE = 40;
/** With more outliers than this, their colour is enough. */
const MAX_RINGS = 64;

export class HeatMap {
  private readonly canvas = h('canvas');
  readonly element = h('div.picture', { tabindex: 0, role: 'application', 'aria-label': 'Heat map' }, this.canvas);
  private readonly tiles = document.createElement('canvas');
  private array?: ArrayValues;
  private cursor: Position = { row: 0, column: 0 };
  private tileSize = { width: 1, height: 1 };

  constructor(
    private readonly readout: HTMLElement,
    open: (index: number) => void,
  ) {
    const activate = (position: Position): void => {
      const index = this.array?.tiles.indices[this.tileAt(position)] ?? -1;
      if (index >= 0) open(index);
    };
    this.canvas.onpointermove = (event): void => this.tell(this.positionOf(event));
    this.canvas.onclick = (event): void => activate(this.positionOf(event));
    this.element.onfocus = (): void => this.draw();
    this.element.onblur = (): void => this.draw();
    this.element.onkeydown = (event): void => {
      const target = moved(event, this.cursor, { rows: this.tiles.height, columns: this.tiles.width }, 16);
      if (target) this.moveTo(target);
      else if (isActivation(event)) activate(this.cursor);
    };
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  show(array: ArrayValues): void {
    const { across, values, indices } = array.tiles;
    const image = new ImageData(across, Math.max(values.length / across, 1));
    const scale = scaleOf(array);
    for (const [tile, value] of values.entries()) {
      if (indices[tile] >= 0) image.data.set([...scale.rgb(value), 255], tile * 4);
    }
    this.array = array;
    this.tiles.width = image.width;
    this.tiles.height = image.height;
    this.tiles.getContext('2d')?.putImageData(image, 0, 0);
    const { row, column } = this.cursor;
    this.moveTo({ row: Math.min(row, image.height - 1), column: Math.min(column, across - 1) });
  }

  private moveTo(cursor: Position): void {
    this.cursor = cursor;
    this.draw();
    this.tell(cursor);
  }

  private tileAt({ row, column }: Position): number {
    return row * this.tiles.width + column;
  }

  private positionOf({ offsetX, offsetY }: MouseEvent): Position {
    return {
      row: clamp(Math.floor((offsetY - MARGIN) / this.tileSize.height), 0, this.tiles.height - 1),
      column: clamp(Math.floor((offsetX - MARGIN) / this.tileSize.width), 0, this.tiles.width - 1),
    };
  }

  private tell(position: Position): void {
    const { array } = this;
    if (!array) return;
    const { indices, values, width, height } = array.tiles;
    const tile = this.tileAt(position);
    const value = typeof values[tile] === 'number' ? Number(values[tile].toPrecision(7)) : values[tile];
    const text = `${subscriptOf(array, indices[tile])} ${value === values[tile] ? '=' : '≈'} ${value}`;
    const among = width * height > 1 ? ` · furthest from 0 of ${width}×${height} elements` : '';
    this.readout.textContent = indices[tile] >= 0 ? text + among : '';
  }

  private draw(): void {
    const { canvas, tiles, element, array } = this;
    const context = canvas.getContext('2d');
    if (!array || !context || element.clientHeight === 0) return;
    const fit = (room: number, count: number): number => clamp((room - 2 * MARGIN) / count, 0.1, LARGEST_TILE);
    const [width, height] = [fit(element.clientWidth, tiles.width), fit(element.clientHeight, tiles.height)];
    this.tileSize = { width, height };
    canvas.width = element.clientWidth * devicePixelRatio;
    canvas.height = element.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(MARGIN, MARGIN);
    context.imageSmoothingEnabled = false;
    context.drawImage(tiles, 0, 0, tiles.width * width, tiles.height * height);

    const outline = (tile: number, colour: string, least: number): void => {
      const [across, down] = [Math.max(width, least), Math.max(height, least)];
      const x = ((tile % tiles.width) + 0.5) * width - across / 2;
      const y = (Math.floor(tile / tiles.width) + 0.5) * height - down / 2;
      for (const [strokeStyle, lineWidth] of [['#fff', 4] as const, [colour, 2] as const]) {
        Object.assign(context, { strokeStyle, lineWidth }).strokeRect(x, y, across, down);
      }
    };
    const outliers = array.tiles.values.flatMap((value, tile) => {
      const kind = outlierOf(value);
      return kind ? [{ tile, colour: cssColour(OUTLIER_COLOURS[kind]) }] : [];
    });
    for (const { tile, colour } of outliers) {
      // A tile of less than a pixel may have been passed over.
      const [x, y] = [(tile % tiles.width) * width, Math.floor(tile / tiles.width) * height];
      Object.assign(context, { fillStyle: colour }).fillRect(x, y, Math.max(width, 2), Math.max(height, 2));
    }
    if (outliers.length <= MAX_RINGS) for (const { tile, colour } of outliers) outline(tile, colour, 11);
    if (element.matches(':focus-visible')) outline(this.tileAt(this.cursor), '#000', 7);
  }
}
