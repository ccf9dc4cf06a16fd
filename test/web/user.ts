// Drives the page as its user does.
import assert from 'node:assert/strict';
import { after } from 'node:test';
import { launchBrowser, openPage, PATIENCE } from './browser.ts';
import { startSession } from './session.ts';

const browser = await launchBrowser();
after(() => browser.close());

/** `sees` waits until the texts of all that a selector finds are these, or match when they are joined by `|`. */
export async function inBrowser(args, body, options) {
  const session = await startSession(args);
  try {
    const { page, troubles } = await openPage(browser, session.url, options);
    const sees = async (selector, expected) => {
      const texts = async () => (await page.locator(selector).allTextContents()).join('|');
      const matches = (text) => (typeof expected === 'string' ? text === expected : expected.test(text));
      for (const end = Date.now() + PATIENCE; !matches(await texts()); await page.waitForTimeout(50)) {
        assert.ok(Date.now() < end, `${selector} shows "${await texts()}", not ${expected}\n${troubles}`);
      }
    };
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const enter = async (key, text) => {
      await press(key);
      await page.keyboard.insertText(text);
      await press('Enter', 'Escape');
    };
    await body({ ...session, page, sees, press, enter });
    assert.deepEqual(troubles, []);
    await page.context().close();
  } finally {
    session.child.kill();
    await session.ended;
  }
}

export const line = (number) => `#source [data-line="${number}"]`;
export const cell = (panel, row, column) => `${panel} [data-row="${row}"][data-column="${column}"]`;
