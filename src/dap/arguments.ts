/** Checks of the arguments that a request cannot do without. */
import { errors } from './errors.js';

export function text(value: unknown, name: string): string {
  if (typeof value !== 'string') throw errors.badArgument(name, 'a string');
  return value;
}

export function integer(value: unknown, name: string): number {
  if (!Number.isSafeInteger(value)) throw errors.badArgument(name, 'a whole number');
  return value as number;
}

export function count(value: unknown, name: string): number {
  if (integer(value, name) < 0) throw errors.badArgument(name, '0 or more');
  return value as number;
}

export function list<T>(value: T[] | undefined, name: string): T[] {
  if (value === undefined) return [];
  if (!Array.isArray(value) || value.includes(null as T)) throw errors.badArgument(name, 'a list');
  return value;
}
