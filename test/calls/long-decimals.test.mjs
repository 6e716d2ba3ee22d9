import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Project } from '../../src/app/project.ts';
import { LongNumbers, spelledTexts } from '../../src/model/long-numbers.ts';
import { inQuery, integer, listOf, load, loadBody, object, string } from '../support/spec.mjs';

const [RATE, ETH, PI] = ['-0.12345678901234567890123', '1.000000000000000001', '3.14159265358979323846'];
const RECORD = `{"name":"a","rate":${RATE},"qty":1,"free":{"all":[${PI}]}}`;
const number = { type: 'number' };
const BODY = object({ name: string, rate: number, eth: number, qty: number, free: { type: 'object' }, any: {} });

/** A service that gives `record`, and answers a write as one that reads doubles would. */
async function serve(record = RECORD, { read: rules, run, reply, tools, config } = {}) {
  const api = await load({
    operations: { read: { route: 'GET /doc', reply }, run: { route: 'PUT /doc', body: BODY } },
    mapping: { tools: { read: { ...rules }, run: { ...run }, ...tools } },
    answer: ({ method, text }) => (method === 'GET' ? { body: record } : { json: JSON.parse(text) }),
    config,
  });
  const read = (args, request) => api.call(args, { name: 'read', ...request });
  const wire = async (args, request) => {
    await api.sent(args, request);
    return api.requests.at(-1).text;
  };
  return { ...api, read, wire };
}

describe('a long decimal in a result', () => {
  test('has all its digits, and is a number to a select', async () => {
    const { read } = await serve();
    expect((await read()).text).toBe(RECORD);
    expect((await read({ result_select: '[rate, free.all[?@ > `3`]]' })).text).toBe(`[${RATE},[${PI}]]`);
  });

  test('is ordered and found by its digits', async () => {
    const sorted = [
      '0.99999999999999999991',
      '0.99999999999999999992',
      '1',
      ETH,
      '1.000000000000000002',
      `${PI}1`,
      `${PI}2`,
    ];
    const { read } = await serve(`[${[6, 4, 0, 2, 1, 3, 5].map((index) => sorted[index])}]`);
    expect((await read({ result_select: 'sort(@)' })).text).toBe(`[${sorted}]`);
    expect((await read({ result_select: `[?@ == \`${ETH}\`]` })).text).toBe(`[${ETH}]`);
    const tenth = await serve('[0.1000000000000000001]');
    expect((await tenth.read({ result_select: '[0] > `0.1`' })).text).toBe('true');
  });

  test('leaves a text alone that has its rounded form', async () => {
    const record = `{"pi":${PI},"note":"About ${Number(PI)} or so"}`;
    expect((await (await serve(record)).read()).text).toBe(record);
  });

  test('has its digits at the end of a sentence', async () => {
    const { call } = await serve(`{"eth":${ETH}}`, { config: { server: { discovery: 'code' } } });
    const code = 'return "It is " + (await tools.read({})).eth + "."';
    expect((await call({ code }, { name: 'run_code' })).text).toBe(`It is ${ETH}.`);
  });

  test('has them after decode, and is rounded in structured content', async () => {
    const result = { decode: { inner: 'json' }, schema: true };
    const reply = object({ eth: number });
    const { read } = await serve(`{"eth":${ETH},"inner":"[${PI}]"}`, { read: { result }, reply });
    expect(await read()).toMatchObject({
      text: `{"eth":${ETH},"inner":[${PI}]}`,
      result: { structuredContent: { eth: 1 } },
    });
  });

  test('counts in full towards maxChars, and has its digits in read_result', async () => {
    const all = Array.from({ length: 300 }, (_, index) => `1.${'0'.repeat(40)}${1001 + 2 * index}`);
    const { read, call } = await serve(`[${all}]`, { read: { result: { maxChars: 1000 } }, reply: listOf(number) });
    const { text, note } = await read();
    expect(text.length).toBeLessThanOrEqual(1000);
    expect(text).toBe(`[${all.slice(0, JSON.parse(text).length)}]`);
    const [, handle] = /handle: "(\w+)"/.exec(note);
    const readOn = async (more) => (await call({ handle, ...more }, { name: 'read_result' })).text;
    expect(await readOn({ offset: 298 })).toBe(`[${all.slice(298)}]`);
    expect(await readOn({ select: '[150]' })).toBe(all[150]);
    expect((await readOn({ offset: 100 })).length).toBeLessThanOrEqual(1000);
  });
});

describe('a long decimal in a write', () => {
  test('gets back the digits that its caller was shown, and only for that caller', async () => {
    const { read, wire } = await serve();
    const [ada, bob] = [{ caller: { sub: 'ada' } }, { caller: { sub: 'bob' } }];
    const edited = { ...(await read({}, ada)).json(), name: 'b' };
    expect(await wire(edited, ada)).toBe(RECORD.replace('"a"', '"b"'));
    expect(await wire(edited, bob)).toBe(JSON.stringify(edited));
  });

  test('gets them after a restart', async () => {
    const { read, folder, requests } = await serve();
    const shown = (await read()).json();
    const project = await Project.open({ config: join(folder, 'rpc2mcp.yaml') });
    onTestFinished(() => project.close());
    await project.load();
    await project.endpoint().callTool('run', shown, {});
    expect(requests.at(-1).text).toBe(RECORD);
  });

  test('never gets those of a redacted field', async () => {
    const { read, wire } = await serve(RECORD, { read: { result: { redact: ['rate'] } } });
    await read();
    expect(await wire({ eth: Number(RATE) })).toBe(`{"eth":${Number(RATE)}}`);
  });

  test('gives none to a field that had the rounded number itself', async () => {
    const record = `{"rate":${PI},"qty":${Number(PI)}}`;
    const { read, wire } = await serve(record);
    expect(await wire((await read()).json())).toBe(record);
  });

  test('is refused where the rounded number may be meant, and sent once it is in quotes', async () => {
    const { read, refusal, wire } = await serve(`{"eth":${ETH},"qty":1}`);
    expect(await refusal((await read()).json())).toMatch(/eth arrived as 1, .* 1\.000000000000000001 .* in quotes/);
    for (const eth of [ETH, '1']) {
      expect(await wire({ eth, qty: 1 })).toBe(`{"eth":${eth},"qty":1}`);
      expect(await wire({ free: { eth, id: eth } })).toBe(`{"free":{"eth":${eth},"id":"${eth}"}}`);
    }
  });

  test('is not taken for a field whose name only ends in the same letters', async () => {
    const { read, refusal, wire } = await serve(`{"y":${ETH}}`);
    await read();
    expect(await wire({ qty: 1 })).toBe('{"qty":1}');
    for (const name of ['from_y', 'fromY']) expect(await refusal({ free: { [name]: 1 } })).toContain('arrived as 1');
  });

  test('has an idempotency key of its own', async () => {
    const { sent } = await serve(RECORD, { run: { fixed: { 'body.name': { generate: 'hash' } } } });
    const keys = [];
    for (const eth of [ETH, ETH, '1.000000000000000002']) keys.push((await sent({ eth })).name);
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2]);
  });

  test('is refused where it may be either of two', async () => {
    const { read, refusal } = await serve(`[{"rate":${PI}1},{"rate":${PI}2}]`);
    expect(await refusal((await read()).json()[0])).toMatch(/rate arrived as 3.141592653589793,/);
  });

  test('keeps its digits in quotes and in JSON text, and stays text in a text field', async () => {
    const { wire } = await serve();
    expect(await wire({ name: ETH, rate: '12345678901234567890.12', eth: ETH, qty: 1, any: `[${PI}, 2]` })).toBe(
      `{"name":"${ETH}","rate":12345678901234567890.12,"eth":${ETH},"qty":1,"any":[${PI},2]}`,
    );
  });

  test('is not rounded to fit an integer', async () => {
    const { sent, refusal } = await loadBody(object({ count: integer }));
    expect(await refusal({ count: ETH })).toContain(`count: expected an integer, got "${ETH}"`);
    expect(await sent({ count: '2.000000000000000000' })).toEqual({ count: 2 });
  });

  test('is shown as the service has stored it', async () => {
    expect((await (await serve()).call({ rate: PI })).text).toBe(`{"rate":${Number(PI)}}`);
  });

  test('has its digits in a question, and is judged by them', async () => {
    const { call } = await serve(RECORD, { run: { confirm: 'Pay {eth}?', allow: 'args.eth <= `1`' } });
    expect((await call({ eth: '0.99999999999999999999' })).question).toBe('Pay 0.99999999999999999999?');
    expect((await call({ eth: ETH }, { confirmed: true })).status).toBe('refused');
  });

  test('gets its digits through call_tool, steps, and code of a later run', async () => {
    const tools = { copy: { steps: [{ name: 'save', operation: 'run' }], args: { rate: 'save.body.rate' } } };
    const search = await serve(RECORD, { tools, config: { server: { discovery: 'search' } } });
    const { rate } = (await search.read()).json();
    for (const name of ['run', 'copy'])
      expect(await search.wire({ name, arguments: { rate } }, { name: 'call_tool' })).toBe(`{"rate":${RATE}}`);
    const { call, wire } = await serve(RECORD, { config: { server: { discovery: 'code' } } });
    const { text } = await call({ code: 'return tools.read({})' }, { name: 'run_code' });
    expect(await wire({ code: `await tools.run(${text})` }, { name: 'run_code' })).toBe(RECORD);
  });
});

test.each([
  ['an error', (said) => ({ status: 400, json: { said } })],
  ['an answer', (said) => ({ json: { said } })],
])('a redacted long decimal that a step passes on stays hidden in %s', async (_what, reply) => {
  const steps = [
    { name: 'old', operation: 'read', result: { redact: ['rate'] } },
    { name: 'save', operation: 'save', fixed: { 'body.eth': { from: 'steps.old.rate' } } },
  ];
  const { call } = await load({
    operations: { read: { route: 'GET /doc' }, save: { body: BODY } },
    mapping: { tools: { run: { steps } } },
    answer: ({ method, text }) => (method === 'GET' ? { body: RECORD } : reply(`Got ${text.slice(7, -1)} here`)),
  });
  expect((await call()).text).toContain('Got [redacted] here');
});

describe('a guess at the stand-in of a redacted long decimal', () => {
  const GUESS = '1.0000000000000002';
  const read = { result: { redact: ['eth'] } };

  test.each([
    [`{"eth":${ETH}}`, read],
    [`{"eth":"[${ETH}]"}`, { result: { ...read.result, decode: { eth: 'json' } } }],
  ])('gets no digits in a select of %s', async (record, read) => {
    const api = await serve(record, { read });
    expect((await api.read({ result_select: `\`${GUESS}\`` })).text).toBe(GUESS);
  });

  test('gets none in code, nor in what that writes', async () => {
    const { call, requests } = await serve(`{"eth":${ETH}}`, { read, config: { server: { discovery: 'code' } } });
    const code = 'await tools.read({}); const qty = 1 + Number.EPSILON; await tools.run({ qty }); return qty';
    expect((await call({ code }, { name: 'run_code' })).text).toBe(GUESS);
    expect(requests.at(-1).text).toBe(`{"qty":${GUESS}}`);
  });

  test.each(['step', 'tool'])('gets none in steps, where the %s redacts', async (where) => {
    const steps = [
      { name: 'old', operation: 'read', ...(where === 'step' && read) },
      { name: 'save', operation: 'run', fixed: { 'body.eth': { from: 'steps.old.eth' } } },
    ];
    const copy = { steps, args: { qty: 'save.body.qty' }, ...(where === 'tool' && read) };
    const { call, wire } = await serve(`{"eth":${ETH}}`, { tools: { copy } });
    expect(await wire({ qty: Number(GUESS) }, { name: 'copy' })).toBe(`{"qty":${GUESS},"eth":${ETH}}`);
    expect((await call({ result_select: `\`${GUESS}\`` }, { name: 'copy' })).text).toBe(GUESS);
  });
});

describe('a long decimal has its digits on the wire', () => {
  test('as the cursor of a page', async () => {
    let page = 0;
    const { call, requests } = await load({
      operations: { run: { route: 'GET /all', parameters: [inQuery('after', number)] } },
      tool: { paginate: { by: 'cursor', into: 'query.after', next: 'next', items: 'items', max: 2 } },
      answer: () => ({ body: `{"items":[${++page}],"next":${page}.000000000000000001}` }),
    });
    await call({ page_cursor: /page_cursor: "(.+?)"/.exec((await call()).note)[1] });
    expect(requests.slice(1, 3).map(({ url }) => url)).toEqual([
      `/all?after=${ETH}`,
      '/all?after=2.000000000000000001',
    ]);
  });

  test('in an escaped text and in base64', async () => {
    const save = { parameters: [inQuery('filter')], body: object({ blob: { type: 'string', format: 'byte' } }) };
    const fixed = {
      'query.filter': { from: "join(' ', ['eth eq', to_string(steps.old.eth)])" },
      'body.blob': { from: 'steps.old' },
    };
    const steps = [
      { name: 'old', operation: 'read' },
      { name: 'save', operation: 'save', fixed, encode: { 'body.blob': 'json' } },
    ];
    const { sent, requests } = await load({
      operations: { read: { route: 'GET /doc' }, save },
      mapping: { tools: { run: { steps } } },
      answer: () => ({ body: `{"eth":${ETH}}` }),
    });
    expect(atob((await sent()).blob)).toBe(`{"eth":${ETH}}`);
    expect(requests[1].url).toBe(`/save?filter=eth%20eq%20${ETH}`);
  });

  test.each(['0.000000012345678901234567890123', '1234567890123456789012345.12'])('however %s is written', (digits) => {
    const numbers = new LongNumbers();
    const standIn = numbers.standInFor(digits, null);
    const plain = standIn.toLocaleString('en', { useGrouping: false, maximumSignificantDigits: 21 });
    expect(numbers.spellOut(`${plain} ${encodeURIComponent(standIn)}`)).toBe(`${digits} ${digits}`);
  });
});

test('a service that cannot spell digits gets the nearest double', () => {
  const numbers = new LongNumbers();
  const standIn = numbers.standInFor(ETH, null);
  expect(spelledTexts({ eth: standIn, text: String(standIn) }, numbers.spellOut, true)).toEqual({ eth: 1, text: ETH });
});
