import { expect, test } from 'vitest';
import { folderWith, resultJson } from '../../support/cli.mjs';
import { object, openApi, string } from '../../support/spec.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { ejectAndBuild, startEjected } from './ejected.mjs';

test('an ejected tool applies a codec to every value of a map, or to its key *', async () => {
  const upstream = await startUpstream(({ text }) => ({ body: text }));
  const map = { type: 'object', additionalProperties: string };
  const encode = { 'body.data.*': 'base64', 'body.acl["*"]': 'base64' };
  const cwd = folderWith({
    'api.json': openApi({ run: { body: object({ data: map, acl: map }) } }),
    'mapping.yaml': { tools: { run: { encode, result: { decode: { 'data.*': 'base64' } } } } },
  });
  const flags = ['--spec', 'api.json', '--mapping', 'mapping.yaml', '--target', upstream.url];
  const client = await startEjected((await ejectAndBuild(flags, { cwd })).folder);
  const args = { data: { a: 'x y' }, acl: { '*': 'x y', b: 'x y' } };
  const result = await client.callTool({ name: 'run', arguments: args });
  expect(JSON.parse(upstream.requests[0].text)).toEqual({ data: { a: 'eCB5' }, acl: { '*': 'eCB5', b: 'x y' } });
  expect(resultJson(result).data).toEqual(args.data);
});
