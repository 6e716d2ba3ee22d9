import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { SILENT_LOGGER } from '../../src/model/logger.ts';
import { RedisConnection } from '../../src/store/redis-connection.ts';
import { connectHttp, post, serveHttp } from '../support/http-server.mjs';
import { startIssuer } from '../support/issuer.mjs';
import { initialize, SOON, startShop, toolNames } from './shop.mjs';

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

test("a static token's claims decide what it sees, and the audit line has the arguments that are named", async () => {
  const tokens = { ann: { token: 'token-of-ann', claims: { role: 'ops' } }, bob: 'token-of-bob' };
  const mapping = {
    groups: [{ match: 'getOrder', allow: ["caller.role == 'ops'", "args.id != '9'"], audit: 'id' }],
    tools: { delete_order: { audit: 'tel', args: { tel: 'path.id' }, result: { redact: 'id' } } },
    resources: { 'orders://{id}': 'get_order' },
  };
  const { url, logs, stderr } = await serveHttp((await startShop({ mapping, server: { auth: { tokens } } })).args);
  const ann = await connectHttp(`${url}/mcp`, { token: 'token-of-ann' });
  for (const modern of [false, true]) {
    const bob = await connectHttp(`${url}/mcp`, { token: 'token-of-bob', modern });
    expect(await toolNames(await connectHttp(`${url}/mcp`, { token: 'token-of-ann', modern }))).toContain('get_order');
    expect(await toolNames(bob)).not.toContain('get_order');
    expect((await bob.listResourceTemplates()).resourceTemplates).toEqual([]);
    const completing = { ref: { type: 'ref/resource', uri: 'orders://{id}' }, argument: { name: 'id', value: '' } };
    await expect(bob.complete(completing)).rejects.toThrow(/no resource template/);
  }
  await ann.readResource({ uri: 'orders://7' });
  await ann.callTool({ name: 'get_order', arguments: { id: '9' } });
  await ann.callTool({ name: 'delete_order', arguments: { tel: '5550100' } });
  const audited = () => logs().flatMap(({ args, status }) => (args ? [[args, status]] : []));
  await expect.poll(audited, SOON).toEqual([
    [{ id: '7' }, 'ok'],
    [{ id: '9' }, 'refused'],
    [{ tel: '[redacted]' }, 'ok'],
  ]);
  expect(stderr()).not.toContain('token-of-ann');
});

test('scopePrefix is advertised and not checked, and the keys come through the proxy', async () => {
  const issuer = await startIssuer();
  onTestFinished(issuer.stop);
  const keys = await (await fetch(issuer.jwt.jwks)).text();
  const proxy = createServer((_request, response) => response.end(keys)).on('connect', (_request, socket) => {
    const upstream = connect(new URL(issuer.jwt.jwks).port, '127.0.0.1').on('error', () => {});
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(upstream).pipe(socket);
  });
  const env = { http_proxy: `http://127.0.0.1:${await listening(proxy)}`, no_proxy: 'none.invalid' };
  const jwt = { ...issuer.jwt, jwks: 'http://keys.invalid/jwks', scopes: ['tools'], scopePrefix: 'api://app/' };
  const { url } = await serveHttp((await startShop({ server: { auth: { jwt } } })).args, { env });
  const metadata = await (await fetch(`${url}/.well-known/oauth-protected-resource/mcp`)).json();
  expect(metadata.scopes_supported).toEqual(['api://app/tools']);
  expect((await post(`${url}/mcp`, initialize())).headers.get('www-authenticate')).toContain('scope="api://app/tools"');
  const headers = { authorization: `Bearer ${await issuer.issue('cy', { scp: 'tools' })}` };
  expect((await post(`${url}/mcp`, initialize(), { headers })).status).toBe(200);
});

test('rediss:// sends the name of its server', async () => {
  const asked = [];
  const server = createTlsServer({
    SNICallback(name, done) {
      asked.push(name);
      done(new Error('no certificate'));
    },
  });
  const connection = new RedisConnection(`rediss://localhost:${await listening(server)}`, SILENT_LOGGER);
  await expect(connection.send(['PING'])).rejects.toThrow(/cannot be used/);
  expect(asked).toEqual(['localhost']);
});
