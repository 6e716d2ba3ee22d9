import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HttpClient, load } from '../../src/index.ts';
import { folderWith } from '../support/cli.mjs';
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
