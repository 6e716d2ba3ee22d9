import { randomBytes, randomUUID } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith } from '../support/cli.mjs';
import { connectHttp, serveHttp } from '../support/http-server.mjs';
import { openApi } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { startRedis } from './redis-server.mjs';

test('replicas share cut results and downloads through Redis, and cut without it', async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const file = randomBytes(17e6);
  const upstream = await startUpstream(({ url }) =>
    url === '/log'
      ? { headers: { 'content-type': 'text/plain' }, body: `${'fine\n'.repeat(20_000)}FATAL` }
      : { headers: { 'content-type': 'application/zip' }, body: file },
  );
  const cwd = folderWith({
    'api.json': openApi({ log: { route: 'GET /log' }, file: { route: 'GET /file' } }),
    'rpc2mcp.yaml': {
      services: { api: { spec: 'api.json', target: upstream.url, prefix: '' } },
      server: { store: redis.url, secret: randomUUID() },
    },
  });
  const replicas = await Promise.all([serveHttp([], { cwd }), serveHttp([], { cwd })]);
  const [one, other] = await Promise.all(replicas.map(({ url }) => connectHttp(`${url}/mcp`)));

  const [, handle] = /handle: "(\w+)"/.exec((await one.callTool({ name: 'log' })).content[1].text);
  const end = await other.callTool({ name: 'read_result', arguments: { handle, offset: -5 } });
  expect(end.content[0].text).toBe('FATAL');
  const [{ uri }] = (await one.callTool({ name: 'file' })).content;
  const response = await fetch(uri.replace(replicas[0].url, replicas[1].url));
  expect(Buffer.from(await response.arrayBuffer()).equals(file)).toBe(true);

  await redis.stop();
  const { content, isError } = await one.callTool({ name: 'log' });
  expect([isError, content[1].text]).toEqual([undefined, expect.stringMatching(/was cut.*could not be kept.*Redis/)]);
});
