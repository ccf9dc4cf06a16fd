/** Lets the room between two panels, or two columns, be shared out by dragging or with the arrow keys. */
import { h } from './dom.js';
import { clamp } from './navigation.js';

const LEAST_PIXELS = 80;
const KEY_PIXELS = 24;

export function addDividers(parent: Element, axis: 'width' | 'height'): void {
  const parts = [...parent.children] as HTMLElement[];
  const sizeOf = (part: HTMLElement): number => part.getBoundingClientRect()[axis];
  for (const [index, after] of parts.slice(1).entries()) {
    const resize = (pixels: number): void => {
      const sizes = parts.map(sizeOf);
      const change = clamp(pixels, LEAST_PIXELS - sizes[index], sizes[index + 1] - LEAST_PIXELS);
      sizes[index] += change;
      sizes[index + 1] -= change;
      for (const [at, part] of parts.entries()) part.style.setProperty('--share', `${sizes[at]}`);
      divider.ariaValueNow = `${Math.round((100 * sizes[index]) / (sizes[index] + sizes[index + 1]))}`;
    };
    const divider = h(`div.divider.${axis}`, {
      role: 'separator',
      tabindex: 0,
      'aria-label': 'Resize',
      'aria-valuenow': 50,
      'aria-orientation': axis === 'width' ? 'vertical' : 'horizontal',
    });
    divider.onpointerdown = (event): void => {
      event.preventDefault();
      divider.setPointerCapture(event.pointerId);
    };
    divider.onpointermove = ({ pointerId, clientX, clientY }): void => {
      const { x, y } = divider.getBoundingClientRect();
      if (divider.hasPointerCapture(pointerId)) resize(axis === 'width' ? clientX - x : clientY - y);
    };
    divider.onkeydown = ({ key }): void => {
      if (key.startsWith('Arrow')) resize(key === 'ArrowLeft' || key === 'ArrowUp' ? -KEY_PIXELS : KEY_PIXELS);
    };
    after.before(divider);
  }
}
