import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

export const PHONE = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };

/** Starts Chromium for a file's tests, and gives the means to open a page in it. */
export function withChromium() {
  let browser;
  beforeAll(async () => {
    const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());

  /** A test fails on any error in the page, and on any request that goes elsewhere than `homes`. */
  return async (url, options, homes = [url.replace(/[?#].*/, '')]) => {
    const page = await browser.newPage(options);
    const troubles = [];
    page.on('pageerror', (error) => troubles.push(error.message));
    page.on('console', (message) => troubles.push(message.text()));
    page.on(
      'request',
      (request) => homes.some((home) => request.url().startsWith(home)) || troubles.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(troubles).toEqual([]);
    });
    await page.goto(url);
    const soon = (read) => expect.poll(read, { timeout: 30_000 });
    return { page, soon, texts: (selector) => soon(() => page.locator(selector).allTextContents()) };
  };
}
