import { join } from 'node:path';
import { buildHip, buildKernel, compile, NEWER_ROCM, PLAIN_HOST } from '../support/toolchain.ts';

const SERVICES = 'test/runtime/services.hip';
const flags = ['-Itest/programs', '-pthread', ...PLAIN_HOST];

/** The same program under each HIP runtime. The newer build also has a compressed bundle. */
export const RUNTIMES = [
  { name: 'HIP 5.2', targets: ['gfx906', 'gfx90a', 'gfx1030'], flags },
  { name: 'HIP 6.3', targets: ['gfx1100', 'gfx942', 'gfx1201'], flags: [...flags, '--offload-compress', '-lhiprtc'] },
].map((runtime) => ({ ...runtime, build: () => buildHip(SERVICES, { ...runtime, level: 1 }) }));

export function buildModule(target) {
  return buildKernel('test/runtime/module.cl', { target, level: 1 });
}

export function buildOpenMp() {
  const libraries = `--rocm-device-lib-path=${join(NEWER_ROCM, 'lib/amdgcn/bitcode')}`;
  const args = ['-fopenmp', '--offload-arch=gfx90a', '-O2', libraries, '-Wl,-rpath,/usr/lib/llvm-19/lib'];
  return compile('clang-19', args, 'test/runtime/offload.c');
}

/** The names of the cases that a self-checking program has passed. */
export function passedIn(stdout) {
  return [...stdout.matchAll(/^(\S+): all \d+ checks passed$/gm)].map(([, name]) => name);
}
