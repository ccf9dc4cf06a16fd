/** Types in C's declaration syntax. */
import type { EnumType, FunctionType, RecordType, Type } from '../../dwarf/types.js';

/** How a declaration shows the type at its left end, and whether it looks through typedefs to find it. */
export interface TypeStyle {
  readonly followsTypedefs: boolean;
  body(type: RecordType | EnumType): string;
}

export const BY_NAME: TypeStyle = { followsTypedefs: false, body: (type) => type.name ?? `${type.kind} {...}` };

/** As `whatis` shows it. */
export function typeName(type: Type): string {
  return declaration(type, '', BY_NAME);
}

export function parameterList(parameters: FunctionType['parameters']): string {
  return `(${parameters.map(typeName).join(', ') || 'void'})`;
}

/** `int (*name)[4]`. The declarator grows outwards from the name, as the type is walked inwards. */
export function declaration(type: Type, name: string, style: TypeStyle): string {
  let declarator = name;
  let qualifiers: string[] = [];
  let suffix = '';
  for (let current = type; ; ) {
    if (current.kind === 'qualified') {
      const word = current.qualifier === 'restrict' ? '__restrict__' : current.qualifier;
      if (!qualifiers.includes(word)) qualifiers.push(word);
      current = current.target;
    } else if (current.kind === 'typedef' && style.followsTypedefs) {
      current = current.target;
    } else if (current.kind === 'pointer' || current.kind === 'reference' || current.kind === 'rvalue_reference') {
      const sign = { pointer: '*', reference: '&', rvalue_reference: '&&' }[current.kind];
      declarator = qualifiers.length ? [sign, ...qualifiers, declarator].join(' ').trimEnd() : sign + declarator;
      qualifiers = [];
      current = current.target;
    } else if (current.kind === 'base' && current.pointsTo) {
      const { owner, member } = current.pointsTo;
      declarator =
        [`${typeName(owner)}::*`, ...qualifiers].join(' ') + (qualifiers.length && declarator ? ' ' : '') + declarator;
      if (member.kind === 'function' || member.kind === 'array') declarator = `(${declarator})`;
      qualifiers = [];
      current = member;
    } else if (current.kind === 'array' && current.vectorSize !== undefined) {
      suffix = ` __attribute__ ((vector_size(${current.count})))`;
      current = current.element;
    } else if (current.kind === 'array') {
      declarator = `${bracketed(declarator)}[${current.count ?? ''}]`;
      current = current.element;
    } else if (current.kind === 'function') {
      declarator = bracketed(declarator) + parameterList(current.parameters);
      current = current.returns;
    } else {
      return [...qualifiers.sort(), leftEnd(current, style), declarator].join(' ').trimEnd() + suffix;
    }
  }
}

function leftEnd(type: Type, style: TypeStyle): string {
  if (type.kind === 'base' || type.kind === 'typedef') return type.name;
  return type.kind === 'enum' || 'members' in type ? style.body(type) : 'void';
}

function bracketed(declarator: string): string {
  return /^[*&]/.test(declarator) ? `(${declarator})` : declarator;
}
