import type { Program, ProgramOptions } from './contract.js';

export async function prepareProgram(_command: string, _options: ProgramOptions): Promise<Program> {
  throw new Error('not built yet');
}
