/** What went wrong on the device, in words, for a run that has no debugger to ask. */
import { hex } from '../common/hex.js';
import type { Allocation, BadAccess, DeviceWarning, Fault, GlobalMemory, Vector3, Wave } from '../gpu/contract.js';
import { decode } from '../isa/decode.js';
import { disassemble } from '../isa/disassemble.js';
import type { Exception } from '../isa/exceptions.js';
import type { Client, LoadedCode } from '../runtime/contract.js';
import { STORAGE_GAP_BYTES, type TritonLaunch } from '../runtime/triton/model.js';
import { elementText, tensorNear } from '../source/stacks/tensor-elements.js';
import { programSymbols, readSymbols, sourceLines } from '../source/symbols/index.js';
import type { ProgramSymbols, SourceLevel } from '../source/symbols/model.js';

const ABORT_TRAP = 2;
const MAX_FRAMES = 16;
const DEEP_CALLS = 8;
const MAX_PLACES = 20;
const LONGEST_INSTRUCTION = 16;
/** Further off than this, and than twice its own size, an allocation says nothing about an address. */
const TEXTURE_INSTRUCTION = /^(image_(?!bvh)|buffer_(load|store)_(d16_)?format)/;
const NEARBY_BYTES = 2 ** 32;
const NULL_PAGE_BYTES = 1 << 16;
/** Where compilers keep their own headers and the device libraries' sources. */
export const SYSTEM_SOURCE =
  /\/include\/hip\/|\/lib\/clang\/|\/(ockl|ocml|opencl)\/src\/|\/triton\/(language|experimental)\//;

const SPACE_NAMES: Record<BadAccess['space'], string> = {
  global: '',
  generic: '',
  local: 'shared memory ',
  private_lane: 'private memory ',
  private_wave: 'private memory ',
};

const ALLOCATION_NAMES: Record<Allocation['kind'], string> = {
  device: 'device allocation',
  host: 'pinned or managed allocation',
  code: 'code object',
  system: "allocation of the runtime's",
};

const EXCEPTION_NAMES: Record<Exception, string> = {
  invalid: 'invalid operation',
  denormal: 'denormal operand',
  divideByZero: 'float division by zero',
  overflow: 'overflow',
  underflow: 'underflow',
  inexact: 'inexact result',
  integerDivideByZero: 'integer division by zero',
};

const triple = (vector: Vector3): string => `(${vector.join(',')})`;
const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

function symbolsOf(code: readonly LoadedCode[]): ProgramSymbols {
  return programSymbols(code.map(({ codeObject, loadBias }) => readSymbols(codeObject).loadedAt(loadBias)));
}

interface ReportedFrame {
  readonly address: number;
  readonly level?: SourceLevel;
}

function framesAt(symbols: ProgramSymbols, address: number): ReportedFrame[] {
  const levels = symbols.levelsAt(address);
  return levels.length > 0 ? levels.map((level) => ({ address, level })) : [{ address }];
}

/**
 * The innermost frame comes first. A caller is shown at its call, and a wave that waits at a barrier at that barrier.
 */
function stackOf(symbols: ProgramSymbols, wave: Wave, pc = wave.pc): ReportedFrame[] {
  const callers = wave.calls().map((call) => call.returnAddress - 4);
  return [pc - (wave.atBarrier ? 4 : 0), ...callers.reverse()].flatMap((address) => framesAt(symbols, address));
}

function frameText({ address, level }: ReportedFrame): string {
  if (!level) return hex(address);
  const { function: where, position } = level;
  return position ? `${where.name} at ${position.file.name}:${position.line}` : `${where.name}, at ${hex(address)}`;
}

function isUsers({ level }: ReportedFrame): boolean {
  return level?.position !== undefined && !SYSTEM_SOURCE.test(level.position.file.path);
}

function sourceLineOf({ level }: ReportedFrame): string[] {
  const position = level?.position;
  const text = position && sourceLines(position.file)?.[position.line - 1];
  return text ? [`  ${position.line}\t${text.trim()}`] : [];
}

/** The text of the user's innermost line is shown too. The calls of a recursion share a line. */
function stackText(stack: readonly ReportedFrame[]): string[] {
  const focus = stack.find(isUsers);
  const runs: { text: string; place: ReportedFrame; count: number }[] = [];
  for (const [index, place] of stack.entries()) {
    const text = `${index === 0 ? 'in' : 'called from'} ${frameText(place)}`;
    const last = runs.at(-1);
    if (last?.text === text) last.count++;
    else runs.push({ text, place, count: 1 });
  }
  const lines = runs
    .slice(0, MAX_FRAMES)
    .flatMap(({ text, place, count }) => [
      count > 1 ? `${text}, ${count} times` : text,
      ...(place === focus ? sourceLineOf(place) : []),
    ]);
  const hidden = runs.slice(MAX_FRAMES).reduce((sum, { count }) => sum + count, 0);
  return hidden > 0 ? [...lines, `and ${counted(hidden, 'more caller')}`] : lines;
}

function accessText({ operation, bytes, space, address, cause }: BadAccess): string {
  const action = `${operation === 'atomic' ? 'atomic access' : operation} of ${counted(bytes, 'byte')}`;
  return `${cause === 'misaligned' ? 'misaligned' : 'invalid'} ${action} at ${SPACE_NAMES[space]}address ${hex(address)}`;
}

function headline(fault: Fault, wave: Wave): string {
  switch (fault.kind) {
    case 'memory':
      return accessText(fault);
    case 'bad_jump':
      return `jump to ${hex(wave.pc)}, where there is no code`;
    case 'illegal_instruction':
      return 'illegal instruction';
    case 'arithmetic':
      return `arithmetic exception (${fault.exceptions.map((exception) => EXCEPTION_NAMES[exception]).join(', ')})`;
    case 'unimplemented':
      return TEXTURE_INSTRUCTION.test(fault.instruction)
        ? `sampling a texture, or using a surface or an image in a kernel, is not supported (${fault.instruction})`
        : `the instruction ${fault.instruction} is not implemented`;
    case 'trap':
      return fault.number === ABORT_TRAP ? 'the kernel aborted (s_trap 2)' : `the kernel raised trap ${fault.number}`;
  }
}

function whoText(wave: Wave, lane: number | undefined): string {
  const where = `wave ${wave.indexInGroup} in work-group ${triple(wave.groupId)}`;
  // Spill code runs on every lane, even those that hold no work-item.
  if (lane !== undefined && lane >= wave.usedLanes) return `by ${where}`;
  if (lane !== undefined) return `by lane ${lane} of ${where}, which is work-item ${triple(wave.workItemId(lane))}`;
  const active = Array.from({ length: wave.size }, (_, index) => index).filter(
    (index) => (wave.exec >> BigInt(index)) & 1n,
  );
  if (active.length === 0) return `by ${where}`;
  return active.length === 1
    ? whoText(wave, active[0])
    : `${whoText(wave, active[0])}, and ${counted(active.length - 1, 'more lane')}`;
}

function allocationText({ size, kind, address }: Allocation): string {
  return `${ALLOCATION_NAMES[kind]} of ${counted(size, 'byte')} at ${hex(address)}`;
}

function globalAddressHint(memory: GlobalMemory, address: number): string {
  if (address < NULL_PAGE_BYTES) return 'The pointer is null, or an offset from null.';
  const { freed, nearest } = memory.surroundings(address);
  if (freed) return `The address is ${counted(address - freed.address, 'byte')} into a freed ${allocationText(freed)}.`;
  if (nearest && Math.abs(address - nearest.address) < Math.max(NEARBY_BYTES, 2 * nearest.size)) {
    const past = address - nearest.address - nearest.size;
    const [distance, side] =
      address < nearest.address
        ? [nearest.address - address, 'before']
        : past < 0
          ? [address - nearest.address, 'into']
          : [past, 'past the end of'];
    return `The address is ${counted(distance, 'byte')} ${side} the nearest ${allocationText(nearest)}.`;
  }
  return 'No allocation is near. A kernel reaches host memory only if it is pinned, managed or registered, or under HSA_XNACK=1.';
}

function tensorHint(memory: GlobalMemory, launch: TritonLaunch, address: number): string {
  const { nearest } = memory.surroundings(address);
  const isNear =
    nearest &&
    address > nearest.address - STORAGE_GAP_BYTES &&
    address < nearest.address + nearest.size + STORAGE_GAP_BYTES;
  const tensor = isNear ? tensorNear(launch, nearest, address) : undefined;
  return tensor ? `That is ${elementText(tensor, address)}.` : 'None of the tensors that were passed is near.';
}

function accessHint(client: Client, wave: Wave, { space, address, bytes, operation, cause }: BadAccess): string[] {
  const { device } = client;
  if (cause === 'misaligned') return [];
  if (space === 'local') return [`The work-group has ${counted(wave.dispatch.localBytes, 'byte')} of shared memory.`];
  if (space.startsWith('private')) {
    return [
      `Each work-item has ${counted(wave.dispatch.stackBytes, 'byte')} of private memory, which holds its stack.`,
      ...(wave.depth >= DEEP_CALLS ? ['If the recursion is meant to be this deep, raise hipLimitStackSize.'] : []),
    ];
  }
  // An access that lies wholly in allocated memory can only have been refused as a write.
  const held = device.memory.holds(Number(address), bytes) && device.memory.allocationAt(Number(address));
  if (held && operation !== 'read') {
    return [
      `The address is ${counted(Number(address) - held.address, 'byte')} into a read-only ${allocationText(held)}.`,
    ];
  }
  const launch = address >= NULL_PAGE_BYTES ? client.tritonLaunch?.(wave.dispatch) : undefined;
  return [
    launch ? tensorHint(device.memory, launch, Number(address)) : globalAddressHint(device.memory, Number(address)),
  ];
}

function instructionText({ device }: Client, wave: Wave, pc: number): string[] {
  const bytes = device.memory.read(pc, LONGEST_INSTRUCTION);
  const instruction =
    bytes && decode(device.target, wave.size, new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0);
  return instruction ? [`instruction ${hex(pc)}: ${disassemble(instruction)}`] : [];
}

function culpritText(client: Client, wave: Wave, fault: Fault): string {
  if (client.tritonLaunch?.(wave.dispatch)) return `by program ${triple(wave.groupId)}, wave ${wave.indexInGroup}`;
  return whoText(wave, 'lane' in fault ? fault.lane : undefined);
}

function launchText(client: Client, wave: Wave): string[] {
  const frames = client.tritonLaunch?.(wave.dispatch)?.stack.slice(0, MAX_FRAMES) ?? [];
  return frames.map(
    (frame, level) => `${level === 0 ? 'launched' : 'called'} from ${frame.function} at ${frame.file}:${frame.line}`,
  );
}

/** Needs the device to be paused still. */
export function describeFault(client: Client, wave: Wave, fault: Fault): string {
  const isAccess = fault.kind === 'memory';
  const pc = fault.kind === 'arithmetic' ? fault.pc : wave.pc;
  const details = [
    culpritText(client, wave, fault),
    ...stackText(stackOf(symbolsOf(client.loadedCode), wave, pc)),
    ...(fault.kind === 'bad_jump' || fault.kind === 'trap' ? [] : instructionText(client, wave, pc)),
    ...(isAccess ? accessHint(client, wave, fault) : []),
    ...launchText(client, wave),
  ];
  return [headline(fault, wave), ...indented(details)].join('\n');
}

/** The cause and the lane, for a debugger that shows the place itself. */
export function summarizeFault(client: Client, wave: Wave, fault: Fault): string {
  const isAccess = fault.kind === 'memory';
  const cause = headline(fault, wave).replace(/^./, (letter) => letter.toUpperCase());
  const sentence = `${cause}, ${culpritText(client, wave, fault)}.`;
  // The wave has gone on to the next instruction, which may belong to another line.
  if (fault.kind === 'arithmetic') {
    const [place] = framesAt(symbolsOf(client.loadedCode), fault.pc);
    const [instruction = 'an instruction'] = instructionText(client, wave, fault.pc);
    return `${sentence}\nIt was raised in ${frameText(place)}, by ${instruction}`;
  }
  return [sentence, ...(isAccess ? accessHint(client, wave, fault) : [])].join('\n');
}

export function describeWarning(
  code: readonly LoadedCode[],
  { pc, groupId, indexInGroup, access, overflowed }: DeviceWarning,
): string {
  const lane = access.lane === undefined || overflowed ? '' : `lane ${access.lane} of `;
  const details = [
    `by ${lane}wave ${indexInGroup} in work-group ${triple(groupId)}`,
    ...stackText(framesAt(symbolsOf(code), pc)),
  ];
  const cause = overflowed
    ? `the stack has outgrown its ${overflowed.privateBytes} bytes. On hardware, raise hipLimitStackSize`
    : `${accessText(access)}, which hardware lets pass`;
  return [`warning: ${cause}`, ...indented(details)].join('\n');
}

function describeDevice({ device, loadedCode }: Client): string[] {
  const symbols = symbolsOf(loadedCode);
  const groups = new Map<string, { lines: string[]; waves: Wave[] }>();
  for (const wave of device.waves()) {
    const stack = stackOf(symbols, wave);
    // The waves of one loop are spread over the library functions that it calls, which is of no interest.
    const lines = stackText(stack.slice(Math.max(stack.findIndex(isUsers), 0)));
    const place = stack.some(isUsers) ? lines.join() : stack.map(({ level }) => level?.function.entry).join();
    const key = `${wave.atBarrier} ${place}`;
    if (!groups.has(key)) groups.set(key, { lines, waves: [] });
    groups.get(key)?.waves.push(wave);
  }
  const places = [...groups.values()].sort((a, b) => b.waves.length - a.waves.length);
  const shown = places.slice(0, MAX_PLACES).flatMap(({ lines, waves }) => {
    const [first] = waves;
    const state = first.atBarrier ? 'waiting at a barrier' : 'running';
    const example = `${waves.length > 1 ? 'such as ' : ''}wave ${first.indexInGroup} in work-group ${triple(first.groupId)}`;
    return [`${counted(waves.length, 'wave')} ${state}, ${example}`, ...indented(lines)];
  });
  const rest = places.slice(MAX_PLACES).reduce((sum, { waves }) => sum + waves.length, 0);
  return rest > 0 ? [...shown, `and ${counted(rest, 'wave')} elsewhere`] : shown;
}

/** Where the waves of some paused devices are, with those at one source line together. */
export function describeWaves(clients: readonly Client[]): string {
  const lines = clients.flatMap((client) => {
    const places = describeDevice(client);
    return clients.length > 1 && places.length > 0 ? [`process ${client.pid}:`, ...indented(places)] : places;
  });
  const isLone = clients.some((client) => client.pid === undefined);
  const idle = isLone ? 'The kernel had not started yet.' : 'No wave was running, so the program was in host code.';
  return indented(lines.length > 0 ? lines : [idle]).join('\n');
}
