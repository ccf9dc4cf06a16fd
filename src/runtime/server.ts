import type { DeviceSettings, HostProgram, Server, ServerHandlers } from './contract.js';

export async function startServer(
  _program: HostProgram,
  _settings: DeviceSettings,
  _handlers: ServerHandlers,
): Promise<Server> {
  throw new Error('not built yet');
}
