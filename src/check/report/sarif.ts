/** Writes the report as SARIF 2.1.0. */
import { readFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { userFrame } from '../../source/stacks/symbolize.js';
import { KINDS, type Kind } from '../contract.js';
import type { Report, ReportedFinding } from './model.js';
import { shownPath, textBefore } from './text.js';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';
const ROOT = 'SRCROOT';

const RULES: Readonly<Record<Kind, string>> = {
  'out-of-bounds': 'An access lies outside its block, its segment or its variable.',
  'use-after-free': 'An access reaches a block that was freed.',
  uninitialized: 'A value that was never written decides a branch, forms an address or reaches the host.',
  'data-race': 'Nothing orders two accesses to one place, and one of them writes.',
  'barrier-divergence': 'Part of a work-group misses a barrier.',
  deadlock: 'No wave can go on, and the host only waits.',
  'missing-wait': 'A register is used before the wait for its load.',
  leak: 'A block is never freed.',
  'api-error': 'A launch or another call of HIP fails, and the program never reads the error.',
};

/** Braces and brackets would start a placeholder or a link. */
function message(text: string): object {
  return { text: text.replace(/[{}]/g, '$&$&').replace(/\[([^\]]*)\]\(/g, '\\[$1\\](') };
}

/** The path is relative to the current folder where it can be, since code scanning looks for it in its checkout. */
function artifact(path: string): object {
  const shown = shownPath({ name: path, path });
  if (isAbsolute(shown)) return { uri: pathToFileURL(shown).href };
  return { uri: shown.split('/').map(encodeURIComponent).join('/'), uriBaseId: ROOT };
}

function location(frame: SymbolizedFrame): object {
  const { position, module, offset } = frame;
  const before = textBefore(frame);
  const physicalLocation = position
    ? {
        artifactLocation: artifact(position.file.path),
        region: { startLine: position.line, startColumn: before === undefined ? undefined : before.length + 1 },
      }
    : { artifactLocation: artifact(module), address: { relativeAddress: offset } };
  return {
    physicalLocation,
    logicalLocations: frame.function ? [{ fullyQualifiedName: frame.function, kind: 'function' }] : undefined,
  };
}

function result({
  kind,
  severity,
  id,
  count,
  backtraces,
  hints,
  command,
  suppressedBy,
  ...finding
}: ReportedFinding): object {
  const frame = userFrame(backtraces[0].stack);
  const withFrames = backtraces.filter(({ stack }) => stack.length > 0);
  return {
    ruleId: kind,
    ruleIndex: KINDS.indexOf(kind),
    level: severity,
    message: message([`${finding.message}.`, ...hints].join(' ')),
    locations: frame ? [location(frame)] : [],
    relatedLocations: withFrames
      .filter((backtrace) => backtrace !== backtraces[0])
      .map(({ title, stack }, index) => ({
        id: index + 1,
        ...location(userFrame(stack) as SymbolizedFrame),
        message: message(title),
      })),
    stacks: withFrames
      .filter(
        ({ title, stack }, index) =>
          withFrames.findIndex((each) => each.title === title && each.stack === stack) === index,
      )
      .map(({ title, stack }) => ({
        message: message(title),
        frames: stack.map((each) => ({ location: location(each) })),
      })),
    occurrenceCount: count,
    partialFingerprints: { 'wavebreakId/v1': id },
    suppressions: suppressedBy === undefined ? [] : [{ kind: 'external', justification: suppressedBy }],
    properties: { command },
  };
}

export function sarifReport({ findings, shortfall }: Report): string {
  const { name, version } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
  const rules = KINDS.map((kind) => ({ id: kind, shortDescription: { text: RULES[kind] } }));
  const run = {
    tool: { driver: { name, version, rules } },
    originalUriBaseIds: { [ROOT]: { uri: pathToFileURL(`${process.cwd()}/`).href } },
    invocations: [
      {
        executionSuccessful: shortfall === undefined,
        toolExecutionNotifications: shortfall ? [{ level: 'warning', message: message(shortfall) }] : [],
      },
    ],
    columnKind: 'utf16CodeUnits',
    results: findings.map(result),
  };
  return `${JSON.stringify({ $schema: SCHEMA, version: '2.1.0', runs: [run] }, undefined, 2)}\n`;
}
