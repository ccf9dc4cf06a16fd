/** Strokes in a square of 16. */
const PATHS = {
  continue: 'M4.5 2.8v10.4l8.5-5.2z',
  pause: 'M5.5 3v10M10.5 3v10',
  next: 'M2 9a6 5.5 0 0 1 11.5-1.5M14 3.5v4.2H9.8M8 12.5v.1',
  step: 'M8 1.5v8M4.8 6.5 8 9.7l3.2-3.2M8 13.5v.1',
  finish: 'M8 10V2M4.8 5 8 1.8 11.2 5M8 13.5v.1',
  stepi: 'M2 8h8M7 4.8 10.2 8 7 11.2M13.5 4v8',
  restart: 'M2.8 9a5.3 5.3 0 1 0 1-4.2M3 1.8v3.5h3.5',
  record: 'M8 3.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9',
  present: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 4.8V8l2.3 1.6',
  theme: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5l4.5-.5M8 8h6M8 11l4.5.5',
  keys: 'M1.5 4h13v8.5h-13zM4.3 6.8h.1M8 6.8h.1M11.6 6.8h.1M5 9.8h6',
} as const;

export type IconName = keyof typeof PATHS;

const SVG = 'http://www.w3.org/2000/svg';

export function icon(name: IconName, className = ''): SVGElement {
  const svg = document.createElementNS(SVG, 'svg');
  svg.setAttribute('viewBox', '0 0 16 16');
  svg.setAttribute('aria-hidden', 'true');
  svg.setAttribute('class', `icon ${name} ${className}`);
  svg.appendChild(document.createElementNS(SVG, 'path')).setAttribute('d', PATHS[name]);
  return svg;
}
