// A namespace as a kubelet and the controllers would leave it, with a few things wrong, and six questions about it.
import { createHash } from 'node:crypto';

const APPS = ['web', 'cart', 'checkout', 'search', 'mailer', 'ledger', 'images', 'gateway', 'reports', 'stock'];
const NODES = ['north-1', 'north-2', 'north-3', 'south-1', 'south-2', 'south-3'];
const NAMESPACE = '/api/v1/namespaces/shop';
const DEPLOYMENTS = '/apis/apps/v1/namespaces/shop/deployments';
/** By app, what is wrong with its first pod. */
const TROUBLE = {
  cart: { reason: 'CrashLoopBackOff', message: 'back-off 5m0s restarting failed container=cart' },
  mailer: { reason: 'ImagePullBackOff', message: 'Back-off pulling image "registry.example/mailer:2.4"' },
  reports: { reason: 'Unschedulable', message: '0/6 nodes are available: 6 Insufficient memory.' },
};

const hex = (text, length) => createHash('sha256').update(text).digest('hex').slice(0, length);
const timeAt = (minutes) => new Date(Date.UTC(2026, 2, 1, 8, minutes)).toISOString().replace('.000', '');
const condition = (type, holds, at, more) => ({
  type,
  status: holds ? 'True' : 'False',
  lastTransitionTime: timeAt(at),
  ...more,
});

function containersOf(app, at) {
  const main = {
    name: app,
    image: `registry.example/${app}:${1 + (at % 3)}.${at}`,
    ports: [{ containerPort: 8080 + at }],
    env: [{ name: 'LOG_LEVEL', value: at % 2 ? 'info' : 'warn' }],
    resources: { requests: { cpu: `${100 + 50 * (at % 4)}m`, memory: `${128 * (1 + (at % 3))}Mi` } },
    readinessProbe: { httpGet: { path: '/ready', port: 8080 + at } },
  };
  return at % 4 === 0 ? [main, { name: 'proxy', image: 'registry.example/proxy:1.30' }] : [main];
}

function podStatus(name, containers, number, trouble) {
  if (trouble?.reason === 'Unschedulable')
    return { phase: 'Pending', conditions: [condition('PodScheduled', false, number, trouble)] };
  const hasCrashed = trouble?.reason === 'CrashLoopBackOff';
  const notReady = trouble && {
    reason: 'ContainersNotReady',
    message: `containers with unready status: [${containers[0].name}]`,
  };
  const statusOf = ({ name: container, image }, index) => {
    const isStuck = Boolean(trouble) && index === 0;
    return {
      name: container,
      image,
      imageID: `${image}@sha256:${hex(image, 64)}`,
      containerID: `containerd://${hex(name + container, 64)}`,
      ready: !isStuck,
      started: !isStuck,
      restartCount: isStuck && hasCrashed ? 14 : Number(number % 9 === 4),
      state: isStuck ? { waiting: trouble } : { running: { startedAt: timeAt(number) } },
      ...(isStuck && hasCrashed && { lastState: { terminated: { exitCode: 137, reason: 'OOMKilled' } } }),
    };
  };
  return {
    phase: trouble && !hasCrashed ? 'Pending' : 'Running',
    hostIP: `10.0.0.${10 + (number % NODES.length)}`,
    podIP: `10.244.${number % NODES.length}.${20 + number}`,
    startTime: timeAt(number),
    conditions: [
      condition('Initialized', true, number),
      condition('Ready', !trouble, number, notReady),
      condition('ContainersReady', !trouble, number, notReady),
      condition('PodScheduled', true, number),
    ],
    containerStatuses: containers.map(statusOf),
  };
}

async function addNodes(request) {
  for (const [at, name] of NODES.entries()) {
    const role = at === 0 ? 'control-plane' : 'worker';
    const labels = {
      'kubernetes.io/hostname': name,
      'topology.kubernetes.io/zone': name.split('-')[0],
      [`node-role.kubernetes.io/${role}`]: '',
    };
    await request('POST', '/api/v1/nodes', { metadata: { name, labels }, spec: { podCIDR: `10.244.${at}.0/24` } });
    const size = { cpu: at < 3 ? '8' : '16', memory: at < 3 ? '32Gi' : '64Gi', pods: '110' };
    const isReady = name !== 'south-2';
    const status = {
      capacity: size,
      allocatable: size,
      addresses: [
        { type: 'InternalIP', address: `10.0.0.${10 + at}` },
        { type: 'Hostname', address: name },
      ],
      nodeInfo: {
        machineID: hex(name, 32),
        kubeletVersion: at === 5 ? 'v1.33.4' : 'v1.34.1',
        osImage: 'Debian GNU/Linux 13',
        kernelVersion: '6.12.0',
        containerRuntimeVersion: 'containerd://2.1.4',
        operatingSystem: 'linux',
        architecture: 'amd64',
      },
      conditions: [
        ...['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) =>
          condition(type, false, at, { reason: `KubeletHasNo${type}` }),
        ),
        condition('Ready', isReady, at, { reason: isReady ? 'KubeletReady' : 'KubeletNotReady' }),
      ],
      images: APPS.slice(at).map((app) => ({
        names: [`registry.example/${app}@sha256:${hex(app, 64)}`],
        sizeBytes: 40_000_000 + at,
      })),
    };
    await request('PATCH', `/api/v1/nodes/${name}/status`, { status });
  }
}

export async function fillCluster({ request }) {
  await request('POST', '/api/v1/namespaces', { metadata: { name: 'shop' } });
  await addNodes(request);
  let number = 0;
  for (const [at, app] of APPS.entries()) {
    const [labels, containers, replicas] = [{ app }, containersOf(app, at), 2 + (at % 3)];
    const template = { metadata: { labels }, spec: { containers } };
    const { metadata } = await request('POST', DEPLOYMENTS, {
      metadata: { name: app, labels },
      spec: { replicas, selector: { matchLabels: labels }, template },
    });
    const ready = replicas - Number(app in TROUBLE);
    await request('PATCH', `${DEPLOYMENTS}/${app}/status`, {
      status: {
        ...{
          observedGeneration: 1,
          replicas,
          updatedReplicas: replicas,
          readyReplicas: ready,
          availableReplicas: ready,
        },
        conditions: [
          condition('Available', ready === replicas, at, {
            reason: `MinimumReplicas${ready === replicas ? 'Available' : 'Unavailable'}`,
          }),
          condition('Progressing', true, at, { reason: 'NewReplicaSetAvailable' }),
        ],
      },
    });
    await request('POST', `${NAMESPACE}/services`, {
      metadata: { name: app, labels },
      spec: {
        type: at % 7 === 0 ? 'NodePort' : 'ClusterIP',
        selector: labels,
        ports: [{ port: at % 2 ? 80 : 443, targetPort: 8080 + at }],
      },
    });
    const owner = {
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      name: `${app}-${hex(app, 9)}`,
      uid: metadata.uid,
      controller: true,
    };
    for (let copy = 0; copy < replicas; copy++, number++) {
      const [name, trouble] = [`${owner.name}-${hex(app + copy, 5)}`, copy === 0 ? TROUBLE[app] : undefined];
      const nodeName = trouble?.reason === 'Unschedulable' ? undefined : NODES[number % NODES.length];
      await request('POST', `${NAMESPACE}/pods`, {
        metadata: { name, labels, ownerReferences: [owner] },
        spec: { containers, nodeName },
      });
      await request('PATCH', `${NAMESPACE}/pods/${name}/status`, {
        status: podStatus(name, containers, number, trouble),
      });
      await request('POST', `${NAMESPACE}/events`, {
        metadata: { name: `${name}.${hex(name, 16)}` },
        involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name },
        ...(trouble
          ? { type: 'Warning', count: 9, ...trouble }
          : { type: 'Normal', count: 1, reason: 'Started', message: `Started container ${app}` }),
        source: { component: 'kubelet', host: nodeName },
        firstTimestamp: timeAt(number),
        lastTimestamp: timeAt(number + 30),
      });
    }
  }
}

const shop = { namespace: 'shop' };
const listOf = (apiVersion, kind, more = shop) => ['resources_list', { apiVersion, kind, ...more }];
const PODS = { query: 'list pods in a namespace', name: 'list_core_v1_namespaced_pod', args: shop };
const DEPLOYED = { query: 'list deployments in a namespace', name: 'list_apps_v1_namespaced_deployment', args: shop };
const SERVICES = { query: 'list services in a namespace', name: 'list_core_v1_namespaced_service', args: shop };
const EVENTS = { query: 'list core events in a namespace', name: 'list_core_v1_namespaced_event', args: shop };
const MACHINES = { query: 'list nodes', name: 'list_core_v1_node', args: {} };

/** `peer` is the one call of kubernetes-mcp-server that answers, and `answer` what either result must hold. */
export const CLUSTER_QUESTIONS = [
  {
    question: 'Which pods are not ready, and why?',
    ...PODS,
    select:
      "items[?status.conditions[?status=='False']].{name:metadata.name,why:status.containerStatuses[0].state.waiting.reason||status.phase}",
    peer: ['pods_list_in_namespace', shop],
    answer: ['CrashLoopBackOff', 'ImagePullBackOff', 'Pending'],
  },
  {
    question: 'Which images does each deployment run?',
    ...DEPLOYED,
    select: 'items[].{name:metadata.name,images:spec.template.spec.containers[].image}',
    peer: listOf('apps/v1', 'Deployment'),
    answer: ['web:1.0', 'proxy:1.30', 'stock:1.9'],
  },
  {
    question: 'Which pods run on the node south-2?',
    ...PODS,
    args: { ...shop, fieldSelector: 'spec.nodeName=south-2' },
    select: 'items[].metadata.name',
    peer: ['pods_list_in_namespace', { ...shop, fieldSelector: 'spec.nodeName=south-2' }],
    answer: ['cart-', 'search-'],
  },
  {
    question: 'Which nodes are not ready?',
    ...MACHINES,
    select: "items[?status.conditions[?type=='Ready'&&status!='True']].metadata.name",
    peer: listOf('v1', 'Node', {}),
    answer: ['south-2'],
  },
  {
    question: 'What warnings are there?',
    ...EVENTS,
    select: "items[?type=='Warning'].{pod:involvedObject.name,message:message}",
    peer: ['events_list', shop],
    answer: ['Insufficient memory', 'Back-off pulling', 'back-off 5m0s'],
  },
  {
    question: 'Which services are open on a node port?',
    ...SERVICES,
    select: "items[?spec.type=='NodePort'].{name:metadata.name,ports:spec.ports[].nodePort}",
    peer: listOf('v1', 'Service'),
    answer: ['web', 'gateway'],
  },
];

/** The paths behind the columns of `kubectl get`, and those that mappings/kubernetes.yaml adds. */
export const CLUSTER_LISTS = [
  {
    label: 'Pods',
    ...PODS,
    fields:
      'metadata.name metadata.creationTimestamp status.phase status.containerStatuses.ready status.containerStatuses.restartCount status.containerStatuses.state.waiting.reason',
  },
  {
    label: 'Deployments',
    ...DEPLOYED,
    fields:
      'metadata.name metadata.creationTimestamp spec.replicas status.readyReplicas status.updatedReplicas status.availableReplicas spec.template.spec.containers.name spec.template.spec.containers.image',
  },
  {
    label: 'Services',
    ...SERVICES,
    fields: 'metadata.name metadata.creationTimestamp spec.type spec.clusterIP spec.ports.port spec.ports.protocol',
  },
  { label: 'Events', ...EVENTS, fields: 'lastTimestamp type reason involvedObject.kind involvedObject.name message' },
  {
    label: 'Nodes',
    ...MACHINES,
    fields: 'metadata.name metadata.creationTimestamp status.conditions.status status.nodeInfo.kubeletVersion',
  },
];
