// Each stack is read from the WSDL that it serves, and called through the official client.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { loadWsdl, schemaOf, wrapper, wsdlOf } from '../adapters/soap/support.mjs';
import { folderWith, resultJson, serveStdio, toolsOf } from '../support/cli.mjs';
import { freePort, startProgram } from './programs.mjs';

const run = promisify(execFile);
const source = (name) => fileURLToPath(new URL(`soap/${name}`, import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'rpc2mcp-soap-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** Compiles a class against Debian's jars, and gives the arguments that run it. */
async function compiled(name, jars) {
  const classPath = [scratch, ...jars.map((jar) => `/usr/share/java/${jar}.jar`)].join(':');
  // Axis reads parameter names from the class file, and knows only the older format.
  await run('javac', [
    '--release',
    '8',
    '-g',
    '-nowarn',
    '-proc:none',
    '-cp',
    classPath,
    '-d',
    scratch,
    source(`${name}.java`),
  ]);
  return ['-cp', classPath, name];
}

/** Keeps a server up for the tests of one stack. Gives a function that serves one of its WSDLs for a test. */
function stack(commandFor) {
  let origin;
  beforeAll(async () => {
    const port = await freePort();
    const [command, ...args] = await commandFor(String(port));
    const { stop } = await startProgram(command, args, {
      cwd: scratch,
      isReady: (output) => /ready|started/.test(output),
    });
    origin = `http://127.0.0.1:${port}`;
    return () => stop();
  });
  return async (path, service) => {
    const cwd = folderWith({
      'rpc2mcp.yaml': { services: { orders: { spec: origin + path, prefix: '', ...service } } },
    });
    const client = await serveStdio([], { cwd });
    const raw = (name, args = {}) => client.callTool({ name, arguments: args });
    const fault = async (name, args) => {
      const { isError, content } = await raw(name, args);
      return isError && JSON.parse(/^\{.*/m.exec(content[0].text)[0]);
    };
    return { client, raw, fault, call: async (name, args) => resultJson(await raw(name, args)) };
  };
}

const BIG = '9007199254740993';
const AWKWARD = 'a <b> & "c" ]]> é字';

describe('Spyne', () => {
  const open = stack((port) => ['/usr/bin/python3', source('spyne-orders.py'), port]);

  test('an order passes its validation, and comes back exactly', async () => {
    const { call, client } = await open('/?wsdl');
    expect((await toolsOf(client))[0].description).toContain('Gives an order back.');
    const lines = [{ price: '12345678901234567.10', qty: 3, sku: 'A1', gift: true }];
    const order = { scan: 'AAH/', lines, speed: 'fast', due: '2026-01-31T09:30:00+00:00', note: AWKWARD, id: BIG };
    expect(await call('echo_order', { order: { ...order, payment: { number: '42', holder: 'Ann' } } })).toEqual({
      ...order,
      payment: { xsi_type: 'Card', holder: 'Ann', number: '42' },
    });
  });

  test('it reads a declared header, and its fault is a tool error', async () => {
    const { call, fault } = await open('/?wsdl');
    expect(await call('who_am_i', { Tenant_name: 'retail' })).toBe('retail');
    expect(await fault('cancel_order', { id: 7 })).toEqual({
      code: 'Client.NoSuchOrder',
      message: 'There is no order 7',
    });
  });
});

describe('JAX-WS', () => {
  const open = stack(async (port) => [
    'java',
    ...(await compiled('JaxWsOrders', ['jaxws-rt', 'jaxws-api', 'javax.activation'])),
    port,
  ]);

  test('SOAP 1.2 with required addressing, an imported schema and an abstract type', async () => {
    const { call, fault } = await open('/wrapped?wsdl');
    const args = { order_id: BIG, order_tags: [AWKWARD], order_payment_amount: '0.10', order_payment_iban: 'DE1' };
    expect(await call('echo_order', args)).toEqual({
      id: BIG,
      tags: [AWKWARD],
      payment: { xsi_type: 'transfer', amount: '0.10', iban: 'DE1' },
    });
    expect(await fault('echo_order', { order_id: 0 })).toEqual({
      code: 'Receiver',
      message: 'Too few in stock',
      detail: { Shortage: { left: 3 } },
    });
  });

  test('rpc/literal, with a header and a one-way operation', async () => {
    const { call, raw } = await open('/rpc?wsdl');
    expect(await call('reserve', { skus: ['a', 'b'], qty: 3, tenant: 'retail' })).toBe('retail a+b 3');
    expect((await raw('leave_note', { note: 'hello' })).isError).toBeFalsy();
    await expect.poll(() => call('read_note'), { timeout: 30_000 }).toBe('hello');
  });

  test('bare parts, and MTOM replies as files', async () => {
    const { raw } = await open('/files?wsdl');
    const bytes = Buffer.from(Array.from({ length: 2000 }, (_, index) => index)).toString('base64');
    const blobs = ({ content }) => content.flatMap(({ resource }) => resource?.blob ?? []);
    expect(blobs(await raw('download', { size: 2000 }))).toEqual([bytes]);
    const scan = await raw('scan', { name: 'a.bin' });
    expect([resultJson(scan).name, blobs(scan)]).toEqual(['a.bin', [bytes]]);
  });
});

describe('CXF with WSS4J', () => {
  const classPath = `${fileURLToPath(new URL('../../.cache/cxf', import.meta.url))}/*:${source('')}`;
  const open = stack((port) => ['java', '-XX:TieredStopAtLevel=1', '-cp', classPath, source('CxfOrders.java'), port]);
  const as = (token) => ({ auth: { usernameToken: { user: 'ann', password: 'open & sesame', ...token } } });

  test.each([
    ['/plain', {}],
    ['/digest', { digest: true }],
    ['/timed', { timestamp: true }],
    ['/policy', {}],
  ])('%s takes the token %j, twice', async (path, token) => {
    const { call } = await open(`${path}?wsdl`, as(token));
    for (const note of [AWKWARD, '🍵']) expect(await call('echo', { note })).toBe(note);
  });

  test.each([
    ['/plain', { password: 'guess' }],
    ['/plain', { timestamp: true }],
    ['/policy', { timestamp: false }],
  ])('%s refuses the token %j', async (path, token) => {
    const { fault } = await open(`${path}?wsdl`, as(token));
    expect(await fault('echo', { note: 'a' })).toMatchObject({ message: expect.stringMatching(/security|timestamp/i) });
  });
});

describe('Axis 1', () => {
  const jars = [
    'axis',
    'axis-jaxrpc',
    'axis-saaj',
    'wsdl4j',
    'commons-discovery',
    'commons-logging',
    'javax.activation',
    'javax.mail',
  ];
  const open = stack(async (port) => [
    'java',
    ...(await compiled('AxisOrders', jars)),
    port,
    source('axis-orders.wsdd'),
  ]);
  const WSDL = '/axis/services/Orders?wsdl';

  test('every field of an encoded array arrives, and shared values come back in their places', async () => {
    const { call } = await open(WSDL);
    const line = { sku: AWKWARD, qty: 3, serial: BIG };
    expect(await call('twice', { lines: [line] })).toEqual([line, line]);
    expect(await call('twice', { lines: [] })).toEqual([]);
    expect(await call('echo_rows', { rows: [[1], [2, 3]] })).toEqual([[1], [2, 3]]);
    expect(await call('echo_map', { map: [{ key: 'a', value: '5' }] })).toEqual([{ key: 'a', value: 5 }]);
  });

  test('overloads are tools of their own, and a fault has no stack', async () => {
    const { call, fault, client } = await open(WSDL);
    const tools = await toolsOf(client);
    const [byId, byName] = ['id', 'city'].map(
      (key) => tools.find(({ inputSchema }) => key in inputSchema.properties).name,
    );
    expect([await call(byId, { id: 7 }), await call(byName, { name: 'Ann', city: 'Oslo' })]).toEqual([
      'by id 7',
      'by name Ann Oslo',
    ]);
    expect(await fault(byName, { name: '', city: '' })).toEqual({
      code: 'Server.userException',
      message: expect.stringContaining('The name is empty'),
    });
  });
});

describe('PHP', () => {
  const open = stack((port) => [
    'php',
    '-d',
    `session.save_path=${scratch}`,
    '-S',
    `127.0.0.1:${port}`,
    source('php-orders.php'),
  ]);

  test("a login's ticket and cookie go with later calls", async () => {
    const login = {
      operation: 'signIn',
      with: { 'body.user': 'ann', 'body.password': 'open sesame' },
      set: { 'body.ticket': { from: 'reply' } },
    };
    const { call } = await open('/?wsdl', { auth: { login } });
    const lines = [{ sku: AWKWARD, qty: 3, price: '0.10' }];
    expect(await call('echo_lines', { lines })).toEqual(lines);
    expect(await call('echo_lines', { lines: [{ sku: 'a', qty: 1 }] })).toEqual([{ sku: 'a', qty: 1, price: null }]);
  });

  test('untyped values keep their types both ways', async () => {
    const { call, fault } = await open('/?wsdl');
    expect(await call('describe', { value: '5' })).toEqual([
      { key: 'type', value: 'integer' },
      { key: 'sizes', value: [1, 2] },
    ]);
    expect(await fault('sign_in', { user: 'ann', password: 'guess' })).toEqual({
      code: 'Client',
      message: 'Wrong password',
    });
  });
});

test('WSS4J accepts a plain and a digested token with its timestamp, and refuses a wrong password', async () => {
  const password = 'sésame & <open>';
  const files = { password };
  for (const token of [{ password }, { password, digest: true }, { password: 'another', digest: true }]) {
    const service = { auth: { usernameToken: { user: 'ann', timestamp: true, ...token } } };
    const { request } = await loadWsdl(wsdlOf(schemaOf(wrapper('run'))), { service });
    files[`${Object.keys(files).length}.xml`] = (await request({})).text;
  }
  const judge = await compiled('Wss4jJudge', ['wss4j', 'xmlsec', 'commons-logging', 'slf4j-api', 'slf4j-nop']);
  const { stdout } = await run('java', [...judge, ...Object.keys(files)], { cwd: folderWith(files) });
  // WSS4J numbers a UsernameToken 1 and a timestamp 32.
  expect(stdout.trim().split('\n')).toEqual(['33', '33', 'refused']);
});
