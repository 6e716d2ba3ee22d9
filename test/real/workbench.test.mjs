import { join } from 'node:path';
import { expect, test } from 'vitest';
import { element, responseOf, schemaOf, sequence, wrapper, wsdlOf, xmlReply } from '../adapters/soap/support.mjs';
import { folderWith, ROOT } from '../support/cli.mjs';
import { startProvider } from '../support/dubbo-server.mjs';
import { resultFrame } from '../support/dubbo-wire.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { startDemoServices, startWorkbench } from '../support/workbench.mjs';
import { CARD, MAPPING, startShop, TOKEN } from '../ui/workbench/shop.mjs';
import { PHONE, withChromium } from './browser.mjs';

const open = withChromium();
const containing = (text) => [expect.stringContaining(text)];

async function openTool({ url }, name, options) {
  const { page, ...rest } = await open(`${url}#${name}`, options);
  const press = (label) => page.getByRole('button', { name: label, exact: true }).click();
  return {
    ...rest,
    page,
    press,
    fill: (label, text) => page.getByLabel(label, { exact: true }).fill(text),
    sendAndConfirm: () => press('Send').then(() => press('Yes, send it')),
    json: (card) => rest.soon(async () => JSON.parse(await page.innerText(`.${card} .code`))),
  };
}

test('a whole round: try a tool, pick fields, save their select, make a mistake, rename it and try again', async () => {
  const shop = await startShop();
  const { page, texts, fill, press, json } = await openTool(shop, 'list_orders');
  await texts('.lacking').toEqual(containing('email: is required'));
  await fill('email', 'ada');
  await texts('.line').toEqual([`GET ${shop.target}/orders?email=ada`]);
  expect(shop.requests).toEqual([]);
  await page.keyboard.press('Control+Enter');
  await json('result').toMatchObject({ data: [{ id: 'O1', card: '[redacted]' }] });
  await json('reply').toMatchObject({ data: [{ id: 'O1', card: '[redacted]' }] });
  expect(await page.content()).not.toMatch(new RegExp(`${CARD}|${TOKEN}`));

  await page.check('.picker label:has(code:text-is("status")) input');
  const picked = (await page.innerText('.picked pre')).replace(/^/gm, '    ');
  const entry = `${MAPPING}  list_orders:\n    operation: listOrders\n${picked}\n`;
  shop.save('mapping.yaml', entry);
  await texts('.changes ins').toContain('data[].{status: status}');
  await texts('.outdated').toHaveLength(1);

  shop.save('mapping.yaml', `${entry}    descripton: Oops.\n`);
  await texts('.mistake .where').toEqual(containing(`mapping.yaml:${entry.split('\n').length}`));
  await press('Send');
  await json('result').toEqual([{ status: 'paid' }]);
  await texts('.outdated').toEqual([]);
  const [replyTokens, resultTokens] = (await page.locator('.tokens').allTextContents()).map(Number.parseFloat);
  expect(resultTokens).toBeLessThan(replyTokens);

  shop.save('mapping.yaml', entry.replace('list_orders:', 'orders_of:'));
  await texts('h2, .mistake').toEqual(['orders_of']);
  await press('JSON');
  expect(JSON.parse(await page.inputValue('.arguments textarea'))).toEqual({ email: 'ada' });
  await fill('Arguments as JSON', '{"email": "bob"}');
  await press('Send');
  await expect.poll(() => shop.requests.at(-1).url, { timeout: 30_000 }).toBe('/orders?email=bob');
});

test("a finding's lines end it once they are saved", async () => {
  const shop = await startShop();
  const { page, texts } = await openTool(shop, 'drop_order');
  const finding = '.finding:has(a:text-is("unconfirmed-destructive"))';
  await page.click(`${finding} summary`);
  shop.save('mapping.yaml', MAPPING + (await page.innerText(`${finding} pre`)).replace('tools:\n', ''));
  await texts('.title .tag').toContain('asks first');
  await texts(finding).toEqual([]);
});

test('a write needs a second, deliberate press, which a double click or a repeated Enter is not', async () => {
  const shop = await startShop();
  const { page, texts, fill, press, json } = await openTool(shop, 'drop_order');
  await fill('id', 'O1');
  await page.getByRole('button', { name: 'Send', exact: true }).dblclick();
  await page.click('#question');
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'Send', exact: true }).press('Enter');
  await texts('.question :focus').toEqual(["Don't send"]);
  await page.keyboard.press('Enter');
  await texts('.sending :focus').toEqual(['Send']);
  expect(shop.requests).toEqual([]);
  await page.keyboard.press('Enter');
  await press('Yes, send it');
  await json('result').toEqual({ done: true });
  expect(shop.requests).toHaveLength(1);
});

test('Cancel ends the request to the service', async () => {
  const shop = await startShop();
  const { texts, soon, press } = await openTool(shop, 'await_stock');
  await press('Send');
  await soon(() => shop.requests.length).toBe(1);
  await press('Cancel');
  await texts('.result .tag').toEqual(['cancelled']);
  await soon(() => shop.requests[0].aborted).toBe(true);
});

test('a tool with steps is shown and run step by step, on a phone too', async () => {
  const shop = await startShop();
  const { page, texts, fill, sendAndConfirm, json } = await openTool(shop, 'refund_last', PHONE);
  await fill('email', 'ada');
  await texts('.wire-request .step').toEqual(['Step find', ...containing('refund, if'), ...containing('notify, for')]);
  await sendAndConfirm();
  await json('result').toEqual([{ done: true }, { done: true }]);
  await page.selectOption('.reply select', { label: '2 of 4: refund' });
  await json('reply').toEqual({ id: 'R1', source: '[redacted]' });
  await page.check('.picker label:has-text("R1") input');
  await texts('.picked pre').toEqual(containing('steps.refund.{id: id}'));
  expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);

  await page.click('.tabs >> text=Mapping');
  await texts('.requests h3').toEqual(['Step find', 'Step refund', 'Step notify']);
  await texts('.tree .sent').toEqual(['1', 'from steps.find.card', 'from item']);
  await page.hover('.flat code:text-is("reason")');
  await texts('.tree .lit code').toEqual(['reason']);
  await page.goBack();
  await json('result').toEqual([{ done: true }, { done: true }]);
});

test("the demo's positional body is filled from a form, and a stream's progress shows while it runs", async () => {
  const env = await startDemoServices();
  const bench = await startWorkbench(['-c', join(ROOT, 'examples/demo/rpc2mcp.yaml')], { env });
  const { page, texts, soon, fill, press, sendAndConfirm, json } = await openTool(bench, 'place_order');
  for (const [label, text] of Object.entries({ customer: 'Ada', phone: '555', city: 'Oslo' })) await fill(label, text);
  await press('Add to items');
  await fill('sku', 'TEA');
  await fill('qty', '2');
  await json('request').toMatchObject([{ appCode: 'ASSISTANT' }, { lines: [{ item: { skuCode: 'TEA' }, num: 2 }] }]);
  await sendAndConfirm();
  await json('result').toMatchObject({ status: 'placed' });

  await page.click('#list code:has-text("count_stock")');
  await fill('sku', 'TEA');
  // A poll could miss an update, so the page keeps each one that it shows.
  await page.locator('.sending output').evaluate((output) => {
    window.said = [];
    const options = { subtree: true, childList: true, characterData: true };
    new MutationObserver(() => window.said.push(output.textContent)).observe(output, options);
  });
  await press('Send');
  await json('result').toMatchObject({ shelves: 8 });
  await soon(() => page.evaluate(() => window.said.join())).toMatch(/\d of 8 · Shelf/);
  await texts('.reply .tag').toEqual(['OK']);
});

test('a Dubbo call', async () => {
  const provider = await startProvider(() => resultFrame({ class: 'Result', success: true, data: 7 }));
  const env = { DUBBO_TARGET: `dubbo://127.0.0.1:${provider.port}` };
  const bench = await startWorkbench(['-c', join(ROOT, 'examples/dubbo-jar/rpc2mcp.yaml')], { env });
  const { page, texts, fill, sendAndConfirm, json } = await openTool(bench, 'reserve_stock');
  await fill('sku', 'TEA');
  await fill('quantity', '2');
  await texts('.wire-text').toEqual([expect.stringMatching(/com\.acme\.stock\.StockService.*"assistant"/s)]);
  await sendAndConfirm();
  await json('reply').toEqual({ success: true, data: 7 });
  await json('result').toBe(7);
  await page.click('.tabs >> text=Mapping');
  await texts('.tree .row:has(code:text-is("channel")) .sent').toEqual(['"assistant"']);
});

test('a SOAP call, with its password masked', async () => {
  const { url: target, requests } = await startUpstream(() => xmlReply(responseOf('<id>7</id><state>new</state>')));
  const types =
    wrapper('run', sequence(element('sku'))) + wrapper('runResponse', sequence(element('id', 'int'), element('state')));
  const auth = { usernameToken: { user: 'ada', password: 'password-of-ada' } };
  const cwd = folderWith({
    'api.wsdl': wsdlOf(schemaOf(types)),
    'rpc2mcp.yaml': { services: { erp: { spec: 'api.wsdl', target, auth, prefix: '' } } },
  });
  const { page, texts, fill, sendAndConfirm, json } = await openTool(await startWorkbench([], { cwd }), 'run');
  await fill('sku', 'a<b');
  await texts('.request .code').toEqual([expect.stringMatching(/\n +<(\w+:)?sku>a&lt;b</)]);
  await sendAndConfirm();
  await json('result').toEqual({ id: 7, state: 'new' });
  expect(requests[0].text).toContain('password-of-ada');
  expect(await page.content()).not.toContain('password-of-ada');
});
