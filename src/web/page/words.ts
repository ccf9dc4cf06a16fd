/** Numbers and places as the page writes them. */
import type { Activity, SourceLine, Triple } from '../protocol.js';

export const ACTIVITIES: Readonly<Record<Activity, string>> = {
  active: 'active',
  waiting: 'waiting',
  barrier: 'at a barrier',
  faulted: 'faulted',
  ready: 'not begun',
  running: 'running',
};

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function abridged(count: number): string {
  return count.toLocaleString('en', { notation: 'compact' });
}

export function placeText({ path, line }: SourceLine): string {
  return `${path.slice(path.lastIndexOf('/') + 1)}:${line}`;
}

/** `16×16`, without the dimensions of 1 at the end. */
export function shapeText(sizes: readonly number[]): string {
  return sizes.slice(0, Math.max(sizes.findLastIndex((size) => size > 1) + 1, 1)).join('×');
}

/** An index, in as many dimensions as `sizes` uses. */
export function indexText(index: Triple, sizes: readonly number[]): string {
  return index.slice(0, shapeText(sizes).split('×').length).join(',');
}

/** `0-3 8` */
export function rangesText(lanes: readonly number[]): string {
  const starts = lanes.filter((lane, index) => lanes[index - 1] !== lane - 1);
  const ends = lanes.filter((lane, index) => lanes[index + 1] !== lane + 1);
  return starts.map((start, index) => (start === ends[index] ? start : `${start}–${ends[index]}`)).join(' ');
}
