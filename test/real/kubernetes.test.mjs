import { expect, test } from 'vitest';
import { toolsOf } from '../support/cli.mjs';
import { portableFaults } from '../support/portable.mjs';
import { inTurn } from '../support/upstream.mjs';
import { fieldsOf, serveMapped } from './mapped-service.mjs';

const kubernetes = (answer) => serveMapped({ mapping: 'kubernetes.yaml', spec: 'kubernetes.io.json', answer });
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
const metadata = { name: 'web', namespace: 'default', generation: 2 };

const deployment = (replicas, status) => ({
  json: {
    metadata,
    spec: { replicas, template: { spec: { containers: [{ name: 'web', image: 'nginx:1.27' }] } } },
    status: { observedGeneration: 2, ...status },
  },
});
const running = (count) => ({ replicas: count, updatedReplicas: count, availableReplicas: count });
const summary = (replicas) => ({ name: 'web', images: ['nginx:1.27'], replicas, available: replicas });

test('the mapping fits the definition and gives portable tools', async () => {
  const tools = await toolsOf((await kubernetes()).client);
  expect(tools.filter(({ name }) => name !== 'wait_for_job')).toHaveLength(10);
  expect(tools.flatMap(portableFaults)).toEqual([]);
});

test('a Deployment comes from a name, an image and replicas, and its rollout is progress', async () => {
  const { call, requests } = await kubernetes(
    inTurn(deployment(3, {}), deployment(3, { ...running(3), availableReplicas: 1 }), deployment(3, running(3))),
  );
  const progress = [];
  const args = { name: 'web', image: 'nginx:1.27', replicas: 3 };
  expect(await call('create_deployment', args, { onprogress: (update) => progress.push(update) })).toMatchObject(
    summary(3),
  );
  expect(progress).toContainEqual({ progress: 1, total: 3 });
  expect(requests).toMatchObject([
    { method: 'POST', url: DEPLOYMENTS, headers: { 'content-type': 'application/json' } },
    { method: 'GET', url: `${DEPLOYMENTS}/web` },
    { method: 'GET', url: `${DEPLOYMENTS}/web` },
  ]);
  const labels = { app: 'web' };
  expect(JSON.parse(requests[0].text)).toEqual({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web', labels },
    spec: {
      replicas: 3,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'nginx:1.27' }] } },
    },
  });
});

test('a port and a namespace reach their places, and a bad name is refused', async () => {
  const { call, raw, requests } = await kubernetes(() => deployment(1, running(1)));
  expect(await raw('create_deployment', { name: 'My App', image: 'nginx' })).toMatchObject({ isError: true });
  await call('create_deployment', { name: 'web', image: 'nginx', port: 80, namespace: 'shop' });
  expect(requests[0].url).toBe('/apis/apps/v1/namespaces/shop/deployments');
  expect(JSON.parse(requests[0].text).spec.template.spec.containers[0].ports).toEqual([{ containerPort: 80 }]);
});

test('waiting outlasts a stale status and the last old pod', async () => {
  const stale = deployment(2, { ...running(2), observedGeneration: 1 });
  const { call, requests } = await kubernetes(
    inTurn(stale, stale, deployment(2, { ...running(2), replicas: 3 }), deployment(2, running(2))),
  );
  expect(await call('wait_for_rollout', { name: 'web' })).toMatchObject(summary(2));
  expect(requests).toHaveLength(4);
});

test('a rollout past its deadline is an error that gives the reason', async () => {
  const conditions = [
    {
      type: 'Progressing',
      reason: 'ProgressDeadlineExceeded',
      message: 'ReplicaSet "web-1" has timed out progressing.',
    },
    { type: 'Available', reason: 'MinimumReplicasUnavailable', message: 'Too few.' },
  ];
  const { raw } = await kubernetes(() => deployment(2, { conditions }));
  expect(await raw('wait_for_rollout', { name: 'web' })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('has timed out progressing') }],
  });
});

test.each([5, 0])('scaling to %i is a merge patch', async (replicas) => {
  const { call, requests } = await kubernetes(
    inTurn({ json: { kind: 'Scale', metadata } }, deployment(replicas, replicas > 0 ? running(replicas) : {})),
  );
  expect(await call('scale_deployment', { name: 'web', replicas })).toMatchObject(summary(replicas));
  expect(requests[0]).toMatchObject({
    method: 'PATCH',
    url: `${DEPLOYMENTS}/web/scale`,
    headers: { 'content-type': 'application/merge-patch+json' },
    text: `{"spec":{"replicas":${replicas}}}`,
  });
});

test('lists follow the continue token', async () => {
  const crashing = { restartCount: 4, state: { waiting: { reason: 'CrashLoopBackOff' } } };
  const pod = (name, status) => ({ metadata: { name }, status });
  const { call, requests } = await kubernetes(
    inTurn(
      {
        json: { metadata: { continue: 'abc' }, items: [pod('a', { phase: 'Running', containerStatuses: [crashing] })] },
      },
      { json: { metadata: {}, items: [pod('b', { phase: 'Pending' })] } },
      { json: { metadata: {}, items: [deployment(2, running(2)).json] } },
    ),
  );
  expect(await call('list_pods', { labels: 'app=web' })).toEqual([
    { name: 'a', phase: 'Running', restarts: 4, waiting: 'CrashLoopBackOff' },
    { name: 'b', phase: 'Pending', restarts: 0, waiting: null },
  ]);
  expect(fieldsOf(requests[1].url)).toEqual({ labelSelector: 'app=web', limit: '100', continue: 'abc' });
  expect(await call('list_deployments', {})).toEqual([{ ...summary(2), containers: ['web'] }]);
});

test('a pod that is stuck in an init container says so', async () => {
  const status = {
    phase: 'Pending',
    initContainerStatuses: [{ restartCount: 6, state: { waiting: { reason: 'CrashLoopBackOff' } } }],
    containerStatuses: [{ restartCount: 0, state: { waiting: { reason: 'PodInitializing' } } }],
  };
  const { call } = await kubernetes(() => ({ json: { metadata: {}, items: [{ metadata: { name: 'a' }, status }] } }));
  expect(await call('list_pods', {})).toEqual([
    { name: 'a', phase: 'Pending', restarts: 6, waiting: 'CrashLoopBackOff' },
  ]);
});

test('a log is text, and deleting asks first', async () => {
  const { call, raw, requests, questions } = await kubernetes(
    inTurn({ body: 'started\n', headers: { 'content-type': 'text/plain' } }, { json: { details: { name: 'web' } } }),
  );
  expect((await raw('read_pod_log', { pod: 'a' })).content).toEqual([{ type: 'text', text: 'started\n' }]);
  expect(await call('delete_deployment', { name: 'web' })).toEqual({ deleted: 'web' });
  expect(questions).toEqual([expect.stringContaining('Delete the Deployment web in the namespace default')]);
  expect(requests.map(({ method, url }) => `${method} ${url}`)).toEqual([
    'GET /api/v1/namespaces/default/pods/a/log?tailLines=100',
    `DELETE ${DEPLOYMENTS}/web`,
  ]);
});
