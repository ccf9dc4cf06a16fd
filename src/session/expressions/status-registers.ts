/** The registers that print as sets of flags, with ROCgdb's names for their fields. */
import type { Type } from '../../dwarf/types.js';
import type { RegisterName, Wave } from '../../gpu/contract.js';
import { ALL_EXCEPTIONS, ENABLE_BITS, FIRST_ENABLE_BIT, hiddenModeBits, KEEPS_FLAGS } from '../../isa/exceptions.js';
import { Scalar } from '../../isa/registers.js';
import type { Target } from '../../isa/targets.js';
import type { Frame } from '../../source/frames/model.js';
import { type FlagsField, type FlagsType, sizedInteger } from '../../source/values/types.js';

export interface Register {
  readonly name: string;
  readonly type: Type;
  /** Undefined for another name of a register or of a part of one, which listings leave out. */
  readonly groups?: readonly ('general' | 'vector' | 'scalar' | 'system')[];
  /** The hardware's registers that hold it, unless it is worked out from other state. */
  readonly storage?: readonly RegisterName[];
  /** One 32-bit word of it. Undefined if a call has changed it since `caller` ran. */
  read(wave: Wave, word: number, caller?: Frame): number | undefined;
  write?(wave: Wave, word: number, value: number): void;
  /** It returns false while the wave does not keep the register, which can still be written. */
  isAvailable?(wave: Wave): boolean;
  /** What the user is to know about a write of this value, which is still to come. */
  warningFor?(wave: Wave, value: number): string | undefined;
}

const CHOICES: Readonly<Record<string, FlagsField['choices']>> = {
  FP_ROUND: { name: 'fp_round', words: ['NEAREST_EVEN', 'PLUS_INF', 'MINUS_INF', 'ZERO'] },
  FP_DENORM: { name: 'fp_denorm', words: ['FLUSH_SRC_DST', 'FLUSH_DST', 'FLUSH_SRC', 'FLUSH_NONE'] },
};

/** Each field is `NAME` for one bit or `NAME:WIDTH`, from bit 0 up. A field with no name is not shown. */
function flags(name: string, layout: string): FlagsType {
  let bit = 0;
  const fields = layout.split(' ').map((field) => {
    const [label, width = '1'] = field.split(':');
    bit += Number(width);
    return { name: label, bit: bit - Number(width), width: Number(width), choices: CHOICES[label.split('.')[0]] };
  });
  return { ...sizedInteger(4, false), name, fields: fields.filter((field) => field.name) };
}

const prefixed = (prefix: string, names: string): string => names.replaceAll(/\S+/g, `${prefix}$&`);
const EXCEPTIONS = 'INVALID DENORM DIV0 OVERFLOW UNDERFLOW INEXACT INT_DIV0';
const ALU_EXCEPTIONS = prefixed('ALU_', 'INVALID INPUT_DENORM FLOAT_DIV0 OVERFLOW UNDERFLOW INEXACT INT_DIV0');
const FLOAT_MODES = 'FP_ROUND.32:2 FP_ROUND.64_16:2 FP_DENORM.32:2 FP_DENORM.64_16:2';
const MODE = `${FLOAT_MODES} DX10_CLAMP IEEE LOD_CLAMPED DEBUG_EN ${prefixed('EXCP_EN.', EXCEPTIONS)} :4 FP16_OVFL`;
const STATUS = flags('status', 'SCC SPI_PRIO:2 USER_PRIO:2 PRIV TRAP_EN :2 EXECZ VCCZ IN_TG IN_BARRIER :3 VALID');

function statusOf(wave: Wave): number | undefined {
  const sources = [Scalar.scc, Scalar.vccLo, wave.size === 64 ? Scalar.vccHi : Scalar.vccLo];
  if (sources.some((index) => wave.isStale?.('scalar', index))) return undefined;
  const vcc = wave.scalar(Scalar.vccLo) | (wave.size === 64 ? wave.scalar(Scalar.vccHi) : 0);
  const set: Record<string, boolean | undefined> = {
    SCC: wave.scalar(Scalar.scc) !== 0,
    TRAP_EN: true,
    EXECZ: wave.exec === 0n,
    VCCZ: vcc === 0,
    IN_TG: wave.dispatch.groupSize.reduce((product, size) => product * size) > wave.size,
    IN_BARRIER: wave.atBarrier,
    VALID: true,
  };
  return STATUS.fields.reduce((status, { name, bit }) => status | (set[name] ? 1 << bit : 0), 0);
}

function keepsFlags(wave: Wave): boolean {
  return (wave.scalar(Scalar.mode) & KEEPS_FLAGS) !== 0;
}

/** The wave keeps its flags from now on. */
function setFlags(wave: Wave, value: number): void {
  wave.setScalar(Scalar.trapStatus, value);
  wave.setScalar(Scalar.mode, wave.scalar(Scalar.mode) | KEEPS_FLAGS);
}

/** Like the mode, the flags belong to the wave, and so are the same in every frame. */
function flagsRegister(name: string, layout: string): Register {
  return {
    name,
    type: flags(name, layout),
    groups: ['system'],
    read: (wave) => wave.scalar(Scalar.trapStatus),
    write: (wave, _, value) => setFlags(wave, value),
    isAvailable: (wave) => keepsFlags(wave) && !wave.isStale?.('scalar', Scalar.trapStatus),
  };
}

/** The register is the bits `mask` of `Scalar.mode`, from bit `first` on. */
function partOfMode(name: string, layout: string, mask: number, first: number, flagsName: string): Register {
  const startsFlags = (wave: Wave, value: number): boolean =>
    !keepsFlags(wave) && ((value << first) & mask & ENABLE_BITS) !== 0;
  return {
    name,
    type: flags(name, layout),
    groups: ['system'],
    read: (wave) => (wave.scalar(Scalar.mode) & mask) >>> first,
    write(wave, _, value): void {
      if (startsFlags(wave, value)) setFlags(wave, 0);
      wave.setScalar(Scalar.mode, (wave.scalar(Scalar.mode) & ~mask) | ((value << first) & mask));
    },
    warningFor: (wave, value) =>
      startsFlags(wave, value)
        ? `$${flagsName} will show only the exceptions that are raised from here on.`
        : undefined,
  };
}

export function statusRegisters(
  target: Pick<Target, 'hasTrapStatusRegister'> = { hasTrapStatusRegister: true },
): Register[] {
  const status: Register = { name: 'status', type: STATUS, groups: ['system'], read: statusOf };
  const shown = ~hiddenModeBits(target);
  if (target.hasTrapStatusRegister)
    return [
      status,
      partOfMode('mode', MODE, shown, 0, 'trapsts'),
      flagsRegister('trapsts', prefixed('EXCP.', EXCEPTIONS)),
    ];
  const userFlags = flagsRegister('excp_flag_user', ALU_EXCEPTIONS);
  return [
    status,
    partOfMode('mode', `${FLOAT_MODES} :15 FP16_OVFL`, shown, 0, userFlags.name),
    partOfMode('trap_ctrl', ALU_EXCEPTIONS, ALL_EXCEPTIONS << FIRST_ENABLE_BIT, FIRST_ENABLE_BIT, userFlags.name),
    userFlags,
    // Scripts for the other targets find the flags under their older name.
    { ...flagsRegister('trapsts', prefixed('EXCP.', EXCEPTIONS)), groups: undefined },
  ];
}
