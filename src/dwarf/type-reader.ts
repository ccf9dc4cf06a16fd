import type { AddressSpace } from '../common/address-space.js';
import { fromLittleEndian } from '../common/bytes.js';
import { lazy } from '../common/collections.js';
import { At, CallingConvention, Encoding, HETEROGENEOUS_ATTRIBUTES, Tag } from './constants.js';
import type { Die } from './die.js';
import { errors } from './errors.js';
import { qualifiedName } from './names.js';
import { parseExpression } from './operations.js';
import {
  type Access,
  type BaseType,
  type EnumType,
  type FunctionType,
  type Member,
  type PointerType,
  type QualifiedType,
  type RecordType,
  sizeOf,
  type Type,
  underlying,
} from './types.js';

const VOID: Type = { kind: 'void' };
/** It stands for a type that cannot be read, and has no size. */
const CORRUPT: Type = { kind: 'struct', name: '<corrupt>', bases: [], members: [] };
/** This limits chains of typedefs, qualifiers, pointers, arrays and nested records, to spare the stack. */
const MAX_CHAIN = 500;

const ENCODINGS: Record<number, BaseType['encoding']> = {
  [Encoding.boolean]: 'boolean',
  [Encoding.complexFloat]: 'complex',
  [Encoding.float]: 'float',
  [Encoding.signed]: 'signed',
  [Encoding.signedChar]: 'signed_char',
  [Encoding.unsignedChar]: 'unsigned_char',
};

const QUALIFIERS: Record<number, QualifiedType['qualifier']> = {
  [Tag.constType]: 'const',
  [Tag.volatileType]: 'volatile',
  [Tag.restrictType]: 'restrict',
  [Tag.atomicType]: '_Atomic',
};

const POINTERS: Record<number, PointerType['kind']> = {
  [Tag.pointerType]: 'pointer',
  [Tag.referenceType]: 'reference',
  [Tag.rvalueReferenceType]: 'rvalue_reference',
};

const RECORDS: Record<number, RecordType['kind']> = {
  [Tag.structureType]: 'struct',
  [Tag.classType]: 'class',
  [Tag.unionType]: 'union',
};

/** How upstream clang numbered a pointer's space before release 22. */
const EARLY_SPACES: Record<number, AddressSpace> = { 1: 'private_lane', 2: 'local' };
/** AMD's address spaces. Its memory spaces agree on 3, and have 4 for private, so one table serves both. */
const SPACES: Record<number, AddressSpace> = { 3: 'local', 4: 'private_lane', 5: 'private_lane', 6: 'private_wave' };

function spaceOf(pointer: Die): AddressSpace | undefined {
  const { first, last } = HETEROGENEOUS_ATTRIBUTES;
  const vendor = pointer.abbreviation.attributes
    .map(({ name }) => name)
    .filter((name) => name >= first && name <= last);
  // In every release, the address space has a higher attribute number than the memory space.
  if (vendor.length > 0) return SPACES[pointer.number(Math.max(...vendor)) ?? 0];
  const number = pointer.number(At.addressClass) ?? 0;
  const { clangVersion = Infinity, isAmd } = pointer.unit.compiler();
  return (clangVersion < 22 && !isAmd ? EARLY_SPACES[number] : undefined) ?? SPACES[number];
}

/** The value of `DW_AT_const_value`, as unsigned or, if it was stored so, signed. */
export function constantOf(die: Die): bigint | undefined {
  const value = die.attribute(At.constValue)?.value;
  if (value === undefined || typeof value === 'string') return undefined;
  return typeof value === 'object' ? fromLittleEndian(value) : BigInt(value);
}

/** A static member is a member that is only declared before DWARF 5, and a variable since. */
export function isStaticMember(die: Die): boolean {
  return die.tag === Tag.variable || (die.tag === Tag.member && die.has(At.declaration));
}

/** The one number in the expressions by which the C++ ABI looks into a vtable. */
function constantIn(die: Die, attribute: number): number | undefined {
  const expression = die.expressionAt(attribute);
  const operations = expression && die.unit.sections.salvage(() => parseExpression(expression, die.unit));
  const operation = operations?.find(({ name }) => name === 'const');
  return operation && Number(operation.operands[0]);
}

const ACCESSES: Record<number, Access> = { 1: 'public', 2: 'protected', 3: 'private' };

function accessOf(die: Die): Access | undefined {
  return ACCESSES[die.number(At.accessibility) ?? 0];
}

/** Makes one `Type` for each entry, so types can be compared with `===`. */
export class TypeReader {
  private readonly types = new Map<Die, Type>();
  /** The entries that are being read, and the records whose parts are. */
  private readonly open = new Set<Die | Type>();

  /** `definitionOf` searches this file, and `foreignType` the rest of the program. */
  constructor(
    private readonly definitionOf: (declaration: Die) => Die | undefined,
    private readonly foreignType: (declaration: Die) => Type | undefined,
  ) {}

  /** The type of a variable or member, or what a function returns. */
  typeOf(die: Die): Type {
    const holder = die.holderOf(At.type);
    const type = holder?.reference(At.type);
    return type ? this.read(type) : holder ? CORRUPT : VOID;
  }

  /** The type that an entry describes. For a function, that is its signature. */
  read(die: Die): Type {
    const type = this.types.get(die) ?? this.unlessCyclic(die, die, () => this.build(die)) ?? CORRUPT;
    this.types.set(die, type);
    return type;
  }

  private unlessCyclic<T>(die: Die, subject: Die | Type, read: () => T): T | undefined {
    return die.unit.sections.salvage(() => {
      if (this.open.has(subject) || this.open.size > MAX_CHAIN) throw errors.corrupt('a type is made of itself');
      this.open.add(subject);
      try {
        return read();
      } finally {
        this.open.delete(subject);
      }
    });
  }

  /** The type of a member or a base. A record that held itself would send every walk of it round for ever. */
  private partType(die: Die): Type {
    const type = this.typeOf(die);
    let held = underlying(type);
    while (held.kind === 'array') held = underlying(held.element);
    const record = 'members' in held ? held : undefined;
    return !record || this.unlessCyclic(die, record, () => [record.bases, record.members]) ? type : CORRUPT;
  }

  signatureOf(die: Die): FunctionType {
    // A concrete copy may lack the parameters that were optimized away, so the most abstract list is the whole one.
    const lists = die.origins.map((origin) => origin.childrenTagged(Tag.formalParameter));
    const parameters = lists.reduce((longest, list) => (list.length > longest.length ? list : longest));
    return { kind: 'function', returns: this.typeOf(die), parameters: parameters.map((each) => this.typeOf(each)) };
  }

  private build(die: Die): Type {
    const { tag } = die;
    if (tag in QUALIFIERS) return { kind: 'qualified', qualifier: QUALIFIERS[tag], target: this.typeOf(die) };
    if (tag in POINTERS) {
      const space = spaceOf(die);
      return { kind: POINTERS[tag], size: die.number(At.byteSize) ?? (space ? 4 : 8), target: this.typeOf(die), space };
    }
    if (tag in RECORDS || tag === Tag.enumerationType) {
      const definition = die.has(At.declaration) ? this.definitionOf(die) : undefined;
      if (definition) return this.read(definition);
      if (!(tag in RECORDS)) return this.enumeration(die);
      return die.has(At.declaration) ? this.declaredRecord(die) : this.record(die);
    }
    switch (tag) {
      case Tag.baseType: {
        const encoding = ENCODINGS[die.number(At.encoding) ?? 0] ?? 'unsigned';
        return { kind: 'base', name: die.name ?? '', size: die.number(At.byteSize) ?? 0, encoding };
      }
      case Tag.typedef:
        return { kind: 'typedef', name: qualifiedName(die) ?? '', target: this.typeOf(die) };
      case Tag.arrayType:
        return this.array(die);
      case Tag.subroutineType:
      case Tag.subprogram:
        return this.signatureOf(die);
      case Tag.unspecifiedType:
        return { kind: 'typedef', name: die.name ?? '', target: { kind: 'pointer', size: 8, target: VOID } };
      case Tag.pointerToMemberType: {
        const owner = die.reference(At.containingType);
        const pointsTo = { owner: owner ? this.read(owner) : CORRUPT, member: this.typeOf(die) };
        const size = underlying(pointsTo.member).kind === 'function' ? 16 : 8;
        return { kind: 'base', name: 'pointer to member', size, encoding: 'member', pointsTo };
      }
      default:
        return VOID;
    }
  }

  private array(die: Die): Type {
    const counts = die.childrenTagged(Tag.subrangeType).map((subrange) => {
      const upperBound = subrange.number(At.upperBound);
      return subrange.number(At.count) ?? (upperBound === undefined ? undefined : upperBound + 1);
    });
    const array = counts.reduceRight(
      (element: Type, count): Type => ({ kind: 'array', element, count }),
      this.typeOf(die),
    );
    if (!die.has(At.gnuVector) || array.kind !== 'array') return array;
    return { ...array, vectorSize: die.number(At.byteSize) ?? sizeOf(array) };
  }

  private enumeration(die: Die): EnumType {
    const size = die.number(At.byteSize) ?? 4;
    const base = underlying(this.typeOf(die));
    const values = die
      .childrenTagged(Tag.enumerator)
      .map((each) => ({ name: each.name ?? '', value: constantOf(each) ?? 0n }));
    const signed = base.kind === 'base' ? base.encoding.startsWith('signed') : values.some(({ value }) => value < 0n);
    const wrap = signed ? BigInt.asIntN : BigInt.asUintN;
    const enumerators = values.map(({ name, value }) => ({ name, value: wrap(8 * size, value) }));
    return {
      kind: 'enum',
      name: qualifiedName(die),
      size,
      signed,
      base: die.has(At.type) ? this.typeOf(die) : undefined,
      scoped: die.flag(At.enumClass),
      enumerators,
    };
  }

  /** Other files are searched only once more than the name is needed, as most such types are just pointed to. */
  private declaredRecord(die: Die): RecordType {
    const declared = this.record(die);
    const defined = lazy((): RecordType => {
      const found = this.foreignType(die);
      return found && 'members' in found ? found : declared;
    });
    return new Proxy(declared, {
      get: (_, key: keyof RecordType) => (key === 'kind' || key === 'name' ? declared : defined())[key],
    });
  }

  private record(die: Die): RecordType {
    const bases = lazy(() =>
      die.childrenTagged(Tag.inheritance).map((base) => ({
        type: this.partType(base),
        access: accessOf(base),
        offset: base.number(At.dataMemberLocation),
        offsetSlot: constantIn(base, At.dataMemberLocation),
      })),
    );
    const members = lazy(() =>
      die.childrenTagged(Tag.member).flatMap((member) => (isStaticMember(member) ? [] : [this.member(member)])),
    );
    const staticMembers = lazy(() =>
      die.children
        .filter((child) => child.tag === Tag.member || isStaticMember(child))
        .flatMap((member, index) => (isStaticMember(member) ? [{ member, index }] : []))
        .map(({ member, index }, before) => ({
          name: member.name ?? '',
          type: this.typeOf(member),
          access: accessOf(member),
          value: constantOf(member),
          position: index - before,
        })),
    );
    const methods = lazy(() =>
      die.childrenTagged(Tag.subprogram).map((method) => ({
        name: method.name ?? '',
        type: this.signatureOf(method),
        access: accessOf(method),
        isImplicit: method.flag(At.artificial),
        isExplicit: method.flag(At.explicit),
        slot: constantIn(method, At.vtableElemLocation),
        isStatic: !method.childrenTagged(Tag.formalParameter)[0]?.flag(At.artificial),
      })),
    );
    return {
      kind: RECORDS[die.tag],
      name: qualifiedName(die),
      size: die.has(At.declaration) ? undefined : die.number(At.byteSize),
      alignment: die.number(At.alignment),
      passedByReference: die.number(At.callingConvention) === CallingConvention.passByReference,
      die,
      get bases(): RecordType['bases'] {
        return bases();
      },
      get members(): RecordType['members'] {
        return members();
      },
      get staticMembers(): RecordType['staticMembers'] {
        return staticMembers();
      },
      get methods(): RecordType['methods'] {
        return methods();
      },
    };
  }

  private member(die: Die): Member {
    const type = this.partType(die);
    const bitSize = die.number(At.bitSize);
    let bitOffset = die.number(At.dataBitOffset) ?? 8 * (die.number(At.dataMemberLocation) ?? 0);
    // The older attribute counts from the most significant bit of the storage unit, and may be negative.
    const fromTop = die.attribute(At.bitOffset)?.value;
    if (typeof fromTop === 'number' || typeof fromTop === 'bigint') {
      const unitBits = 8 * (die.number(At.byteSize) ?? sizeOf(type) ?? 0);
      bitOffset += unitBits - Number(BigInt.asIntN(64, BigInt(fromTop))) - (bitSize ?? 0);
    }
    return { name: die.name, type, bitOffset, bitSize, alignment: die.number(At.alignment), access: accessOf(die) };
  }
}
