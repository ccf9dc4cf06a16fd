/** Names the kernels that a device is running, with no debug info and no pause. */
import { demangle, withoutReturnType } from '../binary/demangle.js';
import { contains } from '../common/ranges.js';
import { splitName } from '../dwarf/names.js';
import type { Dispatch } from '../gpu/contract.js';
import type { Client } from './contract.js';

export function kernelName({ loadedCode }: Client, { descriptorAddress: address }: Dispatch): string {
  const code = loadedCode.find(({ range }) => contains(range, address));
  const symbol = code?.codeObject.elf.symbols.find(
    ({ value, name }) => value + code.loadBias === address && name.endsWith('.kd'),
  );
  return symbol ? splitName(withoutReturnType(demangle(symbol.name.slice(0, -3)))).path.join('::') : 'a kernel';
}

export function runningKernel(client: Client): string | undefined {
  const [first] = client.device.progress?.() ?? [];
  return first && kernelName(client, first.dispatch);
}

export function unfinishedText(pid: number | undefined, kernel: string): string {
  return `process ${pid} ended before ${kernel} had finished. To see the rest, call hipDeviceSynchronize before it exits`;
}
