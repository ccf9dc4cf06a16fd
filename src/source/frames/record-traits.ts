/** What decides a record's layout in LLVM, and is missing from its debug info. The source has to tell. */
import { At } from '../../dwarf/constants.js';
import { withoutTemplateArguments } from '../../dwarf/names.js';
import {
  alignmentOf,
  type Member,
  partsOf,
  type RecordType,
  sizeOf,
  type Type,
  underlying,
} from '../../dwarf/types.js';
import { declarationPosition } from '../symbols/image.js';
import { codeLines } from '../symbols/source-text.js';
import { sameType } from '../values/types.js';

/** From this release on, `= default` and `= delete` leave a class plain. */
const FIRST_WITH_PLAIN_DEFAULTS = 16;

interface Definition {
  /** From `struct` to the semicolon. Within its braces, all further braces and parentheses are emptied. */
  readonly text: string;
  readonly isPacked: boolean;
  readonly followsPragmaPack: boolean;
}

/** The text from an opening brace to its match, without what lies in the brackets between them, and where it ends. */
function outline(text: string, start: number): [outline: string, end: number] | undefined {
  let [kept, depth] = ['', 0];
  for (let at = start; at < text.length; at++) {
    if ('})'.includes(text[at])) depth--;
    if (depth <= 1) kept += text[at];
    if ('{('.includes(text[at])) depth++;
    if (depth === 0) return [kept, at + 1];
  }
  return undefined;
}

/** Undefined if the file is missing, or a macro hides the definition or a member. */
function readDefinition({ die, members }: RecordType): Definition | undefined {
  const position = die && declarationPosition(die);
  const lines = position && codeLines(position.file);
  if (!die || !position || !lines) return undefined;
  const before = lines.slice(0, position.line - 1).join('\n');
  const text = lines.slice(position.line - 1).join('\n');
  const name = withoutTemplateArguments(die.name ?? '');
  for (const head of text.matchAll(/\b(?:struct|class|union)\b[^;{}]*\{/g)) {
    if (head.index >= lines[position.line - 1].length) break;
    const [body, end] = outline(text, head.index + head[0].length - 1) ?? ['', 0];
    const words = new Set(body.match(/\w+/g));
    if (name && !head[0].match(/\w+/g)?.includes(name)) continue;
    if (!body || members.some((member) => member.name && !words.has(member.name))) continue;
    const attributes = head[0] + text.slice(end, text.indexOf(';', end));
    return {
      text: body,
      isPacked: /packed/i.test(attributes),
      followsPragmaPack: /pragma\s+pack/.test(before) || /packed/.test(text.slice(head.index, end)),
    };
  }
  return undefined;
}

const definitions = new WeakMap<RecordType, Definition | undefined>();

function definitionOf(record: RecordType): Definition | undefined {
  if (!definitions.has(record)) definitions.set(record, readDefinition(record));
  return definitions.get(record);
}

function escaped(name: string): string {
  return name.replace(/\W/g, '\\$&');
}

function hasInitializer(text: string, member: string): boolean {
  return new RegExp(String.raw`[\s*&,>]${escaped(member)}\s*(\[[^\]]*\]\s*)*(:\s*\w+\s*)?[={]`).test(text);
}

/** Whether the source defines a constructor, destructor or copy assignment that makes the class other than plain. */
function hasSpecialMember(record: RecordType, name: string, text: string, release: number): boolean | undefined {
  const assignments = (record.methods ?? []).filter((method) => method.name === 'operator=' && !method.isImplicit);
  const takes = (kinds: readonly Type['kind'][]): number =>
    assignments.filter(({ type }) => {
      const source = underlying(type.parameters[1] ?? type.returns);
      return kinds.includes(source.kind) && sameType('target' in source ? source.target : source, record);
    }).length;
  const copies = takes(['reference', record.kind]);
  const declared = (start: string): string[] => text.match(new RegExp(String.raw`${start}\s*\(\)[^;{]*`, 'g')) ?? [];
  const constructors = name ? declared(String.raw`(?<!=\s*|operator\s+)\b${escaped(name)}`) : [];
  if (release < FIRST_WITH_PLAIN_DEFAULTS) return constructors.length + copies + takes(['rvalue_reference']) > 0;
  const isProvided = (declaration: string): boolean => !/=\s*(default|delete)\b/.test(declaration);
  if (constructors.some(isProvided)) return true;
  const provided = declared(String.raw`operator\s*=`).filter(isProvided).length;
  if (copies === 0 || provided === 0) return false;
  return provided > assignments.length - copies ? true : undefined;
}

/**
 * Whether a type is plain old data as C++03 defines it. Otherwise a derived class may use its tail padding. Undefined
 * if that cannot be told.
 */
export function isPlainOldData(type: Type, release: number): boolean | undefined {
  const record = underlying(type);
  if (record.kind === 'array') return isPlainOldData(record.element, release);
  if (!('members' in record)) return record.kind !== 'reference' && record.kind !== 'rvalue_reference';
  const { bases, members, kind, die } = record;
  const held = members.map((member) => isPlainOldData(member.type, release));
  const hasHidden = members.some(({ access = kind === 'class' ? 'private' : 'public' }) => access !== 'public');
  if (bases.length > 0 || hasHidden || held.includes(false)) return false;
  // Only C++ says how a record is passed.
  if (!die?.has(At.callingConvention)) return true;
  const text = definitionOf(record)?.text;
  if (text === undefined) return undefined;
  if (members.some(({ name }) => name && hasInitializer(text, name))) return false;
  const isSpecial = hasSpecialMember(record, withoutTemplateArguments(die.name ?? ''), text, release);
  return isSpecial ? false : isSpecial === undefined || held.includes(undefined) ? undefined : true;
}

/** Undefined if a pragma, or the attribute of a member, may have packed it. */
function isPacked(record: RecordType): boolean | undefined {
  const definition = definitionOf(record);
  return definition?.isPacked || (definition?.followsPragmaPack === false ? false : undefined);
}

/** The debug info leaves such a field out, although it takes part in the layout. Undefined without the source. */
export function hasUnnamedBitField(record: RecordType): boolean | undefined {
  const position = record.die && declarationPosition(record.die);
  if (position && !codeLines(position.file)) return undefined;
  // A colon after a parenthesis begins a constructor's initializers.
  const widths =
    definitionOf(record)?.text.match(/(?<!:|(\)|\b(public|protected|private|noexcept))\s*):\s*[\w()]+\s*[,;=]/g) ?? [];
  return widths.length > declaredMembersOf(record).filter(({ bitSize }) => bitSize).length;
}

/** An array of empty records does not count as empty. */
export function holdsNoData(type: Type): boolean {
  const bare = underlying(type);
  return 'members' in bare && [...bare.bases, ...bare.members].every((part) => holdsNoData(part.type));
}

export interface DeclaredMember extends Member {
  /** It is `[[no_unique_address]]`. */
  readonly mayOverlap: boolean;
}

/** The members as the source has them. Some releases describe a bit-field that fills its type as a plain member. */
export function declaredMembersOf(record: RecordType): DeclaredMember[] {
  const text = definitionOf(record)?.text ?? '';
  const data = partsOf(record).filter((part) => !holdsNoData(part.type));
  return record.members.map((member) => {
    const matches = (before: string, after: string): boolean =>
      member.name !== undefined &&
      new RegExp(String.raw`${before}[\s*&,>]${escaped(member.name)}\s*${after}`).test(text);
    const bitSize = member.bitSize ?? (matches('', ':(?!:)') ? 8 * (sizeOf(member.type) ?? 0) : undefined);
    const sharesPlace =
      record.kind !== 'union' && data.some((part) => part !== member && part.bitOffset === member.bitOffset);
    const mayOverlap = sharesPlace || matches('(no_unique_address|NO_UNIQUE_ADDRESS)[^;]*', '[;={]');
    return { ...member, bitSize, mayOverlap };
  });
}

/** `alignof`. `packsIfUnsure` decides where a pragma may have packed a record whose offsets do not show it. */
export function declaredAlignment(type: Type, packsIfUnsure = false): number {
  const bare = underlying(type);
  if (bare.kind === 'array' && !bare.vectorSize) return declaredAlignment(bare.element, packsIfUnsure);
  if (!('members' in bare)) return alignmentOf(type);
  const packed = isPacked(bare);
  if (packed === undefined && !packsIfUnsure) return alignmentOf(type);
  const parts = [...bare.bases, ...(packed === false ? bare.members : [])];
  const asked = [bare, ...bare.members].map(({ alignment = 1 }) => alignment);
  return Math.max(...asked, ...parts.map((part) => declaredAlignment(part.type, packsIfUnsure)));
}
