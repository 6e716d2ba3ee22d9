import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { folderWith, ROOT, resultJson, serveStdio } from '../support/cli.mjs';
import { startKubernetes } from './kubernetes-server.mjs';

const MAPPING = join(ROOT, 'mappings/kubernetes.yaml');

let cluster;
beforeAll(async () => {
  cluster = await startKubernetes();
});
afterAll(() => cluster?.stop());

async function connect(more) {
  const { spec, target, ca, tokens } = cluster;
  const service = { spec, target, prefix: '', tls: { ca }, auth: { bearer: tokens.admin }, ...more };
  const cwd = folderWith({ 'rpc2mcp.yaml': { services: { cluster: service } } });
  const client = await serveStdio(['--config', 'rpc2mcp.yaml'], { cwd });
  await vi.waitFor(async () => expect((await client.listTools()).tools).not.toEqual([]), 60_000);
  const raw = (name, args, options) => client.callTool({ name, arguments: args }, options);
  return { client, raw, call: async (...given) => resultJson(await raw(...given)) };
}

const deploymentsOf = (namespace) => `/apis/apps/v1/namespaces/${namespace}/deployments`;

/** A namespace with the Deployment `shop`, which has two containers. */
async function namespaceWithShop(namespace) {
  const labels = { app: 'shop' };
  const containers = [
    { name: 'web', image: 'web:1' },
    { name: 'sidecar', image: 'proxy:1' },
  ];
  await cluster.request('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
  await cluster.request('POST', deploymentsOf(namespace), {
    metadata: { name: 'shop' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  });
}

/** Stands in for the controllers, by reporting every rollout of a namespace as done. */
function finishRollouts(namespace) {
  const finish = async () => {
    for (const { metadata, spec, status } of (await cluster.request('GET', deploymentsOf(namespace))).items) {
      if (status.observedGeneration === metadata.generation) continue;
      const counts = ['replicas', 'updatedReplicas', 'readyReplicas', 'availableReplicas'].map((key) => [
        key,
        spec.replicas,
      ]);
      const done = { observedGeneration: metadata.generation, ...Object.fromEntries(counts) };
      await cluster.request('PATCH', `${deploymentsOf(namespace)}/${metadata.name}/status`, { status: done });
    }
  };
  let last = Promise.resolve();
  const timer = setInterval(() => {
    last = last.then(finish);
  }, 300);
  onTestFinished(() => {
    clearInterval(timer);
    return last;
  });
}

test('a Deployment gets a Service whose target port stays a number', async () => {
  const { call, raw } = await connect({ mapping: MAPPING });
  finishRollouts('default');
  expect(await call('create_deployment', { name: 'web', image: 'nginx:1.27', replicas: 2, port: 8080 })).toMatchObject({
    available: 2,
  });
  const service = { name: 'web', app: 'web', port: 80, target_port: 8080 };
  expect(await call('create_service', service)).toEqual({
    name: 'web',
    ip: expect.stringMatching(/^10\.96\.0\./),
    port: 80,
    target_port: 8080,
  });
  expect(await call('create_service', { ...service, name: 'named', target_port: 'http' })).toMatchObject({
    target_port: 'http',
  });
  expect(await raw('create_service', service)).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('AlreadyExists') }],
  });
});

test('one of two containers gets a new image, and a watch sees it', async () => {
  const namespace = 'watched';
  await namespaceWithShop(namespace);
  const { call } = await connect({ mapping: MAPPING });
  const [{ containers }] = await call('list_deployments', { namespace });
  expect(containers).toEqual(['web', 'sidecar']);

  const opened = vi.fn();
  const watching = call('watch_deployments', { namespace, seconds: 10 }, { onprogress: opened });
  await vi.waitFor(() => expect(opened).toHaveBeenCalled(), 30_000);
  finishRollouts(namespace);
  const images = ['web:2', 'proxy:1'];
  expect(await call('set_image', { namespace, name: 'shop', container: 'web', image: 'web:2' })).toMatchObject({
    images,
  });
  const events = await watching;
  expect(events[0]).toMatchObject({ event: 'ADDED', name: 'shop', images: ['web:1', 'proxy:1'] });
  expect(events.at(-1)).toMatchObject({ event: 'MODIFIED', images, available: 1 });
});

test.each([
  ['merge', /replaces the whole list/, ['web:2']],
  ['strategic', /merged by/, ['web:2', 'proxy:1']],
])('a %s patch treats lists as its tool says', async (kind, note, images) => {
  const namespace = `patch-${kind}`;
  await namespaceWithShop(namespace);
  const defaults = kind === 'merge' ? { contentType: 'application/merge-patch+json' } : {};
  const rules = { include: ['patchAppsV1NamespacedDeployment'], defaults };
  const mapping = join(folderWith({ 'm.yaml': rules }), 'm.yaml');
  const { client, call } = await connect({ mapping });
  const tool = (await client.listTools()).tools.find(({ name }) => name.startsWith('patch_'));
  expect(tool.description).toMatch(note);
  const body = { spec: { template: { spec: { containers: [{ name: 'web', image: 'web:2' }] } } } };
  const { spec } = await call(tool.name, { namespace, name: 'shop', body });
  expect(spec.template.spec.containers.map(({ image }) => image)).toEqual(images);
});

test('a user without a role is told so', async () => {
  const { raw } = await connect({ mapping: MAPPING, auth: { bearer: cluster.tokens.guest } });
  expect(await raw('list_pods', {})).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/Forbidden.*guest/s) }],
  });
});
