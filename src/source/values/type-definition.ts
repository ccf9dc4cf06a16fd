/** A type with its members spelled out, as `ptype` shows it, and with their offsets for `ptype/o`. */

import {
  type Access,
  type EnumType,
  type Member,
  type Method,
  type RecordType,
  type Type,
  underlying,
} from '../../dwarf/types.js';
import { declaredMembers } from './members.js';
import { enumeratorName } from './scalar-text.js';
import { BY_NAME, declaration, parameterList, type TypeStyle, typeName } from './type-names.js';
import { asPointer, asRecord, byteSize, type FlagsType, sizeOfComplete } from './types.js';

const OFFSET_HEADING = '/* offset      |    size */';
const NO_OFFSET = ' '.repeat(OFFSET_HEADING.length);

export function typeDefinition(type: Type, withOffsets: boolean): string {
  if ('fields' in type) return flagsDefinition(type as FlagsType);
  const printer = new DefinitionPrinter(withOffsets && asRecord(type) !== undefined);
  const body = (inner: RecordType | EnumType): string =>
    inner.kind === 'enum' ? enumBody(inner) : printer.record(inner, 0, 0);
  return `${printer.withOffsets ? `${OFFSET_HEADING}  ` : ''}type = ${declaration(type, '', { followsTypedefs: true, body })}`;
}

function flagsDefinition({ name, fields }: FlagsType): string {
  const lines = fields.map(({ name: field, bit, width, choices }) => {
    if (width === 1) return `    bool ${field} @${bit};`;
    return `    ${choices ? `enum ${choices.name}` : 'uint32_t'} ${field} @${bit}-${bit + width - 1};`;
  });
  return [`type = flag ${name} {`, ...lines, '}'].join('\n');
}

function enumBody(type: EnumType): string {
  const enumerators = type.enumerators.map(({ name, value }, index) => {
    const expected = index === 0 ? 0n : type.enumerators[index - 1].value + 1n;
    return enumeratorName(type, name) + (value === expected ? '' : ` = ${value}`);
  });
  const base = type.base && `: ${typeName(underlying(type.base))}`;
  return ['enum', type.scoped && 'class', type.name, base, `{${enumerators.join(', ')}}`].filter(Boolean).join(' ');
}

function methodText({ name, type, isStatic, slot }: Method, owner: RecordType): string {
  const self = isStatic ? undefined : asPointer(type.parameters[0])?.target;
  const signature = name + parameterList(type.parameters.slice(isStatic ? 0 : 1));
  const className = owner.name?.replace(/<.*>/, '').replace(/.*::/, '');
  const hasNoResult = name.replace('~', '') === className || /^operator [A-Za-z_]/.test(name);
  const result = hasNoResult ? '' : `${typeName(type.returns)} `;
  const qualifier = self?.kind === 'qualified' ? ` ${self.qualifier}` : '';
  const text = `${isStatic ? 'static ' : slot === undefined ? '' : 'virtual '}${result}${signature}${qualifier};`;
  return name.startsWith('~') ? text.replace('(void)', '()') : text;
}

class DefinitionPrinter {
  constructor(readonly withOffsets: boolean) {}

  /** `start` is the record's offset in bits within the outermost one. */
  record(type: RecordType, level: number, start: number): string {
    const usual: Access = type.kind === 'class' ? 'private' : 'public';
    const bases = type.bases.map(
      ({ access = usual, offset, type: base }) =>
        `${access}${offset === undefined ? ' virtual' : ''} ${typeName(base)}`,
    );
    const heading = [type.kind, type.name, bases.length > 0 && `: ${bases.join(', ')}`, '{'].filter(Boolean).join(' ');
    const members = declaredMembers(type).filter((member) => !member.name?.startsWith('_vptr'));
    const methods = this.withOffsets ? [] : (type.methods ?? []).filter(({ isImplicit }) => !isImplicit);
    const needsLabels = [...members, ...methods].some(({ access = usual }) => access !== usual);

    const lines = [heading];
    const add = (text: string, indent: number, margin = NO_OFFSET): void => {
      lines.push((this.withOffsets ? margin : '') + ' '.repeat(level + indent) + text);
    };
    let section: Access | undefined;
    const label = ({ access = usual }: { access?: Access }): void => {
      if (needsLabels && access !== section) add(`${access}:`, 2);
      section = access;
    };
    let end = 0;
    for (const member of members) {
      label(member);
      if ('position' in member) {
        add(`static ${declaration(member.type, member.name, BY_NAME)};`, 4);
        continue;
      }
      if (type.kind !== 'union' && end > 0) lines.push(...this.gap(member.bitOffset - end, 'hole'));
      end = member.bitOffset + (member.bitSize ?? (this.withOffsets ? sizeOfComplete(member.type) : 0) * 8);
      add(this.member(member, level + 4, start + member.bitOffset), 4, margin(member, start, type.kind === 'union'));
    }

    if (methods.length > 0 && lines.length > 1) lines.push('');
    for (const method of methods) {
      label(method);
      add(methodText(method, type), 4);
    }
    if (lines.length === 1) add(type.size === undefined ? '<incomplete type>' : '<no data fields>', 4);
    if (this.withOffsets) {
      lines.push(...(type.kind === 'union' || end === 0 ? [] : this.gap(byteSize(type) * 8 - end, 'padding')), '');
      add(`/* total size (bytes): ${String(sizeOfComplete(type)).padStart(4)} */`, 4);
    }
    add('}', this.withOffsets && level === 0 ? 2 : 0);
    return lines.join('\n');
  }

  private member(member: Member, level: number, start: number): string {
    const opensNamed = this.withOffsets && 'members' in member.type;
    const style: TypeStyle = {
      followsTypedefs: false,
      body: (inner) => {
        if (inner.kind === 'enum') return inner.name ?? enumBody(inner);
        if (inner.name === undefined && level > 4 && !this.withOffsets) return BY_NAME.body(inner);
        return inner.name === undefined || opensNamed ? this.record(inner, level, start) : inner.name;
      },
    };
    return `${declaration(member.type, member.name ?? '', style)}${member.bitSize ? ` : ${member.bitSize}` : ''};`;
  }

  private gap(bits: number, what: string): string[] {
    if (!this.withOffsets || bits <= 0) return [];
    const note = (count: number, unit: string): string[] =>
      count > 0 ? [`/* XXX ${String(count).padStart(2)}-${`${unit} ${what}`.padEnd(14)} */`] : [];
    return [...note(bits % 8, 'bit'), ...note(Math.floor(bits / 8), 'byte')];
  }
}

function margin(member: Member, start: number, inUnion: boolean): string {
  const size = String(byteSize(member.type)).padStart(6);
  if (inUnion) return `/* ${size.padStart(21)} */`;
  const bits = start + member.bitOffset;
  const bit = member.bitSize ? `:${String(bits % 8).padStart(2)}` : '   ';
  return `/* ${String(Math.floor(bits / 8)).padStart(6)}${bit}   |  ${size} */`;
}
