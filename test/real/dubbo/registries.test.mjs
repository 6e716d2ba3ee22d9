// Real providers in real registries. Each registry has three: one that stays, one that is stopped, and one that is killed.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually, openDubbo } from '../../adapters/dubbo/support.mjs';
import { folderWith, resultJson, serveStdio } from '../../support/cli.mjs';
import { startZooKeeper } from '../java.mjs';
import { startNacos } from './nacos.mjs';
import { compileSamples, startProvider } from './programs.mjs';

const LOGIN = { username: 'ada', password: 'open-sesame' };
const WRITERS = 12;
/** An orderly shutdown waits this long for consumers to leave, and for the calls in flight. */
const SHUTDOWN = { 'dubbo.service.shutdown.wait': 6000 };

let samples;
beforeAll(async () => {
  samples = await compileSamples();
});
afterAll(() => samples?.remove());

const REGISTRIES = [
  {
    name: 'ZooKeeper',
    start: (onFinished) => startZooKeeper({ onFinished }),
    urlOf: ({ address }) => `zookeeper://${address}?group=blue`,
    stopped: ['3.3', 'tri'],
    killed: ['2.7', 'dubbo'],
  },
  {
    name: 'Nacos',
    async start(onFinished) {
      const nacos = await startNacos(samples.folder, LOGIN);
      onFinished(nacos.stop);
      return nacos;
    },
    urlOf: ({ address }) => `nacos://${address}?namespace=staging&group=blue&${new URLSearchParams(LOGIN)}`,
    stopped: ['2.7', 'dubbo'],
    killed: ['3.2', 'tri'],
  },
];

describe.each(REGISTRIES)('$name', (kind) => {
  const stops = [];
  const providers = {};
  let registry;
  let target;

  async function join(name, [release, ...protocols], { properties, ...options } = {}) {
    const all = { ...SHUTDOWN, 'dubbo.provider.version': '1.0.0', 'dubbo.provider.warmup': 1, ...properties };
    const settings = { name, application: name, protocols, registry: target, services: ['Carts'], properties: all };
    providers[name] = await startProvider(samples, release, { ...settings, ...options });
    stops.push(providers[name].stop);
  }

  beforeAll(async () => {
    registry = await kind.start((stop) => stops.push(stop));
    target = kind.urlOf(registry);
    await join('stays', ['3.3', 'dubbo', 'tri'], {
      services: ['Carts', 'Feeds'],
      properties: { 'dubbo.application.register-mode': 'instance', 'dubbo.provider.token': true },
    });
  });
  afterAll(() => Promise.all(stops.map((stop) => stop())));

  const open = (settings) => openDubbo({ target, specs: [samples.api, samples.feeds], ...settings });
  const whoAnswers = async (service) => (await service.call('add', { id: 'ask', millis: 0 })).body.value;

  test('an application with both protocols is found, with its version and token', async () => {
    const service = await open();
    await eventually(async () => expect(await whoAnswers(service)).toBe('stays'));
    const { body } = await service.call('ticks', { wish: { id: 'one', count: 1, ending: 'complete' } });
    const messages = [];
    for await (const each of body.messages) messages.push(each);
    expect(messages).toEqual([{ n: 1 }]);
    await expect(whoAnswers(await open({ dubbo: { version: '2' } }))).rejects.toThrow(/The registry has version 1.0.0/);
  });

  test('its definitions stand in for a jar', async () => {
    const service = await eventually(() => open({ specs: [], dubbo: { interfaces: ['ICartService'] } }));
    expect(service.operations.map(({ id }) => id)).toEqual(['com.acme.sample.ICartService/add']);
    expect((await service.call('add', { arg0: 'ask', arg1: 0 })).body.value).toBe('stays');
  });

  test('another group has no providers', async () => {
    const service = await open({ target: target.replace('group=blue', 'group=green') });
    await expect(whoAnswers(service)).rejects.toThrow(/no provider of .* is registered/);
  });

  test.runIf(kind.name === 'Nacos')('the namespace and the password count, and no error shows that', async () => {
    const failureOf = async (changed) =>
      (await whoAnswers(await open({ target: changed })).catch((error) => error)).message;
    expect(await failureOf(target.replace('staging', 'live'))).toMatch(/no provider/);
    expect(await failureOf(`nacos://${registry.address}`)).toMatch(/does not allow reading.*USER:PASSWORD/);
    const wrong = await failureOf(`nacos://ada:mistaken@${registry.address}`);
    expect([wrong.includes('refused the user and password'), wrong.includes('mistaken')]).toEqual([true, false]);
    const inFront = `nacos://ada:open-sesame@127.0.0.1:1,${registry.address}/nacos?namespace=staging&group=blue`;
    expect(await whoAnswers(await open({ target: inFront }))).toBe('stays');
  });

  test('providers that join, stop and die under load repeat no write', async () => {
    const shop = { spec: samples.api, target, prefix: '', retry: { attempts: 3, backoff: '10ms' } };
    const client = await serveStdio([], { cwd: folderWith({ 'rpc2mcp.yaml': { version: 1, services: { shop } } }) });
    const add = (id, millis) => client.callTool({ name: 'cart_add', arguments: { id, millis } });
    // The others join once the list has been read, so they are found only by following it.
    expect(resultJson(await add('ask', 0))).toBe('stays');
    await Promise.all([join('stopped', kind.stopped), join('killed', kind.killed)]);

    const results = new Map();
    let [count, isDone] = [0, false];
    const writers = Array.from({ length: WRITERS }, async () => {
      while (!isDone) {
        const id = `w${count++}`;
        results.set(id, await add(id, 300));
      }
    });
    const { stays, stopped, killed } = providers;
    const whenBusy = (provider, before = provider.added.length) =>
      eventually(() => expect(provider.added.length).toBeGreaterThan(before + 5));
    try {
      await Promise.all([stays, stopped, killed].map((provider) => whenBusy(provider)));
      await stopped.stop('SIGTERM');
      await whenBusy(killed);
      await killed.stop();
      await whenBusy(stays, stays.added.length + 2 * WRITERS);
    } finally {
      isDone = true;
      await Promise.all(writers);
    }

    const ran = [stays, stopped, killed].flatMap(({ added }) => added).filter((id) => id !== 'ask');
    expect(ran.length).toBe(new Set(ran).size);
    const failed = [...results].filter(([, { isError }]) => isError);
    for (const [id, result] of results) {
      if (!result.isError) await eventually(() => expect(providers[resultJson(result)].added).toContain(id));
    }
    for (const [id, { content }] of failed) {
      // A provider that stops may interrupt a method, and then still sends the exception.
      expect(content.map(({ text }) => text).join(), id).toMatch(
        /may have taken effect|threw java.lang.InterruptedException/,
      );
    }
    expect(failed.length).toBeGreaterThan(0);
    // How many calls a provider cuts as it goes is a matter of timing. None fails once it has gone.
    const last = Array.from({ length: WRITERS }, (_, back) => results.get(`w${count - 1 - back}`));
    expect(last.filter(({ isError }) => isError)).toEqual([]);
  });

  test('the last list outlasts the registry and a reload', async () => {
    const old = await open();
    await eventually(async () => expect(await whoAnswers(old)).toBe('stays'));
    await registry.stop();
    // Long enough for its absence to be noticed, as it is below for its return with no providers.
    await sleep(3500);
    const service = await open();
    service.inherit(old);
    expect([await whoAnswers(old), await whoAnswers(service)]).toEqual(['stays', 'stays']);
    await registry.start();
    await sleep(3500);
    expect([await whoAnswers(old), await whoAnswers(service)]).toEqual(['stays', 'stays']);
  });
});
