/** The kernels of a code object, including those of assembly that has descriptors but no metadata. */
import type { CodeObject, Kernel } from '../binary/code-object.js';
import type { ElfSymbol } from '../binary/elf.js';

const DESCRIPTOR_SUFFIX = '.kd';

const described = new WeakMap<CodeObject, Map<string, Kernel>>();

function fromDescriptor({ elf }: CodeObject, symbol: ElfSymbol): Kernel | undefined {
  const section = elf.sections[symbol.sectionIndex];
  if (!section) return undefined;
  const sizes = elf.sectionSource(section).read(symbol.value - section.address, 12);
  return {
    name: symbol.name.slice(0, -DESCRIPTOR_SUFFIX.length),
    symbol: symbol.name,
    args: [],
    localBytes: sizes.readUInt32LE(0),
    privateBytes: sizes.readUInt32LE(4),
    kernargBytes: sizes.readUInt32LE(8),
    kernargAlignment: 16,
    usesDynamicStack: false,
  };
}

/** Returns undefined unless the symbol is a kernel's descriptor. */
export function kernelAt(codeObject: CodeObject, symbol: ElfSymbol): Kernel | undefined {
  if (!symbol.name.endsWith(DESCRIPTOR_SUFFIX)) return undefined;
  let kernels = described.get(codeObject);
  if (!kernels) {
    kernels = new Map(codeObject.kernels.map((kernel) => [kernel.symbol, kernel]));
    described.set(codeObject, kernels);
  }
  return kernels.get(symbol.name) ?? fromDescriptor(codeObject, symbol);
}
