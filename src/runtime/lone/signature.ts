/** A kernel's parameters. The metadata gives their places, and types for OpenCL; debug info and mangling say more. */
import type { CodeObject, Kernel, KernelArgument } from '../../binary/code-object.js';
import { demangle, withoutReturnType } from '../../binary/demangle.js';
import { Tag } from '../../dwarf/constants.js';
import { DebugInfo } from '../../dwarf/debug-info.js';
import { splitName } from '../../dwarf/names.js';
import { Sections } from '../../dwarf/sections.js';
import { type Type, underlying } from '../../dwarf/types.js';
import { type Scalar, scalarNamed, scalarOf } from './scalars.js';

export interface Parameter extends Pick<KernelArgument, 'name' | 'offset' | 'size' | 'pointeeAlignment'> {
  readonly takes: 'buffer' | 'local' | 'value' | 'unsupported';
  readonly typeName?: string;
  /** What the value, the vector or the buffer is made of, where that is known to be a number. */
  readonly element?: Scalar;
  readonly isRecord?: boolean;
}

export interface Signature {
  readonly parameters: readonly Parameter[];
  readonly text: string;
}

const TAKES: Record<string, Parameter['takes']> = {
  by_value: 'value',
  global_buffer: 'buffer',
  dynamic_shared_pointer: 'local',
};

/** As the source has it, with template arguments but no parameters. */
export function sourceName(kernel: Kernel): string {
  return splitName(withoutReturnType(demangle(kernel.name))).path.join('::');
}

function mangledTypeNames(kernel: Kernel): string[] {
  const text = demangle(kernel.name);
  const names: string[] = [];
  let [depth, end] = [0, text.length - 1];
  for (let at = end; text.endsWith(')') && at >= 0; at--) {
    if (')>'.includes(text[at])) depth++;
    else if ('(<'.includes(text[at])) depth--;
    if (depth > 1 || (depth === 1 && text[at] !== ',')) continue;
    names.unshift(text.slice(at + 1, end).trim());
    end = at;
    if (depth === 0) break;
  }
  return names;
}

function debugParameters({ elf }: CodeObject, kernel: Kernel): { name?: string; type: Type }[] {
  const entry = elf.symbols.find((symbol) => symbol.name === kernel.name);
  const info = new DebugInfo(new Sections((name) => elf.sectionData(name)));
  const parameters = entry && info.functionAt(entry.value)?.childrenTagged(Tag.formalParameter);
  return parameters?.map((die) => ({ name: die.name, type: info.types.typeOf(die) })) ?? [];
}

function elementOfType(type: Type): Scalar | undefined {
  const bare = underlying(type);
  if (bare.kind === 'array') return elementOfType(bare.element);
  if (bare.kind === 'enum') return scalarOf(bare.signed ? 'i' : 'u', bare.size);
  if (bare.kind !== 'base' || bare.encoding === 'complex') return undefined;
  return scalarOf(bare.encoding === 'float' ? 'f' : bare.encoding.startsWith('signed') ? 'i' : 'u', bare.size);
}

/** Takes `float` from `float const*`, `float4` and `HIP_vector_type<float, 4u>`. */
function elementOfName(typeName: string): Scalar | undefined {
  const name = typeName.replace(/\*$|\b(const|volatile)\b/g, '').trim();
  return scalarNamed(name) ?? scalarNamed(name.replace(/^HIP_vector_type<([\w ]+),.*|(?:2|3|4|8|16)$/, '$1'));
}

function parameterText({ typeName, name, takes, size }: Parameter): string {
  const type = typeName ?? (takes === 'value' ? `<${size} bytes>` : '<pointer>');
  return [takes === 'local' && 'local', type, name].filter(Boolean).join(' ');
}

export function signatureOf(codeObject: CodeObject, kernel: Kernel): Signature {
  const args = kernel.args.filter((arg) => !arg.hidden);
  // An empty struct has no place among the arguments, and the lists no longer line up.
  const aligned = <T>(items: T[]): (T | undefined)[] => (items.length === args.length ? items : []);
  const described = aligned(debugParameters(codeObject, kernel));
  const mangled = aligned(mangledTypeNames(kernel));

  const parameters = args.map((arg, index): Parameter => {
    const type = described[index] && underlying(described[index].type);
    const element = type && elementOfType(type.kind === 'pointer' ? type.target : type);
    const typeName = arg.typeName ?? mangled[index] ?? (element && element.name + (type.kind === 'pointer' ? '*' : ''));
    return {
      ...arg,
      takes: TAKES[arg.valueKind] ?? 'unsupported',
      name: arg.name ?? described[index]?.name,
      typeName,
      element: element ?? elementOfName(typeName ?? ''),
      isRecord: type && 'members' in type,
    };
  });
  return { parameters, text: `${sourceName(kernel)}(${parameters.map(parameterText).join(', ')})` };
}
