import { describe, expect, test } from 'vitest';
import { inTurn } from '../../support/upstream.mjs';
import { open, page } from './support.mjs';

const replied = async (version, reply, name = 'get_farms', args = { Code: 'a' }) =>
  (await open(version, { answer: () => reply })).call(name, args);
const rows = (from, count) => Array.from({ length: count }, (_, at) => ({ Id: from + at }));

test('a record of version 2 is plain', async () => {
  const d = {
    __metadata: { uri: "Farms('a')", type: 'Agri.Farm', etag: 'W/"1"' },
    Name: '/Date(0)/',
    Seeds: '9007199254740993',
    Price: '1.50',
    Yield: '2.5',
    Changed: '/Date(1735693200000+0060)/',
    Founded: '/Date(-86400000)/',
    Sown: '/Date(1735689600123)/',
    Opens: 'PT8H30M',
    Address: { __metadata: { type: 'Agri.Address' }, City: 'Ås' },
    Owner: { __deferred: { uri: 'x' } },
    Harvests: { results: [{ __metadata: {}, Year: 2025 }], __next: 'x' },
  };
  const { json, note } = await replied(2, { json: { d } });
  expect(json()).toEqual({
    Name: '/Date(0)/',
    Seeds: '9007199254740993',
    Price: '1.50',
    Yield: 2.5,
    Changed: '2025-01-01T01:00:00.000+01:00',
    Founded: '1969-12-31',
    Sown: '2025-01-01T00:00:00.123Z',
    Opens: '08:30:00',
    Address: { City: 'Ås' },
    Harvests: [{ Year: 2025 }],
    etag: 'W/"1"',
  });
  expect(note).toContain('only a part of Harvests');
});

test('a record of version 4 is plain, and exact even where the service sends bare numbers', async () => {
  const body =
    '{"@odata.context":"x","#Agri.Sales.Sell":{},"Price@odata.type":"#Decimal","Price":0.12345678901234567891,"Seeds":9007199254740993,"Yield":0.30000000000000004,"Logo":"-_8","Owner":{"@etag":"\\"2\\"","Salary":1234567890123456.78}}';
  expect((await replied(4, { body, headers: { etag: '"1"' } })).json()).toEqual({
    Price: '0.12345678901234567891',
    Seeds: '9007199254740993',
    Yield: 0.30000000000000004,
    Logo: '+/8=',
    Owner: { Salary: '1234567890123456.78', etag: '"2"' },
    etag: '"1"',
  });
});

test.each([
  [2, { d: { Recount: '7' } }],
  [4, { '@odata.context': 'x', value: '7' }],
])('a single value of version %i has no wrapper', async (version, json) => {
  expect((await replied(version, { json }, 'recount', {})).json()).toBe(7);
});

test.each([
  [
    'version 4',
    { json: { error: { code: 'E1', message: 'No.', details: [{ message: 'Too big', target: 'Hectares' }] } } },
  ],
  [
    'SAP',
    {
      json: {
        error: {
          code: 'E1',
          message: { lang: 'en', value: 'No.' },
          innererror: { stacktrace: 'at x', errordetails: [{ code: '', message: 'Too big', target: 'Hectares' }] },
        },
      },
    },
  ],
  [
    'XML',
    {
      body: '<error><code>E1</code><message xml:lang="en">No.</message><innererror><errordetails><errordetail><message>Too big</message><target>Hectares</target></errordetail></errordetails></innererror></error>',
    },
  ],
])('an error of %s shows its message and details', async (_name, reply) => {
  const { text } = await replied(2, { status: 400, ...reply });
  expect(text).toContain('400');
  expect(JSON.parse(text.slice(text.indexOf('{')))).toEqual({
    code: 'E1',
    message: 'No.',
    details: [{ message: 'Too big', target: 'Hectares' }],
  });
});

describe.each([2, 4])('version %i', (version) => {
  const change = { Code: 'a', etag: '"1"', Name: 'B' };

  test('a stale etag says to read again, and a write gives the new one', async () => {
    const stale = await replied(
      version,
      { status: 412, json: { error: { message: 'Outdated' } } },
      'update_farms',
      change,
    );
    expect(stale.text).toMatch(/412.*Read the record again.*Outdated/s);
    expect((await replied(version, { status: 204, headers: { etag: '"2"' } }, 'update_farms', change)).json()).toEqual({
      etag: '"2"',
    });
  });

  test('a page that is no list is an error', async () => {
    expect((await replied(version, { body: '<html>Welcome</html>' }, 'list_farms', {})).text).toContain('service root');
  });

  test("links are followed, with the target's query, and a cursor goes on", async () => {
    const answer = ({ url, headers }) => {
      const from = Number(/skiptoken=(\d+)/.exec(url)?.[1] ?? 0);
      const link = `${from === 0 ? `http://${headers.host}/odata/` : ''}Owners?$skiptoken=${from + 150}`;
      return page(version, rows(from, 150), from < 300 ? link : undefined);
    };
    const { call, requests } = await open(version, { answer, target: '/odata?client=100' });
    const first = await call('list_owners', {}, { overview: false });
    const second = await call(
      'list_owners',
      { page_cursor: /page_cursor: "([^"]+)"/.exec(first.note)[1] },
      { overview: false },
    );
    expect([...first.json(), ...second.json()]).toEqual(rows(0, 400));
    expect(requests.filter(({ url }) => !/^\/odata\/Owners\?.*client=100$/.test(url))).toEqual([]);
  });

  test("a link with the service's inner address gives only its query", async () => {
    const inner = await open(version);
    const answer = inTurn(
      page(version, rows(0, 1), `${inner.upstream.url}/x/Owners?$skiptoken=1`),
      page(version, rows(1, 1)),
    );
    const { call, requests } = await open(version, { answer });
    expect((await call('list_owners')).json()).toEqual(rows(0, 2));
    expect([requests[1].url, inner.requests]).toEqual(['/odata/Owners?$skiptoken=1', []]);
  });

  test('a link to another origin is not followed', async () => {
    const other = await open(version);
    const { json, note } = await replied(
      version,
      page(version, rows(0, 1), `${other.upstream.url}/odata/Owners`),
      'list_owners',
      {},
    );
    expect([json(), other.requests]).toEqual([rows(0, 1), []]);
    expect(note).toContain('More records remain');
  });

  test('a CSRF token is fetched on demand, kept with its cookie for one caller, and renewed', async () => {
    const sessions = [];
    const answer = ({ method, headers }) => {
      if (headers['x-csrf-token'] === 'Fetch') {
        const id = sessions.push(true);
        return { json: {}, headers: { 'x-csrf-token': `token-number-${id}`, 'set-cookie': `sid=${id}; Path=/` } };
      }
      const id = /^sid=(\d+)$/.exec(headers.cookie)?.[1];
      const isValid = method === 'GET' || (sessions[id - 1] && headers['x-csrf-token'] === `token-number-${id}`);
      return isValid ? { status: 204 } : { status: 403, headers: { 'x-csrf-token': 'Required' } };
    };
    const { call, requests } = await open(version, { answer });
    const write = async (sub) => {
      const before = requests.length;
      expect((await call('delete_owners', { Id: 1 }, { caller: { sub } })).status).toBe('ok');
      return requests.slice(before).map(({ method, headers }) => `${method} ${headers.cookie ?? '-'}`);
    };
    expect(await write('ann')).toEqual(['DELETE -', 'GET -', 'DELETE sid=1']);
    expect(await write('bo')).toEqual(['GET -', 'DELETE sid=2']);
    expect(await write('ann')).toEqual(['DELETE sid=1']);
    sessions[0] = false;
    expect(await write('ann')).toEqual(['DELETE sid=1', 'GET -', 'DELETE sid=3']);
  });

  test('a write that is forbidden for another reason is sent once', async () => {
    const { call, requests } = await open(version, {
      answer: inTurn({ status: 403, json: { error: { message: 'Not yours' } } }),
    });
    expect([(await call('delete_owners', { Id: 1 })).text, requests.length]).toEqual([
      expect.stringContaining('Not yours'),
      1,
    ]);
  });
});

test('a service of version 2 that does not page is read in windows', async () => {
  const answer = ({ url }) => {
    const query = new URLSearchParams(url.split('?')[1]);
    return page(
      2,
      rows(0, 1100)
        .slice(Number(query.get('$skip')))
        .slice(0, Number(query.get('$top'))),
    );
  };
  const mapping = {
    tools: { owners: { operation: 'Owners/list', paginate: { max: 5000 }, result: { select: 'length(@)' } } },
  };
  const { call, requests } = await open(2, { answer, mapping });
  expect([(await call('owners')).json(), requests.length]).toEqual([1100, 3]);
});
