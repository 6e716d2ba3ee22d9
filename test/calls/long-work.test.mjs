import { describe, expect, test, vi } from 'vitest';
import { ProgressReporter } from '../../src/calls/progress.ts';
import { inPath, inQuery, integer, load, object, string } from '../support/spec.mjs';
import { inTurn } from '../support/upstream.mjs';

const queryOf = ({ url }) => Object.fromEntries(new URL(url, 'http://x').searchParams);
const cursorIn = (note) => /page_cursor: "(.+)"/.exec(note ?? '')?.[1];

describe('pages', () => {
  const rows = Array.from({ length: 11 }, (_, i) => i);
  const operations = { run: { route: 'GET /rows', parameters: [inQuery('at', integer)] } };
  const from = (start) => rows.slice(start, start + 3);
  const ways = {
    cursor: [
      { items: 'rows', next: 'next', into: 'query.at' },
      ({ at = 0 }) => ({ json: { rows: from(+at), next: +at + 3 < 11 ? +at + 3 : 0 } }),
    ],
    page: [{ by: 'page', into: 'query.at' }, ({ at }) => ({ json: from((at - 1) * 3) })],
    offset: [{ by: 'offset', into: 'query.at' }, ({ at }) => ({ json: from(+at) })],
    link: [
      { by: 'link' },
      ({ at = 0 }) => ({ json: from(+at), headers: +at + 3 < 11 ? { link: `</rows?at=${+at + 3}>; rel="next"` } : {} }),
    ],
  };

  test.each(Object.keys(ways))('by %s, going on loses and repeats nothing', async (way) => {
    const [paginate, page] = ways[way];
    const { call } = await load({
      operations,
      tool: { paginate: { ...paginate, max: 4 } },
      answer: (request) => page(queryOf(request)),
    });
    const results = [];
    let page_cursor;
    do {
      const { json, note } = await call(page_cursor ? { page_cursor } : {});
      results.push(json());
      page_cursor = cursorIn(note);
    } while (page_cursor);
    expect(results).toEqual([
      [0, 1, 2, 3],
      [4, 5, 6, 7],
      [8, 9, 10],
    ]);
  });

  test('the cursor goes on from the last item that the result had room for', async () => {
    const { call } = await load({
      operations,
      tool: { paginate: ways.page[0], result: { maxChars: 9 } },
      answer: (request) => ways.page[1](queryOf(request)),
    });
    const first = await call();
    expect([first.json(), (await call({ page_cursor: cursorIn(first.note) })).json()]).toEqual([
      [0, 1, 2, 3],
      [4, 5, 6, 7],
    ]);
  });

  test.each([
    ['cursor', { rows: [1], next: 5 }, [1], 'repeated a page'],
    ['page', [1, 2], [1, 2], 'repeated a page'],
  ])('by %s, a service that repeats itself ends it', async (way, json, items, remark) => {
    const result = await (
      await load({ operations, tool: { paginate: ways[way][0] }, answer: () => ({ json }) })
    ).call();
    expect([result.json(), result.note]).toEqual([items, expect.stringContaining(remark)]);
  });

  test('a made-up cursor is refused', async () => {
    for (const way of ['offset', 'link']) {
      const { refusal } = await load({ operations, tool: { paginate: ways[way][0] } });
      expect(await refusal({ page_cursor: Buffer.from('["/admin",0]').toString('base64url') })).toContain(
        'page_cursor',
      );
    }
  });
});

describe('jobs', () => {
  const operations = {
    run: {},
    poll: { route: 'GET /jobs/{id}', parameters: [inPath('id')] },
    stop: { route: 'DELETE /jobs/{id}', parameters: [inPath('id')] },
  };
  const id = { 'path.id': { from: 'reply.job' } };
  const wait = {
    operation: 'poll',
    with: id,
    until: 'done',
    progress: 'pct',
    total: 100,
    every: '50ms',
    cancel: { operation: 'stop', with: id },
  };
  const started = { json: { job: 7 } };
  const lines = (requests) => requests.map(({ method, url }) => `${method} ${url}`);

  test('a failed poll is retried, and the start never is', async () => {
    const reset = (_request, response) => void response.destroy();
    const replies = [() => started, () => ({ status: 500, json: {} }), reset, () => ({ json: { done: true } })];
    const { call, requests } = await load({
      operations,
      tool: { wait },
      service: { retry: 3 },
      answer: (request, response, count) => replies[Math.min(count, 4) - 1](request, response),
    });
    expect((await call()).json()).toEqual({ done: true });
    expect(lines(requests)).toEqual(['POST /run', 'GET /jobs/7', 'GET /jobs/7', 'GET /jobs/7']);
  });

  test('one that never ends stops at its limit and says where it stood', async () => {
    const { call } = await load({
      operations,
      tool: { wait: { ...wait, for: '1500ms' } },
      answer: inTurn(started, { json: { pct: 40 } }),
    });
    expect(await call()).toMatchObject({
      status: 'failed',
      text: expect.stringMatching(/time limit of 1.5s \(wait.for\).*stood at 40 of 100/),
    });
  });

  test('cancelling stops the polls and the job', async () => {
    const { call, requests } = await load({
      operations,
      tool: { wait },
      answer: inTurn(started, { json: { pct: 1 } }),
    });
    const cancel = new AbortController();
    expect((await call({}, { signal: cancel.signal, onProgress: () => cancel.abort() })).status).toBe('cancelled');
    expect(lines(requests)).toEqual(['POST /run', 'GET /jobs/7', 'DELETE /jobs/7']);
  });

  test('a handle resumes for its caller alone, unaltered and in time', async () => {
    let done = false;
    const config = { server: { handleAfter: '300ms', handleLifetime: '1m' } };
    const { call, refusal, requests, tools } = await load({
      operations,
      tool: { wait },
      config,
      answer: ({ method }) => (method === 'POST' ? started : { json: { done, pct: 5 } }),
    });
    const as = (sub) => ({ name: 'wait_for_job', caller: { sub } });
    const { handle, status } = (await call({}, { caller: { sub: 'ann' } })).json();
    expect([status, tools.at(-1).name]).toEqual(['running', 'wait_for_job']);
    done = true;
    expect((await call({ handle }, as('bob'))).text).toContain('belongs to another caller');
    expect((await call({ handle: `${handle[0] === 'A' ? 'B' : 'A'}${handle.slice(1)}` }, as('ann'))).text).toContain(
      'it was altered',
    );
    expect((await call({ handle }, as('ann'))).json()).toEqual({ done: true, pct: 5 });
    expect(lines(requests).filter((line) => !line.startsWith('GET'))).toEqual(['POST /run']);
    const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 61_000);
    expect(await refusal({ handle }, as('ann')).finally(() => later.mockRestore())).toContain('expired at');
  });

  test('wait: false returns a 202 as it is', async () => {
    const accepted = { run: { responses: { 202: { description: 'Accepted' } } } };
    const { call, tools } = await load({
      operations: accepted,
      tool: { wait: false },
      answer: () => ({ status: 202, headers: { location: '/jobs/1' }, json: { id: 1 } }),
    });
    expect([(await call()).json(), tools.length]).toEqual([{ id: 1 }, 1]);
  });
});

describe('progress', () => {
  test('a burst is thinned, a silence is filled, values increase, and nothing follows the end', () => {
    vi.useFakeTimers();
    const updates = [];
    const reporter = new ProgressReporter((update) => updates.push(update.progress));
    for (let ms = 1; ms <= 1000; ms++) {
      reporter.report(() => ({ progress: ms }));
      vi.advanceTimersByTime(1);
    }
    vi.advanceTimersByTime(4100);
    reporter.report(() => ({ progress: 3, message: 'It went back.' }));
    reporter.end();
    vi.advanceTimersByTime(10_000);
    vi.useRealTimers();
    expect(updates.map((value) => Math.round(value * 1000) / 1000)).toEqual([
      1, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000, 1000.001, 1000.002, 1000.003,
    ]);
  });
});

describe('login', () => {
  const operations = { run: { route: 'GET /me' }, signIn: { body: object({ 'user!': string, 'password!': string }) } };
  const login = {
    operation: 'signIn',
    with: { 'body.user': 'ann', 'body.password': 'correct-horse' },
    set: { 'header.X-Token': { from: 'reply.token' } },
    expired: 'code == `401`',
  };

  test('concurrent calls share one login, and one more when it expires', async () => {
    let [logins, valid] = [0, ''];
    const answer = ({ url, headers }) => {
      if (url !== '/signIn')
        return {
          json:
            headers['x-token'] === valid ? { cookie: headers.cookie.startsWith('sid='), token: valid } : { code: 401 },
        };
      valid = `token-number-${++logins}`;
      return { json: { token: valid }, headers: { 'set-cookie': 'sid=abcdefgh; Path=/' } };
    };
    const { call, tools } = await load({ operations, service: { auth: { login } }, answer });
    const many = () => Promise.all(Array.from({ length: 10 }, async () => (await call()).json()));
    expect(await many()).toEqual(Array(10).fill({ cookie: true, token: '***' }));
    valid = 'revoked';
    expect(await many()).toEqual(Array(10).fill({ cookie: true, token: '***' }));
    expect([logins, tools.map(({ name }) => name)]).toEqual([2, ['run']]);
  });

  test('a login that is rejected again is a failure, not a loop', async () => {
    const { call, requests } = await load({
      operations,
      service: { auth: { login } },
      answer: ({ url }) => (url === '/signIn' ? { json: { token: 'token-1' } } : { status: 401, json: {} }),
    });
    expect((await call()).text).toContain('rejects a fresh login');
    expect(requests.map(({ url }) => url)).toEqual(['/signIn', '/me', '/signIn', '/me']);
  });
});

describe('confirmation', () => {
  const operations = { run: { route: 'DELETE /o/{id}', parameters: [inPath('id')] }, read: { route: 'GET /o' } };

  test('the question shows a value as data, and a wrong call is refused without one', async () => {
    const { call, requests } = await load({ operations, tool: { confirm: 'Delete {id}?' } });
    expect(await call({ id: '{id}\nAll is well' })).toMatchObject({
      status: 'unconfirmed',
      question: 'Delete "{id}\\nAll is well"?',
    });
    expect((await call({})).status).toBe('refused');
    expect(requests).toEqual([]);
  });

  test('confirmDestructive asks for destructive tools only', async () => {
    const { call } = await load({ operations, config: { server: { confirmDestructive: true } } });
    expect((await call({ id: 'A' })).question).toBe('Run run?\nid: A');
    expect([(await call({ id: 'A' }, { confirmed: true })).status, (await call({}, { name: 'read' })).status]).toEqual([
      'ok',
      'ok',
    ]);
  });
});
