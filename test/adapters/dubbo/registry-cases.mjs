import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { UnsentError } from '../../../src/model/errors.js';
import { startProvider, startTripleProvider } from '../../support/dubbo-server.mjs';
import { eventFrame, resultFrame, statusFrame } from '../../support/dubbo-wire.mjs';
import { definitionIn, eventually, openDubbo, RECORDED } from './support.mjs';

const ORDERS = 'com.acme.OrderService';
const [, DUBBO_3] = RECORDED;

const providerNode = ({ port }, query = '', protocol = 'dubbo') =>
  `/dubbo/${ORDERS}/providers/${encodeURIComponent(`${protocol}://127.0.0.1:${port}/${ORDERS}?interface=${ORDERS}&${query}`)}`;

const named = (name) => startProvider(() => resultFrame(name));

/** Who answered each of `count` calls. */
async function answers(service, count = 30) {
  const replies = await Promise.all(Array.from({ length: count }, () => service.call('ping', {})));
  return replies.map(({ body }) => body.value);
}
const expectOnly = (service, ...names) =>
  eventually(async () => expect(new Set(await answers(service))).toEqual(new Set(names)));

/** `startRegistry` gives `{address, set, remove, stop, start}` for one test. */
export function registryCases(startRegistry) {
  async function start(nodes, settings) {
    const registry = await startRegistry();
    for (const node of nodes) await registry.set(...[node].flat());
    return { registry, service: await openDubbo({ target: `zookeeper://${registry.address}`, ...settings }) };
  }

  describe('providers by interface', () => {
    test('are watched from before the first appears', async () => {
      const { registry, service } = await start([]);
      await expect(service.call('ping', {})).rejects.toThrow(/no provider of com.acme.OrderService is registered/);
      const [a, b] = [await named('a'), await named('b')];
      await registry.set(providerNode(a));
      await expectOnly(service, 'a');
      await registry.set(providerNode(b));
      await expectOnly(service, 'a', 'b');
      await registry.remove(providerNode(a));
      await expectOnly(service, 'b');
    });

    test('share calls by weight, unless disabled, tagged, warming up or unreadable', async () => {
      const [heavy, light] = [await named('heavy'), await named('light')];
      const unused = [];
      for (const query of ['weight=0', 'enabled=false', 'dubbo.tag=grey', 'serialization=kryo'])
        unused.push(providerNode(await named('idle'), query));
      const warming = providerNode(await named('new'), `weight=90000&warmup=999999999&timestamp=${Date.now()}`);
      const nodes = [
        providerNode(heavy, 'weight=900'),
        providerNode(light),
        warming,
        ...unused,
        `/dubbo/${ORDERS}/providers/%zz`,
      ];
      const { service } = await start(nodes);
      expect(await answers(service, 500)).not.toContain('idle');
      expect([heavy.calls.length > 350, light.calls.length > 10]).toEqual([true, true]);
      expect((await service.call('ping', {}, { headers: { 'dubbo.tag': 'grey' } })).body.value).toBe('idle');
    });

    test('are passed over when down or shutting down', async () => {
      const [up, down, leaving] = [await named('up'), await named('down'), await named('leaving')];
      await down.close();
      const { service } = await start([up, down, leaving].map((provider) => providerNode(provider)));
      await expectOnly(service, 'up', 'leaving');
      leaving.broadcast(eventFrame('R'));
      await expectOnly(service, 'up');
    });

    test('that cut a call are passed over at first, though they still take connections', async () => {
      const cutting = await startProvider(() => {
        if (cutting.calls.length > 1) return resultFrame('back');
        for (const socket of cutting.sockets) socket.destroy();
      });
      const { service } = await start([providerNode(await named('up')), providerNode(cutting)]);
      await eventually(() => expect(service.call('ping', {})).rejects.toThrow(/connection broke/));
      expect(new Set(await answers(service))).toEqual(new Set(['up']));
      await expectOnly(service, 'up', 'back');
    });

    test('get their own token, version and group, and the token is masked', async () => {
      const provider = await named('a');
      const { service } = await start([providerNode(provider, 'version=2.0&group=retail&token=open-sesame')]);
      await service.call('ping', {});
      expect(provider.calls[0].attachments).toMatchObject({ version: '2.0', group: 'retail', token: 'open-sesame' });
      expect(service.registered.mask('open-sesame')).toBe('***');
    });

    test('that have restarted are not called with the token that their dead session still lists', async () => {
      const provider = await named('a');
      const queries = ['token=old&timestamp=9', 'token=new&timestamp=10', 'token=older&timestamp=8'];
      const { service } = await start(queries.map((query) => providerNode(provider, query)));
      await answers(service);
      expect(new Set(provider.calls.map(({ attachments }) => attachments.token))).toEqual(new Set(['new']));
    });

    test('of several versions must be chosen among', async () => {
      const [one, two] = [await named('one'), await named('two')];
      const { registry, service } = await start([providerNode(one, 'version=1'), providerNode(two, 'version=2')]);
      await expect(service.call('ping', {})).rejects.toThrow(
        /offered as version 1; version 2. Choose by dubbo.version/,
      );
      const withVersion = (version) => openDubbo({ target: `zookeeper://${registry.address}`, dubbo: { version } });
      await expectOnly(await withVersion('2'), 'two');
      await expectOnly(await withVersion('*'), 'one', 'two');
      await expect((await withVersion('3')).call('ping', {})).rejects.toThrow(
        /has version 3. The registry has version 1; version 2/,
      );
    });

    test('never drift to another group', async () => {
      const [live, trial] = [await named('live'), await named('trial')];
      const { registry, service } = await start([providerNode(live, 'group=live')]);
      await expectOnly(service, 'live');
      await registry.set(providerNode(trial, 'group=trial'));
      await registry.remove(providerNode(live, 'group=live'));
      await eventually(() => expect(service.call('ping', {})).rejects.toThrow(/has group live/));
      const reloaded = await openDubbo({ target: `zookeeper://${registry.address}` });
      reloaded.inherit(service);
      await expect(reloaded.call('ping', {})).rejects.toThrow(/has group live/);
      expect(trial.calls).toEqual([]);
      const chosen = await openDubbo({ target: `zookeeper://${registry.address}`, dubbo: { group: 'trial' } });
      chosen.inherit(service);
      await expectOnly(chosen, 'trial');
    });

    test('may speak Triple, and get one share of the calls if they speak both protocols', async () => {
      const overTriple = (name) => startTripleProvider((_call, reply) => reply.result(name));
      const { service } = await start([
        providerNode(await named('both'), 'pid=1'),
        providerNode(await overTriple('both, over Triple'), 'pid=1', 'tri'),
        providerNode(await overTriple('only Triple'), 'pid=2', 'tri'),
      ]);
      await expectOnly(service, 'both', 'only Triple');
    });

    test('that speak another protocol are named as such', async () => {
      const { service } = await start([providerNode({ port: 1 }, '', 'rest')]);
      await expect(service.call('ping', {})).rejects.toThrow(/use the protocol rest/);
    });

    test('outlast a reload while the registry is away', async () => {
      const [a, b] = [await named('a'), await named('b')];
      const { registry, service: old } = await start([providerNode(a)]);
      await expectOnly(old, 'a');
      await registry.stop();
      const service = await openDubbo({ target: `zookeeper://${registry.address}` });
      const elsewhere = await openDubbo({ target: `zookeeper://${registry.address}?group=other` });
      for (const each of [service, elsewhere]) each.inherit(old);
      await old.close();
      expect(await answers(service, 1)).toEqual(['a']);
      await expect(elsewhere.call('ping', {})).rejects.toThrow(/the registry cannot be read/);
      await registry.start();
      await registry.set(providerNode(b));
      await expectOnly(service, 'b');
    });

    test('outlast the registry, and are watched again when it is back', async () => {
      const [a, b] = [await named('a'), await named('b')];
      const { registry, service } = await start([providerNode(a)]);
      await service.preconnect();
      await registry.stop();
      await expectOnly(service, 'a');
      await registry.start();
      // It is still empty when the next connection is made, a second after the last attempt.
      await sleep(1500);
      await expectOnly(service, 'a');
      await registry.set(providerNode(b));
      await expectOnly(service, 'b');
    });

    test('are found through any server of the ensemble, and through none sends nothing', async () => {
      const [provider, gone] = [await named('a'), await named('gone')];
      await gone.close();
      const { registry } = await start([providerNode(provider)]);
      await expectOnly(
        await openDubbo({ target: `zookeeper://127.0.0.1:${gone.port}?backup=${registry.address}` }),
        'a',
      );
      await expect(
        (await openDubbo({ target: `zookeeper://127.0.0.1:${gone.port}` })).call('ping', {}),
      ).rejects.toThrow(UnsentError);
    });
  });

  describe('providers by application', () => {
    const [, recordedInstance] = Object.entries(DUBBO_3.registry).find(([path]) => path.startsWith('/services/'));
    const instanceNode = ({ port }, storage = 'local') => [
      `/services/orders/127.0.0.1:${port}`,
      recordedInstance.replaceAll('20881', port).replace('"local"', `"${storage}"`),
    ];
    const MAPPING = [`/dubbo/mapping/${ORDERS}`, 'gone,orders'];
    const instance = (name, metadata = Buffer.from(DUBBO_3.metadataInfo, 'base64')) =>
      startProvider(({ method }) => (method === 'getMetadataInfo' ? metadata : resultFrame(name)));

    test('are asked what they export, once for each revision, and are watched', async () => {
      const [a, b] = [await instance('a'), await instance('b')];
      const { registry, service } = await start([MAPPING, instanceNode(a)]);
      await expectOnly(service, 'a');
      expect(a.calls[0].attachments).toMatchObject({
        path: 'org.apache.dubbo.metadata.MetadataService',
        group: 'orders',
      });
      expect(a.calls[1].attachments).toMatchObject({
        path: ORDERS,
        version: '1.0.0',
        group: 'retail',
        token: 'open-sesame',
      });
      await registry.set(...instanceNode(b));
      await registry.remove(instanceNode(a)[0]);
      await expectOnly(service, 'b');
      expect([...a.calls, ...b.calls].filter(({ method }) => method !== 'ping')).toHaveLength(1);
    });

    test.each([
      ['group=blue', '/blue', '/blue'],
      ['group=blue&rootPath=/apps', '/blue', '/apps'],
    ])('are found in a registry with %s', async (query, root, instancesRoot) => {
      const [path, content] = instanceNode(await instance('a'));
      const { registry } = await start([
        [MAPPING[0].replace('/dubbo', root), 'orders'],
        [path.replace('/services', instancesRoot), content],
      ]);
      await expectOnly(await openDubbo({ target: `zookeeper://${registry.address}?${query}` }), 'a');
    });

    test('may keep their metadata in the registry', async () => {
      const provider = await instance('a');
      const revision = JSON.parse(recordedInstance).payload.metadata['dubbo.metadata.revision'];
      const info = {
        services: { any: { name: ORDERS, protocol: 'dubbo', path: 'shop/orders', version: '7', params: {} } },
      };
      const { service } = await start([
        MAPPING,
        instanceNode(provider, 'remote'),
        [`/dubbo/metadata/orders/${revision}`, JSON.stringify(info)],
      ]);
      await service.call('ping', {});
      expect(provider.calls).toMatchObject([{ method: 'ping', path: 'shop/orders', version: '7' }]);
    });

    test('that will not say are not called over Triple, which would take any version', async () => {
      const provider = await startTripleProvider((_call, reply) => reply.end(12, 'Service not found'));
      const [path, content] = instanceNode(provider);
      const { service } = await start([MAPPING, [path, content.replaceAll('\\"dubbo\\"', '\\"tri\\"')]]);
      await expect(service.call('ping', {})).rejects.toThrow(/did not say what it exports/);
      expect(new Set(provider.calls.map(({ method }) => method))).toEqual(new Set(['getMetadataInfo']));
    });

    test('that will not say are called as the config describes them', async () => {
      const provider = await instance('a', statusFrame(60, 'no metadata service'));
      const { service } = await start([MAPPING, instanceNode(provider)], { dubbo: { version: '5' } });
      await service.call('ping', {});
      expect(provider.calls.at(-1)).toMatchObject({ method: 'ping', version: '5' });
    });
  });

  describe('definitions in the registry', () => {
    const stored = (recorded, version = '1.0.0') => [
      `/dubbo/metadata/${ORDERS}/${version}/retail/provider/orders`,
      definitionIn(recorded).replace('"version":"1.0.0"', `"version":"${version}"`),
    ];

    test.each(RECORDED)('of Dubbo $release stand in for a jar', async (recorded) => {
      const provider = await named('a');
      const others = [['/dubbo/metadata/com.acme.Broken/provider/app', '{'], '/dubbo/com.acme.Silent/providers'];
      const nodes = [
        stored(recorded, '0.9'),
        stored(recorded),
        providerNode(provider, 'version=1.0.0&group=retail'),
        ...others,
      ];
      const { service } = await start(nodes, { specs: [] });
      await service.call('create', { order: { customer: { isArchived: true } } });
      // Without the class file, it is unknown which of the two keys the provider will take.
      expect(provider.calls).toMatchObject([
        { version: '1.0.0', args: [{ customer: { isArchived: true, archived: true } }] },
      ]);
      expect(service.warnings).toEqual([
        expect.stringMatching(/com.acme.Broken is left out.*not valid JSON/),
        expect.stringMatching(/com.acme.Silent is left out.*API jar/),
      ]);
    });

    test('that are absent, ambiguous or too large are explained', async () => {
      await expect(start([], { specs: [] })).rejects.toThrow(/no service definition.*API jar/);
      await expect(start([stored(DUBBO_3, '1'), stored(DUBBO_3, '2')], { specs: [] })).rejects.toThrow(
        /Set dubbo.version/,
      );
      await expect(start([stored(DUBBO_3)], { specs: [], limits: { definitionBytes: 100 } })).rejects.toThrow(
        /limits.definitionBytes/,
      );
    });
  });

  test('a protected registry takes a user and password, which no error shows', async () => {
    const [provider, registry] = [await named('a'), await startRegistry({ login: 'ada:p@ssword' })];
    await registry.set(providerNode(provider));
    const withLogin = (login) => openDubbo({ target: `zookeeper://${login}@${registry.address}` });
    await expectOnly(await withLogin('ada:p%40ssword'), 'a');
    const { message } = await (await withLogin('ada:mistaken')).call('ping', {}).catch((error) => error);
    expect([message.includes('does not allow reading'), message.includes('mistaken')]).toEqual([true, false]);
  });
}
