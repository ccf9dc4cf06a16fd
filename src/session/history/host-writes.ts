/** Says who wrote to memory when it was no wave of the program's, and where the host asked for it. */

import { basename } from 'node:path';
import { hex } from '../../common/hex.js';
import type { Allocation, Change, PacketRef, Wave } from '../../gpu/contract.js';
import type { Client } from '../../runtime/contract.js';
import { type HostStack, HostStacks } from '../../source/stacks/host-stacks.js';
import { userFrame } from '../../source/stacks/symbolize.js';
import type { HostWrite } from './model.js';

/** Bounds what is kept of a program that copies for hours. */
const SITES_KEPT = 1 << 20;

function keyOf({ queueId, packetId }: PacketRef): string {
  return `${queueId}:${packetId}`;
}

export class HostWrites {
  private readonly stacks: HostStacks;
  /** The key names a packet. */
  private readonly sites = new Map<string, HostStack>();
  private readonly blocks = new WeakMap<Allocation, { readonly stack: HostStack; readonly argument?: string }>();

  /** A stack can be made sense of only while its process lives. */
  constructor(private readonly client: Client) {
    const stacks = new HostStacks(client.pid);
    const { sites, blocks } = this;
    this.stacks = stacks;
    client.observe({
      willCopy: (_, callers) => void stacks.stackOf(callers),
      allocated({ address, callers, argument }): void {
        const allocation = client.device.memory.allocationAt(address);
        if (allocation) blocks.set(allocation, { stack: stacks.stackOf(callers), argument });
      },
      called({ function: name, address: queueId, size: packetId, callers }): void {
        if (name === 'packet') sites.set(keyOf({ queueId, packetId }), stacks.stackOf(callers));
        if (sites.size > SITES_KEPT) sites.delete(sites.keys().next().value ?? '');
      },
    });
  }

  /** `source` is where a copy took the bytes from, if that is device memory. */
  ofChange(change: Change | undefined, source?: number): HostWrite {
    switch (change?.kind) {
      case 'copy': {
        const stack = change.packet ? this.sites.get(keyOf(change.packet)) : this.stacks.stackOf(change.callers ?? []);
        const from = source === undefined ? '' : ` from ${hex(source)}`;
        return at(stack, change.read.length > 0 ? `a host copy${from}` : 'a host fill');
      }
      case 'allocation': {
        const { stack, argument } = this.blocks.get(change.allocation) ?? {};
        if (change.allocation.kind === 'code') return { writer: 'the loader, as its initial value' };
        return argument
          ? { writer: `the command line, as ${argument}` }
          : { ...at(stack, 'its allocation'), isBlank: true };
      }
      case 'debugger':
        return { writer: 'the debugger' };
      case 'start':
        return { writer: `a store of the host's own, before dispatch ${change.dispatchId} began` };
      default:
        return { writer: "a store of the host's own" };
    }
  }

  /** Undefined unless Python launched it as a Triton kernel. */
  ofLaunch(packet: PacketRef, writer: string): HostWrite | undefined {
    const launch = this.client.tritonLaunch?.(packet);
    const [frame] = launch?.stack ?? [];
    const position = frame && { file: { name: basename(frame.file), path: frame.file }, line: frame.line };
    return launch && { writer, function: frame?.function, position };
  }

  ofRuntimeWave({ dispatch }: Wave): HostWrite {
    return at(this.sites.get(keyOf(dispatch)), 'a host copy or fill');
  }
}

function at(stack: HostStack | undefined, writer: string): HostWrite {
  const place = stack && userFrame(stack.frames());
  const entry = stack?.entry();
  return {
    writer,
    call: entry?.startsWith('hip') ? entry : undefined,
    function: place?.function,
    position: place?.position,
  };
}
