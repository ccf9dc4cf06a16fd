// The real Triton and a CPU build of PyTorch. Triton keeps what it compiles in build/cache.
import { join } from 'node:path';
import { BUILD } from './paths.ts';

const BIN = join(BUILD, 'triton/bin');

export const PYTHON = join(BIN, 'python');

export const TRITON_ENVIRONMENT = {
  PATH: `${BIN}:${process.env.PATH}`,
  TRITON_CACHE_DIR: join(BUILD, 'cache/triton'),
  XDG_CACHE_HOME: join(BUILD, 'cache'),
};
