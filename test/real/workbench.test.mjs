import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  element,
  envelope,
  responseOf,
  SOAP_11,
  schemaOf,
  sequence,
  wrapper,
  wsdlOf,
  xmlReply,
} from '../adapters/soap/support.mjs';
import { folderWith, ROOT } from '../support/cli.mjs';
import { startProvider } from '../support/dubbo-server.mjs';
import { resultFrame, statusFrame } from '../support/dubbo-wire.mjs';
import { object, openApi, string } from '../support/spec.mjs';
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
    apply: (within = '.picker') => page.click(`${within} .apply button`).then(() => press('Yes, write it')),
    sendAndConfirm: () => press('Send').then(() => press('Yes, send it')),
    json: (card) => rest.soon(async () => JSON.parse(await page.innerText(`.${card} .code`))),
  };
}

test('a whole round: try a tool, pick fields, apply their view, make a mistake, rename it and try again', async () => {
  const shop = await startShop();
  const { page, texts, fill, press, apply, json } = await openTool(shop, 'list_orders');
  await texts('.lacking').toEqual(containing('email: is required'));
  await fill('email', 'ada');
  await texts('.line').toEqual([`GET ${shop.target}/orders?email=ada`]);
  expect(shop.requests).toEqual([]);
  await page.keyboard.press('Enter');
  await json('result').toMatchObject({ data: [{ id: 'O1', card: '[redacted]' }] });
  await json('reply').toMatchObject({ data: [{ id: 'O1', card: '[redacted]' }] });
  expect(await page.content()).not.toMatch(new RegExp(`${CARD}|${TOKEN}`));

  await page.check('.picker label:has(code:text-is("status")) input');
  await apply();
  await texts('.changes ins').toContain('data[].{status: status}');
  const entry = shop.read('mapping.yaml');
  await texts('.outdated').toHaveLength(1);

  shop.save('mapping.yaml', `${entry}    descripton: Oops.\n`);
  await texts('.mistake .where').toEqual(containing(`mapping.yaml:${entry.split('\n').length}`));
  await press('Send');
  await json('result').toEqual([{ status: 'paid' }]);
  await texts('.outdated').toEqual([]);
  const [resultTokens, replyTokens] = (await page.locator('.tokens').allTextContents()).map(Number.parseFloat);
  expect(resultTokens).toBeLessThan(replyTokens);

  shop.save('mapping.yaml', `${entry.replace('list_orders:', 'orders_of:')}    args: { buyer: query.email }\n`);
  await texts('h2, .mistake').toEqual(['orders_of']);
  await texts('.field label').toEqual(['buyer', 'limit', 'result_select']);
  await press('JSON');
  expect(JSON.parse(await page.inputValue('.arguments textarea'))).toEqual({ buyer: 'ada' });
  await fill('Arguments as JSON', '{"buyer": "bob"}');
  await press('Send');
  await expect.poll(() => shop.requests.at(-1).url, { timeout: 30_000 }).toBe('/orders?email=bob');
});

test("a finding's fix is applied, with the words that it leaves to a person", async () => {
  const shop = await startShop();
  const { page, texts, fill, press } = await openTool(shop, 'drop_order');
  const finding = '.finding:has(a:text-is("undescribed-argument"))';
  await page.click(`${finding} summary`);
  await fill('Description of id', 'From list_orders.');
  await press('Apply…');
  await texts('.diff ins').toEqual(containing('description: From list_orders.'));
  expect(shop.read('mapping.yaml')).toBe(MAPPING);
  await press('Yes, write it');
  await texts(finding).toEqual([]);
  await texts('.field p').toContain('From list_orders.');
});

test('typed values and ticks outlast a reload of the page, and the caller has a select', async () => {
  const { page, texts, fill, press, json } = await openTool(await startShop(), 'list_orders');
  await fill('email', 'ada');
  await press('Send');
  await page.check('.picker label:has(code:text-is("status")) input');
  await page.reload();
  await fill('result_select', 'data[0].id');
  expect(await page.getByLabel('email', { exact: true }).inputValue()).toBe('ada');
  await press('Send');
  await texts('.result > .code').toEqual(containing('O1'));
  await json('reply').toMatchObject({ data: [{ status: 'paid' }] });
  await texts('.picker label:has(:checked) code').toEqual(['status']);
});

test('a step that did not run is marked', async () => {
  const shop = await startShop({ 'mapping.yaml': MAPPING.replace("'paid'", "'open'") });
  const { texts, fill, sendAndConfirm } = await openTool(shop, 'refund_last');
  await fill('email', 'ada');
  await sendAndConfirm();
  await texts('.exchange.skipped').toEqual(['Step refund skipped']);
});

test('Learn shows its plan, then each proposal with its evidence, and applies one', async () => {
  const shop = await startShop({}, () => ({ json: { count: 7, updated_at: 1_700_000_000 } }));
  const { texts, press, apply } = await openTool(shop, 'await_stock?tab=learn');
  await press('Learn');
  await texts('.asked').toEqual(containing('await_stock'));
  expect(shop.requests).toEqual([]);
  await press('Yes, read');
  await texts('.proposal h3').toContain('Proposal: dates');
  await apply('.proposal:has-text("Proposal: dates")');
  await texts('.changes ins').toContain('date epoch-seconds');
});

const SECRET = 'not-for-the-page';

test.each([
  ['bearer', () => ({ bearer: SECRET }), 'auth.bearer'],
  ['basic', () => ({ basic: { user: 'ada', password: SECRET } }), 'auth.basic'],
  ['apiKey', () => ({ apiKey: { value: SECRET, query: 'key' } }), 'auth.apiKey'],
  ['oauth2', (url) => ({ oauth2: { tokenUrl: `${url}/token`, clientId: 'app', clientSecret: SECRET } }), 'token'],
  [
    'login',
    () => ({
      login: {
        operation: 'signIn',
        with: { 'body.password': SECRET },
        set: { 'header.X-Session': { from: 'reply.id' } },
      },
    }),
    'login',
  ],
  [
    'aws',
    () => ({ aws: { region: 'eu-west-1', service: 'execute-api', accessKeyId: 'KEY', secretAccessKey: SECRET } }),
    'auth.aws',
  ],
  [
    'exchange',
    (url) => ({
      exchange: { tokenUrl: `${url}/token`, clientId: 'app', clientSecret: SECRET, subjectToken: 'of-ada' },
    }),
    'auth.exchange',
  ],
])('a refused %s credential is told, and stays masked where the service quotes it', async (_kind, authAt, told) => {
  const { url: target } = await startUpstream(() => ({ status: 401, json: { error: `${SECRET} is wrong` } }));
  const operations = { stock: { route: 'GET /stock' }, signIn: { body: object({ password: string }) } };
  const cwd = folderWith({
    'api.json': openApi(operations),
    'rpc2mcp.yaml': { services: { shop: { spec: 'api.json', target, auth: authAt(target), prefix: '' } } },
  });
  const { page, texts, press } = await openTool(await startWorkbench([], { cwd }), 'stock');
  await press('Send');
  await texts('.result > .code').toEqual(containing(told));
  expect(await page.content()).not.toMatch(new RegExp(`${SECRET}|${btoa(`ada:${SECRET}`)}`));
});

test('a sign-in has a link, and is asked for again once the service refuses its token', async () => {
  const { url: target, requests } = await startUpstream(({ url }) => {
    const { pathname, searchParams } = new URL(url, target);
    if (pathname === '/token') return { json: { access_token: SECRET, token_type: 'Bearer' } };
    if (pathname !== '/authorize') return { status: 401, json: { error: `${SECRET} is wrong` } };
    const location = `${searchParams.get('redirect_uri')}?code=c&state=${searchParams.get('state')}`;
    return { status: 302, headers: { location } };
  });
  const signIn = { authorizationUrl: `${target}/authorize`, tokenUrl: `${target}/token`, clientId: 'app' };
  const cwd = folderWith({
    'api.json': openApi({ stock: { route: 'GET /stock' } }),
    'rpc2mcp.yaml': { services: { shop: { spec: 'api.json', target, auth: { signIn }, prefix: '' } } },
  });
  const env = { XDG_STATE_HOME: folderWith() };
  const { page, soon, texts, press } = await openTool(await startWorkbench([], { cwd, env }), 'stock');
  await press('Send');
  const link = page.getByRole('link', { name: 'Sign in' });
  const first = await link.getAttribute('href');
  expect((await fetch(first)).status).toBe(200);
  await press('Send');
  await soon(() => requests.at(-1).headers.authorization).toBe(`Bearer ${SECRET}`);
  await soon(() => link.getAttribute('href')).not.toBe(first);
  await texts('.result > .code').toEqual(containing('needs a sign-in'));
  expect(await page.content()).not.toContain(SECRET);
});

test('a refused SOAP password is told, and stays masked where the fault quotes it', async () => {
  const fault = `<s:Fault xmlns:s="${SOAP_11}" xmlns:wsse="http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd"><faultcode>wsse:FailedAuthentication</faultcode><faultstring>${SECRET} is wrong</faultstring></s:Fault>`;
  const { url: target } = await startUpstream(() => xmlReply(envelope(fault), 500));
  const auth = { usernameToken: { user: 'ada', password: SECRET } };
  const cwd = folderWith({
    'api.wsdl': wsdlOf(schemaOf(wrapper('run') + wrapper('runResponse'))),
    'rpc2mcp.yaml': { services: { erp: { spec: 'api.wsdl', target, auth, prefix: '' } } },
  });
  const { page, texts, sendAndConfirm } = await openTool(await startWorkbench([], { cwd }), 'run');
  await sendAndConfirm();
  await texts('.result > .code').toEqual(containing('auth.usernameToken'));
  expect(await page.content()).not.toContain(SECRET);
});

test('a refused Dubbo token is told, and stays masked where the provider quotes it', async () => {
  const message = `Invalid token! Forbid invoke remote service, consumer incorrect token is ${SECRET}`;
  const { port } = await startProvider(() => statusFrame(70, message));
  const [mapping, ...spec] = ['stock.mapping.yaml', 'stock-api.jar', 'src'].map((name) =>
    join(ROOT, 'examples/dubbo-jar', name),
  );
  const target = `dubbo://127.0.0.1:${port}`;
  const cwd = folderWith({
    'rpc2mcp.yaml': { services: { stock: { spec, mapping, target, dubbo: { token: SECRET }, prefix: '' } } },
  });
  const { page, texts, fill, sendAndConfirm } = await openTool(await startWorkbench([], { cwd }), 'reserve_stock');
  await fill('sku', 'TEA');
  await fill('quantity', '2');
  await sendAndConfirm();
  await texts('.result > .code').toEqual(containing('dubbo.token'));
  expect(await page.content()).not.toContain(SECRET);
});

test('a write needs a second, deliberate press, which a double click or a repeated Enter is not', async () => {
  const shop = await startShop();
  const { page, texts, fill, press, json } = await openTool(shop, 'drop_order');
  await fill('id', 'O1');
  await page.getByRole('button', { name: 'Send', exact: true }).dblclick();
  await page.click('.asked');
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
  await texts('.exchange b').toEqual(['Step find', 'Step refund', 'Step notify 1/2', 'Step notify 2/2']);
  await json('exchange:has-text("Step refund") .reply').toEqual({ id: 'R1', source: '[redacted]' });
  await json('exchange:has-text("notify 2/2") .asked-for').toEqual({ to: 'bob' });
  await page.check('.picker label:has-text("done") input');
  await texts('.picked pre').toEqual(containing('[].{done: done}'));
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
  await texts('.exchange .tag').toEqual(['OK']);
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
  await texts('.connection dd').toEqual(expect.arrayContaining(['dubbo', '1.0.0']));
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
  await page.click('.tabs >> text=Mapping');
  await texts('.connection dt').toEqual(expect.arrayContaining(['protocol', 'soap', 'action', 'auth.usernameToken']));
});
