/** Tells which frames of a host thread lie in libraries that the program builds on, wherever those are installed. */

import type { SymbolizedFrame } from './model.js';

/** A demangled template has its return type first. */
const LIBRARY_FUNCTION =
  /^([^(<]* )?(Kokkos\w*|desul|thrust|rocprim|(hip)?cub|RAJA|camp|umpire|chai|alpaka|amrex|gko|rmm|c10|at|Eigen|sycl|hipsycl|boost|std|__gnu_cxx)::/;
/** Package managers and build systems keep other people's code in these. */
const LIBRARY_FOLDER =
  /\/(third[-_]?party|3rd[-_]?party|extern|externals?|vendor|tpls?|_deps|subprojects|vcpkg_installed|site-packages)\//i;

/** These are the functions of include/wavebreak/pool.h, and the names that their callers in an allocator tend to have. */
const POOL_FUNCTION = /^wavebreak_(pool|piece|request)_/;
const ALLOCATOR_FUNCTION = /^[^(<]*(alloc|pool|arena|::(free|release)\b)/i;

/** A piece's place is where the program asked its allocator for it. */
function pastAllocator(stack: readonly SymbolizedFrame[]): readonly SymbolizedFrame[] {
  const own = stack.filter((frame) => !POOL_FUNCTION.test(frame.function ?? ''));
  const caller =
    own.length < stack.length ? own.findIndex((frame) => !ALLOCATOR_FUNCTION.test(frame.function ?? '')) : 0;
  return own.map((frame, level) => (level < caller ? { ...frame, isInLibrary: true } : frame));
}

/** Tells whether a file is a header that is installed apart from the program's own source. */
function isInstalledApart(path: string, ownSource: string): boolean {
  const prefix = /^(.*\/)include\//.exec(path)?.[1];
  if (prefix !== undefined && !ownSource.startsWith(prefix)) return true;
  const folder = LIBRARY_FOLDER.exec(path);
  return folder !== null && !ownSource.startsWith(path.slice(0, folder.index + folder[0].length));
}

/** The innermost frame comes first. The outermost one that no library is known to own stands for the program. */
export function markLibraryFrames(stack: readonly SymbolizedFrame[]): SymbolizedFrame[] {
  const isNamed = (frame: SymbolizedFrame): boolean => LIBRARY_FUNCTION.test(frame.function ?? '');
  const ownSource = stack.findLast((frame) => frame.position && !isNamed(frame))?.position?.file.path ?? '';
  return pastAllocator(stack).map((frame) => {
    const isInLibrary = isNamed(frame) || (frame.position && isInstalledApart(frame.position.file.path, ownSource));
    return isInLibrary ? { ...frame, isInLibrary } : frame;
  });
}
