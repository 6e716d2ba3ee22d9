import { expect, test } from 'vitest';
import { inQuery, integer, load, object, string } from '../support/spec.mjs';

const json = (value) => ({ headers: { 'content-type': 'application/json' }, body: JSON.stringify(value) });
const GONE = '[redacted]';

async function shown(redact, reply) {
  const { call } = await load({ operations: { run: {} }, tool: { result: { redact } }, answer: () => json(reply) });
  return (await call()).json();
}

test.each(['customer.name', '$.customer.name', 'customer[].name', '**.customer.Name', 'customer["name"]'])(
  'the path %s hides its field and no other of that name',
  async (path) => {
    const reply = { name: 'Tea', customer: [{ name: 'Ada' }], shop: { name: 'Leaf' } };
    expect(await shown([path], reply)).toEqual({ ...reply, customer: [{ name: GONE }] });
  },
);

test('a list with commas, a map and a key that has a dot', async () => {
  const reply = { phone: 1, email: 2, users: { ada: { pin: 3, age: 4 } }, tags: { 'user.ssn': 5 } };
  expect(await shown('phone, email,users.*.pin, user.ssn', reply)).toEqual({
    phone: GONE,
    email: GONE,
    users: { ada: { pin: GONE, age: 4 } },
    tags: { 'user.ssn': GONE },
  });
});

test('a path from the envelope reaches the items of pages', async () => {
  const { call } = await load({
    operations: { run: { route: 'GET /rows', parameters: [inQuery('page', integer)] } },
    tool: { paginate: { by: 'page', into: 'query.page', items: 'data', max: 1 }, result: { redact: 'data[].phone' } },
    answer: () => json({ data: [{ id: 1, phone: '5550100' }] }),
  });
  expect((await call()).json()).toEqual([{ id: 1, phone: GONE }]);
});

test.each([
  ['<u><phone>5550100</phone><id>7</id></u>', '<u><phone>#</phone><id>7</id></u>'],
  ['<a:Phone kind="x">\n<n>5550100</n></a:Phone><phone/>7', '<a:Phone kind="x">#</a:Phone><phone/>7'],
  ['<phone><![CDATA[5550100]]></phone>', '<phone>#</phone>'],
  ['&lt;phone&gt;5550100&lt;/phone&gt;', '&lt;phone&gt;#&lt;/phone&gt;'],
  ['<f name="phone">5550100</f><e key="phone" value="5550100"/>', '<f name="phone">#</f><e key="phone" value="#"/>'],
  ['<u><phone>5550', '<u><phone>#'],
  ['Name    : Ada\nPhone   :   555 0100\nId: 7', 'Name    : Ada\nPhone   :   #\nId: 7'],
  ['id\t7\nphone      555 0100\nage   3', 'id\t7\nphone      #\nage   3'],
  ['Array ( [phone] => 5550100 )', 'Array ( [phone] => #)'],
  ['id=7&user[phone]=5550100&user%5Bphone%5D=%2B5550100&a=1', 'id=7&user[phone]=#&user%5Bphone%5D=#&a=1'],
  ['q=%7B%22phone%22%3A%225550100%22%7D&a=b%3Dc', 'q=%7B%22phone%22%3A%22#%22%7D&a=b%3Dc'],
  ['next=phone%3D5550100%26id%3D7', 'next=phone%3D#%26id%3D7'],
  ['The <phone> is missing; a headphone: yes', 'The <phone> is missing; a headphone: yes'],
])('text that labels a value: %j', async (text, expected) => {
  expect(await shown('phone', { text })).toEqual({ text: expected.replaceAll('#', GONE) });
});

test('a glob hides keys in any spelling, and their labels in text', async () => {
  const kept = { cardinality: 3, paid: true };
  const reply = { ...kept, card_number: '4242', owner: { cardCVC: '737', userId: 'u' }, text: 'a card_pin=1234, b' };
  expect(await shown('card_*, *_id', reply)).toEqual({
    ...kept,
    card_number: GONE,
    owner: { cardCVC: GONE, userId: GONE },
    text: `a card_pin=${GONE}, b`,
  });
});

test('a key that is part of a declared name gets a warning', async () => {
  const operations = { run: { reply: object({ user: object({ phone_model: string, email: string }) }) } };
  const { logged } = await load({ operations, tool: { result: { redact: ['phone', 'user.EMAIL', 'ssn'] } } });
  expect(logged).toEqual([expect.stringMatching(/no field phone\. Did you mean phone_model/)]);
});
