import { describe, expect, test, vi } from 'vitest';
import { inPath, inQuery, integer, load, object, string } from '../support/spec.mjs';

const operations = {
  listOrders: {
    route: 'GET /orders',
    summary: 'List orders.',
    parameters: [
      inQuery('email', { ...string, description: 'Of the customer.' }, { required: true }),
      inQuery('limit', integer),
    ],
  },
  createRefund: {
    route: 'POST /refunds',
    body: object({ 'charge!': string, reason: { ...string, enum: ['late', 'broken'] } }),
  },
  sendNotice: { route: 'POST /notices', body: object({ to: string, reason: string }) },
  startExport: { route: 'POST /exports' },
  getExport: { route: 'GET /exports/{id}', parameters: [inPath('id')] },
  getFile: { route: 'GET /files/{id}', parameters: [inPath('id')] },
  dropOrder: { route: 'DELETE /orders/{id}', parameters: [inPath('id')] },
};
const order = { id: 'O1', status: 'paid', charge: 'CH-4417', contacts: ['a', 'b'] };
const find = { name: 'find', operation: 'listOrders', fixed: { 'query.limit': 1 }, result: { select: 'data[0]' } };
const refund = {
  name: 'refund',
  operation: 'createRefund',
  when: "steps.find.status == 'paid'",
  fixed: { 'body.charge': { from: 'steps.find.charge' } },
};
const notify = {
  name: 'notify',
  operation: 'sendNotice',
  each: 'steps.find.contacts',
  fixed: { 'body.to': { from: 'item' }, 'header.Idempotency-Key': { generate: 'hash' } },
};
const args = { email: 'find.query.email', reason: 'refund.body.reason' };
const shop = (changes) => (request) =>
  changes?.(request) ?? { json: request.url.startsWith('/orders') ? { data: [order] } : { id: 'R1' } };

function loadSteps(tool, { answer, mapping, ...more } = {}) {
  const run = { args, steps: [find, refund, notify], ...tool };
  return load({ operations, mapping: { ...mapping, tools: { run } }, answer: shop(answer), ...more });
}
const urlsOf = (requests) => requests.map(({ url }) => url);

test('steps feed each other, and each item has its own idempotency key', async () => {
  const { call, requests, schema, tools } = await loadSteps({
    result: { select: '{order: steps.find.id, sent: steps.notify}' },
  });
  expect([schema.required, schema.properties.email.description]).toEqual([['email'], 'Of the customer.']);
  expect(tools.find(({ name }) => name === 'run').description).toMatch(/^In one call: 1\. List orders\. 2\./);
  expect((await call({ email: 'e', reason: 'late' })).json()).toEqual({
    order: 'O1',
    sent: [{ id: 'R1' }, { id: 'R1' }],
  });
  expect(requests.map(({ url, text }) => `${url} ${text}`)).toEqual([
    '/orders?email=e&limit=1 ',
    '/refunds {"reason":"late","charge":"CH-4417"}',
    '/notices {"to":"a"}',
    '/notices {"to":"b"}',
  ]);
  await call({ email: 'e', reason: 'late' });
  const keys = requests.flatMap(({ headers }) => headers['idempotency-key'] ?? []);
  expect([new Set(keys).size, keys.slice(2)]).toEqual([2, keys.slice(0, 2)]);
});

test('a skipped step is null, and the result is that of the last step that ran', async () => {
  const answer = ({ url }) =>
    url.startsWith('/orders') ? { json: { data: [{ id: 'O1', status: 'open' }] } } : undefined;
  const skipping = await loadSteps({ steps: [find, refund] }, { answer });
  expect((await skipping.call({ email: 'e' })).json()).toEqual({ id: 'O1', status: 'open' });
  const selecting = await loadSteps({ result: { select: '[steps.refund, steps.notify]' } }, { answer });
  expect([(await selecting.call({ email: 'e' })).json(), selecting.requests.length]).toEqual([[null, []], 1]);
});

test('every argument is checked before the first step, on the wire too', async () => {
  const drop = { name: 'drop', operation: 'dropOrder' };
  const { refusal } = await loadSteps({ args: { ...args, id: 'drop.path.id' }, steps: [find, refund, drop] });
  expect(await refusal({ reason: 'bored', id: '1' })).toMatch(/- email: is required.*\n- reason: expected/);
  expect(await refusal({ email: 'e', id: '..' })).toMatch(/- id: /);
});

test('an argument may go to several steps, or to none', async () => {
  const { call, requests, refusal, schema } = await loadSteps({
    args: { ...args, reason: { to: ['refund.body.reason', 'notify.body.reason'] }, quiet: { default: false } },
    steps: [find, refund, { ...notify, when: '!(args.quiet)' }],
  });
  expect(schema.properties.quiet.type).toBe('boolean');
  await call({ email: 'e', reason: 'late' });
  expect(requests.slice(1).map(({ text }) => JSON.parse(text).reason)).toEqual(['late', 'late', 'late']);
  await call({ email: 'e', quiet: 'true' });
  expect(urlsOf(requests.slice(5))).toEqual(['/refunds']);
  expect(await refusal({ email: 'e', quiet: 'perhaps' })).toMatch(/quiet: expected/);
});

test('an argument takes the type of each field that it fills', async () => {
  const { call, requests } = await loadSteps({
    args: { email: args.email, n: { to: ['find.query.limit', 'notify.body.reason'] } },
    steps: [{ ...find, fixed: {} }, notify],
  });
  await call({ email: 'e', n: 5 });
  expect([requests[0].url, requests[1].text]).toEqual(['/orders?email=e&limit=5', '{"reason":"5","to":"a"}']);
});

test('items that are arguments are checked before the first step', async () => {
  const drop = {
    name: 'drop',
    operation: 'dropOrder',
    each: 'args.ids',
    max: 2,
    fixed: { 'path.id': { from: 'item' } },
  };
  const { refusal, call, requests } = await loadSteps({
    args: { ids: { type: 'array' } },
    steps: [{ name: 'start', operation: 'startExport' }, drop],
    confirm: false,
  });
  expect(await refusal({ ids: ['a', 'b', 'c'] })).toMatch(/^Step drop cannot run.*3 items.*max of 2/);
  expect(await refusal({ ids: ['a', '..'] })).toMatch(/^Item 2 of step drop cannot run. Nothing was sent.*path\.id/s);
  await call({ ids: ['a', 7] });
  expect(urlsOf(requests)).toEqual(['/exports', '/orders/a', '/orders/7']);
});

test('the result tells of a step whose pages stopped early', async () => {
  const paged = { ...find, fixed: {}, paginate: { items: 'data', by: 'page', into: 'query.limit' }, result: {} };
  const { call } = await loadSteps({
    args: { email: args.email },
    steps: [paged],
    result: { select: 'steps.find[].id' },
  });
  expect(await call({ email: 'e' })).toMatchObject({
    text: '["O1"]',
    note: 'Step find: Paging stopped, because the service repeated a page.',
  });
});

test('with rest: keep, fields become arguments and a twin gets its step in front', async () => {
  const { schema, call, requests } = await loadSteps({ args: {}, rest: 'keep' });
  expect(Object.keys(schema.properties)).toEqual(['email', 'reason', 'notify_reason']);
  await call({ email: 'e', notify_reason: 'x' });
  expect(requests.at(-1).text).toBe('{"reason":"x","to":"b"}');
});

test('a caller cannot set what a step fixes, by any name', async () => {
  const { refusal } = await loadSteps({ args: {}, rest: 'keep' });
  for (const given of [{ charge: 'X' }, { refund: { body: { charge: 'X' } } }, { refund_body_charge: 'X' }])
    expect(await refusal({ email: 'e', ...given })).toMatch(/charge/);
});

test('a failure names its step and the writes that went through', async () => {
  const answer = ({ text }) => (text === '{"to":"b"}' ? { status: 500, json: { error: 'down' } } : undefined);
  const { status, text } = await (await loadSteps({}, { answer })).call({ email: 'e' });
  expect([status, text]).toEqual([
    'failed',
    'Step notify (item 2) failed: HTTP 500 Internal Server Error\n{"error":"down"}\nThese writes went through, so do not repeat them: refund, notify.',
  ]);
});

test('later requests wait for the rate limit, so that it leaves no task half done', async () => {
  const { call, requests } = await loadSteps({}, { service: { limits: { rate: 2 } } });
  expect([(await call({ email: 'e' })).status, requests.length]).toEqual(['ok', 4]);
});

test('too many items fail before the first of them', async () => {
  const { call, requests } = await loadSteps({ steps: [find, refund, { ...notify, max: 1 }] });
  expect((await call({ email: 'e' })).text).toMatch(/notify.*2 items.*max of 1.*went through.*refund/s);
  expect(requests).toHaveLength(2);
});

describe('what a step redacts', () => {
  const steps = [
    { ...find, result: { select: 'data[0].{status: status, ref: charge}', redact: ['charge'] } },
    { ...refund, fixed: { 'body.charge': { from: 'steps.find.ref' } } },
  ];
  const echo =
    (status) =>
    ({ url, text }) =>
      url === '/refunds'
        ? { status, json: { source: JSON.parse(text).charge, said: `about ${JSON.parse(text).charge}.` } }
        : undefined;

  test.each([
    [200, { select: '{a: steps.find.ref, b: steps.refund}' }],
    [200, {}],
    [400, {}],
  ])('is sent on but never shown: %i %j', async (status, result) => {
    const { call, requests } = await loadSteps({ steps, result }, { answer: echo(status) });
    const { text } = await call({ email: 'e' });
    expect(requests[1].text).toBe('{"charge":"CH-4417"}');
    expect(text).toContain('{"source":"[redacted]","said":"about [redacted]."}');
    expect(text).not.toContain('CH-4417');
  });

  test('stays hidden in the form that a codec gave it', async () => {
    const encoding = [steps[0], { ...steps[1], encode: { 'body.charge': 'base64' } }];
    const { call, requests } = await loadSteps({ steps: encoding }, { answer: echo(200) });
    expect((await call({ email: 'e' })).json()).toEqual({ source: '[redacted]', said: 'about [redacted].' });
    expect(requests[1].text).toBe('{"charge":"Q0gtNDQxNw=="}');
  });
});

test("the tool's redact also hides a name that a step's select gave", async () => {
  const steps = [{ ...find, result: { select: 'data[0].{id: id, ref: charge}' } }];
  for (const result of [{ redact: ['ref'] }, { redact: ['ref'], select: 'steps.find' }]) {
    const { call } = await loadSteps({ args: { email: args.email }, steps, result });
    expect((await call({ email: 'e' })).json()).toEqual({ id: 'O1', ref: '[redacted]' });
  }
});

test('steps get the defaults and groups of their operations, and the tool asks once if one would', async () => {
  const mapping = {
    defaults: { fixed: { 'header.X-Tenant': 'T' }, result: { select: 'data' } },
    groups: [{ match: ['createRefund'], confirm: true, destructive: true }],
  };
  const first = { ...find, result: { select: 'data[0]' } };
  const { call, requests, tools } = await loadSteps(
    { steps: [first, refund], result: { select: 'steps.find.id' } },
    { mapping },
  );
  expect(tools.find(({ name }) => name === 'run').annotations).toMatchObject({
    readOnlyHint: false,
    destructiveHint: true,
  });
  expect([(await call({ email: 'e' })).question, requests.length]).toEqual(['Run run?\nemail: e', 0]);
  expect((await call({ email: 'e' }, { confirmed: true })).text).toBe('"O1"');
  expect(requests.map(({ headers }) => headers['x-tenant'])).toEqual(['T', 'T']);
});

test.each([
  [{ steps: [refund, find] }, /mapping\.yaml:\d+: .*reads steps\.find, which has not run/],
  [{ steps: [find, { ...refund, when: 'steps.fnd.ok' }] }, /no such step\. Did you mean find/],
  [{ steps: [find, { ...refund, when: 'step.find.ok' }] }, /Did you mean steps/],
  [{ steps: [find, refund, { ...notify, each: undefined }] }, /reads item.*Add `each`/],
  [{ steps: [find, refund, refund] }, /two steps are named refund/],
  [{ steps: [find, { ...refund, operation: 'createRefnd' }] }, /mapping\.yaml:\d+: no operation matches createRefnd/],
  [{ steps: [find, { ...refund, fixed: {} }], args: { ...args } }, /body\.charge is required/],
  [{ args: { email: 'query.email' } }, /starts with a step's name/],
  [{ result: { select: 'args.mail' } }, /mail is not an argument of run\. Did you mean email/],
  [{ steps: [{ ...find, name: '__proto__' }] }, /a step cannot be named __proto__/],
  [{ steps: undefined, operation: 'listOrders', args: { b: { default: 1 } } }, /b fills no field/],
  [{ result: { select: '{order: find.id}' } }, /mapping\.yaml:\d+: .*reads find, which is not known here/],
  [{ wait: false }, /wait has no effect beside steps/],
  [{ operation: 'listOrders' }, /both operation and steps/],
])('%j fails at load', async (tool, message) => {
  await expect(loadSteps(tool)).rejects.toThrow(message);
});

test('a field named item inside a filter is no reference to an item', async () => {
  const { call } = await loadSteps({ steps: [find, { ...refund, when: "steps.find.lines[?item == 'tea']" }] });
  expect((await call({ email: 'e' })).status).toBe('ok');
});

test('a preview shows what is known and marks what is not', async () => {
  const { endpoint, requests } = await loadSteps({});
  const { url, steps } = await endpoint.preview('run', { email: 'e', reason: 'late' }, {});
  expect([url, requests]).toEqual([expect.stringMatching(/\/orders\?email=e&limit=1$/), []]);
  expect(steps[1]).toMatchObject({
    when: refund.when,
    unknown: { 'body.charge': 'steps.find.charge' },
    request: { body: '{"reason":"late","charge":"<steps.find.charge>"}' },
  });
});

describe('a job among the steps', () => {
  const steps = [
    {
      name: 'start',
      operation: 'startExport',
      wait: {
        operation: 'getExport',
        with: { 'path.id': { from: 'reply.id' } },
        until: 'done',
        every: '50ms',
        progress: 'percent',
        total: 100,
      },
    },
    { name: 'tell', operation: 'sendNotice', fixed: { 'body.to': 'ops' } },
    { name: 'fetch', operation: 'getFile', fixed: { 'path.id': { from: 'steps.start.file' } } },
  ];
  async function exporting(more) {
    const job = { done: false, percent: 50, file: 'F' };
    const answer = ({ url }) =>
      ({
        '/exports/R1': { json: job },
        '/files/F': { headers: { 'content-type': 'application/zip' }, body: Buffer.from([0, 255]) },
      })[url];
    return { job, ...(await loadSteps({ args: {}, steps, ...more }, { answer })) };
  }
  const writesOf = (requests) => urlsOf(requests.filter(({ method }) => method === 'POST'));

  test('gives a handle that resumes the rest once, for its caller alone', async () => {
    const { call, requests, job } = await exporting();
    const { handle } = (await call({}, { handleAfterMs: 1 })).json();
    const resume = (context) => call({ handle }, { name: 'wait_for_job', ...context });
    expect((await resume({ caller: { sub: 'eve' } })).text).toMatch(/another caller/);
    job.done = true;
    const results = [...(await Promise.all([resume(), resume()])), await resume()];
    for (const { result } of results)
      expect(result.content[0].resource).toMatchObject({ mimeType: 'application/zip', blob: 'AP8=' });
    expect(writesOf(requests)).toEqual(['/exports', '/notices']);
  });

  test('gives structured content with its handle, as a client demands of a tool with an output schema', async () => {
    const { call } = await exporting({ result: { select: '{file: steps.start.file}', schema: true } });
    const { result } = await call({}, { handleAfterMs: 1 });
    expect(result.structuredContent).toEqual({});
  });

  test('reports progress through the steps, and a cancellation runs no later one', async () => {
    const { call, requests } = await exporting();
    const updates = [];
    const cancel = new AbortController();
    const calling = call({}, { signal: cancel.signal, onProgress: (update) => updates.push(update) });
    await vi.waitUntil(() => updates.some(({ progress }) => progress === 0.5), 20_000);
    cancel.abort();
    expect(await calling).toMatchObject({ status: 'cancelled', text: expect.stringMatching(/went through.*start/) });
    expect([updates[0], writesOf(requests)]).toEqual([{ progress: 0, total: 3, message: 'start' }, ['/exports']]);
  });
});

test('a step that no argument names offers none of its fields, and nor does such a tool', async () => {
  const { schema } = await loadSteps({ args: { email: args.email } });
  expect(Object.keys(schema.properties)).toEqual(['email']);
  const tool = { operation: 'sendNotice', rest: 'drop' };
  expect((await load({ operations, tool })).schema.properties).toEqual({});
});
