// The program was built in a folder that is gone, as after a build in a container.
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { withEditor } from '../editors/dap-client.ts';
import { lineOf, SOURCE } from '../editors/programs.ts';
import { buildHip } from '../support/toolchain.ts';
import { withDebugger } from '../support/transcript.ts';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'moved-')));
after(() => rmSync(folder, { recursive: true }));
const [built, moved] = [join(folder, 'built'), join(folder, 'my café')];
mkdirSync(built);
copyFileSync(SOURCE, join(built, 'tour.hip'));
const program = await buildHip(join(built, 'tour.hip'));
renameSync(built, moved);

for (const command of [`directory "${moved}"`, `set substitute-path ${built} "${moved}"`]) {
  test(`${command.split(/ ["/]/)[0]} finds the source of both sides`, async () => {
    await withDebugger(['--args', program, 'mirror'], async ({ send }) => {
      for (const comment of ['even', 'prints']) await send(`tbreak tour.hip:${lineOf(comment)}`);
      assert.match(await send('run'), /tour\.hip: No such file/);
      await send(command);
      assert.match(await send('frame'), /next = id \/ 2; \/\/ even/);
      assert.match(await send('continue'), /results\[0\]\); \/\/ prints/);
    });
    await withEditor(async (editor) => {
      const path = join(moved, 'tour.hip');
      const lines = ['even', 'prints'].map((comment) => ({ line: lineOf(comment), hitCondition: '==1' }));
      const settings = { program, args: ['mirror'], commands: [command] };
      const onDevice = await editor.begin(settings, () => editor.breakAt(path, ...lines));
      const onHost = await editor.move('continue');
      assert.deepEqual(
        [onDevice, onHost].map(({ line, frames }) => [line, frames[0].source.path]),
        lines.map(({ line }) => [line, path]),
      );
    });
  });
}
