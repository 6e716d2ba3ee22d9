import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { JAR, SOURCES } from '../adapters/dubbo/support.mjs';
import { responseOf, schemaOf, wrapper, wsdlOf, xmlReply } from '../adapters/soap/support.mjs';
import { folderWith } from '../support/cli.mjs';
import { startHessianServer, startProvider } from '../support/dubbo-server.mjs';
import { startGrpcServer } from '../support/grpc-server.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { as, loadWith, startTokenEndpoint } from './support.mjs';

const accounts = { ada: { user: 'ada', key: 'key<of>ada' }, bob: { user: 'bob', key: 'key<of>bob' } };
const key = { from: 'account.key' };
const aws = {
  region: 'eu-west-1',
  service: 'execute-api',
  accessKeyId: { from: 'account.user' },
  secretAccessKey: key,
};

/** Each starts a server, and gives the service's keys, a call that it takes, and the headers of what it got. */
const PROTOCOLS = {
  async grpc() {
    const protos = { 'a.proto': 'syntax = "proto3"; service A { rpc Run(M) returns (M); } message M {}' };
    const { target, folder, calls } = await startGrpcServer({ protos, handlers: { Run: () => ({}) } });
    return {
      keys: { spec: join(folder, 'a.proto'), target },
      operation: 'A/Run',
      seen: () => calls.map(({ metadata }) => metadata),
    };
  },
  async soap() {
    const { url, requests } = await startUpstream(() => xmlReply(responseOf('')));
    const folder = folderWith({ 'a.wsdl': wsdlOf(schemaOf(wrapper('run') + wrapper('runResponse'))) });
    const seen = () => requests.map(({ headers }) => headers);
    return { keys: { spec: join(folder, 'a.wsdl'), target: url }, operation: 'Shop/run', seen, requests };
  },
  async hessian() {
    const { url, calls } = await startHessianServer();
    const keys = { protocol: 'hessian', spec: [JAR, SOURCES], target: `${url}/remoting/Order` };
    return { keys, operation: '*.OrderService/ping', seen: () => calls.map(({ headers }) => headers) };
  },
  async dubbo() {
    const { target, calls } = await startProvider();
    const keys = { spec: [JAR, SOURCES], target };
    return { keys, operation: '*.OrderService/ping', seen: () => calls.map(({ attachments }) => attachments) };
  },
};

async function start(protocol, auth) {
  const server = await PROTOCOLS[protocol]();
  const api = await loadWith({ ...server.keys, accounts, auth }, { tool: { operation: server.operation } });
  const callBoth = async () => {
    for (const name of ['ada', 'bob']) expect(await api.call({}, as(name))).toMatchObject({ status: 'ok' });
    return server.seen();
  };
  return { ...api, server, callBoth };
}

describe.each(Object.keys(PROTOCOLS))('%s', (protocol) => {
  const isHttp = protocol === 'soap' || protocol === 'hessian';

  test("carries an exchanged token and an account's key together", async () => {
    const { client } = await startTokenEndpoint();
    const { callBoth } = await start(protocol, [{ exchange: client }, { apiKey: { value: key, header: 'x-key' } }]);
    expect(await callBoth()).toMatchObject([
      { authorization: 'Bearer granted-1-to-ada', 'x-key': 'key<of>ada' },
      { authorization: 'Bearer granted-2-to-bob', 'x-key': 'key<of>bob' },
    ]);
  });

  test(isHttp ? 'is signed for AWS' : 'refuses aws and a key in the query at load', async () => {
    if (isHttp) {
      const sent = await (await start(protocol, { aws })).callBoth();
      expect(sent.map(({ authorization }) => /Credential=(\w+)/.exec(authorization)[1])).toEqual(['ada', 'bob']);
      return;
    }
    await expect(start(protocol, { aws })).rejects.toThrow('cannot carry auth.aws');
    await expect(start(protocol, { apiKey: { value: key, query: 'k' } })).rejects.toThrow('auth.apiKey.header');
  });

  test('refuses at load a key that has no place', async () => {
    await expect(start(protocol, [{ bearer: key }, { apiKey: { value: key } }])).rejects.toThrow('auth.apiKey');
  });
});

test("a UsernameToken is each caller's own", async () => {
  const usernameToken = { user: { from: 'account.user' }, password: key };
  const textOf = (text, name) => new RegExp(`:${name}\\b[^>]*>([^<]*)`).exec(text)[1];
  const plain = await start('soap', { usernameToken });
  await plain.callBoth();
  expect(plain.server.requests.map(({ text }) => [textOf(text, 'Username'), textOf(text, 'Password')])).toEqual([
    ['ada', 'key&lt;of&gt;ada'],
    ['bob', 'key&lt;of&gt;bob'],
  ]);
  expect((await plain.endpoint.preview('run', {}, as('ada'))).body).not.toContain('key&lt;');

  const digested = await start('soap', [{ usernameToken: { ...usernameToken, user: 'all', digest: true } }]);
  await digested.callBoth();
  const { text } = digested.server.requests[1];
  const digest = createHash('sha1')
    .update(textOf(text, 'Nonce'), 'base64')
    .update(`${textOf(text, 'Created')}key<of>bob`);
  expect([textOf(text, 'Username'), textOf(text, 'Password')]).toEqual(['all', digest.digest('base64')]);
  await expect(start('grpc', { usernameToken })).rejects.toThrow('usernameToken has no effect');
});
