import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { json, object, orders, project } from '../commands/orders.mjs';
import { ROOT } from '../support/cli.mjs';
import { PHONE, withChromium } from './browser.mjs';

const open = withChromium();
const MARKED = '#list [aria-current] code';

async function reportOf(files, flags = '') {
  const here = project(files);
  expect(await here.run(`report ${flags}`.trim())).toMatchObject({ code: 0 });
  return pathToFileURL(join(here.cwd, 'rpc2mcp-report.html')).href;
}

/** A definition with `count` tools, op0 and so on, which all have findings. */
function many(count) {
  const spec = orders();
  const { post } = spec.paths['/orders'];
  const route = (_, index) => [`/p${index}`, { post: { ...post, operationId: `op${index}` } }];
  return { 'api.json': { ...spec, paths: Object.fromEntries(Array.from({ length: count }, route)) } };
}

const scrollTop = (page, selector) => page.locator(selector).evaluate((pane) => pane.scrollTop);
const scrollTo = (page, selector, top) =>
  page.locator(selector).evaluate((pane, to) => {
    pane.scrollTop = to;
    return new Promise((done) => pane.addEventListener('scroll', () => done()));
  }, top);

test('a mapped body is a tree in which an argument lights its field', async () => {
  const url = await reportOf({}, `-c ${join(ROOT, 'examples/demo/rpc2mcp.yaml')}`);
  const { page, texts } = await open(`${url}#place_order`, { offline: true });
  await texts('.tree .row:has(code:text-is("appCode")) :is(.sent, .tag)').toEqual(['"ASSISTANT"', 'fixed']);
  await texts('.tree .codec').toContain('standard → 1, express → 2');
  await texts('.flat .row:has(code:text-is("shipping")) samp').toEqual(['"standard"', '"express"', '"standard"']);
  await page.hover('.flat code:text-is("items[].sku")');
  await texts('.tree .lit code').toEqual(['skuCode']);
  for (const [name, title] of [
    ['count_stock', 'Reads a stream'],
    ['export_orders', 'Waits'],
    ['cancel_order', 'Asks first'],
  ]) {
    await page.click(`#list code:has-text("${name}")`);
    await texts('.conduct h3').toContain(title);
  }
});

test('an argument for one position of a list lights its field', async () => {
  const mapping = 'tools:\n  place: { operation: createOrder, args: { sku: "body.lines[0].product.sku" } }';
  const { page, texts } = await open(`${await reportOf({ 'mapping.yaml': mapping })}#place`);
  await page.hover('.flat code:text-is("sku")');
  await texts('.tree .lit code').toEqual(['sku']);
});

test('of a hundred fields, those that are sent stand alone, and advice keeps its backticks', async () => {
  const spec = orders();
  const fields = Array.from({ length: 104 }, (_, at) => [`f${at}`, { type: 'string' }]);
  spec.components.schemas.Order = object(Object.fromEntries(fields));
  const mapping = 'tools:\n  place: { operation: createOrder, rest: drop, args: { a: body.f50, b: body.f103 } }';
  const { page, texts } = await open(`${await reportOf({ 'api.json': spec, 'mapping.yaml': mapping })}#place`);
  await texts('.tree code:visible').toEqual(['body', 'f50', 'f103']);
  await texts('.not-offered summary').toEqual(['102 fields that are not offered']);
  await page.click('#list code:has-text("delete_order")');
  await texts('.finding .soft code').toContain('`confirm: true`');
});

test('a search shows its results whatever was open, and its address opens the same in a new tab', async () => {
  const { page, texts } = await open(`${await reportOf({})}#get_order`);
  await page.fill('#search', 'zipcode');
  await texts('#list code, h2').toEqual(['create_order', 'create_order']);
  await page.fill('#search', 'order');
  await texts('h2').toEqual(['get_order']);
  await page.fill('#search', 'no such thing');
  await texts('h2').toEqual(['Nothing matches']);
  await page.fill('#search', 'listOrders');
  await texts('h2').toEqual(['list_orders']);

  const tab = await open(page.url());
  await tab.texts(`${MARKED}, h2`).toEqual(['list_orders', 'list_orders']);
  expect(await tab.page.inputValue('#search')).toBe('listOrders');
  await page.goBack();
  await texts('h2').toEqual(['get_order']);
});

test('a link to a mistyped or renamed tool says so, with near names', async () => {
  const url = await reportOf({ 'mapping.yaml': 'tools:\n  buy: { operation: createOrder }' });
  const { page, texts } = await open(`${url}#delete_ordr`);
  await texts(`${MARKED}, h2`).toEqual(['There is no tool delete_ordr']);
  await texts('.near li:first-child a').toEqual(['delete_order']);
  await page.goto(`${url}#create_order`);
  await page.click('.near li:first-child a');
  await texts('h2').toEqual(['buy']);
});

test('Back brings the same filters, groups and positions, from a tool and from another page', async () => {
  const url = await reportOf(many(200));
  const { page, texts, soon } = await open(url);
  await page.selectOption('#order', 'tokens');
  await page.fill('#search', 'op1');
  await page.click('.top >> text=Findings');
  await page.click('summary:has-text("folded-argument")');
  await scrollTo(page, '.list', 900);
  await scrollTo(page, 'main', 500);
  const state = async () => [
    await page.inputValue('#search'),
    await page.inputValue('#order'),
    await page.textContent('#count'),
    await page.locator('.group[open] > summary code').allTextContents(),
    await scrollTop(page, '.list'),
    await scrollTop(page, 'main'),
  ];
  const before = ['op1', 'tokens', '111 tools', ['folded-argument'], 900, 500];

  await page.locator('.finding a').nth(6).click();
  await texts('h2').toEqual([expect.stringMatching(/^op\d+$/)]);
  await page.goBack();
  await soon(state).toEqual(before);
  await page.goto('about:blank');
  await page.goBack();
  await soon(state).toEqual(before);
});

test('the keyboard goes from the search through the list to the details, one step each', async () => {
  const { page, texts, soon } = await open(await reportOf(many(200)));
  const focused = () => soon(() => page.evaluate(() => document.activeElement.closest('[id], main').id || 'main'));
  await texts('h2').toEqual(['Overview']);
  await page.keyboard.press('/');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('End');
  await texts(`${MARKED}:is(:focus *), h2`).toEqual(['op99', 'op99']);
  await page.keyboard.press('Home');
  await texts('h2').toEqual(['op0']);
  await page.keyboard.press('Tab');
  await focused().toBe('main');
  await page.keyboard.press('Escape');
  await page.keyboard.press('ArrowDown');
  await texts(`${MARKED}:is(:focus *)`).toEqual(['op1']);
  await page.keyboard.press('Enter');
  await focused().toBe('view-title');
  await texts('h2').toEqual(['op1']);
});

test('Back from a tool that the arrows reached brings the filtered list, and a name may have its words turned', async () => {
  const { page, texts } = await open(await reportOf({}));
  await page.fill('#search', 'order_e');
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await texts('h2:focus').toHaveLength(1);
  await page.goBack();
  expect(await page.inputValue('#search')).toBe('order_e');
  await page.fill('#search', 'order_delete');
  await texts('#list code').toEqual(['delete_order']);
});

test('at 375 px the keys move in the list, and bring it back from the details', async () => {
  const { page, texts } = await open(await reportOf(many(20)), { viewport: { width: 375, height: 700 } });
  const focused = '#list a:focus:visible code';
  await page.fill('#search', 'op1');
  for (const key of ['ArrowDown', 'ArrowDown']) await page.keyboard.press(key);
  await texts(focused).toEqual(['op10']);
  await page.keyboard.press('Enter');
  await texts('h2:visible').toEqual(['op10']);
  await page.keyboard.press('Escape');
  await texts(focused).toEqual(['op10']);
  await page.keyboard.press('Enter');
  await texts('h2:visible').toEqual(['op10']);
  await page.keyboard.press('/');
  await texts('#search:focus:visible').toHaveLength(1);
});

test('findings add up, filter by rule, and give their fix', async () => {
  const { page, texts } = await open(`${await reportOf({})}#-findings`);
  const sum = async (selector) =>
    (await page.locator(selector).allTextContents()).reduce((total, text) => total + Number.parseInt(text, 10), 0);
  await texts('h2').toEqual(['Findings']);
  const total = await sum('.top .count');
  expect(total).toBeGreaterThan(3);
  const parts = ['.group > summary .tag', '.segments a:not(:first-child)', '#list .count'];
  expect(await Promise.all(parts.map(sum))).toEqual([total, total, total]);

  await page.selectOption('#rule', 'unconfirmed-destructive');
  await texts('.finding a, .place').toEqual(['delete_order', 'api.json']);
  await page.click('.fix summary');
  expect(await page.innerText('.snippet pre')).toContain('confirm: true');
});

test('a long name is whole, on a phone too, where one pane shows at a time', async () => {
  const name = 'list_every_order_of_a_customer_that_waits_for_stock';
  const url = await reportOf({ 'mapping.yaml': `tools:\n  ${name}: { operation: listOrders }` });
  const { page, texts } = await open(url, PHONE);
  const overflowing = () =>
    page
      .locator('html, main, #list code')
      .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).length);
  await texts('#list code').toContain(name);
  await page.tap(`#list a:has-text("${name}")`);
  await texts('h2:visible, #search:visible').toEqual([name]);
  expect(await overflowing()).toBe(0);
  await page.goBack();
  await texts('h2:visible, #count:visible').toEqual(['4 tools']);
});

test("a definition's markup stays text", async () => {
  const markup = '</script><script>console.log(1)</script><!--<svg onload=console.log(2)>';
  const spec = orders();
  spec.info.title = markup;
  const body = json(object({ [markup]: { type: 'string', description: markup } }));
  spec.paths = { '/a': { post: { operationId: 'a', summary: markup, requestBody: body } } };
  const { page, texts } = await open(`${await reportOf({ 'api.json': spec })}#a`);
  await texts('h1, .about').toEqual([markup, markup]);
  await texts('.tree code').toEqual(['body', markup]);
  expect(await page.locator('svg').count()).toBe(0);
});

test('of two thousand tools, the page builds only those in view, and finds the one that a link names', async () => {
  const { page, texts, soon } = await open(`${await reportOf(many(2000))}#op1999`);
  await texts('#count').toEqual(['2,000 tools']);
  await texts('.flat code').toContain('customer_name');
  expect(await page.locator('*').count()).toBeLessThan(1000);
  const isInView = async () => {
    const { y } = await page.locator(MARKED).boundingBox();
    return y > 0 && y < page.viewportSize().height;
  };
  await soon(isInView).toBe(true);
});
