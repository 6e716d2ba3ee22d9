import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callEach, ejectAndBuild, startEjected } from '../../commands/eject/ejected.mjs';
import { project } from '../../commands/orders.mjs';
import { ROOT, resultJson, serveStdio, toolsOf } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { assertValid, bodyIn, envelope, xmlReply } from './support.mjs';

const exampleFile = (name) => readFileSync(join(ROOT, 'examples/soap', name), 'utf8');
const filesOf = (...names) => Object.fromEntries(names.map((name) => [name, exampleFile(name)]));
const DEFINITION = filesOf('orders.wsdl', 'orders.xsd');
const example = () => project({ ...DEFINITION, ...filesOf('rpc2mcp.yaml', 'orders.mapping.yaml') }, { bare: true });

const RETURNS = {
  GetOrder:
    '<return number="7"><lines><line><sku>TEA</sku><quantity>2</quantity></line></lines><total currency="EUR">9.00</total></return>',
  PlaceOrder: '<return>9007199254740993</return>',
  TrackOrder: '<return><![CDATA[<parcel><state>sent</state><city>Oslo</city></parcel>]]></return>',
};
const CALLS = [
  [
    'get_order',
    { number: 7 },
    { lines: [{ sku: 'TEA', quantity: 2 }], total: { value: '9.00', currency: 'EUR' }, number: 7 },
  ],
  ['place_order', { iban: 'DE1', lines: [{ quantity: 2, sku: 'TEA' }] }, '9007199254740993'],
  ['track_order', { number: '7' }, { state: 'sent', city: 'Oslo' }],
];

/** It serves its WSDL as JAX-WS does, with the schema under another query. */
function startOrders() {
  return startUpstream(({ url, headers }) => {
    if (url.endsWith('?wsdl')) return xmlReply(DEFINITION['orders.wsdl'].replace('orders.xsd', 'Orders?xsd=1'));
    if (url.endsWith('?xsd=1')) return xmlReply(DEFINITION['orders.xsd']);
    const [name] = /\w+(?="$)/.exec(headers.soapaction);
    return xmlReply(envelope(`<${name}Response xmlns="urn:example:orders">${RETURNS[name]}</${name}Response>`));
  });
}

test('the example fills its header, opens documents in strings, and ejects as a server that does the same', async () => {
  const { url, requests } = await startOrders();
  const env = { ORDERS_TARGET: url, ORDERS_PASSWORD: 'open-sesame' };
  const { cwd } = example();
  const { folder } = await ejectAndBuild([], { cwd, env });
  const clients = [await serveStdio([], { cwd, env }), await startEjected(folder, { env })];
  const readOnly = (await toolsOf(clients[0])).filter(({ annotations }) => annotations.readOnlyHint);
  expect(readOnly.map(({ name }) => name).sort()).toEqual(['get_order', 'track_order']);
  for (const [name, args, expected] of CALLS) {
    const [served, ejected] = await callEach(clients, requests, name, args, ({ text }) => bodyIn(text));
    expect([resultJson(served), ejected]).toEqual([expected, served]);
  }
  for (const { text } of requests) {
    assertValid(text, DEFINITION['orders.xsd']);
    expect(text).toMatch(/#PasswordDigest.*<ns1:Tenant><ns1:name>retail</);
  }
  expect(bodyIn(requests.at(-1).text)).toContain('&lt;track order="7"&gt;');
});

test('an ejected server reads a served WSDL with its imports', async () => {
  const { url } = await startOrders();
  const { cwd } = project({}, { bare: true });
  const { folder } = await ejectAndBuild(['--spec', `${url}/services/Orders?wsdl`, '--target', url], { cwd });
  const [name, args, expected] = CALLS[0];
  expect(resultJson(await (await startEjected(folder)).callTool({ name, arguments: args }))).toEqual(expected);
});

test('init gives a project that checks, locks and reports', async () => {
  const { run, read, write } = project(DEFINITION, { bare: true });
  expect((await run('init --spec orders.wsdl')).code).toBe(0);
  write('mappings/orders.yaml', read('mappings/orders.yaml').replace(/^( *)# (?!yaml-|include)/gm, '$1'));
  expect((await run('tools')).stdout).toMatch(/get_order +read/);
  expect((await run('check')).stdout).toContain('0 errors');
  await run('lock');
  expect((await run('diff')).stdout).toContain('No changes.');
  expect((await run('report --out report.html')).stdout).toContain('3 tools');
});

test.each([
  [
    'a new optional element',
    ['<choice>', '<element name="note" type="string" minOccurs="0"/><choice>'],
    0,
    /safe.*note/,
  ],
  ['unqualified elements', ['"qualified"', '"unqualified"'], 1, /breaking.*get_order.*body\.number/],
])('diff judges %s', async (_name, change, code, message) => {
  const { run, write } = example();
  await run('lock');
  write('orders.xsd', DEFINITION['orders.xsd'].replace(...change));
  expect(await run('diff')).toMatchObject({ code, stdout: expect.stringMatching(message) });
});

test('check names a broken type', async () => {
  const { run, write } = example();
  write('orders.xsd', DEFINITION['orders.xsd'].replace('type="o:Money"', 'type="o:Amount"'));
  expect((await run('check')).stdout).toMatch(/orders\.xsd:\d+: warning broken-type.*Amount is not defined/);
});
