import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { json, object, orders, project } from '../migrate/orders.mjs';

let browser;
beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  browser = await chromium.launch({ executablePath });
});
afterAll(() => browser?.close());

/** The report of a definition, open in Chromium. `troubles` gathers errors, and requests for anything but the page. */
async function open(spec) {
  const here = project({ 'api.json': spec });
  await here.run('report');
  const url = pathToFileURL(join(here.cwd, 'rpc2mcp-report.html')).href;
  const page = await browser.newPage({ offline: true });
  const troubles = [];
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('console', (message) => troubles.push(message.text()));
  page.on('request', (request) => request.url() === url || troubles.push(request.url()));
  await page.goto(url);
  return { page, troubles, texts: (selector) => page.locator(selector).allTextContents() };
}

test('a search leads to the nested input beside the flat tool, and to findings', async () => {
  const { page, troubles, texts } = await open(orders());
  await page.fill('#search', 'zipcode');
  expect(await texts('#list code')).toEqual(['create_order']);
  await page.hover('.flat code:text-is("customer_address_city")');
  expect(await texts('.tree .lit code')).toEqual(['city']);
  const [tree, flat] = await Promise.all(['.tree', '.flat'].map((side) => page.locator(side).boundingBox()));
  expect(flat.y).toBe(tree.y);
  expect(flat.x).toBeGreaterThan(tree.x + tree.width);

  await page.click('text=All findings');
  await page.click('summary:has-text("unconfirmed-destructive")');
  await page.click('.finding a');
  await page.waitForSelector('h2:text-is("delete_order")');
  expect(troubles).toEqual([]);
});

test("a definition's markup stays text", async () => {
  const markup = '</script><script>console.log(1)</script><!--<svg onload=console.log(2)>';
  const spec = orders();
  spec.info.title = markup;
  spec.paths = {
    '/a': {
      post: { summary: markup, requestBody: json(object({ [markup]: { type: 'string', description: markup } })) },
    },
  };
  const { page, troubles, texts } = await open(spec);
  expect(await texts('h1, .about')).toEqual([markup, markup]);
  expect(await texts('.tree code')).toEqual(['body', markup]);
  expect(await page.locator('svg').count()).toBe(0);
  expect(troubles).toEqual([]);
});

test('of two thousand tools, the page builds only those in view', async () => {
  const spec = orders();
  const { post } = spec.paths['/orders'];
  spec.paths = Object.fromEntries(
    Array.from({ length: 2000 }, (_, index) => [`/p${index}`, { post: { ...post, operationId: `op${index}` } }]),
  );
  const { page, texts } = await open(spec);
  expect(await texts('#count')).toEqual(['2,000 tools']);
  expect(await page.locator('*').count()).toBeLessThan(1500);
  await page.locator('#list li').last().scrollIntoViewIfNeeded();
  await page.locator('#list li').nth(150).waitFor({ state: 'attached' });
  await page.fill('#search', 'op1999');
  expect(await texts('h2')).toEqual(['op1999']);
});
