import { describe, expect, test } from 'vitest';
import { inQuery, load, string } from '../../support/spec.mjs';
import { inTurn } from '../../support/upstream.mjs';

const HEADERS = {
  location: '/tickets/T-7',
  etag: '"v1"',
  'x-phone': '555-0100',
  'x-auth-token': 'session-token-1',
  'set-cookie': 'sid=cookie-value-1',
  'x-undeclared': 'noise',
};
const declared = ['ETag', 'X-Phone', 'X-Auth-Token', 'Set-Cookie', 'X-Absent'];
const responses = {
  201: { description: 'Created', headers: Object.fromEntries(declared.map((name) => [name, { schema: string }])) },
};

async function created(result, reply) {
  const answer = () => ({ status: 201, headers: HEADERS, body: '', ...reply });
  return (await load({ operations: { run: { responses } }, tool: { result }, answer })).call();
}

test('the note gives Location and the declared headers, without credentials, cookies or what is redacted', async () => {
  const { text, note } = await created({ redact: ['x-phone'] });
  expect(text).toBe('HTTP 201 Created');
  expect(note.split('\n')).toEqual(['Location: /tickets/T-7', 'etag: "v1"', 'x-phone: [redacted]']);
});

test('select reads the status and any header but a cookie, even without a body, and replaces the note', async () => {
  const select = '[$reply.status, $reply.headers.location, $reply.headers."x-undeclared", $reply.headers."set-cookie"]';
  const { json, note } = await created({ select });
  expect([json(), note]).toEqual([[201, '/tickets/T-7', 'noise', null], undefined]);
});

test('ok and error read them too', async () => {
  expect((await created({ ok: '$reply.status == `201`' })).status).toBe('ok');
  expect((await created({ ok: '$reply.headers.etag == null' })).status).toBe('failed');
  expect((await created({ error: '$reply.headers."x-undeclared"' }, { status: 409 })).text).toMatch(/409.*\nnoise$/);
});

describe('a next page that no Link header names', () => {
  const paged = (paginate, ...replies) =>
    load({ operations: { run: { route: 'GET /rows' } }, tool: { paginate }, answer: inTurn(...replies) });

  test.each(['next-page', 'x-next-link'])('is followed from the header %s', async (name) => {
    const api = await paged({ by: 'link' }, { json: [1], headers: { [name]: '/rows?_token=a' } }, { json: [2] });
    expect((await api.call()).json()).toEqual([1, 2]);
    expect(api.requests.map(({ url }) => url)).toEqual(['/rows', '/rows?_token=a']);
  });

  test.each(['2', '/9j4AAQ==', 'https://other.invalid/rows?p=2'])('is not followed to %s', async (value) => {
    const api = await paged({ by: 'link' }, { json: [1], headers: { 'x-next-page': value } });
    expect([(await api.call()).json(), api.requests.length]).toEqual([[1], 1]);
  });

  test('fails the call where next finds it in the body, since one page would pass for all', async () => {
    const api = await paged({ by: 'link', items: 'rows', next: 'next' }, { json: { rows: [1], next: '/rows?p=2' } });
    const { status, text } = await api.call();
    expect([status, text]).toEqual(['failed', expect.stringContaining('paginate.next (next) found a link')]);
  });
});

describe('an empty page is not the end', () => {
  const paged = (paginate, ...replies) =>
    load({
      operations: { run: { route: 'GET /rows', parameters: [inQuery('after')] } },
      tool: { paginate },
      answer: inTurn(...replies),
    });

  test('while a cursor follows, in the body or in a header', async () => {
    const page = (rows, next) => ({ json: { rows, next }, headers: next && { 'x-next': next } });
    for (const next of ['next', '$reply.headers."x-next"']) {
      const api = await paged({ items: 'rows', next, into: 'query.after' }, page([], 'a'), page([], 'b'), page([1]));
      expect((await api.call()).json()).toEqual([1]);
      expect(api.requests.map(({ url }) => url)).toEqual(['/rows', '/rows?after=a', '/rows?after=b']);
    }
  });

  test('while a link follows', async () => {
    const api = await paged({ by: 'link' }, { json: [], headers: { link: '</rows?p=2>; rel="next"' } }, { json: [1] });
    expect((await api.call()).json()).toEqual([1]);
  });

  test('but empty pages without end give a cursor', async () => {
    const api = await load({
      operations: { run: { route: 'GET /rows', parameters: [inQuery('after')] } },
      tool: { paginate: { items: 'rows', next: 'next', into: 'query.after' } },
      answer: (_request, _response, count) => ({ json: { rows: [], next: `c${count}` } }),
    });
    expect([(await api.call()).note, api.requests.length]).toEqual([expect.stringContaining('page_cursor'), 100]);
  });
});

test.each([
  ['is shown where the tool takes it', [inQuery('_token')], '_token=page-two&api_key=***'],
  ['is masked where it does not', [], '_token=***&api_key=***'],
])("a next link's bare token %s", async (_name, parameters, query) => {
  const answer = () => ({ json: [1], headers: { 'next-page': '/rows?_token=page-two&api_key=key-of-ada' } });
  const api = await load({ operations: { run: { route: 'GET /rows', parameters } }, answer });
  expect((await api.call()).note).toContain(`next-page: /rows?${query}`);
});
