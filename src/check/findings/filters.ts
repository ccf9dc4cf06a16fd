/** Parses the filters: which kinds to look for, and which findings to suppress. */

import { basename } from 'node:path';
import { MAX_TEXT_BYTES, readUpTo } from '../../common/read-up-to.js';
import { systemReason, UserError } from '../../common/user-error.js';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { KINDS, type Kind } from '../contract.js';
import type { Finding } from './model.js';

const FINDING_ID = /^[\da-f]{8}$/;

function kindNamed(name: string): Kind {
  const kind = KINDS.find((each) => each === name);
  if (!kind) throw new UserError(`"${name}" is no kind of finding. The kinds are ${KINDS.join(', ')}`);
  return kind;
}

/** `data-race,leak` chooses those two, and `-leak` all but that one. */
export function parseKinds(list: string): Kind[] {
  const words = list.trim().split(/\s*,\s*|\s+/);
  const chosen = new Set<Kind>(words[0].startsWith('-') ? KINDS : []);
  for (const word of words) {
    if (word === 'all') for (const kind of KINDS) chosen.add(kind);
    else if (word.startsWith('-')) chosen.delete(kindNamed(word.slice(1)));
    else chosen.add(kindNamed(word));
  }
  if (chosen.size === 0) throw new UserError(`"${list}" leaves no kind of finding to look for`);
  return KINDS.filter((kind) => chosen.has(kind));
}

/** Accepts a finding's id, alone or with the number of one of its diagnostics. */
export function parseDiagnosticId(text: string): string {
  if (FINDING_ID.test(text.replace(/\.h?[1-9]\d*$/, ''))) return text;
  throw new UserError(
    `"${text}" is not the id of a finding, such as 3fa07c19.1. A report of "wavebreak check" has them`,
  );
}

export interface Suppression {
  readonly text: string;
  matches(finding: Finding): boolean;
}

function namesOf({ function: name = '', position, module }: SymbolizedFrame): string[] {
  const files = position ? [position.file.path, `${position.file.path}:${position.line}`] : [basename(module)];
  const bare = name.replace(/(?<=\w)[<(].*/, '');
  return [...files, name, bare, bare.split(' ').at(-1) ?? ''];
}

/** A rule is a finding's id, `KIND`, or `KIND:WHERE`. WHERE is a function, a file or `FILE:LINE` in any backtrace. */
export function parseSuppression(text: string): Suppression {
  if (FINDING_ID.test(text)) return { text, matches: ({ id }) => id === text };
  const [, kindText, where] = /^([^:]*?)\s*(?::\s*(.*))?$/s.exec(text) as RegExpExecArray;
  const kind = kindText === '*' ? undefined : kindNamed(kindText);
  if (where === '') throw new UserError(`the suppression "${text}" names no function or file after its colon`);
  const parts = where?.replace(/^\.\//, '').split(/\*+/);
  const glob = parts?.map((part) => part.replace(/[^\w\s]/g, '\\$&')).join('.*');
  const pattern = new RegExp(`(^|/|::)${glob}$`);
  const isThere = ({ backtraces }: Finding): boolean =>
    backtraces.some(({ stack }) => stack.flatMap(namesOf).some((name) => pattern.test(name)));
  return { text, matches: (finding) => (kind ?? finding.kind) === finding.kind && (!where || isThere(finding)) };
}

/** Each line holds one rule, and `#` starts a comment. */
function parseSuppressions(text: string, path: string): Suppression[] {
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    const rule = line.replace(/(^|\s)#.*/, '').trim();
    try {
      return rule ? [parseSuppression(rule)] : [];
    } catch (error) {
      throw new UserError(`${path}:${index + 1}: ${(error as Error).message}`);
    }
  });
}

export function readSuppressions(path: string): Suppression[] {
  let bytes: Buffer;
  try {
    bytes = readUpTo(path, MAX_TEXT_BYTES);
  } catch (error) {
    throw new UserError(`cannot read the suppressions in ${path}: ${systemReason(error)}`);
  }
  return parseSuppressions(new TextDecoder().decode(bytes), path);
}
