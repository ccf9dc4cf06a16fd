// The VS Code extension: packed by vsce, and its commands run against the real adapter. VS Code itself is a mock.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { Command } from 'commander';
import { addSessionOptions } from '../../dist/cli/debug-command.js';
import { fromRoot } from '../support/paths.ts';
import { withEditor } from './dap-client.ts';
import { ARMS_SOURCE } from './programs.ts';

const inExtension = (path) => fromRoot('editors/vscode', path);
const { contributes, main } = JSON.parse(readFileSync(inExtension('package.json'), 'utf8'));

rmSync(inExtension('dist'), { recursive: true, force: true });
execFileSync('npm', ['run', 'vsix'], { cwd: fromRoot() });

test('the .vsix holds the extension', () => {
  const archive = readFileSync(inExtension('dist/wavebreak.vsix'));
  for (const name of ['extension.vsixmanifest', 'extension/package.json', `extension/${main}`])
    assert(archive.includes(name), name);
});

test('launch.json knows each option of a session', () => {
  const { launch, attach } = contributes.debuggers[0].configurationAttributes;
  const names = addSessionOptions(new Command()).options.map((option) => option.attributeName());
  assert.deepEqual(
    names.filter((name) => !(name in launch.properties || name in attach.properties)),
    ['jobs'],
  );
});

test("it launches the manual's kernel, and its commands move the focus", async () => {
  const { configurations } = JSON.parse(/```json(.*?)```/s.exec(readFileSync(fromRoot('docs/editors.md'), 'utf8'))[1]);
  const registered = {};
  const register = (name, thing) => Object.assign(registered, typeof thing === 'function' ? { [name]: thing } : thing);
  const vscode = {
    DebugAdapterExecutable: class {
      constructor(command, args) {
        this.child = spawn(process.execPath, [command, ...args], { timeout: 180_000 });
      }
    },
    workspace: { getConfiguration: () => ({ get: () => fromRoot('dist/cli/main.js') }) },
    commands: { registerCommand: register },
    debug: new Proxy({}, { get: (own, name) => (name.startsWith('register') ? register : own[name]) }),
    window: {
      showQuickPick: async (items) =>
        items.find(({ description }) => /^thread \(3,0,0\), waiting at \S*arms\.cl:\d+$/.test(description)),
      showInputBox: async () => '0 20',
    },
  };
  const exports = {};
  runInNewContext(readFileSync(inExtension(main), 'utf8'), { exports, require: () => vscode });
  exports.activate({ subscriptions: [] });
  await withEditor(async (editor) => {
    vscode.debug.activeDebugSession = {
      type: 'wavebreak',
      customRequest: (command, args) => editor.ask(command, args),
    };
    const settings = registered.resolveDebugConfiguration({ uri: { fsPath: fromRoot() } }, configurations[1]);
    await editor.begin(settings, () => editor.breakAt(ARMS_SOURCE, { line: 12 }));
    await editor.move('continue');
    const ids = [];
    for (const { command } of contributes.commands) {
      await registered[command]();
      await editor.halt();
      ids.push(await editor.valueOf('id'));
    }
    assert.deepEqual(ids, ['3', '20']);
  }, registered.createDebugAdapterDescriptor().child);
});
