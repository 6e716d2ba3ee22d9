import { expect, test } from 'vitest';
import { boolean, integer, listOf, load, object, refTo, string } from '../../support/spec.mjs';

const KID = object({ age: integer }, { xml: { name: 'kid' } });
const PET = object({
  id: { ...integer, xml: { attribute: true } },
  chip: { ...integer, format: 'int64' },
  tame: boolean,
  zip: string,
  tags: { ...listOf({ ...string, xml: { name: 'tag' } }), xml: { wrapped: true } },
  kids: listOf(refTo('Kid')),
});

async function resultOf(body, { schema = PET, status = 200 } = {}) {
  const described = (schema) => ({ description: '', content: { 'application/xml': { schema } } });
  const { call } = await load({
    operations: { run: { responses: { 200: described(schema), 404: described(object({ code: integer })) } } },
    schemas: { Kid: KID },
    answer: () => ({ status, headers: { 'content-type': 'application/xml' }, body }),
  });
  return JSON.parse((await call()).text.split('\n').at(-1));
}

test('a reply is typed by its schema, and a list of one stays a list', async () => {
  const body = `<p:pet xmlns:p="urn:p" id="5"><chip>9007199254740993</chip><tame>1</tame><zip>007</zip>
    <tags><tag>a</tag></tags><kid><age>2</age></kid></p:pet>`;
  expect(await resultOf(body)).toEqual({
    id: 5,
    chip: '9007199254740993',
    tame: true,
    zip: '007',
    tags: ['a'],
    kids: [{ age: 2 }],
  });
});

test.each([
  ['<kids><kid><age>1</age></kid></kids>', [{ age: 1 }]],
  ['<kids/>', []],
])('the root may be a list: %s', async (body, expected) => {
  expect(await resultOf(body, { schema: listOf(refTo('Kid')) })).toEqual(expected);
});

test('what strays from the schema is kept as text', async () => {
  expect(await resultOf('<pet><tame>maybe</tame><legs>4</legs></pet>')).toEqual({ tame: 'maybe', legs: '4' });
});

test('a failure is typed by the schema of its status', async () => {
  expect(await resultOf('<error><code>4</code></error>', { status: 404 })).toEqual({ code: 4 });
});

test.each([
  ['phone', { phones: '[redacted]' }],
  ['pet.phones.phone', { phones: '[redacted]' }],
  ['SSN', { taxId: '[redacted]' }],
  ['pet.keeper.SSN', { owner: { taxId: '[redacted]' } }],
])('redact: %s hides what XML has under that name', async (entry, hidden) => {
  const taxId = { ...string, xml: { name: 'SSN' } };
  const schema = object({
    phones: { ...listOf({ ...string, xml: { name: 'phone' } }), xml: { wrapped: true } },
    taxId,
    owner: object({ taxId }, { xml: { name: 'keeper' } }),
  });
  const body = '<pet><phones><phone>555-0100</phone></phones><SSN>111-11</SSN><keeper><SSN>222-22</SSN></keeper></pet>';
  const { call } = await load({
    operations: { run: { responses: { 200: { description: '', content: { 'application/xml': { schema } } } } } },
    tool: { result: { redact: [entry], schema: true } },
    answer: () => ({ headers: { 'content-type': 'application/xml' }, body }),
  });
  const { result } = await call();
  expect(result.structuredContent).toMatchObject(hidden);
  expect(Object.values(result.structuredContent).flat()).toContain(hidden.phones ? '111-11' : '555-0100');
});

const PINNED = object({ pin: string, name: string });
const TEAM = object({ members: { ...listOf(PINNED), xml: { wrapped: true } }, owner: PINNED });
const MEMBERS = '<team><members><member><pin>4711</pin><name>Ada</name></member></members></team>';

test.each(
  [
    ['pin', listOf(string), '<pins><pin>4711</pin></pins>', [{ pin: '[redacted]' }]],
    ['pins.pin', listOf(string), '<pins><pin>4711</pin></pins>', [{ pin: '[redacted]' }]],
    ['user', listOf(PINNED), '<users><user><pin>4711</pin></user></users>', [{ user: '[redacted]' }]],
    ['users.user.pin', listOf(PINNED), '<users><user><pin>4711</pin></user></users>', [{ pin: '[redacted]' }]],
    ['login', PINNED, '<login><pin>4711</pin></login>', { login: '[redacted]' }],
    ['member', TEAM, MEMBERS, { members: [{ member: '[redacted]' }] }],
    ['members.member.pin', TEAM, MEMBERS, { members: [{ member: { pin: '[redacted]', name: 'Ada' } }] }],
    ['members.*.pin', TEAM, MEMBERS, { members: [{ pin: '[redacted]', name: 'Ada' }] }],
    ['team.*.pin', TEAM, '<team><owner><pin>4711</pin></owner></team>', { owner: { pin: '[redacted]' } }],
    [
      'PIN',
      object({ code: { ...string, xml: { name: 'PIN' } } }),
      '<e><PIN>4711</PIN></e>',
      { code: '[redacted]' },
      409,
    ],
  ].map(([entry, schema, body, expected, status = 200]) => ({ entry, schema, body, expected, status })),
)('redact: $entry hides an element whose name typing drops', async ({ entry, schema, body, expected, status }) => {
  const { call } = await load({
    operations: { run: { responses: { [status]: { description: '', content: { 'application/xml': { schema } } } } } },
    tool: { result: { redact: [entry] } },
    answer: () => ({ status, headers: { 'content-type': 'application/xml' }, body }),
  });
  expect(JSON.parse((await call()).text.split('\n').at(-1))).toEqual(expected);
});
