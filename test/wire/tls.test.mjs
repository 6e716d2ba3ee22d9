import { once } from 'node:events';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadFiles, sendOptions, specWith } from '../adapters/openapi/support.mjs';
import { folderWith } from '../support/cli.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { selfSigned } from './certificate.mjs';

const server = selfSigned('server');
const client = selfSigned('client');

/** A service whose `tls` names these files, in front of a server that wants a client certificate. */
async function connect(names, more) {
  const https = createServer({ ...server, ca: client.cert, requestCert: true }, ({ socket }, response) => {
    response.end(socket.getPeerCertificate().subject.CN);
  });
  await once(https.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => https.close().closeAllConnections());
  const folder = folderWith({
    'ca.pem': server.cert,
    'me.pem': client.cert,
    'me.key': client.key,
    'other.key': server.key,
  });
  const tls = Object.fromEntries(Object.entries(names).map(([setting, name]) => [setting, join(folder, name)]));
  const service = await loadFiles(
    { 'api.json': specWith() },
    { target: `https://127.0.0.1:${https.address().port}`, tls: { ...tls, ...more } },
  );
  return { service, send: () => service.send(service.operations[0], {}, sendOptions()) };
}

test.each([false, true])('mutual TLS, with preconnect %s', async (preconnects) => {
  const { service, send } = await connect({ ca: 'ca.pem', cert: 'me.pem', key: 'me.key' });
  if (preconnects) await service.preconnect();
  expect((await send()).body).toEqual({ kind: 'text', text: 'client' });
});

test.each([
  [{}, /TLS with .* failed \(self.signed certificate.*tls\.ca/],
  [{ ca: 'ca.pem' }, /TLS with .* failed|no answer from/],
  [{ ca: 'none.pem' }, /none\.pem: tls\.ca cannot be read/],
  [{ ca: 'me.key' }, /tls\.ca holds no PEM certificate/],
  [{ cert: 'me.pem' }, /tls\.cert and tls\.key go together/],
  [{ cert: 'me.pem', key: 'other.key' }, /other\.key: the client certificate cannot be used/],
])('%j is explained', async (names, message) => {
  await expect(connect(names).then(({ send }) => send())).rejects.toThrow(message);
});

test("a server without TLS is explained without OpenSSL's codes", async () => {
  const { url } = await startUpstream();
  const service = await loadFiles({ 'api.json': specWith() }, { target: url.replace('http', 'https') });
  await expect(service.send(service.operations[0], {}, sendOptions())).rejects.toThrow(/failed \([a-z ]+\)\. Check/);
});

test('serverName is the name that is checked, and verify: false checks nothing', async () => {
  const identity = { cert: 'me.pem', key: 'me.key' };
  const call = async (names, more) => (await connect({ ...identity, ...names }, more)).send();
  expect((await call({ ca: 'ca.pem' }, { serverName: 'server' })).ok).toBe(true);
  await expect(call({ ca: 'ca.pem' }, { serverName: 'other' })).rejects.toThrow(/other.*tls\.serverName/);
  expect((await call({}, { verify: false })).ok).toBe(true);
});
