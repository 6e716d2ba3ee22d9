import { expect, test } from 'vitest';
import { ejectAndBuild, startEjected } from '../commands/eject/ejected.mjs';
import { folderWith, serveStdio, toolsOf } from '../support/cli.mjs';
import { listOf, object, openApi } from '../support/spec.mjs';
import { inTurn, startUpstream } from '../support/upstream.mjs';

test('an ejected tool takes text:, keeps its own maxChars, and survives a large download', async () => {
  const upstream = await startUpstream(
    inTurn({ json: 'x'.repeat(60_000) }, { headers: { 'content-type': 'application/zip' }, body: Buffer.alloc(8e6) }),
  );
  const bytes = { type: 'string', format: 'byte', description: 'A scan.' };
  const cwd = folderWith({
    'api.json': openApi({ run: { body: object({ one: bytes, more: listOf(bytes) }) } }),
    'mapping.yaml': { tools: { run: { result: { maxChars: 70_000 } } } },
  });
  const flags = ['--spec', 'api.json', '--mapping', 'mapping.yaml', '--target', upstream.url];
  const ejected = await startEjected((await ejectAndBuild(flags, { cwd })).folder);
  const [[own], [served]] = await Promise.all([toolsOf(ejected), serveStdio(flags, { cwd }).then(toolsOf)]);
  expect(own.inputSchema).toEqual(served.inputSchema);

  const { content } = await ejected.callTool({ name: 'run', arguments: { one: 'text:a', more: ['text:b'] } });
  expect(JSON.parse(upstream.requests[0].text)).toEqual({ one: 'YQ==', more: ['Yg=='] });
  expect(content.map(({ text }) => text.length)).toEqual([60_002]);
  const large = await ejected.callTool({ name: 'run', arguments: {} });
  expect(large.content[0].text).toMatch(/8000000 bytes.*too large.*maxChars/s);
});
