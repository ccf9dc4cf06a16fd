import type { DeviceSettings, KernelProgram, KernelRun } from '../contract.js';

export async function startKernel(_program: KernelProgram, _settings: DeviceSettings): Promise<KernelRun> {
  throw new Error('not built yet');
}
