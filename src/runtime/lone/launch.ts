/** Plays the host for a lone kernel: loads it, lays out its arguments, dispatches it and shows its buffers. */

import { setTimeout as sleep } from 'node:timers/promises';
import { isSameFile } from '../../common/file-identity.js';
import { LONGEST_BUFFER } from '../../common/libc.js';
import { piecesOf } from '../../common/ranges.js';
import { writeOutput } from '../../common/replace-file.js';
import { systemReason } from '../../common/user-error.js';
import type { AllocationKind, Device } from '../../gpu/contract.js';
import { SIGNAL_BYTES, SignalField, startDevice } from '../../gpu/contract.js';
import { allocateAddress, allocateBlock, type Block, bytesAt } from '../arena.js';
import type { DeviceSettings, KernelProgram, KernelResult, KernelRun } from '../contract.js';
import { DeviceClient } from '../device-client.js';
import { dispatch, usesHostcalls, writeHiddenArguments } from '../dispatching.js';
import { HOSTCALL_BYTES, Hostcalls } from '../hostcalls.js';
import { fileUri } from '../loader.js';
import { u64 } from '../protocol.js';
import { type HardwareQueue, MIN_QUEUE_PACKETS } from '../queues.js';
import { joinOuterSlots } from '../slot-accounts.js';
import type { BufferArgument } from './arguments.js';
import { errors } from './errors.js';
import { byteLength, isNpyName, npyHeader } from './npy.js';
import type { BoundArgument, KernelLaunch } from './plan.js';
import { PRINTF_BYTES, preparePrintfBuffer, printedText } from './printf.js';
import { formatScalar, readScalar } from './scalars.js';

const MAX_PRINTED_ELEMENTS = 4096;
const LONGEST_POLL_MILLISECONDS = 20;

interface PlacedBuffer {
  readonly address: number;
  /** Its bytes, of which one view holds only so many. */
  readonly pieces: readonly Buffer[];
  readonly index: number;
  readonly bound: BoundArgument;
  readonly argument: BufferArgument;
}

function labelOf({ index, bound }: PlacedBuffer): string {
  return [`arg ${index}`, bound.parameter.name && `(${bound.parameter.name})`].filter(Boolean).join(' ');
}

function bufferText(buffer: PlacedBuffer): string {
  const { index, pieces, argument } = buffer;
  const { type } = argument.layout;
  const count = byteLength(argument.layout) / type.size;
  const shown = Array.from({ length: Math.min(count, MAX_PRINTED_ELEMENTS) }, (_, element) =>
    formatScalar(type, readScalar(type, pieces[0], element * type.size)),
  );
  if (count > shown.length) shown.push(`... ${count - shown.length} more, which --save ${index}=FILE writes`);
  return `${labelOf(buffer)}: ${type.name}[${count}] = {${shown.join(', ')}}\n`;
}

function save({ argument, pieces }: PlacedBuffer, path: string): void {
  // A file that is updated in place keeps its format, whatever its name.
  const asNpy = argument.path && isSameFile(path, argument.path) ? argument.isNpy : isNpyName(path);
  try {
    writeOutput(path, ...(asNpy ? [npyHeader(argument.layout)] : []), ...pieces);
  } catch (error) {
    throw errors.cannotSave(path, systemReason(error));
  }
}

class LoneKernel extends DeviceClient implements KernelRun {
  readonly client = this;
  private readonly buffers: PlacedBuffer[] = [];
  private printf?: Block;
  private hostcalls?: Hostcalls;
  private aborted = false;

  constructor(
    device: Device,
    private readonly launch: KernelLaunch,
  ) {
    super(device);
  }

  deliverFault(): void {
    this.aborted = true;
  }

  terminate(): void {
    this.aborted = true;
  }

  async run(): Promise<KernelResult> {
    const { codeObject, descriptor } = this.launch;
    const { path, fileOffset, size } = codeObject.source;
    const uri = path ? fileUri(path, fileOffset, size) : `memory://${process.pid}#offset=0x0&size=${size}`;
    const { loadBias } = await this.load(codeObject, uri);
    if (this.closed) return { end: 'aborted', output: '' };

    const queue = this.queues.create(MIN_QUEUE_PACKETS, 0, 0);
    const completion = this.allocate(SIGNAL_BYTES, 'system', 'a signal');
    completion.bytes[SignalField.value] = 1;
    const kernarg = this.layOutArguments(queue);
    for (const buffer of this.buffers.filter(({ argument }) => !argument.within)) {
      const block = {
        address: buffer.address,
        size: byteLength(buffer.argument.layout),
        kind: 'device',
        callers: [],
      } as const;
      await this.notify((observer) => observer.allocated?.({ ...block, argument: labelOf(buffer) }));
    }
    if (this.closed) return { end: 'aborted', output: '' };
    const addresses = { descriptor: loadBias + descriptor, kernarg: kernarg.address, completion: completion.address };
    dispatch(this.device, queue, this.launch, addresses);
    for (let poll = 1; completion.bytes[SignalField.value] !== 0 && !this.aborted && !this.closed; poll++) {
      if (this.hostcalls?.serve()) poll = 0;
      await sleep(Math.min(poll, LONGEST_POLL_MILLISECONDS));
    }
    if (this.closed) return { end: 'aborted', output: '' };

    const buffered = this.printf ? printedText(this.printf.bytes, codeObject.metadata.printfFormats) : '';
    const printed = buffered + (this.hostcalls?.takeOutput() ?? []).map(([, text]) => text).join('');
    if (this.aborted) return { end: 'aborted', output: printed };
    const lineEnd = printed === '' || printed.endsWith('\n') ? '' : '\n';
    const output = printed + lineEnd + this.buffers.map(bufferText).join('');
    for (const buffer of this.buffers) for (const file of buffer.bound.savePaths) save(buffer, file);
    return { end: 'completed', output };
  }

  private allocate(size: number, kind: AllocationKind, purpose: string): Block {
    return allocateBlock(this.device.memory, size, kind, purpose);
  }

  private placeBuffers(): void {
    const wanted = this.launch.args.flatMap((bound, index) =>
      bound.argument.kind === 'buffer' ? { index, bound, argument: bound.argument } : [],
    );
    const { memory } = this.device;
    const addresses: number[] = [];
    for (const { index, argument } of wanted.filter((each) => !each.argument.within)) {
      addresses[index] = allocateAddress(memory, byteLength(argument.layout), 'device', `argument ${index}`);
    }
    for (const each of wanted) {
      const { index, offset } = each.argument.within ?? { index: each.index, offset: 0 };
      const address = addresses[index] + offset;
      const pieces = Array.from(
        piecesOf({ start: 0, end: byteLength(each.argument.layout) }, LONGEST_BUFFER),
        (piece) => {
          const bytes = bytesAt(memory, address + piece.start, piece.end - piece.start);
          each.argument.fill(bytes, piece.start);
          return bytes;
        },
      );
      this.buffers.push({ ...each, address, pieces });
    }
  }

  private bytesOf({ argument, localAddress }: BoundArgument, index: number): Uint8Array {
    if (argument.kind === 'value') return argument.bytes;
    return u64(this.buffers.find((buffer) => buffer.index === index)?.address ?? localAddress);
  }

  private layOutArguments(queue: HardwareQueue): Block {
    const { kernel, args, codeObject } = this.launch;
    const places = [...kernel.args, ...args.map((bound) => bound.parameter)];
    const size = Math.max(kernel.kernargBytes, ...places.map((place) => place.offset + place.size));
    const kernarg = this.allocate(size, 'host', "the kernel's arguments");
    this.placeBuffers();
    for (const [index, bound] of args.entries()) {
      kernarg.bytes.set(this.bytesOf(bound, index).subarray(0, bound.parameter.size), bound.parameter.offset);
    }
    if (codeObject.metadata.printfFormats.length > 0) {
      this.printf = this.allocate(PRINTF_BYTES, 'system', 'the output of printf');
      preparePrintfBuffer(this.printf.bytes);
    }
    if (usesHostcalls(kernel)) {
      this.hostcalls = new Hostcalls(this.allocate(HOSTCALL_BYTES, 'system', 'the output of printf'), () =>
        this.device.ringDoorbell(),
      );
    }
    writeHiddenArguments(kernarg, this.launch, { queue, printf: this.printf, hostcalls: this.hostcalls?.block });
    return kernarg;
  }
}

export async function startKernel(
  { target, gpus, memory, launch }: KernelProgram,
  settings: DeviceSettings,
): Promise<KernelRun> {
  const sharesSlots = await joinOuterSlots(settings);
  return new LoneKernel(await startDevice({ ...settings, target, gpus, memory, sharesSlots }), launch);
}
