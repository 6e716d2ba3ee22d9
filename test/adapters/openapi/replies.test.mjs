import { once } from 'node:events';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { UnavailableError } from '../../../src/model/errors.ts';
import { inTurn, startUpstream } from '../../support/upstream.mjs';
import { collect, sendOptions, serviceWith } from './support.mjs';

const replyTo = async (answer, settings) => (await serviceWith({}, () => answer, settings)).send();
const typed = (type, body) => ({ headers: { 'content-type': type }, body });
const json = (value) => ({ kind: 'json', value });
const text = (value) => ({ kind: 'text', text: value });

describe('bodies', () => {
  const bytes = Buffer.from([0xff, 0, 1]);
  test.each([
    ['application/json', '\uFEFF{"id":9007199254740993}', json({ id: '9007199254740993' })],
    ['application/problem+json', 'null', json(null)],
    ['text/html', ' [1]', json([1])],
    ['application/octet-stream', '{"a":1}', json({ a: 1 })],
    ['application/json', '{"a":', text('{"a":')],
    ['text/plain', '007', text('007')],
    ['text/plain; charset="windows-1252"', Buffer.from([0x80, 0xe5]), text('€å')],
    ['application/json;charset=utf8mb4', '"é"', json('é')],
    ['text/plain; charset=utf-16le', Buffer.from('\uFEFFé', 'utf16le'), text('é')],
    ['application/json', '', { kind: 'empty' }],
    ['image/png; charset=utf-8', bytes, { kind: 'binary', bytes, mediaType: 'image/png' }],
    ['', bytes, { kind: 'binary', bytes, mediaType: 'application/octet-stream' }],
    [
      'text/xml',
      '<a n="01"><b>1 &amp;lt; &#229;</b><b><![CDATA[&amp;]]></b></a>',
      json({ a: { '@n': '01', b: ['1 &lt; å', '&amp;'] } }),
    ],
    ['text/xml', Buffer.from('<?xml version="1.0" encoding="ISO-8859-1"?><a>å</a>', 'latin1'), json({ a: 'å' })],
    ['text/xml', '<!DOCTYPE a [<!ENTITY x "xx">]><a>&x;</a>', json({ a: '&x;' })],
    ['text/xml', '<a><!-- x -- y -->1</a>', json({ a: '1' })],
    ['text/xml', '<a><b></a>', text('<a><b></a>')],
  ])('%s: %s', async (type, body, expected) => {
    expect((await replyTo(typed(type, body))).body).toEqual(expected);
  });

  test.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
  ])('%s is undone', async (encoding, compress) => {
    expect((await replyTo({ headers: { 'content-encoding': encoding }, body: compress('[1]') })).body).toEqual(
      json([1]),
    );
  });

  test.each([
    [{ headers: { 'content-encoding': 'gzip' }, body: gzipSync(Buffer.alloc(5_000_000)) }, /limits\.replyBytes/],
    [{ headers: { 'content-encoding': 'gzip' }, body: 'not gzip' }, /damaged/],
    [{ headers: { 'content-encoding': 'gzip' }, body: gzipSync('[1, 2]').subarray(0, -9) }, /damaged/],
    [{ body: `${'['.repeat(5000)}${']'.repeat(5000)}` }, /limits\.valueDepth/],
    [typed('text/xml', `${'<a>'.repeat(5000)}${'</a>'.repeat(5000)}`), /limits\.valueDepth/],
  ])('refusal %#', async (answer, message) => {
    await expect(replyTo(answer, { limits: { replyBytes: 100_000 } })).rejects.toThrow(message);
  });

  test.each([200, 204])('an empty %i may claim to be compressed', async (status) => {
    expect((await replyTo({ status, headers: { 'content-encoding': 'gzip' }, body: '' })).body).toEqual({
      kind: 'empty',
    });
  });

  test('a failure keeps its status, body and advice', async () => {
    expect(await replyTo({ status: 429, headers: { 'retry-after': '2' }, json: 'slow down' })).toMatchObject({
      ok: false,
      status: 'HTTP 429 Too Many Requests',
      body: json('slow down'),
      transient: true,
      retryAfterMs: 2000,
    });
  });
});

describe('streams', () => {
  const open = (type, write) => (_request, response) => void write(response.writeHead(200, { 'content-type': type }));

  test.each([
    [
      'text/event-stream',
      ': hi\r\n\r\ndata: {"a":\r\ndata: "é"}\r\n\r\ndata: text\n\ndata: [DONE]\n\n',
      [{ a: 'é' }, 'text'],
    ],
    [
      'text/event-stream',
      'event: gone\ndata: {"id":1}\n\nevent: n\ndata: 2',
      [
        { event: 'gone', id: 1 },
        { event: 'n', data: 2 },
      ],
    ],
    ['application/x-ndjson', '{"a":"é"}\r\n\nnull\n9007199254740993', [{ a: 'é' }, null, '9007199254740993']],
    ['application/json-seq', '\x1e{\n"a":1}\n\x1e2\n', [{ a: 1 }, 2]],
  ])('%s, a byte at a time', async (type, body, expected) => {
    const drip = (response) => {
      for (const byte of Buffer.from(body)) response.write(Buffer.of(byte));
      response.end();
    };
    const { send } = await serviceWith({}, open(type, drip));
    expect(await collect((await send()).body.messages)).toEqual(expected);
  });

  test.each(['text/event-stream', 'application/jsonl'])('an endless message of %s is refused', async (type) => {
    const answer = open(type, (response) => response.write(`data: ${'x'.repeat(2000)}`));
    const { send, requests } = await serviceWith({}, answer, { limits: { replyBytes: 1000 } });
    await expect(collect((await send()).body.messages)).rejects.toThrow(/limits\.replyBytes/);
    await vi.waitUntil(() => requests[0].aborted);
  });

  test('leaving or aborting a silent stream closes the request', async () => {
    const { send, requests } = await serviceWith(
      {},
      open('application/jsonl', (response) => response.flushHeaders()),
    );
    const left = (await send()).body.messages[Symbol.asyncIterator]();
    const pending = left.next();
    await left.return();
    expect((await pending).done).toBe(true);
    const controller = new AbortController();
    const aborted = collect((await send({}, { signal: controller.signal })).body.messages);
    controller.abort(new Error('stop'));
    await expect(aborted).rejects.toThrow('stop');
    await vi.waitUntil(() => requests.every((request) => request.aborted));
  });

  test('a stream that is not read holds the server back', async () => {
    let flood;
    const { send } = await serviceWith(
      {},
      open('application/jsonl', (response) => {
        flood = response;
        response.flushHeaders();
      }),
    );
    const messages = (await send()).body.messages[Symbol.asyncIterator]();
    const line = `"${'x'.repeat(1_000_000)}"\n`;
    let written = 0;
    for (let drained = true; drained && written < 200; written++) {
      flood.write(line);
      drained = await once(flood, 'drain', { signal: AbortSignal.timeout(300) }).catch(() => false);
    }
    expect(written).toBeLessThan(100);
    expect((await messages.next()).value).toHaveLength(1_000_000);
    await messages.return();
  });

  test('a stream that breaks off is a failure', async () => {
    const answer = open('application/jsonl', (response) => response.write('1\n', () => response.destroy()));
    const { send } = await serviceWith({}, answer);
    await expect(send().then(({ body }) => collect(body.messages))).rejects.toThrow(UnavailableError);
  });
});

describe('pages and jobs', () => {
  const ACCEPTS = { responses: { 202: {} } };
  const accepted = (headers, body = {}) => ({ status: 202, headers, json: body });

  test('the next link is followed with the API key, which its token does not hold', async () => {
    const link = '</run?page=9>; rel="last", <?page=2&key=top-secret>; title="a, <b>"; rel="next prefetch"';
    const auth = { kind: 'apiKey', value: 'top-secret', place: { in: 'query', name: 'key' } };
    const { send, follow, requests } = await serviceWith({}, inTurn({ headers: { link }, json: [] }, { json: [] }), {
      auth,
    });
    const { nextPage } = await send();
    expect(nextPage).not.toContain('top-secret');
    expect((await follow(nextPage)).nextPage).toBeUndefined();
    expect(requests[1]).toMatchObject({ method: 'GET', url: '/run?page=2&key=top-secret' });
  });

  test('no link, job or token leads to another origin', async () => {
    const other = await startUpstream();
    const answer = () => accepted({ location: other.url, link: `<${other.url}>; rel=next` });
    const { send, follow } = await serviceWith(ACCEPTS, answer);
    const { job, nextPage } = await send();
    await expect(follow(`page ${other.url}`)).rejects.toThrow(/not a job or page/);
    expect([job, nextPage, other.requests]).toEqual([undefined, undefined, []]);
  });

  test.each([
    [200, { link: '<https://other.invalid/run?key=secret>; rel=next' }, 'More pages remain, but their link'],
    [202, { location: 'https://other.invalid/jobs/1' }, 'The job may not have finished. Its link'],
  ])('a link to another origin leaves a note: %i %j', async (status, headers, start) => {
    const { send, upstream } = await serviceWith(ACCEPTS, () => ({ status, headers, json: [] }));
    expect((await send()).note).toBe(
      `${start} involves https://other.invalid, and only links on ${upstream.url} are followed.`,
    );
  });

  test.each([
    [{ responses: { 201: { headers: { 'Azure-AsyncOperation': {} } } } }, true],
    [{ responses: { 201: {} }, 'x-ms-long-running-operation': true }, true],
    [{ responses: { 201: { headers: { Location: {} } } } }, false],
  ])('%j starts a job: %s', async (definition, expected) => {
    expect((await serviceWith(definition)).operation.traits.longRunning).toBe(expected);
  });

  test('an undeclared 202 is no job', async () => {
    expect((await replyTo(accepted({ location: '/jobs/1' }))).job).toBeUndefined();
  });

  test('a Location runs while it answers 202', async () => {
    const answer = inTurn(
      accepted({ location: '/jobs/1' }),
      accepted({}, { progress: 0.25 }),
      { status: 500, json: {} },
      { json: 'done' },
    );
    const { send, follow, requests } = await serviceWith(ACCEPTS, answer);
    const { job } = await follow((await send()).job.token);
    expect(job).toMatchObject({ progress: 25, total: 100 });
    expect(await follow(job.token)).toMatchObject({ ok: false, transient: true });
    const last = await follow(job.token);
    expect(last.job).toBeUndefined();
    expect(last).toMatchObject({ ok: true, status: 'HTTP 200 OK', body: json('done') });
    expect(requests.map(({ url }) => url)).toEqual(['/run', '/jobs/1', '/jobs/1', '/jobs/1']);
  });

  test.each([
    ['Succeeded', true],
    ['Failed', false],
    ['canceled', false],
  ])('an Operation-Location runs until its status is %s', async (status, ok) => {
    const running = { json: { status: 'Running', percentComplete: 40 } };
    const answer = inTurn(accepted({ 'operation-location': '/ops/1' }), running, { json: { status } });
    const { send, follow } = await serviceWith(ACCEPTS, answer);
    const { job } = await follow((await send()).job.token);
    expect(job).toMatchObject({ progress: 40, total: 100, message: 'Running' });
    const last = await follow(job.token);
    expect([last.ok, last.job, last.transient]).toEqual([ok, undefined, undefined]);
  });

  const MONITOR = { 'azure-asyncoperation': '/op' };
  const via = (place) => ({ 'x-ms-long-running-operation-options': { 'final-state-via': place } });
  test.each([
    ['POST', 202, { location: '/made' }, {}, {}, '/made'],
    ['PUT', 201, {}, {}, {}, '/run'],
    ['POST', 201, { location: '/made' }, { resourceLocation: '/named' }, {}, '/named'],
    ['POST', 202, {}, {}, {}, '/op'],
    ['DELETE', 202, { location: '/made' }, {}, {}, '/op'],
    ['POST', 202, { location: '/made' }, {}, via('azure-async-operation'), '/op'],
    ['POST', 202, { location: '/gone' }, {}, {}, '/op'],
  ])(
    'a monitored %s, answered by %i %j and then %j, with %j, ends at %s',
    async (method, status, headers, last, more, end) => {
      const answer = ({ url }, _response, count) =>
        count === 1
          ? { status, headers: { ...MONITOR, ...headers }, json: {} }
          : { status: url === '/gone' ? 404 : 200, json: { at: url, status: 'Succeeded', ...last } };
      const { send, follow } = await serviceWith({ route: `${method} /run`, ...more }, answer);
      const { ok, job, body, note } = await follow((await send()).job.token);
      expect([ok, job, body.value.at]).toEqual([true, undefined, end]);
      expect(note !== undefined).toBe(headers.location === '/gone');
    },
  );

  test.each([
    ['/jobs/1', { '/jobs/{id}/cancel': { post: {} }, '/jobs/{id}': { delete: {} } }, ['POST /jobs/1/cancel']],
    ['/jobs/1', { '/jobs/{id}': { delete: {} } }, ['DELETE /jobs/1']],
    ['/disks/1', { '/disks/{id}': { delete: {} } }, []],
    ['/jobs/1', {}, []],
  ])('cancelling %s with %j', async (location, paths, expected) => {
    const { service, operation, send, requests } = await serviceWith({ ...ACCEPTS, root: { paths } }, () =>
      accepted({ location }),
    );
    await service.cancelJob(operation, (await send()).job.token, sendOptions());
    expect(requests.slice(1).map(({ method, url }) => `${method} ${url}`)).toEqual(expected);
  });
});

describe('a stream that is labelled application/json', () => {
  /** Writes each piece by itself, and ends the reply only at `null`. */
  const dripping = (pieces, headers) => async (_request, response) => {
    response.writeHead(200, { 'content-type': 'application/json', ...headers }).flushHeaders();
    for (const piece of pieces) {
      await new Promise((resolve) => (piece === null ? response.end(resolve) : response.write(piece, resolve)));
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
  };

  test.each([
    [['{"n":1}\n{"n":2}\n']],
    [['{"n"', ':1}\r\n', '{"n":', '2}\n']],
    [[gzipSync('{"n":1}\n{"n":2}\n')], { 'content-encoding': 'gzip' }],
  ])('is known by its second line (%#)', async (pieces, headers) => {
    const { send, requests } = await serviceWith({}, dripping(pieces, headers));
    const messages = (await send()).body.messages[Symbol.asyncIterator]();
    expect([(await messages.next()).value, (await messages.next()).value]).toEqual([{ n: 1 }, { n: 2 }]);
    await messages.return();
    await vi.waitFor(() => expect(requests[0].aborted).toBe(true), 30_000);
  });

  test('loses nothing when it has already ended', async () => {
    const { body } = await replyTo({ body: '{"n":1}\n{"n":2}' });
    expect(await collect(body.messages)).toEqual([{ n: 1 }, { n: 2 }]);
  });

  test.each([
    [['{"n":1}\n', '\n', null], { n: 1 }],
    [['[\n', '{"n":1}\n]', null], [{ n: 1 }]],
  ])('is not taken for one value that drips (%j)', async (pieces, value) => {
    expect((await (await serviceWith({}, dripping(pieces))).send()).body).toEqual(json(value));
  });

  test.each([
    ['GET /pods', { watch: true }, 'stream'],
    ['GET /watch/pods', {}, 'stream'],
    ['GET /pods', { watch: false }, 'json'],
  ])('is known beforehand where the definition names it: %s %j', async (route, query, kind) => {
    const responses = { 200: { content: { 'application/json': {}, 'application/json;stream=watch': {} } } };
    const { send } = await serviceWith({ route, responses }, dripping(kind === 'json' ? ['{}', null] : []));
    expect((await send({ query })).body.kind).toBe(kind);
  });
});
