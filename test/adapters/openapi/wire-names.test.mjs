import { expect, test } from 'vitest';
import { inQuery, integer, listOf, load, object, string } from '../../support/spec.mjs';

const free = { type: 'object', additionalProperties: true };
const deep = { style: 'deepObject', explode: true };
const fixedTenant = { fixed: { 'query.tenant': 'HQ' } };
const get = (...parameters) => ({ route: 'GET /run', parameters });
const posting = (type, schema, encoding) => ({ requestBody: { content: { [type]: { schema, encoding } } } });
const FORM = 'application/x-www-form-urlencoded';
const inCookie = (name, schema = string) => ({ in: 'cookie', name, schema });
const withFilter = get(inQuery('tenant'), inQuery('filter', free));

test.each([
  ...['tenant', 'TENANT', 'tenant[]', 'tenant.id', 'tenant '].map((key) => [
    `the exploded key "${key}"`,
    withFilter,
    fixedTenant,
    { filter: { [key]: 'X' } },
  ]),
  ['a hidden parameter', withFilter, { hide: ['query.tenant'] }, { filter: { tenant: 'X' } }],
  [
    'a key that PHP reads as the field',
    get(inQuery('org_id'), inQuery('filter', free)),
    { fixed: { 'query.org_id': '1' } },
    { filter: { 'org.id': 'X' } },
  ],
  [
    'a member of another exploded object',
    get(inQuery('scope', object({ org: string })), inQuery('filter', free)),
    { fixed: { 'query.scope.org': 'HQ' } },
    { filter: { org: 'X' } },
  ],
  [
    'brackets inside a key',
    get(inQuery('filter', { ...object({ by: object({ org: string }) }), ...free }, deep)),
    { fixed: { 'query.filter.by.org': 'HQ' } },
    { filter: { 'by][org': 'X' } },
  ],
  [
    'a deep object beside a bracketed name',
    get(inQuery('filter[org]'), inQuery('filter', free, deep)),
    { fixed: { 'query["filter[org]"]': 'HQ' } },
    { filter: { org: 'X' } },
  ],
  ...[FORM, 'multipart/form-data'].map((type) => [
    `an exploded field of ${type}`,
    posting(type, object({ tenant: string, more: free }), { more: { explode: true } }),
    { fixed: { 'body.tenant': 'HQ' } },
    { more: { tenant: 'X' } },
  ]),
  [
    'a form field, for a parameter',
    { ...posting(FORM, free), parameters: [inQuery('tenant')] },
    fixedTenant,
    { body: { tenant: 'X' } },
  ],
  [
    'an exploded cookie',
    get(inCookie('tenant'), inCookie('prefs', free)),
    { fixed: { 'cookie.tenant': 'HQ' } },
    { prefs: { tenant: 'X' } },
  ],
  [
    'a Cookie header',
    get(inCookie('tenant'), { in: 'header', name: 'Cookie', schema: string }),
    { fixed: { 'cookie.tenant': 'HQ' } },
    { Cookie: 'a=1; tenant=X' },
  ],
  [
    "a field's XML name",
    posting('application/xml', object({ a: { ...object({ tenant: { ...string, xml: { name: 'Org' } } }), ...free } })),
    { fixed: { 'body.a.tenant': 'HQ' } },
    { a: { Org: 'X' } },
  ],
  [
    'a declared parameter',
    get(inQuery('limit', integer), inQuery('filter', free)),
    {},
    { limit: 5, filter: { limit: 999 } },
  ],
  [
    "the path's own query",
    { ...get(inQuery('filter', free)), route: 'GET /run?Action=List' },
    {},
    { filter: { action: 'Delete' } },
  ],
])('nothing is set through %s', async (_, run, tool, args) => {
  const { refusal } = await load({ operations: { run }, tool });
  expect(await refusal(args)).toMatch(/would be sent as|cannot be set/);
});

test.each([
  ['other keys', withFilter, fixedTenant, { filter: { tenants: 'a', city: 'b' } }, 'city=b&tenant=HQ&tenants=a'],
  [
    'a declared look-alike',
    get(inQuery('user_id'), inQuery('userId')),
    { fixed: { 'query.user_id': '1' } },
    { userId: '2' },
    'userId=2&user_id=1',
  ],
  [
    'the same key at another depth',
    get(inQuery('tenant'), inQuery('f', free, deep)),
    fixedTenant,
    { f: { tenant: 'a' } },
    'f%5Btenant%5D=a&tenant=HQ',
  ],
  [
    'a fixed list',
    get(inQuery('tenant', listOf(string))),
    { fixed: { 'query.tenant': ['a', 'b'] } },
    {},
    'tenant=a&tenant=b',
  ],
  [
    'a fixed member beside its siblings',
    get(inQuery('s', object({ org: string, q: string }))),
    { fixed: { 'query.s.org': 'HQ' } },
    { s: { q: 'a' } },
    'org=HQ&q=a',
  ],
  [
    'a member that the definition offers twice',
    get(inQuery('page'), inQuery('p', object({ page: string }))),
    {},
    { p: { page: '1' } },
    'page=1',
  ],
])('%s still pass', async (_, run, tool, args, query) => {
  const { call, requests } = await load({ operations: { run }, tool });
  expect(await call(args)).toMatchObject({ status: 'ok' });
  expect(requests[0].url.split('?')[1].split('&').sort().join('&')).toBe(query);
});
