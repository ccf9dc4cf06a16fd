import { stripVTControlCharacters } from 'node:util';

export interface Row {
  readonly current?: boolean;
  readonly cells: readonly string[];
}

/** GDB's table, with a `*` before the current row. Spaces at the end of a heading set its column's least width. */
export function tableText(headings: readonly string[], rows: readonly Row[], marked = true): string {
  const lengthOf = (text: string): number => stripVTControlCharacters(text).length;
  const widths = headings.map((heading, column) =>
    rows.reduce((width, row) => Math.max(width, lengthOf(row.cells[column] ?? '')), heading.length),
  );
  const lineOf = ({ current, cells }: Row): string => {
    const padded = cells.map((cell, column) =>
      column === cells.length - 1 ? cell : cell + ' '.repeat(widths[column] - lengthOf(cell)),
    );
    return `${marked ? (current ? '* ' : '  ') : ''}${padded.join(' ').trimEnd()}\n`;
  };
  return [{ cells: headings }, ...rows].map(lineOf).join('');
}
