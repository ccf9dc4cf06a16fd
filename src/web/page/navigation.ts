export interface Position {
  readonly row: number;
  readonly column: number;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(Math.min(value, most), least);
}

/** Where a key takes a cursor in a table of this size. Undefined if it is no key for moving. */
export function moved(
  event: KeyboardEvent,
  { row, column }: Position,
  { rows, columns }: { readonly rows: number; readonly columns: number },
  pageRows: number,
): Position | undefined {
  const wholeWay = event.ctrlKey || columns === 1;
  const targets: Record<string, [number, number] | undefined> = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [row - pageRows, column],
    PageDown: [row + pageRows, column],
    Home: [wholeWay ? 0 : row, 0],
    End: [wholeWay ? rows : row, columns],
  };
  const target = event.altKey ? undefined : targets[event.key];
  if (!target) return undefined;
  event.preventDefault();
  return { row: clamp(target[0], 0, rows - 1), column: clamp(target[1], 0, columns - 1) };
}

export function isActivation(event: KeyboardEvent): boolean {
  if (event.key !== 'Enter' && event.key !== ' ') return false;
  event.preventDefault();
  return true;
}
