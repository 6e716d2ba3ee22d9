import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Project } from '../../src/app/project.ts';
import { folderWith } from '../support/cli.mjs';
import { inPath, load, object, string } from '../support/spec.mjs';
import { ForgetfulStore } from './forgetful-store.mjs';

const operations = {
  charge: {},
  pack: { responses: { 202: { description: 'Accepted' } } },
  poll: { route: 'GET /jobs/{id}', parameters: [inPath('id')] },
  stop: {},
  stock: { route: 'GET /stock' },
  ship: { body: object({ by: string }) },
};
const wait = {
  operation: 'poll',
  with: { 'path.id': { from: 'reply.id' } },
  until: 'done',
  every: '1ms',
  cancel: { operation: 'stop' },
};
const mappingWith = (ship, tool) => ({
  tools: {
    run: {
      description: 'Order.',
      steps: [
        { name: 'charge', operation: 'charge' },
        { name: 'pack', operation: 'pack', wait },
        { name: 'stock', operation: 'stock' },
        { name: 'ship', operation: 'ship', ...ship },
      ],
      ...tool,
    },
  },
});
const handleIn = ({ text }) => /handle"?: ?"([^"]+)"/.exec(text)?.[1];

/** `replies` has what the shop answers for each path. A function is called for it. */
async function ordering(more) {
  const replies = { '/pack': { json: { id: 'j' } }, '/jobs/j': { json: { done: false } } };
  const answer = ({ url }) =>
    typeof replies[url] === 'function' ? replies[url]() : (replies[url] ?? { json: { url } });
  const api = await load({ operations, mapping: mappingWith(), answer, service: { retry: { attempts: 1 } }, ...more });
  const count = (path) => api.requests.filter(({ url }) => url === path).length;
  return {
    ...api,
    replies,
    count,
    park: async () => handleIn(await api.call({}, { handleAfterMs: 0 })),
    resume: (handle, request) => api.call({ handle }, { name: 'wait_for_job', ...request }),
    finishJob: () => Object.assign(replies, { '/jobs/j': { json: { done: true } } }),
    share(store = new ForgetfulStore()) {
      api.project.store = store.connect();
      api.endpoint.refresh();
      return store;
    },
  };
}

describe('a handle of steps goes on', () => {
  test('after a hang-up during a poll, which cancels no job', async () => {
    const { park, resume, count, finishJob } = await ordering();
    const [handle, line] = [await park(), new AbortController()];
    const waiting = resume(handle, { signal: line.signal });
    await vi.waitUntil(() => count('/jobs/j') > 1, 20_000);
    line.abort();
    await waiting;
    finishJob();
    expect((await resume(handle)).json()).toEqual({ url: '/ship' });
    expect([count('/stop'), count('/ship')]).toEqual([0, 1]);
  });

  test.each(['/stock', '/ship'])('after a hang-up during %s, which is let finish', async (path) => {
    const { park, resume, count, finishJob } = await ordering();
    const [handle, line] = [await park(), new AbortController()];
    finishJob()[path] = () => line.abort() ?? { json: { url: path } };
    await resume(handle, { signal: line.signal });
    expect(count('/ship')).toBe(path === '/ship' ? 1 : 0);
    expect((await resume(handle)).json()).toEqual({ url: '/ship' });
    expect([count('/stock'), count('/ship')]).toEqual([1, 1]);
  });

  test('after a later read was turned away for now, but not after a write was', async () => {
    const { call, resume, count, finishJob, replies } = await ordering();
    finishJob()['/stock'] = { status: 503, json: {} };
    const heldUp = await call();
    expect(heldUp.text).toMatch(/Step stock failed: HTTP 503.*wait_for_job.*went through.*charge, pack/s);
    Object.assign(replies, { '/stock': { json: {} }, '/ship': { status: 503, json: {} } });
    for (const _use of [1, 2]) expect((await resume(handleIn(heldUp))).text).toMatch(/^Step ship failed: HTTP 503/);
    expect(['/charge', '/pack', '/ship'].map(count)).toEqual([1, 1, 1]);
  });

  test('after the store was away just before a write', async () => {
    const { park, resume, count, finishJob, replies, share, project } = await ordering();
    share();
    const handle = await park();
    finishJob();
    replies['/stock'] = () => Object.assign(project.store, { isAway: true }) && { json: {} };
    expect([handleIn(await resume(handle)), count('/ship')]).toEqual([expect.any(String), 0]);
    project.store.isAway = false;
    expect([(await resume(handle)).json(), count('/ship')]).toEqual([{ url: '/ship' }, 1]);
  });

  test('once a change to the steps is undone, and whatever their description is', async () => {
    const { park, resume, count, finishJob, folder, project } = await ordering();
    const handle = await park();
    finishJob();
    const resumeUnder = async (mapping) => {
      writeFileSync(join(folder, 'mapping.yaml'), JSON.stringify(mapping));
      await project.reload();
      return (await resume(handle)).text;
    };
    for (const ship of [{ fixed: { 'body.by': 'air' } }, { when: 'steps.stock' }, { result: { redact: ['url'] } }])
      expect(await resumeUnder(mappingWith(ship))).toMatch(/have been changed. No later step has run.*charge, pack/s);
    expect(count('/ship')).toBe(0);
    expect(await resumeUnder(mappingWith({}, { description: 'Buy.' }))).toBe('{"url":"/ship"}');
  });
});

test.each([
  ['restarts from a snapshot', (store) => store.restart()],
  ['loses the run', (store) => store.lose((keys) => keys.find((key) => key.startsWith('claims')))],
])('when the store %s, no write is repeated and the error names the steps', async (_, forget) => {
  const { park, resume, count, finishJob, share } = await ordering();
  const store = share();
  const handle = await park();
  store.snapshot();
  finishJob();
  await resume(handle);
  forget(store);
  expect((await resume(handle)).text).toMatch(/went through.*charge, pack.*may have taken effect.*: ship\./s);
  expect(count('/ship')).toBe(1);
});

test('steps that find no room in the store are finished in their call', async () => {
  const { call, count, replies } = await ordering({ config: { server: { limits: { results: '300B' } } } });
  replies['/jobs/j'] = () => ({ json: { done: count('/jobs/j') > 2 } });
  expect((await call({}, { handleAfterMs: 0 })).json()).toEqual({ url: '/ship' });
});

test('a server that halts leaves the job running, and gives a handle', async () => {
  const { call, resume, count, finishJob } = await ordering();
  const halting = new AbortController();
  const calling = call({}, { signal: halting.signal, halt: halting.signal });
  await vi.waitUntil(() => count('/jobs/j') > 0, 20_000);
  halting.abort();
  const halted = await calling;
  expect(halted.json().message).toMatch(/restarted on this machine.*charge, pack/);
  finishJob();
  expect([(await resume(handleIn(halted))).status, count('/stop')]).toEqual(['ok', 0]);
});

test.each([{}, { secret: 's'.repeat(32) }])(
  'with %j, one of the next processes takes over what a stopped one has parked',
  async (server) => {
    vi.stubEnv('XDG_STATE_HOME', folderWith({}));
    onTestFinished(() => vi.unstubAllEnvs());
    const { park, project, folder, finishJob, count } = await ordering({
      config: { server },
    });
    const handle = await park();
    await project.close();
    finishJob();
    const resumeInNext = async () => {
      const next = await Project.open({ config: join(folder, 'rpc2mcp.yaml') });
      onTestFinished(() => next.close());
      await next.load();
      const uses = await Promise.all([1, 2].map(() => next.endpoint().callTool('wait_for_job', { handle }, {})));
      return uses.map(({ status }) => status).join();
    };
    expect((await Promise.all([resumeInNext(), resumeInNext()])).sort()).toEqual(['failed,failed', 'ok,ok']);
    expect(['/charge', '/ship'].map(count)).toEqual([1, 1]);
  },
);

test('without a secret, a handle is no good under another config', async () => {
  const [first, second] = [await ordering(), await ordering()];
  expect((await second.resume(await first.park())).text).toMatch(/is not valid/);
});

test('without a secret or a folder to keep one in, a handle works in its own process', async () => {
  vi.stubEnv('XDG_STATE_HOME', join(folderWith({ file: '' }), 'file'));
  onTestFinished(() => vi.unstubAllEnvs());
  const { park, resume, finishJob, logged } = await ordering();
  const handle = await park();
  finishJob();
  expect((await resume(handle)).status).toBe('ok');
  expect(logged.join()).toMatch(/handles end with this process/);
});

describe('a poll', () => {
  const polling = async (header, ...polls) => {
    const api = await ordering({ mapping: { tools: { run: { operation: 'pack', wait: { every: '1ms' } } } } });
    api.replies['/pack'] = { status: 202, headers: { [header]: '/jobs/j' }, json: {} };
    api.replies['/jobs/j'] = () => polls[Math.min(api.count('/jobs/j'), polls.length) - 1];
    return api.call();
  };

  test.each([400, 401, 403, 404])('that is refused with %i is tried again', async (status) => {
    const ended = await polling('operation-location', { status, json: {} }, { json: { status: 'succeeded' } });
    expect(ended.json()).toEqual({ status: 'succeeded' });
  });

  test('that is always refused leaves a handle, and does not say that the job failed', async () => {
    const { text } = await polling('location', { status: 403, json: {} });
    expect(text).toMatch(/^The job was started, so do not start it again.*wait_for_job.*5 polls in a row failed/s);
  });

  test('that tells of the failure of the job ends the wait', async () => {
    expect((await polling('operation-location', { json: { status: 'Failed' } })).text).toMatch(/^The job failed/);
    expect((await polling('location', { status: 422, json: {} })).text).toMatch(/^The job failed: HTTP 422/);
  });

  test("that is refused inside the mapping's envelope is tried again", async () => {
    const mapping = { tools: { run: { operation: 'pack', wait, result: { ok: '!busy' } } } };
    const { call, replies, count } = await ordering({ mapping });
    replies['/jobs/j'] = () => ({ json: count('/jobs/j') === 1 ? { busy: true } : { done: true } });
    expect((await call()).json()).toEqual({ done: true });
  });
});
