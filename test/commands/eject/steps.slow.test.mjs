import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { folderWith, resultJson, runCli, serveStdio } from '../../support/cli.mjs';
import { inPath, inQuery, integer, object, openApi, string } from '../../support/spec.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { answering, callEach, ejectAndBuild, startEjected } from './ejected.mjs';
import { withoutSelect } from './sample-arguments.mjs';

const API = openApi({
  listOrders: {
    route: 'GET /orders',
    parameters: [inQuery('email'), inQuery('limit', integer), inQuery('depth', integer)],
  },
  createRefund: {
    route: 'POST /refunds',
    body: object({ 'charge!': string, reason: string, count: integer, memo: string, channel: string }),
  },
  sendNotice: { route: 'POST /notices/{desk}', parameters: [inPath('desk')], body: object({ to: string, id: string }) },
  startExport: { route: 'POST /exports' },
  getExport: { route: 'GET /exports/{id}', parameters: [inPath('id')] },
  getFile: { route: 'GET /files/{id}', parameters: [inPath('id')] },
});

const MAPPING = `include: []
groups: [{ match: [createRefund, sendNotice], fixed: { header.Idempotency-Key: { generate: hash } } }]
tools:
  refund:
    description: Refund the latest order.
    args:
      email: { to: find.query.email, required: true }
      reason: refund.body.reason
      desk: { to: notify.path.desk, default: main }
      quiet: { default: false }
      depth: { to: [find.query.depth, notify.body.id] }
    fixed: { refund.body.channel: "\${CHANNEL}" }
    confirm: Refund the latest order of {email}?
    steps:
      - name: find
        operation: listOrders
        fixed: { query.limit: 1 }
        result: { select: "data[0]", redact: [charge] }
      - name: refund
        operation: createRefund
        when: "steps.find.status == 'paid'"
        encode: { body.memo: base64, body.reason: { values: { late: L, broken: B } } }
        fixed:
          body.charge: { from: steps.find.charge }
          body.count: { from: steps.find.count }
          body.memo: { from: steps.find.id }
      - name: notify
        operation: sendNotice
        when: "!(args.quiet)"
        each: steps.find.contacts
        max: 2
        fixed: { body.to: { from: item } }
    result:
      select: "{order: steps.find.id, ref: steps.find.charge, refund: steps.refund, sent: steps.notify}"
      redact: [phone]
      schema: true
  export:
    steps:
      - name: start
        operation: startExport
        wait:
          operation: getExport
          with: { path.id: { from: reply.id } }
          until: done
          progress: percent
          total: 100
          every: 50ms
      - name: shop
        operation: sendNotice
        each: "['a', 'b']"
        fixed: { path.desk: ops, body.to: { from: item }, body.id: { generate: uuid } }
      - name: default
        operation: getFile
        fixed: { path.id: { from: steps.start.file } }
`;

const PAID = { id: 'O1', status: 'paid', charge: 'CH-4417', count: '2', contacts: ['a', 'b'] };
const ORDERS = {
  paid: PAID,
  open: { ...PAID, status: 'open', contacts: null },
  crowd: { ...PAID, contacts: ['a', 'b', 'c'] },
  lost: { ...PAID, contacts: ['a', 'nobody'] },
};

async function ejectSteps() {
  const job = { done: false, percent: 50, file: 'F' };
  const upstream = await startUpstream(({ url, text }) => {
    const { charge, to } = JSON.parse(text || '{}');
    if (url.startsWith('/orders')) return { json: { data: [ORDERS[/email=(\w+)/.exec(url)[1]]] } };
    if (url === '/refunds') return { json: { source: charge, said: `Took back ${charge}.`, phone: '555' } };
    if (url === '/files/F') return { headers: { 'content-type': 'application/zip' }, body: Buffer.from([0, 255]) };
    if (url === '/exports/E1') return { json: job };
    return to === 'nobody' ? { status: 404, json: { error: 'unknown' } } : { json: { id: 'E1' } };
  });
  const shop = { spec: 'api.json', mapping: 'mapping.yaml', target: '${SHOP_URL}', prefix: '' };
  const cwd = folderWith({ 'api.json': API, 'mapping.yaml': MAPPING, 'rpc2mcp.yaml': { services: { shop } } });
  const env = { SHOP_URL: upstream.url, CHANNEL: 'chat' };
  const posts = () => upstream.requests.filter(({ method }) => method === 'POST');
  return { upstream, job, posts, cwd, env, ...(await ejectAndBuild([], { cwd, env })) };
}

test('ejected steps are awaits that send and answer what the mapping did', async () => {
  const { upstream, posts, cwd, env, folder, read } = await ejectSteps();
  const source = read('src/tools/refund.ts');
  expect(source).toContain(`      await find.send();
      if (refund.holds("steps.find.status == 'paid'")) {
        await refund.send({
          "body.charge": refund.from("steps.find.charge"),`);
  expect(source).toContain('for (const item of notify.each("steps.find.contacts", 2)) {');
  expect(source).toContain('{ generate: "hash" }');
  expect(source).toContain('channel: env("CHANNEL")');

  const asked = [[], []];
  const clients = [
    await serveStdio([], { cwd, env, ...answering('accept', asked[0]) }),
    await startEjected(folder, { env, ...answering('accept', asked[1]) }),
  ];
  const [served, ejected] = await Promise.all(clients.map(async (client) => (await client.listTools()).tools));
  for (const name of ['refund', 'export'])
    expect(ejected.find((tool) => tool.name === name)).toEqual(
      withoutSelect(served.find((tool) => tool.name === name)),
    );

  const alike = async (args) => {
    const [mapped, own] = await callEach(clients, upstream.requests, 'refund', args);
    expect(own).toEqual(mapped);
    return { ...own, text: own.content[0].text };
  };
  const paid = await alike({ email: 'paid', reason: 'late', depth: 3 });
  expect(paid.sent[2].body).toEqual({ to: 'a', id: '3' });
  expect(paid.sent[1].body).toEqual({ charge: 'CH-4417', count: 2, memo: 'TzE=', reason: 'L', channel: 'chat' });
  expect(paid.structuredContent).toEqual({
    order: 'O1',
    ref: '[redacted]',
    refund: { source: '[redacted]', said: 'Took back [redacted].', phone: '[redacted]' },
    sent: [{ id: 'E1' }, { id: 'E1' }],
  });
  expect(new Set(posts().map(({ headers }) => headers['idempotency-key'])).size).toBe(3);
  expect(asked).toEqual([['Refund the latest order of paid?'], ['Refund the latest order of paid?']]);

  expect((await alike({ email: 'open' })).structuredContent).toMatchObject({ refund: null, sent: [] });
  expect((await alike({ email: 'paid', quiet: true })).structuredContent.sent).toBe(null);
  expect((await alike({ email: 'crowd' })).text).toMatch(/^Step notify failed: .*max of 2.*went through.*: refund\.$/s);
  expect((await alike({ email: 'lost' })).text).toMatch(/^Step notify \(item 2\) failed.*: refund, notify\.$/s);

  // Only the definition reveals this fault, and it is in the last step.
  const refused = await callEach(clients, upstream.requests, 'refund', { email: 'paid', desk: '..' });
  expect(refused).toMatchObject(Array(2).fill({ isError: true, sent: [] }));
  const declining = await startEjected(folder, { env, ...answering('decline') });
  const [declined] = await callEach([declining], upstream.requests, 'refund', { email: 'paid' });
  expect(declined).toMatchObject({ isError: true, sent: [] });
});

test('progress runs on through ejected steps, and a cancellation runs no later one', async () => {
  const { posts, job, env, folder } = await ejectSteps();
  const client = await startEjected(folder, { env });
  const updates = [];
  const cancel = new AbortController();
  const options = { onprogress: (update) => updates.push(update), signal: cancel.signal };
  const calling = client.callTool({ name: 'export', arguments: {} }, options).catch(() => {});
  await vi.waitUntil(() => updates.some(({ progress, total }) => progress === 0.5 && total === 3), 30_000);
  cancel.abort();
  await calling;
  await client.ping();
  job.done = true;
  const { content } = await client.callTool({ name: 'export', arguments: {} });
  expect(content[0].resource).toMatchObject({ mimeType: 'application/zip', blob: 'AP8=' });
  expect(posts().map(({ url }) => url)).toEqual(['/exports', '/exports', '/notices/ops', '/notices/ops']);
  expect(new Set(posts().flatMap(({ text }) => (text ? JSON.parse(text).id : []))).size).toBe(2);
});

test('a handle lets ejected steps go on, once', async () => {
  const { posts, job, env, folder, read } = await ejectSteps();
  const settings = read('dist/settings.js').replace('waitForJob: true', 'waitForJob: true, handleAfterMs: 300');
  writeFileSync(join(folder, 'dist/settings.js'), settings);
  const client = await startEjected(folder, { env });
  const resume = (handle) => client.callTool({ name: 'wait_for_job', arguments: { handle } });
  const finish = async (handle) => {
    const { content } = await resume(handle);
    if (content[0].resource) return content[0].resource;
    // On a slow machine, this use of the handle may itself end before the job is seen to be done.
    return finish(
      /"handle":"(.+?)"/.exec(content[0].text)?.[1] ?? (content[0].text.startsWith('Another call') && handle),
    );
  };

  const first = resultJson(await client.callTool({ name: 'export', arguments: {} }));
  const { handle } = resultJson(await resume(first.handle));
  expect(posts()).toHaveLength(1);
  job.done = true;
  const files = [...(await Promise.all([finish(handle), finish(handle)])), await finish(first.handle)];
  expect(files).toMatchObject(Array(3).fill({ blob: 'AP8=' }));
  expect(posts().map(({ url }) => url)).toEqual(['/exports', '/notices/ops', '/notices/ops']);
});

test('a default from the environment that an expression reads is refused', async () => {
  const mapping = MAPPING.replace('quiet: { default: false }', 'quiet: { default: "${QUIET:-no}" }');
  const cwd = folderWith({ 'api.json': API, 'mapping.yaml': mapping });
  const flags = '--spec api.json --mapping mapping.yaml --target http://127.0.0.1:1'.split(' ');
  const { code, stderr } = await runCli(['eject', '--out', 'out', ...flags], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/mapping.yaml:\d+: .*reads args\.quiet/)]);
});
