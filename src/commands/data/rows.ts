/** Lays the text of a value out by rows. It works on text, so that it serves gdb's values too. */

/** An item of a list is a run of these, in which only a list has structure. */
type Piece = string | Piece[][];

const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']*)'|, |./gs;

function parse(text: string): Piece[] {
  const open: Piece[][][] = [[[]]];
  let angles = 0;
  for (const [token] of text.matchAll(TOKEN)) {
    const list = open[open.length - 1];
    const item = list[list.length - 1];
    angles = Math.max(angles + Number(token === '<') - Number(token === '>'), 0);
    if (angles === 0 && token === '{') {
      open.push([[]]);
      item.push(open[open.length - 1]);
    } else if (angles === 0 && token === '}' && open.length > 1) open.pop();
    else if (angles === 0 && token === ', ' && open.length > 1) list.push([]);
    else item.push(token);
  }
  return open[0][0];
}

function listIn(item: readonly Piece[]): Piece[][] | undefined {
  return item.find((piece) => typeof piece !== 'string');
}

function flatText(item: readonly Piece[]): string {
  return item.map((piece) => (typeof piece === 'string' ? piece : `{${piece.map(flatText).join(', ')}}`)).join('');
}

/** A list has no members, so none of its items starts with a name. */
function isRow(list: readonly Piece[][]): boolean {
  return list.every((item) => !/^([\w$]+|<.*>) = /.test(flatText(item)));
}

function itemText(item: readonly Piece[], indent: string, widths: readonly number[] = []): string {
  return item.map((piece) => (typeof piece === 'string' ? piece : listText(piece, indent, widths))).join('');
}

/** The dots after the last element that is shown stand outside its column. */
function cellWidth(cell: readonly Piece[]): number {
  return flatText(cell).replace(/\.\.\.$/, '').length;
}

function listText(list: readonly Piece[][], indent: string, widths: readonly number[]): string {
  const rows = list.map(listIn);
  const isFlat = (row?: Piece[][]): boolean => !row?.some((cell) => listIn(cell));
  if (isFlat(list as Piece[][]) || (widths.length > 0 && rows.every((row) => !row || !isRow(row)))) {
    const padding = (cell: Piece[], column: number): string =>
      ' '.repeat((widths[column] ?? cellWidth(cell)) - cellWidth(cell));
    return `{${list.map((cell, column) => padding(cell, column) + flatText(cell)).join(', ')}}`;
  }
  const columns: number[] = [];
  for (const row of isRow(list) ? rows : []) {
    for (const [column, cell] of (row && isRow(row) ? row : []).entries())
      columns[column] = Math.max(columns[column] ?? 0, cellWidth(cell));
  }
  const inner = `${indent}  `;
  const lines = list.map((item, index) => itemText(item, inner, isRow(rows[index] ?? []) ? columns : []));
  return `{\n${inner}${lines.join(`,\n${inner}`)}\n${indent}}`;
}

/** Each innermost array gets a line, and the columns of a matrix line up. */
export function byRows(text: string): string {
  return itemText(parse(text), '');
}
