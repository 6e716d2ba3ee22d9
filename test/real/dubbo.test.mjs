import { once } from 'node:events';
import { createServer } from 'node:http2';
import { join } from 'node:path';
import { Code, DubboError } from '@apachedubbo/dubbo';
import { dubboNodeAdapter } from '@apachedubbo/dubbo-node';
import { createDescriptorSet, createRegistryFromDescriptors } from '@bufbuild/protobuf';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, resultJson, runCli, serveStdio } from '../support/cli.mjs';
import { runBuf } from '../support/grpc-server.mjs';

const EXAMPLE = join(ROOT, 'examples/dubbo');

const greeter = (words) => ({
  greet({ person }) {
    if (!person) throw new DubboError('whom?', Code.InvalidArgument);
    return { text: `${words[0]}, ${person.name}` };
  },
  async *greetEverywhere({ person }) {
    for (const word of words) yield { text: `${word}, ${person.name}` };
  },
});

async function startDubbo() {
  const descriptors = createDescriptorSet(runBuf(['build', EXAMPLE, '--as-file-descriptor-set', '-o', '-']));
  const service = createRegistryFromDescriptors(descriptors).findService('example.dubbo.v1.GreeterService');
  const routes = (router) =>
    router
      .service(service, greeter(['Hello']), { serviceVersion: '1.0.0', serviceGroup: 'shop' })
      .service(service, greeter(['Hi', 'Hei', '你好']), { serviceVersion: '2.0.0', serviceGroup: 'shop' });
  const server = createServer(dubboNodeAdapter({ routes }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `grpc://127.0.0.1:${server.address().port}`;
}

test('the example reaches each version of a Triple service', async () => {
  const client = await serveStdio(['--config', join(EXAMPLE, 'rpc2mcp.yaml')], {
    env: { DUBBO_TARGET: await startDubbo() },
  });
  const call = (name, args = { person_name: 'Ada' }) => client.callTool({ name, arguments: args });
  expect(resultJson(await call('stable_greeter_greet'))).toEqual({ text: 'Hello, Ada' });
  expect(resultJson(await call('next_greeter_greet'))).toEqual({ text: 'Hi, Ada' });
  const greetings = resultJson(await call('next_greeter_greet_everywhere'));
  expect(greetings.map(({ text }) => text)).toEqual(['Hi, Ada', 'Hei, Ada', '你好, Ada']);
  expect(await call('stable_greeter_greet', {})).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/INVALID_ARGUMENT.*whom\?/s) }],
  });
});

test('without the version headers no provider answers', async () => {
  const inline = ['--spec', join(EXAMPLE, 'greeter.proto'), '--target', await startDubbo()];
  const { code, stdout, stderr } = await runCli([
    'call',
    'greeter_greet',
    '--args',
    '{"person_name":"Ada"}',
    ...inline,
  ]);
  expect(code).toBe(1);
  expect(stdout + stderr).toContain('UNIMPLEMENTED');
});
