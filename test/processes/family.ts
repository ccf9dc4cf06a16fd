import { buildHip } from '../support/toolchain.ts';

export const family = () => buildHip('test/processes/family.hip', { flags: ['-Wl,--export-dynamic-symbol=prctl'] });
