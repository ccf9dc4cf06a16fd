import koffi from 'koffi';
import { lazy } from '../common/collections.js';

/** Node itself is linked against this library, so it is always there. */
const cxaDemangle = lazy(() =>
  koffi.load('libstdc++.so.6').func('__cxa_demangle', koffi.disposable('str'), ['str', 'void *', 'void *', 'void *']),
);

/** A name that is not mangled comes back unchanged. So does a suffix such as `.static.1f3a`, which is left out. */
export function demangle(name: string): string {
  if (!name.startsWith('_Z')) return name;
  return (cxaDemangle()(name.split('.')[0], null, null, null) as string | null) ?? name;
}

/** A demangled template function starts with its return type. */
export function withoutReturnType(demangled: string): string {
  let [depth, start] = [0, 0];
  for (let at = 0; at < demangled.length && !demangled.startsWith('operator', at); at++) {
    const character = demangled[at];
    if (character === '(' && depth === 0 && !demangled.startsWith('(anonymous', at)) break;
    if ('<({'.includes(character)) depth++;
    else if ('>)}'.includes(character)) depth--;
    else if (character === ' ' && depth === 0) start = at + 1;
  }
  return demangled.slice(start);
}
