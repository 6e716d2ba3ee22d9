import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { handWritten } from '../../src/app/library/hand-written.ts';
import { runCli } from '../support/cli.mjs';
import { inQuery, load } from '../support/spec.mjs';

const run = { route: 'GET /run' };
const rows = (count) =>
  Array.from({ length: count }, (_, id) => ({ id, pin: `pin-${id}-secret`, note: 'x'.repeat(30) }));
const asText = (body) => () => ({ headers: { 'content-type': 'text/plain' }, body });
const listed = async ({ endpoint }) => (await endpoint.listTools()).map(({ name }) => name);
const handleIn = (note) => /handle: "([^"]+)"/.exec(note)?.[1];
/** The arguments that a note tells a model to read on with. */
const suggested = (note) =>
  JSON.parse(
    `{${/call read_result with (.*)\.$/m.exec(note)[1].replace(/(^|, )(handle|select|offset):/g, '$1"$2":')}}`,
  );

async function loadCut(answer, result = {}, more = {}) {
  const api = await load({ operations: { run }, tool: { result: { maxChars: 500, ...result } }, answer, ...more });
  return { ...api, read: (args, context) => api.call(args, { name: 'read_result', ...context }) };
}

/** Every part that following the notes gives, after the first result. */
async function readOn({ read }, first) {
  const parts = [];
  for (let { note } = first; note?.includes('read_result'); note = parts.at(-1).note)
    parts.push(await read(suggested(note)));
  return parts;
}

describe('following the notes', () => {
  test('gives a text whole, and splits no character', async () => {
    const log = Array.from({ length: 150 }, (_, line) => `line ${line} 😀😀 é`).join('\n');
    const api = await loadCut(asText(log));
    const first = await api.call();
    const parts = [first, ...(await readOn(api, first))];
    expect(parts.map(({ text }) => text).join('')).toBe(log);
    expect(parts.every(({ text }) => text.length <= 500 && text.isWellFormed())).toBe(true);
    expect(api.requests).toHaveLength(1);
  });

  test('gives every item of a list in an envelope, redacted', async () => {
    const api = await loadCut(() => ({ json: { total: 14, 'my rows': rows(14) } }), { redact: ['pin'] });
    const first = await api.call();
    const items = [...first.json()['my rows'], ...(await readOn(api, first)).flatMap((part) => part.json())];
    expect(items).toEqual(rows(14).map((row) => ({ ...row, pin: '[redacted]' })));
  });

  test('gives every field of a large map', async () => {
    const map = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`key${index}`, index]));
    const api = await loadCut(() => ({ json: map }));
    const first = await api.call();
    expect(Object.assign(first.json(), ...(await readOn(api, first)).map((part) => part.json()))).toEqual(map);
  });

  test('gives the items of joined pages, beside their cursor', async () => {
    const api = await load({
      operations: { run: { ...run, parameters: [inQuery('after')] } },
      tool: { paginate: { items: 'rows', next: 'next', into: 'query.after' }, result: { maxChars: 500 } },
      answer: ({ url }) => ({
        json: url.includes('after') ? { rows: rows(20).slice(10) } : { rows: rows(10), next: 'b' },
      }),
    });
    const first = await api.call();
    const rest = await readOn({ read: (args) => api.call(args, { name: 'read_result' }) }, first);
    expect([first, ...rest].flatMap((part) => part.json())).toEqual(rows(20));
    expect(first.note).toContain('page_cursor');
  });
});

test('a negative offset counts from the end, also inside an envelope', async () => {
  const log = await loadCut(asText(`${'all is well\n'.repeat(100)}FATAL`));
  const end = await log.read({ handle: handleIn((await log.call()).note), offset: -5 });
  expect([end.text, end.note]).toEqual(['FATAL', 'These are the last 5 of 1205 characters.']);
  const list = await loadCut(() => ({ json: { total: 40, rows: rows(40) } }));
  const handle = handleIn((await list.call()).note);
  expect((await list.read({ handle, offset: -2 })).json()).toEqual(rows(40).slice(-2));
  expect((await list.read({ handle, offset: 99 })).json()).toEqual([]);
});

test('select reads the whole, and sees nothing that is redacted or secret', async () => {
  const answer = () => ({ json: { rows: rows(40), echo: 'the-upstream-token' } });
  const api = await loadCut(answer, { redact: ['pin'] }, { service: { auth: { bearer: 'the-upstream-token' } } });
  const handle = handleIn((await api.call()).note);
  const found = await api.read({ handle, select: "[rows[?id == 39].pin, contains(echo, 'upstream'), length(rows)]" });
  expect(found.json()).toEqual([['[redacted]'], false, 40]);
});

test('select searches the lines of a text', async () => {
  const api = await loadCut(asText(`${'ok\n'.repeat(300)}ERROR one\nok\n`));
  const select = 'split(@, `"\\n"`)[?contains(@, \'ERROR\')]';
  expect((await api.read({ handle: handleIn((await api.call()).note), select })).json()).toEqual(['ERROR one']);
});

test('a select that is wrong, or asks for endless room, is refused and harms nothing', async () => {
  const api = await loadCut(() => ({ json: rows(40) }));
  const handle = handleIn((await api.call()).note);
  expect((await api.read({ handle, select: 'a[' })).text).toMatch(/select: it is not valid JMESPath/);
  expect((await api.read({ handle, select: 'abs(@)' })).text).toMatch(/^The select failed: .*abs/);
  expect((await api.read({ handle, select: "pad_left('a', `140000000`)" })).text).toMatch(/too much time or memory/);
  expect((await api.read({ handle, select: 'length(@)' })).text).toBe('40');
});

test('a handle belongs to its caller and toolset, and expires', async () => {
  const config = { toolsets: { a: {}, b: {} } };
  const api = await loadCut(() => ({ json: rows(40) }), {}, { config });
  const ada = { toolset: 'a', caller: { sub: 'ada' } };
  const handle = handleIn((await api.call({}, ada)).note);
  expect((await api.read({ handle }, ada)).status).toBe('ok');
  for (const other of [{ ...ada, toolset: 'b' }, { ...ada, caller: { sub: 'bob' } }, { toolset: 'a' }])
    expect((await api.read({ handle }, other)).text).toMatch(/^No result is kept under this handle/);
  const brief = await loadCut(() => ({ json: rows(40) }), {}, { config: { server: { keepResults: '1ms' } } });
  const expired = handleIn((await brief.call()).note);
  await sleep(10);
  expect((await brief.read({ handle: expired })).text).toMatch(/has expired/);
});

test('keepResults: false leaves no handle and no tool', async () => {
  const api = await loadCut(() => ({ json: rows(40) }), {}, { config: { server: { keepResults: false } } });
  expect((await api.call()).note).toMatch(/ask for less/);
  expect(await listed(api)).toEqual(['run']);
  await expect(api.read({ handle: 'r1' })).rejects.toThrow('There is no tool read_result');
});

test('a result with no room in the store is still given, cut', async () => {
  const api = await loadCut(() => ({ json: rows(40) }), {}, { config: { server: { limits: { results: '1KB' } } } });
  const { status, note } = await api.call();
  expect([status, handleIn(note)]).toEqual(['ok', undefined]);
  expect(note).toMatch(/could not be kept.*server\.limits\.results/);
});

test("an operation of that name stays the service's own", async () => {
  const operations = { run, read_result: { route: 'GET /own' } };
  const api = await load({ operations, tool: { result: { maxChars: 500 } }, answer: () => ({ json: rows(40) }) });
  expect((await listed(api)).sort()).toEqual(['read_result', 'run']);
  expect((await api.call()).note).not.toContain('read_result');
  await api.call({}, { name: 'read_result' });
  expect(api.requests.at(-1).url).toBe('/own');
});

test('it counts toward no limit, and is neither locked nor exported', async () => {
  const many = (count) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`get${n}`, { route: `GET /${n}` }]));
  const eighty = await load({ operations: many(80) });
  expect(await listed(eighty)).toHaveLength(81);
  const full = await load({ operations: many(128), config: { server: { discovery: 'list' } } });
  expect(await listed(full)).toHaveLength(128);
  const cli = async (...args) => (await runCli(args, { cwd: eighty.folder })).stdout;
  expect(await cli('export', '--format', 'anthropic')).toMatch(/^(?!.*read_result).*get79/s);
  await cli('lock');
  expect(await readFile(`${eighty.folder}/rpc2mcp.lock.json`, 'utf8')).toMatch(/^(?!.*read_result).*get79/s);
});

test('the results of steps and of hand-written tools are cut and kept alike', async () => {
  const own = { description: 'Rows.', input: { type: 'object' }, run: () => JSON.stringify(rows(2000)) };
  const localTools = [handWritten({ ...own, name: 'own' }), handWritten({ ...own, name: 'roomy', maxChars: 1e6 })];
  const steps = [{ name: 'list', operation: 'run' }];
  const api = await load({
    operations: { run },
    mapping: { tools: { both: { description: 'Rows.', steps, result: { select: 'steps.list' } } } },
    answer: () => ({ json: rows(2000) }),
    options: { localTools },
  });
  for (const name of ['own', 'both']) {
    const { text, note } = await api.call({}, { name });
    expect(text.length).toBeLessThanOrEqual(50_000);
    expect((await api.call({ handle: handleIn(note), offset: -1 }, { name: 'read_result' })).json()[0].id).toBe(1999);
  }
  expect((await api.call({}, { name: 'roomy' })).json()).toHaveLength(2000);
});
