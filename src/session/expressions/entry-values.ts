/** How a frame line shows an argument beside its value at the function's entry. The forms are gdb's. */
import type { PrintSettings } from '../../source/values/model.js';
import type { NamedText } from './model.js';

const LOST = '<optimized out>';

/** `isLost` says that the value has no place now. A summary such as `...` does not tell. */
export function withEntryValue(
  mode: PrintSettings['printEntryValues'],
  now: NamedText & { readonly isLost: boolean },
  atEntry: string | undefined,
): NamedText[] {
  const { name, value, isLost } = now;
  const [current, entry] = [
    { name, value },
    { name: `${name}@entry`, value: atEntry ?? LOST },
  ];
  if (mode === 'only') return [entry];
  if (mode === 'both') return [current, entry];
  if (mode === 'preferred') return atEntry === undefined && !isLost ? [current] : [entry];
  if (mode === 'no' || atEntry === undefined) return [current];
  if (isLost) return mode === 'default' ? [current, entry] : [entry];
  if (mode !== 'compact') return [current];
  return value === atEntry && value !== '...' ? [{ name: `${name}=${entry.name}`, value }] : [current, entry];
}
