/** Values as editors show them: a tree that is opened one level at a time. */
import type { Access } from '../../dwarf/types.js';
import type { Address, FormatLetter } from '../../source/values/model.js';

/** A node belongs to one thread, lane and frame, whichever has the focus later. It holds until the program moves. */
export interface ValueNode {
  /** A variable's or a member's name, an element's index, a base's type, or `*` and a pointer's name. */
  readonly name: string;
  /** A `presented` node is a child that a pretty-printer gives, or an element of an mdspan. */
  readonly role: 'whole' | 'presented' | 'element' | 'member' | 'base' | 'target';
  /** Only a member has this. */
  readonly access?: Access;
  /** What names it in its frame. Undefined if nothing does, as for a variable that another hides. */
  readonly expression?: string;
  /** It is only the result of a calculation, and so cannot be changed. */
  readonly isTemporary?: boolean;
  readonly type: string;
  /** A reference has the shape of what it refers to. */
  readonly shape: 'scalar' | 'pointer' | 'array' | 'record';
  /** A pointer to a record has that record's children. Infinity if only listing them tells. */
  readonly childCount: number;
  /** Its text and its children are a pretty-printer's, or an mdspan's. */
  readonly isPresented?: boolean;
  /** It is a value of a Triton kernel, whose text is a summary of the whole and whose children need no groups. */
  readonly isPython?: boolean;
  /** If a pretty-printer has made the node, this makes the one that shows the members. */
  readonly raw?: () => ValueNode;
  /** One line, cut short for an array or a record. Memory that cannot be read throws a `UserError`. */
  text(letter?: FormatLetter): Promise<string>;
  children(from: number, to: number): Promise<ValueNode[]>;
  assign(expression: string): Promise<void>;
  /** Where it is stored, if that is in memory. */
  address(): Promise<Address | undefined>;
  /** Where a pointer points. */
  target(): Promise<Address | undefined>;
}

const SUMMARY_LENGTH = 120;

export function cutShort(text: string): string {
  return text.length > SUMMARY_LENGTH ? `${text.slice(0, SUMMARY_LENGTH)}...` : text;
}

/** An expression, ready to have a postfix operator put after it. */
export function operand(expression: string): string {
  return /^[\w$:]+(\.\w+|->\w+|\[\d+\])*$/.test(expression) ? expression : `(${expression})`;
}
