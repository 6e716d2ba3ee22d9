import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HttpClient, load } from '../../src/index.ts';
import { folderWith } from '../support/cli.mjs';
import { connectHttp } from '../support/http-server.mjs';
import { startUpstream } from '../support/upstream.mjs';

const PING = {
  id: 'ping',
  nameWords: 'ping',
  tags: [],
  traits: {
    readOnly: false,
    idempotent: false,
    destructive: false,
    partialUpdate: false,
    streaming: 'none',
    longRunning: false,
  },
  input: () => ({ type: 'object', properties: {} }),
  output: () => undefined,
  wireFormat: () => ({}),
};

const pingAdapter = {
  name: 'ping',
  accepts: () => true,
  async load(settings, context) {
    const http = new HttpClient(settings, context);
    const request = { method: 'POST', origin: settings.target, path: '/ping', headers: {}, body: Buffer.from('ping') };
    return {
      operations: [PING],
      resolveRef: () => true,
      files: [],
      warnings: [],
      async send(_operation, _request, options) {
        const response = await http.send(request, options);
        return response.reply({ kind: 'text', text: await response.text() });
      },
      preview: async (_operation, _request, options) => http.preview(request, options),
      close: () => http.close(),
    };
  },
};

test("a custom adapter's HttpClient gets the service's headers, a renewed token and the reply's charset", async () => {
  const issuer = await startUpstream((_request, _response, count) => ({ json: { access_token: `token-${count}` } }));
  const { url, requests } = await startUpstream(({ headers }) => ({
    status: headers.authorization === 'Bearer token-2' ? 200 : 401,
    headers: { 'content-type': 'text/plain; charset=iso-8859-1' },
    body: Buffer.from('pång', 'latin1'),
  }));
  const auth = { oauth2: { tokenUrl: issuer.url, clientId: 'id', clientSecret: 'top-secret' } };
  const config = {
    version: 1,
    services: { lab: { protocol: 'ping', target: url, auth, headers: { 'X-Tenant': 't' } } },
  };
  const gateway = await load({
    config: join(folderWith({ 'rpc2mcp.yaml': config }), 'rpc2mcp.yaml'),
    adapters: [pingAdapter],
  });
  onTestFinished(() => gateway.close());
  expect((await gateway.callTool('lab_ping', {})).content).toEqual([{ type: 'text', text: 'pång' }]);
  expect(requests.map(({ text, headers }) => [text, headers['x-tenant']])).toEqual([
    ['ping', 't'],
    ['ping', 't'],
  ]);
});

test('a fault in an adapter that has sent a write still says that it may have taken effect', async () => {
  const send = () => Promise.reject(new TypeError('inner detail'));
  const faulty = { ...pingAdapter, load: async (...given) => ({ ...(await pingAdapter.load(...given)), send }) };
  const { url } = await startUpstream();
  const config = { version: 1, services: { lab: { protocol: 'ping', target: url } } };
  const gateway = await load({
    config: join(folderWith({ 'rpc2mcp.yaml': config }), 'rpc2mcp.yaml'),
    adapters: [faulty],
  });
  onTestFinished(() => gateway.close());
  const server = createServer(await gateway.httpHandler());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const client = await connectHttp(`http://127.0.0.1:${server.address().port}/mcp`);
  const { content } = await client.callTool({ name: 'lab_ping' });
  expect(content[0].text.split('\n')).toEqual([
    "rpc2mcp met an unexpected fault. The server's log has the details.",
    'The request was sent and may have taken effect. Check before you repeat it.',
  ]);
});
