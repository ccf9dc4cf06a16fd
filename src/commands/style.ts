/** Colours by role, as GDB has them. */
export type Style = Readonly<Record<keyof typeof COLOURS, (text: string) => string>>;

const COLOURS = { address: 34, function: 33, file: 32, variable: 36, dim: 2, title: 1, error: 31 } as const;

export function createStyle(coloured: () => boolean): Style {
  const roles = Object.entries(COLOURS).map(([role, code]) => [
    role,
    (text: string) => (coloured() ? `\x1b[${code}m${text}\x1b[m` : text),
  ]);
  return Object.fromEntries(roles);
}
