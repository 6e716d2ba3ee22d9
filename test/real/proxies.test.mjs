import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { folderWith, resultJson, serveStdio } from '../support/cli.mjs';
import { selfSigned } from '../wire/certificate.mjs';
import { startEtcd } from './etcd-server.mjs';
import { freePort, startProgram } from './programs.mjs';

const PATH = `${process.env.PATH}:/usr/sbin`;
const LOGIN = 'ada:open-sesame';
const identity = selfSigned('orders');
const SPEC = {
  openapi: '3.1.0',
  paths: {
    '/about': { get: { operationId: 'about' } },
    '/upload': {
      post: {
        operationId: 'upload',
        requestBody: { content: { 'application/json': { schema: { properties: { text: { type: 'string' } } } } } },
      },
    },
  },
};

/** Gives the URLs of one site, plain and with TLS, that tells how it was reached. */
async function startNginx() {
  const [plain, secure] = [await freePort(), await freePort()];
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  const config = `events {}
    http {
      access_log off; ${paths.join(' ')}
      server {
        listen 127.0.0.1:${plain};
        listen 127.0.0.1:${secure} ssl http2;
        ssl_certificate cert.pem;
        ssl_certificate_key key.pem;
        client_max_body_size 1k;
        default_type application/json;
        location / { return 200 '{"protocol": "$server_protocol", "name": "$ssl_server_name", "via": "$http_via"}'; }
      }
    }`;
  const folder = folderWith({ 'nginx.conf': config, 'cert.pem': identity.cert, 'key.pem': identity.key });
  const args = [
    '-p',
    folder,
    '-c',
    'nginx.conf',
    '-e',
    'stderr',
    '-g',
    'daemon off; master_process off; pid nginx.pid;',
  ];
  const isReady = async () => (await fetch(`http://127.0.0.1:${plain}`)).ok;
  const { stop } = await startProgram('nginx', args, { env: { PATH }, isReady });
  onTestFinished(() => stop());
  return { http: `http://127.0.0.1:${plain}`, https: `https://127.0.0.1:${secure}` };
}

async function startTinyproxy() {
  const port = await freePort();
  const lines = [`Port ${port}`, 'Listen 127.0.0.1', `BasicAuth ${LOGIN.replace(':', ' ')}`, 'LogLevel Info'];
  const config = join(folderWith({ 'tinyproxy.conf': `${lines.join('\n')}\n` }), 'tinyproxy.conf');
  const isReady = (output) => output.includes('Accepting connections');
  const { stop, output } = await startProgram('tinyproxy', ['-d', '-c', config], { env: { PATH }, isReady });
  onTestFinished(() => stop());
  return { as: (login) => `http://${login}@127.0.0.1:${port}`, output };
}

async function serve(service) {
  const config = { version: 1, services: { orders: { spec: 'api.json', ...service } } };
  const folder = folderWith({ 'rpc2mcp.yaml': config, 'api.json': SPEC, 'ca.pem': identity.cert });
  const client = await serveStdio(['--config', join(folder, 'rpc2mcp.yaml')]);
  return (name, given = {}) => client.callTool({ name: `orders_${name}`, arguments: given });
}

const TLS = { ca: 'ca.pem', serverName: 'orders' };

describe('nginx', () => {
  test.each([
    [false, 'HTTP/1.1'],
    [true, 'HTTP/2.0'],
  ])('with http2: %s speaks %s, to many calls at once, and its early 413 is the answer', async (http2, protocol) => {
    const call = await serve({ target: (await startNginx()).https, tls: TLS, http2 });
    const results = await Promise.all(Array.from({ length: 20 }, () => call('about')));
    expect(results.map(resultJson)).toEqual(Array(20).fill({ protocol, name: 'orders', via: '' }));
    expect((await call('upload', { text: 'x'.repeat(3e6) })).content[0].text).toContain('HTTP 413');
    expect(resultJson(await call('upload', { text: 'small' }))).toMatchObject({ protocol });
  });
});

describe('tinyproxy with a password', () => {
  test('relays plain HTTP', async () => {
    const proxy = await startTinyproxy();
    const call = await serve({ target: (await startNginx()).http, proxy: proxy.as(LOGIN) });
    for (const name of ['about', 'upload']) expect(resultJson(await call(name)).via).toContain('tinyproxy');
  });

  test('tunnels TLS and HTTP/2', async () => {
    const [proxy, { https }] = [await startTinyproxy(), await startNginx()];
    const call = await serve({ target: https, tls: TLS, http2: true, proxy: proxy.as(LOGIN) });
    expect(resultJson(await call('about'))).toEqual({ protocol: 'HTTP/2.0', name: 'orders', via: '' });
    expect(proxy.output()).toContain(`CONNECT ${new URL(https).host}`);
  });

  test('tunnels gRPC', async () => {
    const [proxy, etcd] = [await startTinyproxy(), await startEtcd()];
    onTestFinished(() => etcd.stop());
    const call = await serve({ spec: etcd.spec, target: etcd.target, proxy: proxy.as(LOGIN) });
    resultJson(await call('kv_put', { key: btoa('by'), value: btoa('proxy') }));
    expect(await etcd.etcdctl('get', 'by')).toBe('by\nproxy\n');
    expect(proxy.output()).toContain(`CONNECT ${etcd.address}`);
  });

  test.each([
    // Older releases of tinyproxy answer 401, not 407. Outside a tunnel, only their page tells that from the service's.
    ['http', /the proxy answered HTTP 407|HTTP 401.*tinyproxy/s],
    ['https', /the proxy answered HTTP 40[17].*password/],
  ])('refuses a wrong one for %s, which the error does not quote', async (scheme, message) => {
    const [proxy, nginx] = [await startTinyproxy(), await startNginx()];
    const call = await serve({ target: nginx[scheme], tls: TLS, proxy: proxy.as('ada:wrong-guess') });
    const { isError, content } = await call('upload');
    expect([isError, content[0].text]).toEqual([true, expect.stringMatching(message)]);
    expect(content[0].text).not.toContain('wrong-guess');
  });
});
