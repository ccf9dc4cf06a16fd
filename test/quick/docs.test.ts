import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { test } from 'node:test';
import { dataCommands } from '../../src/commands/data/index.ts';
import { SESSION_COMMANDS } from '../../src/commands/groups/index.ts';
import { commandReference } from '../../src/commands/reference.ts';
import { fromRoot } from '../support/paths.ts';

const PAGES = ['README.md', 'CHANGELOG.md', ...readdirSync(fromRoot('docs')).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith('.md'))
  .map((page) => fromRoot(page));

function anchorsOf(page) {
  const headings = Array.from(readFileSync(page, 'utf8').matchAll(/^#+ (.*)/gm), ([, title]) => title);
  return headings.map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('docs/commands.md is what the command table gives', () => {
  const reference = commandReference([...SESSION_COMMANDS, ...dataCommands().commands]);
  if (process.env.UPDATE_TRANSCRIPTS) writeFileSync(fromRoot('docs/commands.md'), reference);
  assert.equal(readFileSync(fromRoot('docs/commands.md'), 'utf8'), reference);
});

test('every link leads to a file and a heading that exist', () => {
  const links = PAGES.flatMap((page) =>
    Array.from(readFileSync(page, 'utf8').matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g), ([link, file, anchor]) => {
      const target = file ? resolve(dirname(page), file) : page;
      return { page, link, works: existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) };
    }),
  );
  assert.ok(links.length > 50);
  assert.deepEqual(
    links.filter(({ works }) => !works),
    [],
  );
});

test("every source file and folder that the contributors' pages name exists", () => {
  const text = ['architecture', 'device'].map((name) => readFileSync(fromRoot(`docs/${name}.md`), 'utf8')).join('');
  const paths = Array.from(text.matchAll(/`([a-z]+\/[\w/.-]*)`/g), ([, path]) => path);
  assert.ok(paths.length > 50);
  assert.deepEqual(
    paths.filter((path) => !existsSync(fromRoot(path)) && !existsSync(fromRoot('src', path))),
    [],
  );
});
