import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { project } from '../../commands/orders.mjs';
import { folderWith, ROOT, resultJson, runCli, serveStdio, toolsOf } from '../../support/cli.mjs';
import { startProvider } from '../../support/dubbo-server.mjs';
import { resultFrame, statusFrame } from '../../support/dubbo-wire.mjs';
import { definitionIn, eventually, JAR, RECORDED, SOURCES } from './support.mjs';
import { startZooKeeper } from './zookeeper.mjs';

async function serve(service, mapping) {
  const orders = { spec: [JAR, SOURCES], prefix: '', ...service, ...(mapping && { mapping: 'mapping.yaml' }) };
  const cwd = folderWith({
    'rpc2mcp.yaml': { version: 1, services: { orders } },
    'mapping.yaml': { version: 1, ...mapping },
  });
  const client = await serveStdio([], { cwd });
  return (name, args = {}) => client.callTool({ name, arguments: args });
}

test('a provider that dies under load fails its own calls, and does not open the breaker for the others', async () => {
  const [dying, well] = [await startProvider(() => {}), await startProvider()];
  await well.close();
  const call = await serve({ target: `${dying.target},127.0.0.1:${well.port}` });
  const inFlight = Array.from({ length: 15 }, () => call('order_ping'));
  await eventually(() => expect(dying.calls).toHaveLength(15));
  const other = await startProvider(undefined, { port: well.port });
  await dying.close();
  for (const { content } of await Promise.all(inFlight)) expect(content[0].text).toContain('may have taken effect');
  expect(resultJson(await call('order_ping'))).toBe('pong');
  expect(other.calls).toHaveLength(1);
});

test('a write that times out at the provider may have taken effect', async () => {
  const provider = await startProvider(() => statusFrame(31, 'Waiting timed out'));
  const { content } = await (await serve({ target: provider.target }))('order_ping');
  expect([content[0].text, provider.calls.length]).toEqual([expect.stringContaining('may have taken effect'), 1]);
});

test('a reload while the registry is away keeps the providers', async () => {
  const [provider, registry] = [await startProvider(), await startZooKeeper()];
  const name = 'com.acme.OrderService';
  await registry.set(`/dubbo/${name}/providers/${encodeURIComponent(`${provider.target}/${name}?interface=${name}`)}`);
  const configWith = (prefix) => ({
    version: 1,
    services: { orders: { spec: JAR, prefix, target: `zookeeper://${registry.address}` } },
  });
  const cwd = folderWith({ 'rpc2mcp.yaml': configWith('old') });
  const client = await serveStdio([], { cwd });
  const ping = async (prefix) => resultJson(await client.callTool({ name: `${prefix}_order_ping`, arguments: {} }));
  expect(await ping('old')).toBe('pong');
  await registry.stop();
  writeFileSync(join(cwd, 'rpc2mcp.yaml'), JSON.stringify(configWith('new')));
  await eventually(async () => expect(await ping('new')).toBe('pong'));
});

test('an API key keeps the case of its name, as attachments need', async () => {
  const provider = await startProvider();
  const call = await serve({ target: provider.target, auth: { apiKey: { header: 'appKey', value: 'open-sesame' } } });
  await call('order_ping');
  expect(provider.calls[0].attachments.appKey).toBe('open-sesame');
});

test('a decimal may be given as a number, unless that may have been rounded', async () => {
  const provider = await startProvider();
  const call = await serve({ target: provider.target });
  await call('billing_charge_by_email_amount', { amount: 19.9 });
  expect((await call('billing_charge_by_email_amount', { amount: 0.1 + 0.2 })).isError).toBe(true);
  expect(provider.calls.map(({ args }) => args[1])).toEqual(['19.9']);
});

const EXAMPLE = join(ROOT, 'examples/dubbo-jar/rpc2mcp.yaml');

test('the example joins pages, unwraps results and reports a failure inside one', async () => {
  const articles = [
    [{ sku: 'TEA', price: { $class: 'java.math.BigDecimal', $: { value: '4.50' } } }],
    [{ sku: 'MATE' }],
    [],
  ];
  const provider = await startProvider(({ method, args: [{ pageNo = 1 }] }) =>
    resultFrame(
      method === 'reserve'
        ? { success: false, errorCode: 'SOLD_OUT' }
        : { success: true, data: { list: articles[pageNo - 1] } },
    ),
  );
  const client = await serveStdio(['--config', EXAMPLE], { env: { DUBBO_TARGET: provider.target } });
  const tools = await toolsOf(client);
  expect(tools.map(({ name, annotations }) => [name, annotations?.readOnlyHint ?? false])).toEqual([
    ['get_article', true],
    ['list_articles', true],
    ['reserve_stock', false],
  ]);
  const listed = await client.callTool({ name: 'list_articles', arguments: { category: 'tea' } });
  expect(resultJson(listed)).toEqual([{ sku: 'TEA', price: '4.50' }, { sku: 'MATE' }]);
  const { isError, content } = await client.callTool({ name: 'reserve_stock', arguments: { sku: 'TEA', quantity: 2 } });
  expect([isError, content[0].text]).toEqual([true, expect.stringContaining('SOLD_OUT')]);
  expect(provider.calls.at(-1)).toMatchObject({ version: '1.0.0', args: [{ channel: 'assistant' }] });
});

test('every guess of init works once its # is removed, whether a method returns Result<T> or not', async () => {
  const provider = await startProvider(({ method, args: [first] }) => {
    if (method === 'listOrders')
      return resultFrame({ success: true, data: { records: first.pageNo < 3 ? [{ id: first.pageNo }] : [] } });
    if (method === 'countAsync') return statusFrame(60, 'it is gone');
    return resultFrame(method === 'pay' ? { success: false, code: 'DECLINED' } : { id: 5 });
  });
  const here = project({}, { bare: true });
  expect((await here.run(`init --spec ${JAR} --spec ${SOURCES} --target ${provider.target}`)).code).toBe(0);
  here.write('mappings/orders.yaml', here.read('mappings/orders.yaml').replace(/^( *)# (?!yaml-)/gm, '$1'));
  const client = await serveStdio([], { cwd: here.cwd });
  const call = (name, args = {}) => client.callTool({ name, arguments: args });
  expect(resultJson(await call('order_list_orders'))).toEqual([{ id: 1 }, { id: 2 }]);
  expect(resultJson(await call('order_find_by_id', { id: 5 }))).toEqual({ id: 5 });
  const declined = await call('order_pay', { id: 5 });
  expect([declined.isError, declined.content[0].text]).toEqual([true, expect.stringContaining('DECLINED')]);
  expect((await call('order_count_async')).content[0].text).toContain('dubbo.version');
  const { tools } = await client.listTools();
  expect(tools.find(({ name }) => name === 'customer_get').annotations.readOnlyHint).toBe(true);
});

test('init keeps a folder of sources with its jar for Hessian too', async () => {
  const here = project({}, { bare: true });
  await here.run(`init --spec ${JAR} --spec ${SOURCES} --target http://127.0.0.1:1/remoting/billing`);
  expect(Object.values(parse(here.read('rpc2mcp.yaml')).services)).toMatchObject([{ spec: { length: 2 } }]);
  expect((await here.run('tools')).stdout).toContain('billing_charge_by_account_amount');
});

test('a service definition is recognised with its keys in any order', async () => {
  const { canonicalName, ...rest } = JSON.parse(definitionIn(RECORDED[1]));
  const here = project({ 'orders.json': { ...rest, canonicalName } }, { bare: true });
  expect((await here.run('tools --spec orders.json')).stdout).toContain('order_create');
});

test.each(['ada:open#se,same@127.0.0.1:1', '127.0.0.1:1?username=ada&password=open#se,same'])(
  'init takes nacos://%s, and writes no part of the password',
  async (address) => {
    const cwd = folderWith({});
    expect((await runCli(['init', '--spec', JAR, '--target', `nacos://${address}`], { cwd })).code).toBe(0);
    expect(readFileSync(join(cwd, 'rpc2mcp.yaml'), 'utf8')).toMatch(/nacos:\/\/(?!.*(?:open|same)).*\$\{/);
  },
);
