/**
 * Writes the report as SARIF 2.1.0. GitHub's code scanning refuses a whole log if one result has no file, shows a result
 * only at a line of the checkout, and makes an alert of a suppressed result too.
 */
import { existsSync, readFileSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { isInToolchain, userFrame, whereText } from '../../source/stacks/symbolize.js';
import { KINDS, type Kind } from '../contract.js';
import { type Report, type ReportedFinding, unsuppressed } from './model.js';
import { shownPath, textBefore } from './text.js';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';
const ROOT = 'SRCROOT';

const RULES: Readonly<Record<Kind, string>> = {
  'out-of-bounds': 'An access lies outside its block, its segment or its variable.',
  'use-after-free': 'An access reaches a block that was freed.',
  uninitialized: 'A value that was never written decides a branch, forms an address or reaches the host.',
  'inactive-lane': 'A shuffle reads a lane that is inactive or lies outside the wave, and the value is used.',
  'data-race': 'Nothing orders two accesses to one place, and one of them writes.',
  'barrier-divergence': 'Part of a work-group misses a barrier.',
  deadlock: 'No wave can go on, and the host only waits.',
  'missing-wait': 'A register or shared memory is used before the wait for what writes it.',
  leak: 'A block is never freed.',
  'api-error': 'A launch or another call of HIP fails, and the program never reads the error.',
  'lost-atomic': 'The chip drops a float atomic on fine-grained memory.',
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
        region: {
          startLine: Math.max(position.line, 1),
          startColumn: before === undefined ? undefined : before.length + 1,
        },
      }
    : { artifactLocation: artifact(module), region: { startLine: 1 }, address: { relativeAddress: offset } };
  return {
    physicalLocation,
    logicalLocations: frame.function ? [{ fullyQualifiedName: frame.function, kind: 'function' }] : undefined,
  };
}

/** This is the nearest folder that has a `.git`, or else the current one. */
function checkoutRoot(folder = process.cwd()): string {
  if (existsSync(join(folder, '.git'))) return folder;
  return folder === dirname(folder) ? process.cwd() : checkoutRoot(dirname(folder));
}

/** If the finding's own frame lies outside the checkout, its caller or a related place stands for it. */
function shownFrame({ backtraces }: ReportedFinding, root: string): SymbolizedFrame | undefined {
  const isInside = (frame: SymbolizedFrame): boolean =>
    frame.position !== undefined &&
    !isInToolchain(frame) &&
    !relative(root, frame.position.file.path).startsWith('../');
  const own = backtraces.flatMap(({ stack }) => userFrame(stack) ?? []);
  return [...own.slice(0, 1), ...backtraces.flatMap(({ stack }) => stack)].find(isInside) ?? own[0];
}

function result(finding: ReportedFinding, root: string, program: string): object {
  const { kind, severity, id, count, backtraces, hints, command } = finding;
  const frame = shownFrame(finding, root);
  const ownFrame = userFrame(backtraces[0].stack);
  const isMoved = ownFrame !== undefined && frame !== ownFrame;
  const withFrames = backtraces.filter(({ stack }) => stack.length > 0);
  return {
    ruleId: kind,
    ruleIndex: KINDS.indexOf(kind),
    level: severity,
    message: message(
      [`${finding.message}.`, ...(isMoved ? [`It happens${whereText([ownFrame])}.`] : []), ...hints].join(' '),
    ),
    locations: [location(frame ?? { module: program, offset: 0 })],
    relatedLocations: withFrames
      .filter((backtrace) => isMoved || backtrace !== backtraces[0])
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
    properties: { command },
  };
}

export function sarifReport({ findings, shortfall, program }: Report): string {
  const { name, version } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
  const rules = KINDS.map((kind) => ({
    id: kind,
    shortDescription: { text: RULES[kind] },
    fullDescription: { text: RULES[kind] },
    help: { text: `${RULES[kind]} The result's \`command\` property opens it in the debugger.` },
  }));
  const root = checkoutRoot();
  const suppressed = findings.flatMap(({ id, kind, message, suppressedBy }) =>
    suppressedBy === undefined ? [] : [{ id, kind, message, rule: suppressedBy }],
  );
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
    results: unsuppressed(findings).map((finding) => result(finding, root, program)),
    properties: { suppressed },
  };
  return `${JSON.stringify({ $schema: SCHEMA, version: '2.1.0', runs: [run] }, undefined, 2)}\n`;
}
