import { join } from 'node:path';
import { ServerCredentials } from '@grpc/grpc-js';
import { expect, test } from 'vitest';
import { folderWith } from '../../support/cli.mjs';
import { startGrpcServer } from '../../support/grpc-server.mjs';
import { loadService } from '../../support/grpc-service.mjs';
import { selfSigned } from '../../wire/certificate.mjs';
import { KITCHEN, KITCHEN_HANDLERS } from './kitchen.mjs';

const own = selfSigned('server');
const client = selfSigned('client');

async function callWith(settingNames, { demandsClient, host = '127.0.0.1', more }) {
  const pair = { cert_chain: Buffer.from(own.cert), private_key: Buffer.from(own.key) };
  const credentials = ServerCredentials.createSsl(Buffer.from(client.cert), [pair], demandsClient);
  const { port, specs } = await startGrpcServer({ protos: KITCHEN, handlers: KITCHEN_HANDLERS, credentials });
  const folder = folderWith({ ca: own.cert, ...client });
  const tls = Object.fromEntries(settingNames.map((name) => [name, join(folder, name)]));
  return (await loadService({ target: `grpcs://${host}:${port}`, specs, tls: { ...tls, ...more } })).call('Echo', {});
}

test('TLS trusts the configured authority, and no unknown one', async () => {
  expect((await callWith(['ca'], { demandsClient: false })).ok).toBe(true);
  await expect(callWith([], { demandsClient: false })).rejects.toThrow(/cannot connect .*self-signed certificate/);
});

test('mTLS presents the configured certificate', async () => {
  expect((await callWith(['ca', 'cert', 'key'], { demandsClient: true })).ok).toBe(true);
  await expect(callWith(['ca'], { demandsClient: true })).rejects.toThrow('`tls`');
});

test('a certificate for another host is refused', async () => {
  await expect(callWith(['ca'], { demandsClient: false, host: 'localhost' })).rejects.toThrow(/cannot connect/);
});

test('serverName is the name that is checked, and verify: false checks nothing', async () => {
  const call = (names, more) => callWith(names, { demandsClient: false, host: 'localhost', more });
  expect((await call(['ca'], { serverName: 'server' })).ok).toBe(true);
  await expect(call(['ca'], { serverName: 'other' })).rejects.toThrow(/cannot connect/);
  expect((await call([], { verify: false })).ok).toBe(true);
});
