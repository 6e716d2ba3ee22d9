import { describe, expect, test } from 'vitest';
import { boolean, inPath, inQuery, integer, listOf, load, loadBody, object, string } from '../support/spec.mjs';
import { inTurn } from '../support/upstream.mjs';

const cursorIn = (note) => /page_cursor: "(.+)"/.exec(note)[1];
const withDefaults = (defaults, tool = {}) => ({ defaults, tools: { run: tool } });
const base64 = (text) => Buffer.from(text).toString('base64');

describe('defaults', () => {
  test("hide and redact add to a tool's own, and an empty list switches them off", async () => {
    const defaults = { hide: ['body.admin'], result: { redact: ['phone'] } };
    const loadWith = (tool) =>
      loadBody(object({ admin: boolean, debug: boolean }), {
        mapping: withDefaults(defaults, tool),
        answer: () => ({ json: { phone: 1, mail: 2 } }),
      });
    const adding = await loadWith({ hide: ['body.debug'], result: { redact: ['mail'] } });
    expect([adding.schema.properties, (await adding.call()).json()]).toEqual([
      {},
      { phone: '[redacted]', mail: '[redacted]' },
    ]);
    const off = await loadWith({ hide: [], result: { redact: [] } });
    expect([Object.keys(off.schema.properties), (await off.call()).json()]).toEqual([
      ['admin', 'debug'],
      { phone: 1, mail: 2 },
    ]);
  });

  test("a like name is another field, and a tool's fixed object wins over a default inside it", async () => {
    const mapping = withDefaults(
      { fixed: { 'body.tenant_id': 'T', 'body.m.a': '1' } },
      { args: { other: 'body.tenantId' }, fixed: { 'body.m': { a: '2' } } },
    );
    const { sent } = await loadBody(object({ tenant_id: string, tenantId: string, m: object({ a: string }) }), {
      mapping,
    });
    expect(await sent({ other: 'x' })).toEqual({ tenant_id: 'T', tenantId: 'x', m: { a: '2' } });
  });

  test.each([
    [{ paginate: { by: 'link', items: 'rows' } }, 'GET /run'],
    [{ wait: { operation: 'poll', with: { 'path.id': { from: 'reply.task' } }, until: 'done' } }, 'POST /run'],
  ])('%j leaves an ordinary reply alone', async (defaults, route) => {
    const operations = { run: { route }, poll: { route: 'GET /t/{id}', parameters: [inPath('id')] } };
    const { call } = await load({ operations, mapping: { defaults }, answer: () => ({ json: { id: 1 } }) });
    expect((await call()).json()).toEqual({ id: 1 });
  });

  test('add skips a body of another type', async () => {
    const { sent } = await loadBody(listOf(string), {
      mapping: { defaults: { add: { 'body.trace': { type: 'boolean' } } } },
    });
    expect(await sent({ body: ['a'] })).toEqual(['a']);
  });
});

describe('pages', () => {
  const run = { route: 'GET /rows', parameters: [inQuery('f'), inQuery('at')] };

  test('the position goes through codecs, and each page has its own idempotency key', async () => {
    const tool = {
      encode: { 'query.f': 'json' },
      fixed: { 'query.f.size': 2, 'header.Idempotency-Key': { generate: 'hash' } },
      paginate: { by: 'page', into: 'query.f.no' },
    };
    const { call, requests } = await load({ operations: { run }, tool, answer: inTurn({ json: [1] }, { json: [] }) });
    await call();
    expect(requests.map(({ url }) => decodeURIComponent(url))).toEqual([
      '/rows?f={"size":2,"no":1}',
      '/rows?f={"size":2,"no":2}',
    ]);
    expect(requests[0].headers['idempotency-key']).not.toBe(requests[1].headers['idempotency-key']);
  });

  test('a cursor from the caller must fit its field', async () => {
    const { refusal } = await load({ operations: { run }, tool: { paginate: { next: 'next', into: 'query.at' } } });
    expect(await refusal({ page_cursor: Buffer.from('[{"$ne":1},0]').toString('base64url') })).toContain(
      'expected a string',
    );
  });

  test('with a select, the cursor still goes on from the last item shown', async () => {
    const tool = { paginate: { by: 'page', into: 'query.at' }, result: { select: '{rows: @}', maxChars: 15 } };
    const { call } = await load({
      operations: { run },
      tool,
      answer: ({ url }) => ({ json: url.endsWith('=1') ? [1, 2, 3, 4] : [] }),
    });
    const first = await call();
    expect([first.json(), (await call({ page_cursor: cursorIn(first.note) })).json()]).toEqual([
      { rows: [1, 2] },
      { rows: [3, 4] },
    ]);
  });

  test('a page that is not data is an error, not an empty list', async () => {
    const answer = () => ({ headers: { 'content-type': 'text/html' }, body: 'Please log in' });
    const { call } = await load({ operations: { run }, tool: { paginate: { by: 'link', items: 'rows' } }, answer });
    expect(await call()).toMatchObject({ status: 'failed', text: expect.stringContaining('Please log in') });
  });

  test("a link takes fixed cookies and a login's fields along, and one to another origin is noted", async () => {
    const login = { operation: 'signIn', set: { 'query.uid': { from: 'reply.uid' } } };
    const page = (json, next) => ({ json, headers: { link: `<${next}>; rel="next"` } });
    const answer = inTurn(
      { json: { uid: 1234567 } },
      page([1234567], '/rows?at=2'),
      page([2], 'http://127.0.0.1:1/rows'),
    );
    const { call, requests } = await load({
      operations: { run, signIn: {} },
      service: { auth: { login } },
      tool: { add: { 'cookie.t': { type: 'string' } }, fixed: { 'cookie.t': 'T' }, paginate: { by: 'link' } },
      answer,
    });
    expect(await call()).toMatchObject({ text: '[1234567,2]', note: expect.stringContaining('only links on') });
    expect([requests[2].url, requests[2].headers.cookie]).toEqual(['/rows?at=2&uid=1234567', 't=T']);
  });
});

describe('jobs', () => {
  const operations = { run: { responses: { 202: { description: 'Accepted' } } }, poll: { route: 'GET /job' } };
  const accepted = { status: 202, headers: { location: '/job' }, json: {} };
  const wait = { operation: 'poll', until: 'done', every: '50ms' };

  test.each([[{}], [{ wait }]])('polls carry encoded fixed headers: %j', async (tool) => {
    const mapping = withDefaults({ fixed: { 'header.X-T': 'acme' }, encode: { 'header.X-T': 'base64' } }, tool);
    const { call, requests } = await load({ operations, mapping, answer: inTurn(accepted, { json: { done: true } }) });
    await call();
    expect(requests.map(({ headers }) => headers['x-t'])).toEqual([base64('acme'), base64('acme')]);
  });

  test('polls that keep failing show why', async () => {
    const { call } = await load({
      operations,
      tool: { wait },
      answer: inTurn(accepted, { status: 400, json: { why: 'quota gone' } }),
    });
    expect((await call()).text).toMatch(/wait_for_job[\s\S]*HTTP 400[\s\S]*quota gone/);
  });

  test('a job without a figure still reports its message, and the running result hides what is private', async () => {
    const tool = { wait: { ...wait, progress: 'pct', message: 'msg' }, result: { redact: ['phone'] } };
    const answer = inTurn(accepted, { json: { phone: '5550100', msg: 'sms to 5550100 with secret-token' } });
    const { call } = await load({
      operations,
      tool,
      answer,
      service: { auth: { bearer: 'secret-token' } },
      config: { server: { handleAfter: '1500ms' } },
    });
    const messages = [];
    const { json } = await call({}, { onProgress: ({ message }) => messages.push(message) });
    expect([json().message, messages[0]]).toEqual(Array(2).fill('sms to [redacted] with ***'));
  });
});

describe('codecs', () => {
  test('a code keeps its leading zero', async () => {
    const mapping = 'tools:\n  run:\n    encode:\n      body.pay: {values: {cash: 01}}\n';
    expect(await (await loadBody(object({ pay: string }), { mapping })).sent({ pay: 'cash' })).toEqual({ pay: '01' });
  });

  test('names for a tag still pick the variant', async () => {
    const body = {
      oneOf: [object({ 't!': { const: 1 }, 'pan!': string }), object({ 't!': { const: 2 }, 'iban!': string })],
    };
    const { sent, refusal } = await loadBody(body, {
      tool: { encode: { 'body.t': { values: { card: 1, bank: 2 } } } },
    });
    expect(await sent({ t: 'bank', iban: 'x' })).toEqual({ t: 2, iban: 'x' });
    expect(await refusal({ t: 'card', iban: 'x' })).toContain('pan: is required');
  });

  test('** goes into lists, leaves objects alone, and reaches inside json', async () => {
    const tool = { encode: { 'body.**.s': 'base64' }, result: { decode: { '**.s': 'base64', 'a.b.e': 'json' } } };
    const answer = () => ({ json: { a: { b: { e: `{"s":"${base64('in')}"}` } } } });
    const { call, requests } = await loadBody(object({ s: object({ s: listOf(string), n: integer }) }), {
      tool,
      answer,
    });
    expect((await call({ s_s: ['x'], s_n: 1 })).json()).toEqual({ a: { b: { e: { s: 'in' } } } });
    expect(JSON.parse(requests[0].text)).toEqual({ s: { s: [base64('x')], n: 1 } });
  });

  test('an empty optional date is absent', async () => {
    const { sent } = await loadBody(object({ a: integer, b: { ...string, format: 'date-time' } }), {
      tool: { encode: { 'body.a': { date: 'epoch-millis' } } },
    });
    expect(await sent({ a: '', b: '' })).toEqual({});
  });

  test.each([
    [
      { encode: { 'body.v': { date: 'yyyy-MM-dd' } }, fixed: { 'body.v': 'soon' } },
      /cannot be encoded: expected an ISO 8601 date/,
    ],
    [{ fixed: { 'header.X': { from: 'args.w' } } }, /\{w\} is not an argument of run/],
    [{ fixed: { 'header.X': { from: 'reply.id' } } }, /starts with reply, which is not known here/],
    [{ add: { 'body.v.x': { type: 'string' } } }, /body\.v is of another type/],
  ])('%j fails at load', (tool, message) => expect(loadBody(object({ v: string }), { tool })).rejects.toThrow(message));
});

describe('arguments', () => {
  const variants = {
    oneOf: [
      object({ 'k!': { const: 'a' }, 'cfg!': object({ x: string }) }),
      object({ 'k!': { const: 'b' }, y: string }),
    ],
  };

  test('each item of a list gets a UUID of its own', async () => {
    const { sent } = await loadBody(object({ l: listOf(object({ id: string, n: integer })) }), {
      tool: { fixed: { 'body.l[].id': { generate: 'uuid' } } },
    });
    expect(new Set((await sent({ l: [{ n: 1 }, { n: 2 }] })).l.map(({ id }) => id)).size).toBe(2);
  });

  test('one fills fields of different types', async () => {
    const { sent } = await loadBody(object({ uid: string }), {
      operation: { route: 'PUT /u/{id}', parameters: [inPath('id', integer)] },
      tool: { args: { user: { to: ['path.id', 'body.uid'] } } },
    });
    expect(await sent({ user: 7 })).toEqual({ uid: '7' });
  });

  test("a variant's required object is sent empty, and a fixed tag leaves only its variant's fields", async () => {
    expect(await (await loadBody(variants)).sent({ k: 'a' })).toEqual({ k: 'a', cfg: {} });
    expect((await loadBody(variants, { tool: { fixed: { 'body.k': 'b' } } })).schema.properties).toEqual({ y: string });
  });

  test("a mapping's bound replaces a variant's", async () => {
    const { sent } = await loadBody(object({ n: { anyOf: [{ ...integer, maximum: 5 }, { enum: [''] }] } }), {
      tool: { args: { n: { to: 'body.n', maximum: 10 } } },
    });
    expect(await sent({ n: 8 })).toEqual({ n: 8 });
  });

  test('a valid scalar beside a list of objects, and text in brackets for a list, are not mistaken', async () => {
    const { sent } = await loadBody(
      object({ assets: { oneOf: [listOf(object({ a: string })), integer] }, tags: listOf(string) }),
    );
    expect(await sent({ assets: 3, tags: '[WIP] fix' })).toEqual({ assets: 3, tags: ['[WIP] fix'] });
  });

  test('a number beyond 2^53 is refused in a free-form object too', async () => {
    expect(await (await loadBody(object({ m: { type: 'object' } }))).refusal({ m: { id: 2 ** 60 } })).toContain(
      'm.id: expected an integer in quotes',
    );
  });

  test('fields whose signs are lost in their names say which they are', async () => {
    const { schema } = await loadBody(object({ '+1': integer, '-1': integer }));
    expect(Object.values(schema.properties).map(({ description }) => description)).toEqual(['+1', '-1']);
  });
});

describe('secrets and replies', () => {
  const replying = (result, reply) => load({ operations: { run: {} }, tool: { result }, answer: () => reply });
  const xml = (body) => ({ headers: { 'content-type': 'application/xml' }, body });

  test('a default password is not published, and a preview hides fixed ones however short or encoded', async () => {
    const tool = {
      args: { password: { to: 'body.password', default: 'hunter2222' } },
      fixed: { 'body.pin': 1234, 'body.secret': 'long-secret', 'body.tokenType': 'access' },
      encode: { 'body.secret': 'base64' },
    };
    const { schema, endpoint } = await loadBody(
      object({ password: string, pin: string, secret: string, tokenType: string }),
      { tool },
    );
    expect(schema.properties.password).toEqual(string);
    expect(JSON.parse((await endpoint.preview('run', {}, {})).body)).toEqual({
      password: '***',
      pin: '***',
      secret: '***',
      tokenType: 'access',
    });
  });

  test.each([
    [xml('<u phone="5550100"/>'), '{"u":{"@phone":"[redacted]"}}'],
    [
      { json: { m: 'bad phone=+47 555 0100, {"phone":["5550100"]}' } },
      '{"m":"bad phone=[redacted], {\\"phone\\":[redacted]}"}',
    ],
    [{ json: { m: '['.repeat(20_000) + ']'.repeat(20_000) } }, `{"m":"${'['.repeat(20_000) + ']'.repeat(20_000)}"}`],
  ])('redaction %#', async (reply, text) =>
    expect((await (await replying({ redact: ['phone'] }, reply)).call()).text).toBe(text),
  );

  test("XML's false is false", async () => {
    expect((await (await replying({ ok: 'r.success' }, xml('<r><success>false</success></r>'))).call()).text).toContain(
      'failure inside HTTP 200',
    );
  });

  test('an error expression that fails does not hide the reply', async () => {
    const { call } = await replying(
      { error: "join(', ', errors[].msg)" },
      { status: 502, json: { message: 'bad gateway' } },
    );
    expect((await call()).text).toMatch(/HTTP 502[\s\S]*bad gateway[\s\S]*result\.error failed/);
  });

  test('a decimal beyond 2^53 keeps its digits', async () => {
    expect((await (await replying({}, { body: '[12345678901234567.89,0.5]' })).call()).json()).toEqual([
      '12345678901234567.89',
      0.5,
    ]);
  });
});
