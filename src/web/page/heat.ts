/** Colours for numbers. The scale runs from dark blue through green to yellow, which leaves red to NaNs. */
import type { Cell, Numeric, Outlier } from '../protocol.js';
import { button, type Child, h } from './dom.js';
import { clamp } from './navigation.js';

type Rgb = readonly number[];

const STOPS: readonly Rgb[] = [
  [30, 42, 110],
  [38, 100, 158],
  [36, 156, 148],
  [118, 202, 96],
  [246, 230, 70],
];

export const OUTLIER_COLOURS = { nan: [255, 36, 96], infinity: [255, 138, 20] } as const;

export function outlierOf(value: Numeric | undefined): Outlier | undefined {
  return typeof value !== 'string' ? undefined : value === 'NaN' ? 'nan' : 'infinity';
}

export function outlierBadge(kind: Outlier, count: number, goToNext: () => void): Child {
  const text = `${count.toLocaleString('en')} ${kind === 'nan' ? 'NaN' : 'infinite'}`;
  return count > 0 && button(`badge.${kind}`, { title: 'Go to the next one', 'data-key': kind }, goToNext, text);
}

export function cssColour(rgb: Rgb): string {
  return `rgb(${rgb.join(' ')})`;
}

/** If the bulk of the values takes less than this share of their range, it is spread over more of the colours. */
const CROWDED = 0.25;

export class HeatScale {
  /** Rising values, each with its place among the colours. */
  private readonly knots: readonly (readonly [value: number, share: number])[];

  /** `sample` holds the smallest and the largest value, and others that are typical. */
  constructor(sample: readonly (Numeric | undefined)[]) {
    // Halves, since the difference of two doubles can overflow.
    const sorted = Float64Array.from(sample.flatMap((value) => (typeof value === 'number' ? value / 2 : []))).sort();
    const [least, low, high, most] = [0, 0.02, 0.98, 1].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
    const isCrowded = high > low && high - low < CROWDED * (most - least);
    const gap = (distance: number): number => (distance > high - low ? 0.3 : 0.02);
    const bulk = isCrowded ? [[low, gap(low - least)] as const, [high, 1 - gap(most - high)] as const] : [];
    this.knots = [[least, 0], ...bulk, [most, 1]];
  }

  rgb(value: Numeric): Rgb {
    const outlier = outlierOf(value);
    if (outlier) return OUTLIER_COLOURS[outlier];
    const half = Number(value) / 2;
    const upper = this.knots.findIndex(([knot], at) => at === this.knots.length - 1 || (at > 0 && half <= knot));
    const [[from, start], [to, end]] = this.knots.slice(upper - 1);
    const along = (start + (end - start) * clamp((half - from) / (to - from) || 0, 0, 1)) * (STOPS.length - 1);
    const index = Math.min(Math.floor(along), STOPS.length - 2);
    return STOPS[index].map((from, part) => Math.round(from + (STOPS[index + 1][part] - from) * (along - index)));
  }

  colour(value: Numeric | undefined): string | undefined {
    return value === undefined ? undefined : cssColour(this.rgb(value));
  }
}

export function scaleLegend(least: Cell | undefined, most: Cell | undefined): HTMLElement | undefined {
  if (!least || !most) return undefined;
  if (least.text === most.text) return h('span.scale', {}, least.text);
  const bar = h('i', { role: 'img', 'aria-label': 'to' });
  bar.style.background = `linear-gradient(to right, ${STOPS.map(cssColour).join()})`;
  const title = `The finite values go from ${least.text} to ${most.text}`;
  return h('span.scale', { title }, briefText(least), bar, briefText(most));
}

/** A long fraction is rounded, so that a whole wave fits. The line below the table has every digit. */
export function briefText({ text, number }: Cell): string {
  if (typeof number !== 'number' || text.length <= 6 || !/^-?\d+[.e]/.test(text)) return text;
  const size = Math.abs(number);
  if (size < 0.01 || size >= 1e6) return number.toExponential(1).replace('+', '');
  return number.toFixed(clamp(3 - Math.floor(Math.log10(size)), 1, 4));
}

/** Pixels for a cell that holds such texts. */
export function widthFor(texts: Iterable<string | undefined>, mostCharacters = 24): number {
  let longest = 3;
  for (const text of texts) longest = Math.max(longest, text?.length ?? 0);
  return Math.ceil(10 + 6.7 * Math.min(longest, mostCharacters));
}
