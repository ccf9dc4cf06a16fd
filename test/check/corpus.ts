// Builds the corpus, reads what its comments expect, and runs `wavebreak check` for a JSON report.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { buildHip } from '../support/toolchain.ts';

const FOLDER = fromRoot('test/check/corpus');
const MARK =
  /\/\/ (error|warning) ([a-z-]+)(?: at -O(\d))?(?: on (CDNA|RDNA))?(?: on ([\w,]+))?(?: in (\w+))?(?: with ([-+]\d+))?(?:: (.*))?$/;

const CHOSEN = process.env.CORPUS_TARGETS?.split(',');

/** A gfx9 and an RDNA target at each level: one under HIP 5, one under HIP 6. `CORPUS_TARGETS` tries others at both. */
const EXECUTABLES = CHOSEN?.flatMap((target) => [0, 2].map((level) => ({ targets: [target], level }))) ?? [
  { targets: ['gfx906', 'gfx1030'], level: 0 },
  { targets: ['gfx942', 'gfx1100'], level: 2 },
];

export const BUILDS = EXECUTABLES.flatMap((each) => each.targets.map((target) => ({ ...each, target })));

export function buildCorpus({ targets, level } = { targets: ['gfx906', 'gfx1030'], level: 0 }) {
  return buildHip('test/check/corpus/corpus.hip', { targets, level, flags: ['-Xarch_host', '-O0'] });
}

/** Each deadlock needs a process of its own, so the builds share them out. */
export function deadlocksOf(build) {
  const all = PLANTED.filter(({ alone }) => alone);
  return CHOSEN ? all : [all[BUILDS.indexOf(build) % all.length]];
}

/** Counts the cases that the corpus declares with these macros, so that a run cannot pass by skipping some. */
export function countCases(...macros) {
  const text = readdirSync(FOLDER).map((name) => readFileSync(join(FOLDER, name), 'utf8'));
  return text.join('').match(new RegExp(`^(${macros.join('|')})\\(`, 'gm')).length;
}

export const PLANTED = readdirSync(FOLDER).flatMap((name) =>
  readFileSync(join(FOLDER, name), 'utf8')
    .split('\n')
    .flatMap((text, index) => {
      const [, severity, kind, level, family, chips, alone, away, words = ''] = MARK.exec(text) ?? [];
      const [file, line] = [join(FOLDER, name), index + 1];
      const other = away === undefined ? undefined : line + Number(away);
      return kind
        ? [{ name: `${name}:${line}`, file, line, other, severity, kind, level, family, chips, alone, words }]
        : [];
    }),
);

/** A bug that names chips is one only on the targets whose names start so. */
export function isOn({ chips = '' }, target) {
  return chips.split(',').some((chip) => target.startsWith(chip));
}

export function isAt(finding, { kind, file, line, other }) {
  const isThere = ({ file: path, line: number }) =>
    path === file && (number === line || (kind === 'data-race' && number === other));
  return finding.kind === kind && isThere(finding.location);
}

export async function checkReport(args, options) {
  const folder = mkdtempSync(join(tmpdir(), 'check-'));
  try {
    const output = join(folder, 'report');
    const result = await wavebreak(['check', '--format', 'json', '--output', output, ...args], options);
    return { ...result, report: JSON.parse(readFileSync(output, 'utf8')) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
