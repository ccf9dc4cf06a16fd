import { hex } from '../common/hex.js';

/** The low byte of a code object's ELF flags. */
const PROCESSORS: Record<number, string> = Object.fromEntries(
  Object.entries({
    gfx700: 0x22,
    gfx701: 0x23,
    gfx702: 0x24,
    gfx801: 0x28,
    gfx802: 0x29,
    gfx803: 0x2a,
    gfx900: 0x2c,
    gfx902: 0x2d,
    gfx904: 0x2e,
    gfx906: 0x2f,
    gfx908: 0x30,
    gfx909: 0x31,
    gfx90c: 0x32,
    gfx1010: 0x33,
    gfx1011: 0x34,
    gfx1012: 0x35,
    gfx1030: 0x36,
    gfx1031: 0x37,
    gfx1032: 0x38,
    gfx1033: 0x39,
    gfx1035: 0x3d,
    gfx1034: 0x3e,
    gfx90a: 0x3f,
    gfx940: 0x40,
    gfx1100: 0x41,
    gfx1013: 0x42,
    gfx1150: 0x43,
    gfx1103: 0x44,
    gfx1036: 0x45,
    gfx1101: 0x46,
    gfx1102: 0x47,
    gfx1200: 0x48,
    gfx1250: 0x49,
    gfx1151: 0x4a,
    gfx941: 0x4b,
    gfx942: 0x4c,
    gfx1201: 0x4e,
    gfx950: 0x4f,
    'gfx9-generic': 0x51,
    'gfx10-1-generic': 0x52,
    'gfx10-3-generic': 0x53,
    'gfx11-generic': 0x54,
    gfx1152: 0x55,
    gfx1153: 0x58,
    'gfx12-generic': 0x59,
    'gfx9-4-generic': 0x5f,
  }).map(([name, machine]) => [machine, name]),
);

/** What code was built for: a processor, and the features that it insists on, such as `xnack+`. */
export interface TargetId {
  readonly processor: string;
  readonly features: readonly string[];
}

export function targetIdOfFlags(flags: number): TargetId {
  const setting = (name: string, shift: number): string[] => {
    const state = (flags >> shift) & 3;
    return state < 2 ? [] : [`${name}${state === 2 ? '-' : '+'}`];
  };
  return {
    processor: PROCESSORS[flags & 0xff] ?? `processor ${hex(flags & 0xff)}`,
    features: [...setting('sramecc', 10), ...setting('xnack', 8)],
  };
}

export function formatTargetId({ processor, features }: TargetId): string {
  return [processor, ...features].join(':');
}
