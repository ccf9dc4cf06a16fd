import { chromium } from 'playwright-core';
import { findCommand } from '../../src/runtime/tools.ts';

export const PATIENCE = 60_000;

export function launchBrowser() {
  const executablePath = findCommand('chromium-headless-shell') ?? findCommand('chromium');
  return chromium.launch({ executablePath, args: ['--disable-gpu'] });
}

/** `troubles` collects the page's errors, and each request that leaves the lane view's own address. */
export async function openPage(browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 860 }, ...options });
  const page = await context.newPage();
  const troubles = [];
  page.setDefaultTimeout(PATIENCE);
  page.on('pageerror', (error) => troubles.push(error.stack));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && troubles.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || troubles.push(request.url()));
  await page.goto(url);
  return { page, troubles };
}
