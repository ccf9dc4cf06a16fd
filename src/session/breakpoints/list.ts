/** The breakpoints, watchpoints and catchpoints of both sides, which share one numbering. */

import { sourcePath } from '../../source/symbols/index.js';
import { errors } from '../errors.js';
import type { HostLocation } from '../host/model.js';
import { isOwnSource } from '../host/model.js';
import type { Breakpoint, CodeBreakpoint } from './model.js';

export class BreakpointList {
  all: Breakpoint[] = [];
  nextNumber = 1;

  get(number: number): Breakpoint {
    const breakpoint = this.all.find((each) => each.number === number);
    if (!breakpoint) throw errors.noBreakpoint(number);
    return breakpoint;
  }

  byGdbNumber(gdbNumber: number): Breakpoint | undefined {
    return this.all.find(({ host }) => host?.number === gdbNumber);
  }

  /** Whether a breakpoint is still in the list, and switched on. */
  isActive(breakpoint: Breakpoint): boolean {
    return breakpoint.enabled && this.all.includes(breakpoint);
  }
}

/** The locations on the host where a breakpoint really stops. */
export function hostLocationsOf(breakpoint: Breakpoint): HostLocation[] {
  if (breakpoint.kind !== 'code') return [];
  return (breakpoint.host?.locations ?? []).filter((location) => !isFalseLocation(breakpoint, location));
}

/**
 * gdb slides a line of device code on to the next host code. Under a kernel's name it finds the launch stub, and for a
 * name such as `fill` also dozens of functions in the libraries that the runtime loads. Under a C++ name it finds the
 * trampoline as well as the function.
 */
export function isFalseLocation({ spec, device, host }: CodeBreakpoint, location: HostLocation): boolean {
  const isTrampoline = ({ symbol }: HostLocation): boolean => symbol?.includes('@plt') ?? false;
  if (isTrampoline(location) && !host?.locations.every(isTrampoline)) return true;
  if (device.length === 0) return false;
  if (/__device_stub_/.test(`${location.function} ${location.symbol}`)) return true;
  const positions = device.map(({ site }) => site.position);
  if (spec.kind === 'line') return positions.every((position) => Number(location.line) > (position?.line ?? 0));
  if (location.path === undefined) return positions.some(Boolean) || device[0].site.function.isKernel;
  return !isOwnSource(location.path) && !positions.some((each) => each && sourcePath(each.file) === location.path);
}
