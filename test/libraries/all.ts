// `npm run test:libraries`: too much for CI, since rocSPARSE takes 1.3 GB of disk and rocPRIM is slow to compile.
import { TOOLCHAIN_TARGETS } from '../support/toolchain.ts';
import { testLibrary } from './libraries.ts';

testLibrary('rocprim', TOOLCHAIN_TARGETS.newer);
testLibrary('rocrand', TOOLCHAIN_TARGETS.debian);
testLibrary('rocsparse', TOOLCHAIN_TARGETS.debian);
