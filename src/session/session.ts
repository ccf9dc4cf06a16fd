/**
 * Puts the parts of a session together. Each names in its `Needs` only parts that are made before it, and tells later ones
 * what happens through events. The two exceptions are what an expression may set off: a call, and a change.
 */

import type { DeviceSettings } from '../runtime/contract.js';
import { BreakpointList } from './breakpoints/list.js';
import { BreakpointSites } from './breakpoints/sites.js';
import { BreakpointTable } from './breakpoints/table.js';
import type { Contexts } from './context.js';
import { createContexts } from './contexts.js';
import { RunControl } from './control/run-control.js';
import { StopControl } from './control/stop-control.js';
import type { Recent } from './events.js';
import { SessionEvents } from './events.js';
import { TimeTravel } from './history/time-travel.js';
import { HostSlot } from './host/slot.js';
import { InferiorList } from './inferior-list.js';
import { Launcher } from './launcher.js';
import { Lifecycle } from './lifecycle.js';
import { defaultSettings } from './settings.js';
import type { SessionState } from './state.js';
import { ThreadList } from './thread-list.js';

export class Session implements SessionState {
  readonly settings = defaultSettings();
  readonly events = new SessionEvents();
  readonly recent: Recent = {};
  readonly inferiors = new InferiorList();
  readonly threads = new ThreadList(this.inferiors, this.settings);
  readonly list = new BreakpointList();
  readonly hosts: HostSlot = new HostSlot(this);
  readonly contexts: Contexts = createContexts(this);
  readonly sites: BreakpointSites = new BreakpointSites(this);
  readonly breakpoints: BreakpointTable = new BreakpointTable(this);
  readonly timeTravel: TimeTravel = new TimeTravel(this);
  readonly stops: StopControl = new StopControl(this);
  readonly control: RunControl = new RunControl(this);
  readonly lifecycle: Lifecycle = new Lifecycle(this);
  readonly launcher: Launcher = new Launcher(this);

  constructor(readonly deviceSettings: DeviceSettings) {}
}
