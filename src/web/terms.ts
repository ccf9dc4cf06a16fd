/** The session's things in the protocol's terms. */
import type { Service, SourcePosition } from '../service/index.js';
import type { SourceLine } from './protocol.js';

/** In non-stop mode, threads say for themselves whether they run. */
export function isRunning(service: Service): boolean {
  return service.isRunning && !service.settings.nonStop;
}

export function placeOf(position: SourcePosition | undefined): SourceLine | undefined {
  return position && { path: position.file.path, line: position.line };
}
