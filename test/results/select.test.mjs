import { expect, test } from 'vitest';
import { inQuery, integer, listOf, load, object, string } from '../support/spec.mjs';
import { inTurn } from '../support/upstream.mjs';

const PARCELS = [
  { id: 1, name: 'tea', kilos: 9, sent: '2026-03-01', to: { town: 'Oslo' }, note: null },
  { id: 2, name: 'jam', kilos: 10, sent: '2026-01-15', to: { town: 'Bern' }, note: 'keep-it-cool' },
  { id: 3, name: 'oil', kilos: 100, sent: '2026-02-20', to: { town: 'Oslo' }, note: null },
];
const PARCEL = object({ id: integer, name: string, state: { enum: ['sent', 'lost'] }, to: object({ town: string }) });
const LIST = { route: 'GET /parcels', reply: listOf(PARCEL) };

const parcels = (more) => load({ operations: { run: LIST }, answer: () => ({ json: PARCELS }), ...more });
const handleIn = (note) => /handle: "(\w+)"/.exec(note)[1];

test('a select gives what it finds, and is no part of the request', async () => {
  const api = await parcels();
  const expected = {
    "[?to.town == 'Oslo'].id": [1, 3],
    '[?kilos > 9].id': [2, 3],
    "[?sent >= '2026-02-01'].id": [1, 3],
    'sort([].kilos)': [9, 10, 100],
    '[max_by(@, &sent).id, min_by(@, &sent).id]': [1, 2],
    "[?contains(note, 'cool')].id": [2],
    "let $town = [0].to.town in [?to.town == $town && sent < '2026-03'].id": [3],
    "pad_left([0].name, `5`, '.')": '..tea',
    "[?name == 'none']": [],
  };
  for (const [select, found] of Object.entries(expected)) {
    const { json, note } = await api.call({ result_select: select });
    expect([select, json(), note]).toEqual([select, found, undefined]);
  }
  expect(new Set(api.requests.map(({ url }) => url))).toEqual(new Set(['/parcels']));
  for (const blank of [null, ' ']) expect((await api.call({ result_select: blank })).json()).toEqual(PARCELS);
});

test('the argument is listed where a list is declared, with an example that fits', async () => {
  const operations = {
    run: LIST,
    wrapped: { reply: object({ data: object({ rows: listOf(PARCEL) }) }) },
    one: { reply: PARCEL },
    own: { ...LIST, route: 'GET /own', parameters: [inQuery('result_select')] },
  };
  const api = await load({ operations });
  const listed = (name) => api.tools.find((tool) => tool.name === name).inputSchema.properties.result_select;
  expect(listed('run').description).toBe(
    'JMESPath, e.g. [].name. The result: []{id, name, state(sent|lost), to{town}}',
  );
  expect(listed('wrapped').description).toContain('e.g. data.rows[].name.');
  expect(listed('one')).toBeUndefined();
  expect((await api.call({ result_select: 'ok' }, { name: 'one' })).text).toBe('true');
  expect((await api.call({ result_select: '[[' }, { name: 'own' })).json()).toEqual({ ok: true });
  expect(api.requests.at(-1).url).toBe('/own?result_select=%5B%5B');

  const { schema } = await parcels({ options: { profile: 'openai-strict' } });
  expect(schema).toMatchObject({
    required: ['result_select'],
    properties: { result_select: { type: ['string', 'null'] } },
  });
});

test('a select that cannot be read is refused', async () => {
  const api = await parcels();
  for (const select of ['[?id ==', 'nothing(@)', '$reply.headers', '[?name == "tea"]', ['id'], 'a.'.repeat(1001)])
    expect(await api.refusal({ result_select: select })).toContain('result_select');
});

test('a select that fails or misses says what there is, and the result can be selected again', async () => {
  const api = await load({ operations: { run: {} }, answer: () => ({ json: { rows: PARCELS } }) });
  const notes = {
    'abs(rows)': 'The select failed',
    'data[].id': 'no field "data"',
    "rows[?town == 'Oslo']": 'no field "town"',
    'rows[9]': 'found nothing',
  };
  for (const [select, said] of Object.entries(notes)) {
    const { status, note } = await api.call({ result_select: select });
    expect(status).toBe('ok');
    for (const part of [said, 'do not repeat it', '{rows[]{id, name, kilos, sent, to{town}, note}}'])
      expect(note).toContain(part);
    expect((await api.call({ handle: handleIn(note), select: 'rows[0].id' }, { name: 'read_result' })).text).toBe('1');
  }
  expect(api.requests).toHaveLength(4);
});

test('a select that needs much is still answered, and one without bounds costs only its own result', async () => {
  const api = await parcels();
  const doubled = (times) => `[0].id${' | [@, @][]'.repeat(times)} | length(@)`;
  expect((await api.call({ result_select: doubled(19) })).json()).toBe(2 ** 19);
  const { status, note } = await api.call({ result_select: "pad_left('a', `140000000`)" });
  expect([status, note]).toEqual(['ok', expect.stringContaining('too much time or memory')]);
  expect((await api.call({ result_select: doubled(19) })).json()).toBe(2 ** 19);
});

test('a select reads only what is left after redact, select and masking', async () => {
  const api = await parcels({
    service: { auth: { bearer: 'keep-it-cool' } },
    tool: { result: { redact: ['town'], select: '[].{id: id, to: to, note: note}' } },
  });
  const { text } = await api.call({ result_select: "[[?to.town == 'Oslo'].id, [].kilos, reverse([1].note)]" });
  expect(text).toBe('[[],[],"***"]');
});

test('a select changes no idempotency key, and no question', async () => {
  const tool = { fixed: { 'header.Key': { generate: 'hash' } }, confirm: true };
  const api = await load({ operations: { run: { body: object({ name: string }) } }, tool });
  expect((await api.call({ name: 'tea', result_select: 'ok' })).question).toBe('Run run?\nname: tea');
  for (const more of [{}, { result_select: 'ok' }]) await api.call({ name: 'tea', ...more }, { confirmed: true });
  expect(api.requests[1].headers.key).toBe(api.requests[0].headers.key);
});

test('a view is the default, and gives way where it does not fit', async () => {
  const api = await parcels({
    tool: { result: { view: '[].name' } },
    answer: inTurn({ json: PARCELS }, { json: PARCELS }, { json: { a: 1 } }),
  });
  expect((await api.call()).json()).toEqual(['tea', 'jam', 'oil']);
  expect((await api.call({ result_select: '[0].kilos' })).json()).toBe(9);
  expect((await api.call()).json()).toEqual({ a: 1 });
});

test('under an output schema, a view or a select changes only the text', async () => {
  const api = await parcels({ tool: { result: { view: '[].name', schema: true } } });
  for (const [args, text] of [
    [{}, '["tea","jam","oil"]'],
    [{ result_select: 'length(@)' }, '3'],
  ]) {
    const { result } = await api.call(args);
    expect([result.content[0].text, result.structuredContent]).toEqual([text, { result: PARCELS }]);
  }
});

test('a select that is cut goes on where it ended', async () => {
  const rows = Array.from({ length: 100 }, (_, id) => ({ id, name: `parcel ${id}` }));
  const api = await parcels({ tool: { result: { maxChars: 700 } }, answer: () => ({ json: rows }) });
  const { json, note } = await api.call({ result_select: '[].name' });
  const [, select, offset] = /select: "(.*)", offset: (\d+)/.exec(note);
  const rest = await api.call({ handle: handleIn(note), select, offset: Number(offset) }, { name: 'read_result' });
  expect([...json(), ...rest.json()]).toEqual(rows.map(({ name }) => name));
});

test('a select reads all gathered pages, whatever maxChars is, and the way to further pages stays', async () => {
  const api = await load({
    operations: { run: { route: 'GET /parcels', parameters: [inQuery('page', integer)] } },
    tool: { paginate: { by: 'page', into: 'query.page', max: 6 }, result: { maxChars: 100 } },
    answer: (_request, _response, page) => ({ json: PARCELS.map((parcel) => ({ ...parcel, page })) }),
  });
  const { json, note } = await api.call({ result_select: '[].page' });
  expect(json()).toEqual([1, 1, 1, 2, 2, 2]);
  await api.call({ page_cursor: /page_cursor: "(.+)"/.exec(note)[1], result_select: 'length(@)' });
  expect(api.requests[2].url).toBe('/parcels?page=3');
});

test('a tool with steps takes a view and a select', async () => {
  const run = { steps: [{ name: 'list', operation: 'list' }], result: { select: 'steps.list', view: '[].id' } };
  const api = await parcels({ operations: { list: LIST }, mapping: { tools: { run } } });
  expect((await api.call()).json()).toEqual([1, 2, 3]);
  expect((await api.call({ result_select: '[2].name' })).json()).toBe('oil');
});

test('a select outlasts the handle of a job', async () => {
  let isDone = false;
  const api = await load({
    operations: { run: {}, poll: { route: 'GET /job' } },
    tool: { wait: { operation: 'poll', until: 'done', every: '10ms' } },
    answer: () => ({ json: { done: isDone, rows: PARCELS } }),
  });
  const { handle } = (await api.call({ result_select: 'rows[].id' }, { handleAfterMs: 1 })).json();
  isDone = true;
  expect((await api.call({ handle }, { name: 'wait_for_job' })).json()).toEqual([1, 2, 3]);
});

test('behind search, a hit outlines the result, call_read_tool selects, and listed tools stay', async () => {
  const api = await parcels({
    operations: { run: LIST, other: { route: 'GET /other' } },
    mapping: { groups: [{ match: 'GET /other', listed: true }] },
    options: { discovery: 'search' },
  });
  expect(api.tools.map(({ name }) => name)).toEqual(['other', 'search_tools', 'describe_tool', 'call_read_tool']);
  const returns = '[]{id, name, state(sent|lost), to{town}}';
  expect((await api.call({ query: 'parcels' }, { name: 'search_tools' })).json().tools[0].returns).toBe(returns);
  expect((await api.call({ name: 'run' }, { name: 'describe_tool' })).json().returns).toBe(returns);
  expect((await api.call({ name: 'run', select: '[].id' }, { name: 'call_read_tool' })).json()).toEqual([1, 2, 3]);
});

test('an outline explains the fields whose names do not', async () => {
  const described = (description) => ({ ...integer, description });
  const reply = listOf(
    object({ ngw: described('Net weight in kg. It is rounded.'), weight: described('The weight.') }),
  );
  const api = await load({ operations: { run: { reply } } });
  expect(api.schema.properties.result_select.description).toContain('[]{ngw(Net weight in kg), weight}');
});

test('a select that can only compare texts with numbers says so', async () => {
  const json = [
    { id: 1, bytes: '900', code: 4, open: true },
    { id: 2, bytes: '20', code: 'x', open: false },
  ];
  const api = await load({ operations: { run: { route: 'GET /files' } }, answer: () => ({ json }) });
  const noteOf = async (select) => (await api.call({ result_select: select })).note;
  for (const select of ["[?id == '1']", '[?bytes > `100`]'])
    expect(await noteOf(select)).toContain('text with a number');
  expect(await noteOf("[?open == 'true']")).toContain('text with a boolean');
  for (const select of ["[?code == 'y']", '[?to_number(bytes) > `100`]']) expect(await noteOf(select)).toBeUndefined();
});

test('a select groups by any value', async () => {
  const json = [{ bay: 2 }, { bay: null }, { bay: 2 }, { bay: 'constructor' }];
  const api = await load({ operations: { run: { route: 'GET /parcels' } }, answer: () => ({ json }) });
  const { text } = await api.call({ result_select: 'items(group_by(@, &bay))[*].[[0], length([1])]' });
  expect(text).toBe('[["2",2],["null",1],["constructor",1]]');
});
