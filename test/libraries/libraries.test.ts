import { TOOLCHAIN_TARGETS } from '../support/toolchain.ts';
import { testLibrary } from './libraries.ts';

testLibrary('rocprim', ['gfx942']);
testLibrary('rocrand', TOOLCHAIN_TARGETS.debian);
