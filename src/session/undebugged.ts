import type { Client } from '../runtime/contract.js';
import type { SessionEvents } from './events.js';
import { describeFault, describeWarning } from './fault-report.js';

/** Serves a process as `wavebreak run` would. */
export function leaveUndebugged(events: SessionEvents, client: Client): void {
  const { device } = client;
  const say = (text: string): void => events.print(`wavebreak: process ${client.pid}: ${text}\n`, 'stderr');
  device.on('warning', (warning) => say(describeWarning(client.loadedCode, warning)));
  client.observe({
    exitDelayed: (message) => events.print(`wavebreak: ${message}\n`, 'stderr'),
    recovered: () => device.resume(),
  });
  device.on('error', (error) => {
    say(`the virtual device has failed: ${error.message}`);
    client.terminate();
  });
  device.on('stop', (stop) => {
    if (stop.kind === 'fault') {
      say(describeFault(client, stop.wave, stop.fault));
      client.deliverFault(stop.wave.dispatch.queueId, stop.fault);
    } else if (stop.kind === 'queue_error') {
      say(stop.message);
      client.deliverFault(stop.queueId, 'queue_error');
    } else device.resume();
  });
}

/** Takes back all that the debugger has asked of a device, and leaves it paused. */
export function clearDevice({ device }: Client): void {
  device.pause();
  device.setBreakpoints([]);
  device.setFilters(new Map());
  device.setWatches([]);
  device.setReporting({});
  for (const wave of device.waves()) {
    wave.step(undefined);
    wave.held = false;
  }
}
