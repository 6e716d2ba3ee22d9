import { expect, test } from 'vitest';
import { overviewOf } from '../../src/results/overview/overview.ts';
import { inQuery, load, object, string } from '../support/spec.mjs';

const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const keeper = (at) => ({
  id: at,
  name: `keeper ${at}`,
  phone: `555 01${at}`,
  url: `https://zoo.example/keepers/${at}`,
});
const BEASTS = range(24, (at) => ({
  id: 100 + at,
  name: `beast ${at}`,
  state: at % 2 ? 'asleep' : 'awake',
  site: 'north',
  link: `https://zoo.example/beasts/${100 + at}/${'x'.repeat(200)}`,
  keeper: keeper(at % 4),
  story: `Beast ${at} came in spring. ${'It likes apples and long walks. '.repeat(20)}`,
  checks: ['teeth', 'paws'].map((name) => ({
    name,
    passed: at !== 17 || name !== 'paws',
    ...(at === 17 && name === 'paws' && { finding: { reason: 'Thorn' } }),
  })),
}));

const overview = (value) => overviewOf(value, JSON.stringify(value).length, 50_000);
const zoo = (json = BEASTS, more = {}) =>
  load({ operations: { run: { route: 'GET /beasts' } }, answer: () => ({ json }), ...more });

/** Every value is the whole's own, or the start of its text, and every list has all its items. */
function expectSubset(part, whole) {
  if (Array.isArray(part)) expect(part).toHaveLength(whole.length);
  if (typeof part === 'object' && part !== null)
    for (const key of Object.keys(part)) expectSubset(part[key], whole[key]);
  else if (part !== whole) expect(part).toBe(`${whole.slice(0, part.length - 1)}…`);
}

test('an overview has every item with its name, state and references, and what sets one apart', async () => {
  const api = await zoo({ total: 90, page: { beasts: BEASTS } });
  const { json, text, note } = await api.call();
  const { total, page } = json();
  expect(total).toBe(90);
  expectSubset(page.beasts, BEASTS);
  expect(page.beasts).toMatchObject(
    BEASTS.map(({ id, name, state, keeper }) => ({ id, name, state, keeper: { name: keeper.name } })),
  );
  expect(page.beasts[17].checks).toEqual(BEASTS[17].checks);
  expect(text.length + note.length).toBeLessThan(JSON.stringify(BEASTS).length / 4);
  for (const part of [
    'overview of all 24 items at page.beasts',
    'site="north"',
    'checks[].passed=true',
    'result_select',
  ])
    expect(note).toContain(part);
  expect(note).toMatch(/Left out: link, keeper\{id, phone, url\}/);
  const handle = /handle: "(\w+)"/.exec(note)[1];
  expect((await api.call({ handle, select: 'page.beasts[3]' }, { name: 'read_result' })).json()).toEqual(BEASTS[3]);
});

test('fields with names that mean nothing are judged by their values', () => {
  const rows = range(30, (at) => ({
    zq1: `K-${700 + at}`,
    zq2: `https://files.example/${'y'.repeat(300)}/${at}`,
    zq3: ['rot', 'blau', 'grün'][at % 3],
    zq4: `${at}`.padStart(64, 'ab'),
    zq5: at === 11,
    zq7: { a: `W${at % 3}`, b: ['Ines', 'Rafa', 'Lene'][at % 3], c: `x22${at % 3}` },
    zq6: '这是一段很长的说明文字。'.repeat(30) + at,
  }));
  const { value } = overview(rows);
  expect(value).toMatchObject(rows.map(({ zq1, zq3 }) => ({ zq1, zq3 })));
  expect(value[1].zq7).toEqual({ b: 'Rafa' });
  expect(value[11].zq5).toBe(true);
  expect(value.some((row) => 'zq2' in row || 'zq4' in row)).toBe(false);
});

test('any list gives a subset of itself', () => {
  let seed = 7;
  const random = (below) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  const KEYS = ['id', 'name', 'status', 'a', 'b', 'body', '__proto__', 'x.y', 'type'];
  const fields = (depth) => Object.fromEntries(range(1 + random(7), () => [KEYS[random(KEYS.length)], any(depth + 1)]));
  const scalars = [null, '', true, 0, 'word', `😀 ${'😀'.repeat(150)}`];
  const any = (depth) => {
    const kind = random(depth > 3 ? 2 : 4);
    if (kind < 2) return kind ? scalars[random(scalars.length)] : `text ${random(40)}`;
    return kind === 2 ? fields(depth) : range(random(4), () => any(depth + 1));
  };
  const shown = range(40, () => range(3 + random(20), () => fields(0))).filter((items) => {
    const found = overview(items);
    if (found) expectSubset(found.value, items);
    return found;
  });
  expect(shown.length).toBeGreaterThan(20);
});

test.each([
  ['a record with an id', { id: 5, beasts: BEASTS }],
  ['a record with an etag', { result: { etag: 'W/1', beasts: BEASTS } }],
  ['a record named in its metadata', { metadata: { name: 'zoo' }, spec: { beasts: BEASTS } }],
  ['a list that is not the bulk', { text: 'x'.repeat(30_000), beasts: BEASTS.slice(0, 9) }],
  ['two items', BEASTS.slice(0, 2).map((beast) => ({ ...beast, more: 'x '.repeat(5000) }))],
  ['a short list', BEASTS.slice(0, 5)],
  ['a list of rows with nothing to spare', range(500, (id) => ({ id, name: `row ${id}` }))],
  ['a list of nothing but links', range(40, (at) => ({ href: `https://zoo.example/${'x'.repeat(300)}${at}` }))],
])('%s comes whole', async (_, json) => {
  const { text, note } = await (await zoo(json)).call();
  expect([text, note]).toEqual([JSON.stringify(json), undefined]);
});

test.each([
  ['the tool says so', { tool: { result: { overview: false } } }],
  ['the server says so', { config: { server: { overview: false } } }],
  ['nothing is kept', { config: { server: { keepResults: false } } }],
  ['the store has no room', { config: { server: { limits: { results: '10KB' } } } }],
  ['there is an output schema', { tool: { result: { schema: true } } }],
  ['the mapping chose the fields', { tool: { result: { select: '[?id]' } } }],
  ['the list can be put back', { operations: { run: { route: 'GET /beasts' }, put: { route: 'PUT /beasts' } } }],
  [
    'it can be put back under a path of its own',
    { operations: { run: { route: 'GET /beasts' }, put: { route: 'PUT /beasts/' } } },
  ],
])('there is no overview where %s', async (_, more) => {
  expect((await (await zoo(BEASTS, more)).call()).json()).toEqual(BEASTS);
});

test('a select that is a plain path leaves the overview on, in a tool with steps too', async () => {
  const tools = {
    run: { operation: 'run', result: { select: 'data' } },
    both: { steps: [{ name: 'list', operation: 'run' }], result: { select: 'steps.list.data' } },
  };
  const api = await zoo({ data: BEASTS }, { mapping: { tools } });
  for (const name of ['run', 'both']) expect((await api.call({}, { name })).note).toContain('overview of all 24 items');
});

test('a text that an overview shortened cannot be written back', async () => {
  const api = await zoo(BEASTS, {
    operations: { run: { route: 'GET /beasts' }, save: { body: object({ story: string }) } },
  });
  const { story } = (await api.call()).json()[0];
  expect(story).toMatch(/…$/);
  expect(await api.refusal({ story }, { name: 'save' })).toContain('story');
});

const padded = (count, make) =>
  range(count, (at) => ({ id: at, ...make(at), url: `https://zoo.example/${'x'.repeat(300)}/${at}` }));

test('narrow rows come as an overview where that saves room', () => {
  const rows = range(900, (id) => ({ id, name: `row ${id}`, site: 'north', url: `https://zoo.example/${id}` }));
  expect(overview(rows).value).toEqual(rows.map(({ id, name }) => ({ id, name })));
});

test('a null among the items stays in its place', () => {
  const { value } = overview({ nodes: [BEASTS[0], null, ...BEASTS.slice(1)] });
  expect(value.nodes.slice(0, 3)).toMatchObject([{ id: 100 }, null, { id: 101 }]);
});

test.each(['https://zoo.example', 'f'.repeat(40)])('one value such as %s does not decide for its column', (first) => {
  const settings = padded(40, (at) => ({ name: `setting ${at}`, value: at ? `level ${at}` : first }));
  expect(overview(settings).value).toMatchObject(settings.map(({ name, value }) => ({ name, value })));
});

test('items of several types each keep their own fields', () => {
  const fieldsOf = (at) => Object.fromEntries(range(4, (n) => [`${'abcde'[at % 5]}_field${n}`, `value ${at} of ${n}`]));
  expect(overview(padded(40, fieldsOf)).value).toMatchObject(range(40, fieldsOf));
});

test('an item that lacks what all others have can be told', () => {
  const { value, note } = overview(
    padded(30, (at) => ({
      ...(at !== 7 && { zone: 'north' }),
      tags: at === 9 ? [] : ['fed'],
      gates: [{ name: 'in', shut: true }, at === 3 ? { name: 'out' } : { name: 'out', shut: true }],
    })),
  );
  expect(note).toContain('zone="north" (not in [7])');
  expect([value[8].tags, value[9].tags]).toEqual([undefined, []]);
  expect(value[3].gates).toEqual([{ name: 'in', shut: true }, { name: 'out' }]);
});

test('lists in lists, and what lies deep, are named as left out', () => {
  const { note } = overview(
    padded(30, (at) => ({ fence: [[at, 1]], a: { b: { c: { d: { e: { f: { g: at } } } } } } })),
  );
  expect(note).toMatch(/Left out: fence\[\], a\b/);
});

test("the note does not offer result_select where that is the service's own argument", async () => {
  const run = { route: 'GET /beasts', parameters: [inQuery('result_select')] };
  const { note } = await (await zoo(BEASTS, { operations: { run } })).call();
  expect(note).toContain('read_result');
  expect(note).not.toContain('result_select');
});

const keyed = (items, keyOf) => Object.fromEntries(items.map((item, at) => [keyOf(at), item]));
const nameless = ({ id, name, ...rest }) => rest;

test('a map of records gets an overview under its own keys', async () => {
  const beasts = keyed(BEASTS.map(nameless), (at) => `B-${at}`);
  delete beasts['B-7'].site;
  const api = await zoo({ count: 24, beasts });
  const { json, note } = await api.call();
  expectSubset(json(), { count: 24, beasts });
  expect(json().beasts).toMatchObject(
    keyed(
      BEASTS.map(({ state }) => ({ state })),
      (at) => `B-${at}`,
    ),
  );
  expect(note).toContain('overview of all 24 items at beasts');
  expect(note).toContain('site="north" (not in "B-7")');
  const [, handle, example] = /handle: "(\w+)".* such as (".*")\./.exec(note);
  const first = await api.call({ handle, select: JSON.parse(example) }, { name: 'read_result' });
  expect(first.json()).toEqual(beasts['B-0']);
});

test('a map of equal records comes as its keys, with their values in the note', () => {
  const pens = range(300, () => ({ width: 4, floor: 'straw', roofed: true }));
  const { value, note } = overview(keyed(pens, (at) => `P${at}`));
  expect(value).toEqual(
    keyed(
      range(300, () => ({})),
      (at) => `P${at}`,
    ),
  );
  expect(note).toContain('All have: width=4, floor="straw", roofed=true.');
});

const wordAt = (at) => `part_${'abcdefgh'[at % 8]}${'abcdefgh'[at >> 3]}`;

test.each([
  ['records that name themselves', true, keyed(BEASTS, wordAt)],
  ['very many alike members', true, keyed([...BEASTS, ...BEASTS, ...BEASTS].slice(0, 60).map(nameless), wordAt)],
  ['alike sections of one thing', false, keyed(BEASTS.map(nameless), wordAt)],
  [
    'unlike members',
    false,
    keyed(
      BEASTS.map((beast, at) => ({ [`a${at}`]: beast, [`b${at}`]: 1 })),
      String,
    ),
  ],
  ['a map inside a record', false, { id: 4, beasts: keyed(BEASTS, String) }],
])('whether an object of %s is a map of records: %s', (_, isMap, value) => {
  expect(overview(value) !== undefined).toBe(isMap);
});

test('a list too long for a result keeps every item with fewer fields', async () => {
  const rows = padded(1400, (at) => ({
    name: `row ${at}`,
    state: at === 1399 ? 'escaped' : 'in its pen',
    pen: at % 9,
  }));
  const { json, note } = await (await zoo(rows)).call();
  expect(json()).toMatchObject(rows.map(({ id, name }) => ({ id, name })));
  expect(json()[1399].state).toBe('escaped');
  expect(note).toContain('Unless an item says otherwise: state="in its pen"');
  expect(note).not.toContain('was cut');
});

test('texts that grow by their escapes do not push items out', () => {
  const rows = padded(300, (at) => ({ name: `row ${at}`, body: `${at} ${'"\n'.repeat(100)}` }));
  expect(JSON.stringify(overview(rows).value).length).toBeLessThanOrEqual(50_000);
});

test('a list whose names alone are too long is cut, and can be read on', async () => {
  const { json, note } = await (await zoo(padded(3000, (at) => ({ name: `row ${at}`, pen: at % 9 })))).call();
  expect(json()[5]).toEqual({ id: 5, name: 'row 5', pen: 5 });
  expect(note).toContain(`offset: ${json().length}`);
});

/** More short fields than an item has room for. */
const crowd = (at) => Object.fromEntries(range(14, (n) => [`gauge_${n}`, at * 7 + n]));

test.each([
  ['a text of one line', (at) => ({ message: `Gate ${at} was left open` })],
  ['its only time', (at) => ({ hatched_on: `2020-01-${10 + at}` })],
  ['a price', (at) => ({ price: { monthly: at + 0.5 } })],
])('among many fields, an item keeps %s', (_, fieldsOf) => {
  const rows = padded(20, (at) => ({ name: `row ${at}`, ...crowd(at), ...fieldsOf(at) }));
  expect(overview(rows).value).toMatchObject(range(20, fieldsOf));
});

test('that a few items were made a second before the rest takes no field from the others', () => {
  const lastOf = (early) => {
    const createdAt = (at) => `2020-01-01T00:00:0${at < early ? 1 : 2}.000000+00:00`;
    const rows = padded(20, (at) => ({ name: `row ${at}`, creation_timestamp: createdAt(at), ...crowd(at) }));
    return overview(rows).value.at(-1);
  };
  expect(lastOf(6)).toEqual(lastOf(0));
});

test.each([
  ['the path of a picture', (at) => ({ poster: `/p${at}.jpg` })],
  ['a second name that is mostly the first', (at) => ({ first_name: at === 3 ? 'other' : `row ${at}` })],
  ['the id of a part', (at) => ({ crate: { id: `${at}`.padStart(24, 'c') } })],
])('among many fields, an item spends no room on %s', (_, fieldsOf) => {
  const rows = padded(20, (at) => ({ name: `row ${at}`, ...fieldsOf(at), ...crowd(at) }));
  expect(overview(rows).value[0]).not.toHaveProperty(Object.keys(fieldsOf(0))[0]);
});

test('what lies deep in a few items does not crowd out what all have', () => {
  const extra = (at) => ({ more: { [`part${at}`]: Object.fromEntries(range(4, (n) => [`f${n}`, `value ${n}`])) } });
  const rows = padded(20, (at) => ({
    name: `a row with the number ${at}`,
    colour: `shade ${at % 4} `.repeat(7),
    ...extra(at),
  }));
  expect(overview(rows).value).toMatchObject(rows.map(({ colour }) => ({ colour })));
});
