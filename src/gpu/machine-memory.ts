import { readFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { dirname, join } from 'node:path';

const GIB = 2 ** 30;

function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** A batch system may set its limit on any ancestor of the process's own group, where Node does not look. */
function cgroupLimits(root: string): number[] {
  const groups = textOf(join(root, 'proc/self/cgroup')).matchAll(/^\d+:(|(?:.*,)?memory(?:,.*)?):(\/.*)$/gm);
  const limits: number[] = [];
  for (const [, controllers, path] of groups) {
    const [folder, file] = controllers ? ['memory', 'memory.limit_in_bytes'] : ['', 'memory.max'];
    for (let group = path, child = ''; group !== child; child = group, group = dirname(group)) {
      limits.push(Number.parseInt(textOf(join(root, 'sys/fs/cgroup', folder, group, file)), 10));
    }
  }
  return limits.filter((limit) => limit > 0);
}

/** The memory that this process and its children can have between them. */
export function machineBytes(root = '/'): number {
  return Math.min(totalmem(), ...cgroupLimits(root));
}

/** A quarter is left for the program's own memory and for ours. Round figures are the same on more machines. */
export function defaultCapacity(machine: number): number {
  const unit = machine >= 4 * GIB ? GIB : GIB / 64;
  return Math.floor((machine * 0.75) / unit) * unit;
}
