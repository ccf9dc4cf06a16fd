/**
 * HIP's printf and assert. A wave takes a packet from a free stack, fills one slot for each lane, pushes it on the
 * ready stack, and waits for the host to clear its flag. A message takes several packets, of up to seven words each.
 */
import type { Block } from './arena.js';
import { formatInC } from './c-format.js';

const PACKETS = 1024;
const PRINTF_SERVICE = 2n;
const TO_STDERR = 1n;
const SLOT_WORDS = 8;
const PAYLOAD_WORDS = 64 * SLOT_WORDS;
const HEADER_WORDS = 3;

/** Word offsets in the buffer. The doorbell is a signal that the device adds to, and that nobody here needs to read. */
const Field = { headers: 0, payloads: 1, doorbell: 2, freeStack: 3, readyStack: 4, indexMask: 5 } as const;
const DOORBELL = 8;
const HEADERS = 16;
const PAYLOADS = HEADERS + PACKETS * HEADER_WORDS;

export const HOSTCALL_BYTES = 8 * (PAYLOADS + PACKETS * PAYLOAD_WORDS);

const Descriptor = { begins: 1n, ends: 2n, lengthShift: 5n, idShift: 8n } as const;
const CONVERSION = /%%|%([-+ #0]*[\d*]*(?:\.[\d*]*)?)(hh?|ll?|[jzt])?([diouxXfFeEgGaAcsp])/g;

/** After a word that names the stream come the format and the arguments, with strings in place, padded to words. */
function formatMessage(words: readonly bigint[]): string {
  const bytes = Buffer.from(BigUint64Array.from(words).buffer);
  let next = 1;
  const takeString = (): string => {
    const end = (bytes.indexOf(0, next * 8) + 1 || bytes.length + 1) - 1;
    const text = bytes.toString('utf8', next * 8, end);
    next = Math.floor(end / 8) + 1;
    return text;
  };
  return takeString().replace(CONVERSION, (whole, spec: string, length = '', conversion: string) => {
    if (whole === '%%') return '%';
    const flags = spec.replace(/\*/g, () => String(BigInt.asIntN(32, words[next++] ?? 0n)));
    if (next >= words.length) return whole;
    if (conversion === 's') return formatInC(`%${flags}s`, 'str', takeString());
    const at = 8 * next++;
    if (/[fega]/i.test(conversion)) return formatInC(`%${flags}${conversion}`, 'double', bytes.readDoubleLE(at));
    return formatInC(`%${flags}${length}${conversion}`, 'uint64_t', bytes.readBigUInt64LE(at));
  });
}

/** Each text comes with the descriptor that it is for, 1 or 2. */
export type Output = [descriptor: number, text: string][];

export class Hostcalls {
  private readonly output: Output = [];
  private readonly words: BigUint64Array;
  private readonly messages = new Map<bigint, bigint[]>();
  private nextId = 0n;

  constructor(
    readonly block: Block,
    private readonly wakeDevice: () => void,
  ) {
    const words = new BigUint64Array(block.bytes.buffer, block.bytes.byteOffset, HOSTCALL_BYTES / 8);
    this.words = words;
    words[Field.headers] = BigInt(block.address + 8 * HEADERS);
    words[Field.payloads] = BigInt(block.address + 8 * PAYLOADS);
    words[Field.doorbell] = BigInt(block.address + 8 * DOORBELL);
    words[Field.indexMask] = BigInt(PACKETS - 1);
    // A link is an index under a tag. Zero ends a stack, so packet 0 starts with a tag of one.
    for (let index = 1; index < PACKETS; index++) words[HEADERS + index * HEADER_WORDS] = BigInt(index - 1 || PACKETS);
    words[Field.freeStack] = BigInt(PACKETS - 1);
  }

  takeOutput(): Output {
    return this.output.splice(0);
  }

  /** Answers the waves that wait. It returns false if there were none. */
  serve(): boolean {
    const { words } = this;
    const ready: number[] = [];
    for (let link = Atomics.exchange(words, Field.readyStack, 0n); link !== 0n && ready.length < PACKETS; ) {
      const index = Number(link % BigInt(PACKETS));
      ready.push(index);
      link = words[HEADERS + index * HEADER_WORDS];
    }
    for (const index of ready.reverse()) {
      const header = HEADERS + index * HEADER_WORDS;
      // Any other service, such as malloc, gets zeros: it has failed.
      const service = BigInt.asUintN(32, words[header + 2]);
      for (let lane = 0; lane < 64; lane++) {
        if (!((words[header + 1] >> BigInt(lane)) & 1n)) continue;
        const slot = words.subarray(PAYLOADS + index * PAYLOAD_WORDS + lane * SLOT_WORDS).subarray(0, SLOT_WORDS);
        if (service === PRINTF_SERVICE) this.append(slot);
        else slot.fill(0n);
      }
      Atomics.store(words, header + 2, service);
    }
    if (ready.length > 0) this.wakeDevice();
    return ready.length > 0;
  }

  private append(slot: BigUint64Array): void {
    const [descriptor] = slot;
    const id = descriptor & Descriptor.begins ? this.nextId++ : descriptor >> Descriptor.idShift;
    const length = Number((descriptor >> Descriptor.lengthShift) & 7n);
    const message = [...(this.messages.get(id) ?? []), ...slot.subarray(1, 1 + length)];
    if (descriptor & Descriptor.ends) {
      const text = formatMessage(message);
      const stream = message[0] & TO_STDERR ? 2 : 1;
      const last = this.output.at(-1);
      if (last?.[0] === stream) last[1] += text;
      else this.output.push([stream, text]);
      this.messages.delete(id);
      slot[0] = BigInt(Buffer.byteLength(text));
    } else {
      this.messages.set(id, message);
      slot[0] = (id << Descriptor.idShift) | (BigInt.asUintN(8, descriptor) & ~Descriptor.begins);
    }
  }
}
