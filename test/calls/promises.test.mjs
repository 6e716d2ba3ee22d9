import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { CALLERS, Customer, judgeOrder, newOrder, startShop, writeProject } from '../../bench/soak/orders.mjs';
import { Random } from '../../bench/support/random.mjs';
import { Project } from '../../src/app/project.ts';
import { createHttpHandler } from '../../src/server/http/listen.ts';
import { folderWith } from '../support/cli.mjs';
import { ForgetfulStore } from './forgetful-store.mjs';

// Each seed has its own steps, two callers and replicas that share a store. Whenever the shop gets a request, something
// may go wrong. Set SEEDS=FIRST-LAST to try others.
const [FIRST, LAST] = (process.env.SEEDS ?? '1-20').split('-').map(Number);
const AT_ONCE = 20;

class Replicas {
  live = [];
  killed = [];
  closing = [];
  #count = 0;

  constructor(config, store) {
    Object.assign(this, { config, store });
  }

  /** One that `isHasty` aborts its calls as soon as it is stopped. */
  async start(isHasty) {
    const name = `r${++this.#count}`;
    const env = { REPLICA: name, DRAIN: isHasty ? '0s' : '60s' };
    const project = await Project.open({ config: this.config, env });
    project.store = this.store.connect();
    await project.load();
    const handler = createHttpHandler(project);
    const server = createServer(handler);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    this.live.push({ name, isHasty, project, handler, server, url: `http://127.0.0.1:${server.address().port}` });
  }

  stop(replica) {
    this.live = this.live.filter((other) => other !== replica);
    const closed = replica.handler.close().then(() => replica.project.close());
    this.closing.push(closed.then(() => replica.server.close().closeAllConnections()));
  }

  /** Nothing that it does from now on reaches a caller, the store or the shop. */
  kill(replica) {
    replica.project.store.isAway = true;
    replica.server.closeAllConnections();
    this.killed.push(replica.name);
    this.store.endLeases();
    this.stop(replica);
  }
}

async function runSeed(seed, seen) {
  const random = new Random(`promises ${seed}`);
  const others = Array.from({ length: random.int(1, 4) }, () => random.pick(['read', 'write', 'job', 'each']));
  const kinds = [...random.shuffled(['job', ...others]), 'write'];
  const store = new ForgetfulStore();
  let order;
  let customer;

  /** Sets `order.mayFail` for what no server could get over. */
  async function disturb(kind, request) {
    const name = request.headers['x-replica'];
    if (replicas.killed.includes(name)) return 'ignore';
    const replica = replicas.live.find((each) => each.name === name);
    const isStale = kind === 'polls' && !request.url.includes(`/${order?.id}-`);
    if (!order || isStale || !replica || replicas.live.length < 2 || order.events.length >= 4 || random.int(1, 3) > 1)
      return undefined;
    const event = random.pick(['hangUp', 'reload', 'stop', 'kill', 'fail', 'snapshot', 'restartStore', 'loseRecord']);
    const hasHandle = order.handles.length > 0;
    order.events.push(`${event} at ${kind}`);
    seen.add(event);
    const excuse = (isFatal) => {
      order.mayFail ||= isFatal;
    };
    if (event === 'snapshot') store.snapshot();
    if (event === 'restartStore') store.restart();
    if (event === 'loseRecord') store.lose((keys) => random.pick(keys));
    excuse(event === 'restartStore' || event === 'loseRecord');
    if (event === 'hangUp') {
      excuse(!hasHandle && order.tasks.length === 0);
      for (const line of customer.lines) line.abort();
    }
    if (event === 'stop') {
      excuse(replica.isHasty && (kind !== 'polls' || order.way === 'code'));
      replicas.stop(replica);
    }
    if (event === 'kill') {
      excuse(kind === 'writes' || (!hasHandle && (order.tasks.length === 0 || kind !== 'polls')));
      replicas.kill(replica);
    }
    if (event === 'stop' || event === 'kill') await replicas.start(random.int(0, 1) === 1);
    if (event === 'reload') await replica.project.reload();
    if (event !== 'fail' || kind === 'customers') return undefined;
    excuse(kind === 'writes');
    return kind === 'polls' ? 'refuse' : random.pick(['refuse', 'reset']);
  }

  const shop = await startShop({ polls: 3, disturb });
  const config = writeProject(folderWith({}), shop, kinds, { handleAfter: '140ms', taskAfter: '0s' });
  const replicas = new Replicas(config, store);
  const customers = CALLERS.map((name) => new Customer(name, () => random.pick(replicas.live).url));
  const faults = [];
  try {
    for (const isHasty of [true, false]) await replicas.start(isHasty);
    for (const [index, way] of ['call', 'task', random.pick(['call', 'code'])].entries()) {
      const [own, stranger] = random.shuffled(customers);
      const placed = { ...newOrder(`o${index}`, own.name), way, events: [] };
      [order, customer] = [placed, own];
      await own.order(placed, way);
      order = undefined;
      const found = Object.entries(judgeOrder(placed, shop, kinds));
      // A poll that was given up on may arrive when the next write is already under way.
      const wasCutShort =
        /stopped during a write|aborted this request/.test(placed.text) && /kill|stop/.test(placed.events);
      if (!placed.isOk && !placed.mayFail && !wasCutShort) found.push(['stranded', [String(placed.text)]]);
      seen.add(`${way} ${placed.isOk ? 'ok' : 'failed'}`);

      // Handles are used again: by a stranger, twice at once, and after the store has gone back to its snapshot.
      for (const handle of placed.handles.slice(0, 1)) {
        const stolen = await stranger.call('wait_for_job', { handle });
        if (!/another caller/.test(stolen.content[0].text)) found.push(['crossed', [stolen.content[0].text]]);
        if (random.int(0, 1) === 1) store.restart();
        await Promise.all([0, 1].map(() => own.call('wait_for_job', { handle })));
      }
      for (const taskId of placed.tasks)
        if (!(await stranger.request('tasks/get', { taskId }, { tasks: true })).error)
          found.push(['crossed', [taskId]]);
      found.push(['repeatedLater', judgeOrder(placed, shop, kinds).repeatedWrites]);
      const story = `seed ${seed}, ${kinds} by ${way}, ${placed.events.join(', ')}`;
      faults.push(...found.flatMap(([kind, details]) => details.map((detail) => `${kind} (${story}): ${detail}`)));
    }
    const [own] = random.shuffled(customers);
    expect((await own.call('order', { order: 'forged', owner: 'eve' })).isError).toBe(true);
    expect(shop.writes.has('forged')).toBe(false);
    expect((await own.edit('by steps', 'steps')).isError).toBeUndefined();
    expect((await own.edit('by hand', random.pick(['call', 'code']))).content[0].text).toMatch(/overwrite true data/);
    expect(shop.records.get(own.name).note).toBe('by steps');
    return [...faults, ...shop.altered(), ...customers.flatMap(({ leaks }) => leaks)];
  } finally {
    for (const replica of replicas.live) replicas.stop(replica);
    await Promise.all(replicas.closing);
    shop.stop();
  }
}

test('writes happen once, failures say what happened, nothing crosses, leaks or is altered, and runs get finished', async () => {
  const seeds = Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index);
  const [faults, seen] = [[], new Set()];
  const work = async () => {
    while (seeds.length > 0) faults.push(...(await runSeed(seeds.shift(), seen)));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  expect(faults).toEqual([]);
  expect([...seen]).toEqual(
    expect.arrayContaining(['hangUp', 'reload', 'stop', 'kill', 'restartStore', 'call ok', 'call failed', 'task ok']),
  );
}, 300_000);
