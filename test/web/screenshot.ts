// Takes the picture for the docs: `npx tsx test/web/screenshot.ts`, after a build.
import { fromRoot } from '../support/paths.ts';
import { buildHip } from '../support/toolchain.ts';
import { launchBrowser, openPage } from './browser.ts';
import { startSession } from './session.ts';

const browser = await launchBrowser();
const { url, type, heard } = await startSession([await buildHip('examples/softmax.hip')]);
const { page } = await openPage(browser, url, { colorScheme: 'dark', viewport: { width: 1400, height: 820 } });
type('record\nbreak softmax.hip:24 if blockIdx.x == 45 && half == 32\nrun');
await heard(/hit Breakpoint/);
await page.locator('#variables .item', { hasText: 'out' }).click();
await page.getByRole('button', { name: 'Heat map' }).click();
await page.getByRole('button', { name: '1 NaN' }).waitFor();
await page.mouse.move(0, 0);
await page.screenshot({ path: fromRoot('docs/lane-view.png') });
await browser.close();
type('quit');
