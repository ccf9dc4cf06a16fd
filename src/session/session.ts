/**
 * Puts the parts of a session together. Each is given only parts that are made before it, and tells later ones what
 * happens through events. The two exceptions are what an expression may set off: a call, and a change.
 */

import type { DeviceSettings } from '../runtime/contract.js';
import { BreakpointList } from './breakpoints/list.js';
import { BreakpointSites } from './breakpoints/sites.js';
import { BreakpointTable } from './breakpoints/table.js';
import type { Contexts } from './context.js';
import { createContexts } from './contexts.js';
import { RunControl } from './control/run-control.js';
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
  readonly hosts: HostSlot;
  readonly contexts: Contexts;
  readonly breakpoints: BreakpointTable;
  readonly timeTravel: TimeTravel;
  readonly control: RunControl;
  readonly lifecycle: Lifecycle;
  readonly launcher: Launcher;

  constructor(deviceSettings: DeviceSettings) {
    const { settings, events, recent, inferiors, threads, list } = this;
    const state = { settings, events, recent, inferiors, threads, list };
    const hosts = new HostSlot(state);
    const contexts = createContexts({
      ...state,
      hosts,
      runCall: (thread) => control.runCall(thread),
      noteChange: (inferior) => breakpoints.noteChange(inferior),
    });
    const sites = new BreakpointSites({ ...state, contexts });
    const breakpoints: BreakpointTable = new BreakpointTable({ ...state, hosts, contexts, sites });
    const timeTravel = new TimeTravel({ ...state, sites, breakpoints });
    const control: RunControl = new RunControl({ ...state, hosts, contexts, sites, breakpoints, timeTravel });
    const lifecycle = new Lifecycle({ ...state, hosts, breakpoints, timeTravel, control });
    this.launcher = new Launcher({ ...state, hosts, breakpoints, control, lifecycle, deviceSettings });
    this.hosts = hosts;
    this.contexts = contexts;
    this.breakpoints = breakpoints;
    this.timeTravel = timeTravel;
    this.control = control;
    this.lifecycle = lifecycle;
  }
}
