import { expect, test } from 'vitest';
import { inQuery, load } from '../support/spec.mjs';

async function noteFor(headers, tool) {
  const answer = () => ({ headers, json: [{ id: 1 }, { id: 2 }] });
  return (await (await load({ operations: { run: { route: 'GET /jobs' } }, tool, answer })).call()).note;
}

test.each([
  [{ 'x-total-count': '318' }, 'x-total-count: 318'],
  [{ 'x-wp-totalpages': '4' }, 'x-wp-totalpages: 4'],
  [{ 'content-range': 'items 0-1/40' }, 'content-range: items 0-1/40'],
  [{ 'x-batch-nexttoken': 'job-7' }, 'x-batch-nexttoken: job-7'],
  [{ 'x-ms-continuation-token': 'abc' }, 'x-ms-continuation-token: abc'],
  [{ 'x-has-more': 'true' }, 'x-has-more: true'],
  [{ link: '</jobs?page_token=t2&api_key=k1>; rel="next"' }, 'next page: /jobs?page_token=t2&api_key=***'],
])('%o is a sign of more', async (headers, sign) => {
  expect(await noteFor(headers)).toBe(`The service has more than this. ${sign}`);
});

test('no sign is made of headers that say that this is all, or that are about something else', async () => {
  const headers = {
    ...{ 'x-total-count': '2', 'x-next-page': '', 'x-has-more': 'false', link: '</jobs?page=1>; rel="prev"' },
    ...{ 'x-ratelimit-total': '5000', 'x-auth-token': 's3cret', 'x-session-next-token-secret': 's3cret' },
  };
  expect(await noteFor(headers)).toBeUndefined();
});

test('a sign survives a select, and obeys redact', async () => {
  const headers = { 'x-total': '9', 'x-cursor': 'ada@example.com' };
  const note = await noteFor(headers, { result: { select: '[].id', redact: ['x-cursor'] } });
  expect(note).toContain('x-total: 9');
  expect(note).not.toContain('ada@');
});

async function noteOfSelect(names, reply) {
  const run = { route: 'GET /jobs', parameters: names.map((name) => inQuery(name)) };
  const api = await load({ operations: { run }, answer: () => reply });
  return (await api.call({ result_select: 'length(@)' })).note;
}

test.each([
  ['x-next-marker', ['id', 'marker', 'cursor'], ' (pass it as marker)'],
  ['x-next-page', ['page', 'per_page'], ' (pass it as page)'],
  ['x-next-id', ['id', 'after'], ' (pass it as after)'],
  ['x-next-token', ['token', 'limit'], ''],
])('%s names the argument among %o that plainly takes it', async (header, names, way) => {
  expect(await noteOfSelect(names, { headers: { [header]: '7' }, json: [{ id: 1 }] })).toBe(
    `The service has more than this, which the select did not see. ${header}: 7${way}`,
  );
});

test('a select does not hide the cursor beside a list', async () => {
  const noteOf = (more) => noteOfSelect(['pageToken'], { json: { jobs: [{ id: 1 }], ...more } });
  expect(await noteOf({ meta: { nextPageToken: 't2' } })).toContain('meta.nextPageToken: t2 (pass it as pageToken)');
  for (const more of [
    { next: null },
    { cursor: 't1' },
    { next_cursor: 't2', has_more: false },
    { id: 1, next: 'review' },
  ])
    expect(await noteOf(more)).toBeUndefined();
});
