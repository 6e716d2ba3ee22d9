import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Project } from '../../src/app/project.ts';
import { integer, listOf, load, object, string } from '../support/spec.mjs';

const RECORD = object({
  kind: string,
  url: string,
  phone: string,
  note: string,
  pool: integer,
  data: { type: 'string', format: 'byte' },
});
const STORED = { kind: 'postgres', url: 'postgres://db/app', phone: '5550100999' };

/** A service with one record. Its password is a word that the record has too. */
async function serve({ record = STORED, reply, result, more, config } = {}) {
  const loaded = await load({
    operations: { read: { route: 'GET /doc' }, run: { route: 'PUT /doc', body: RECORD } },
    mapping: { tools: { read: { operation: 'read', result }, ...more } },
    service: { auth: { basic: { user: 'app', password: 'postgres' } } },
    answer: ({ method }) => (method === 'GET' ? (reply ?? { json: record }) : { json: {} }),
    config,
  });
  const read = (request) => loaded.call({}, { name: 'read', ...request });
  return { ...loaded, read, writes: () => loaded.requests.filter(({ method }) => method === 'PUT') };
}

describe('a placeholder', () => {
  test('is announced, and its write is refused with the way out', async () => {
    const { read, refusal } = await serve({ result: { redact: ['phone'] } });
    const { json, note } = await read();
    expect(json()).toEqual({ kind: '***', url: '***://db/app', phone: '[redacted]' });
    expect(note).toBe('Hidden values are shown as *** or [redacted]. Do not write them back.');
    const text = await refusal({ ...json(), pool: 5 });
    expect(text).toMatch(/kind holds \*\*\*.*\nurl holds \*\*\*.*\nphone holds \[redacted\].*\nLeave such a field out/);
    expect(text).not.toContain('postgres');
  });

  test.each([
    ['edited beside it', { url: '***://other/app?ssl=1' }],
    ['moved to another field', { note: '[redacted]' }],
    ['in a field of another type', { pool: '[redacted]' }],
    ['inside JSON text', { note: JSON.stringify({ phone: '[redacted]' }, null, 2) }],
    ['percent-encoded', { url: encodeURIComponent('***://db/app') }],
    ['in a link', { url: 'https://shop.example/?call=%5Bredacted%5D&db=1' }],
    ['with its stars encoded', { url: '%2a%2a%2a://db/app' }],
    ['inside a file', { data: Buffer.from('url = ***://db/app\n').toString('base64') }],
  ])('is refused when %s', async (_what, args) => {
    const { read, refusal } = await serve({ result: { redact: ['phone'] } });
    await read();
    expect(await refusal(args)).toMatch(/would overwrite true data/);
  });

  test.each([
    '***bold***',
    'one\n\n***\n\ntwo',
    '*** the log says [redacted] ***',
    'Rated ***.',
    'Up 5%, %2A%2A%2Abold%2A%2A%2A',
  ])('is not seen in %j', async (note) => {
    const { read, sent } = await serve({ result: { redact: ['phone'] } });
    await read();
    expect(await sent({ note })).toEqual({ note });
  });

  test("is not seen in the service's own stars", async () => {
    const { read, sent } = await serve({ record: { note: '***', url: 'postgres://db' } });
    expect(await sent({ note: (await read()).json().note })).toEqual({ note: '***' });
  });

  test('is not announced where nothing was hidden', async () => {
    const { read } = await serve({ record: { note: '*** [redacted]' }, result: { redact: ['phone'] } });
    expect((await read()).note).toBeUndefined();
  });

  test('counts only for the caller who was shown it', async () => {
    const { read, sent, refusal } = await serve();
    const [ada, bob] = [{ caller: { sub: 'ada' } }, { caller: { sub: 'bob' } }];
    await read(ada);
    expect(await sent({ kind: '***' }, bob)).toEqual({ kind: '***' });
    await refusal({ kind: '***' }, ada);
  });

  test('is known after a restart', async () => {
    const { read, folder, writes } = await serve();
    const { url } = (await read()).json();
    const project = await Project.open({ config: join(folder, 'rpc2mcp.yaml') });
    onTestFinished(() => project.close());
    await project.load();
    expect((await project.endpoint().callTool('run', { url }, {})).status).toBe('refused');
    expect(writes()).toEqual([]);
  });

  test('under a redacted key needs no memory', async () => {
    const { refusal } = await serve({ more: { run: { result: { redact: ['phone'] } } } });
    expect(await refusal({ phone: '[redacted]' })).toMatch(/phone holds \[redacted\]/);
  });

  test('is refused in code, whatever text is built around it', async () => {
    const { call, writes } = await serve({ result: { redact: ['phone'] }, config: { server: { discovery: 'code' } } });
    const code = 'const { phone } = await tools.read({}); await tools.run({ note: "Ring " + phone + " today" });';
    expect((await call({ code }, { name: 'run_code' })).text).toMatch(/note holds \[redacted\]/);
    expect(writes()).toEqual([]);
  });

  test.each([
    ['"*".repeat(20)', '*'.repeat(20)],
    ["'4242'.padStart(10, '*')", '******4242'],
    ['Array(5).fill(`*`).join("")', '*****'],
    ['"*".repeat(20) + " Uses " + kind + " here"', undefined],
    ['"******** Uses " + kind + " here"', undefined],
    ['"Uses **" + kind + "** here"', undefined],
  ])('is told from the stars that code makes in %s', async (expression, note) => {
    const { call, writes } = await serve({ config: { server: { discovery: 'code' } } });
    const code = `const { kind } = await tools.read({}); await tools.run({ note: ${expression} });`;
    expect((await call({ code }, { name: 'run_code' })).text).toMatch(note ? /^null$/ : /note holds \*\*\*/);
    expect(writes().map(({ text }) => JSON.parse(text))).toEqual(note ? [{ note }] : []);
  });

  test('is refused in code that has put it in capitals', async () => {
    const { call } = await serve({ result: { redact: ['phone'] }, config: { server: { discovery: 'code' } } });
    const code = 'await tools.run({ note: (await tools.read({})).phone.toUpperCase() });';
    expect((await call({ code }, { name: 'run_code' })).text).toMatch(/note holds \[redacted\]/);
  });

  test('is announced and refused in a text that a select of read_result has built', async () => {
    const record = { ...STORED, note: 'long '.repeat(500) };
    const { read, call, refusal } = await serve({ record, result: { redact: ['phone'], maxChars: 1000 } });
    const [, handle] = /handle: "(\w+)"/.exec((await read()).note);
    const built = await call({ handle, select: "join(' ', ['Ring', phone, 'today'])" }, { name: 'read_result' });
    expect(built).toMatchObject({ text: 'Ring [redacted] today', note: expect.stringContaining('Do not write') });
    expect(await refusal({ note: built.text })).toMatch(/note holds \[redacted\]/);
  });

  test('never reaches a step, which gets the true value', async () => {
    const steps = [
      { name: 'old', operation: 'read', result: { redact: ['phone'] } },
      { name: 'save', operation: 'run', fixed: { body: { from: 'steps.old' } } },
    ];
    const { read, sent } = await serve({ more: { copy: { description: 'Copy.', steps } } });
    await read();
    expect(await sent({}, { name: 'copy' })).toEqual(STORED);
  });
});

describe('a shortened text', () => {
  const lines = Array.from({ length: 40 }, (_, index) => `Line ${index} of a text that is far too long for a result.`);

  test.each([
    ['prose', lines.join('\n')],
    ['one letter', 'a'.repeat(3000)],
  ])('of %s is refused, and the whole is sent', async (_what, note) => {
    const { read, refusal, sent } = await serve({ record: { note }, result: { maxChars: 500 } });
    const cut = (await read()).json().note;
    for (const written of [cut, `New. ${cut} More.`, cut.slice(0, -1)])
      expect(await refusal({ note: written })).toMatch(
        /note holds a text that an earlier result had shortened.*\n.*read_result/,
      );
    for (const written of [note, `${note}\nMore.`, 'Wait for it…'])
      expect(await sent({ note: written })).toEqual({ note: written });
  });

  const plain = { headers: { 'content-type': 'text/plain' }, body: lines.join('\n') };

  test('that ends with a line is refused with more lines, and the whole is sent after edits there', async () => {
    const shown = lines.slice(0, 9).join('\n');
    const { read, refusal, sent } = await serve({ reply: plain, result: { maxChars: shown.length } });
    expect((await read()).text).toBe(shown);
    expect(await refusal({ note: `${shown}\nOne more line.\nAnd another.` })).toMatch(/had shortened/);
    for (const edited of [lines, lines.toSpliced(9, 0, 'New.'), lines.toSpliced(9, 2), [...lines, 'More.']])
      expect(await sent({ note: edited.join('\n') })).toEqual({ note: edited.join('\n') });
  });

  test('is refused as its last window, and sent as all its windows', async () => {
    const { read, call, refusal, sent } = await serve({ reply: plain, result: { maxChars: 1500 } });
    const first = await read();
    const [, handle] = /handle: "(\w+)"/.exec(first.note);
    const { text } = await call({ handle, offset: first.text.length }, { name: 'read_result' });
    for (const note of [text, `${text}\nMore.`]) expect(await refusal({ note })).toMatch(/had shortened/);
    expect(await sent({ note: first.text + text })).toEqual({ note: plain.body });
  });

  test('without an ellipsis is refused after edits', async () => {
    const reply = { headers: { 'content-type': 'text/plain' }, body: lines.join('\n') };
    const { read, refusal } = await serve({ reply, result: { maxChars: 515 } });
    const { text } = await read();
    for (const note of [text.replace('Line 0', 'First'), `${text}\nOne more line.`]) await refusal({ note });
  });
});

describe('a list that was cut', () => {
  const members = Array.from({ length: 300 }, (_, index) => ({ id: index, login: `user${index}` }));
  const body = object({ members: listOf(object({ id: integer, login: string })) });

  async function readTeam() {
    const api = await load({
      operations: { read: { route: 'GET /team' }, run: { route: 'PUT /team', body }, invite: { body } },
      mapping: { tools: { read: { operation: 'read', result: { maxChars: 1000 } } } },
      answer: ({ method }) => ({ json: method === 'GET' ? { id: 't', members } : {} }),
    });
    return { ...api, shown: (await api.call({}, { name: 'read' })).json().members };
  }

  test('is refused in an update, also after edits', async () => {
    const { shown, refusal } = await readTeam();
    const added = { login: 'new', id: 999 };
    for (const list of [shown, [...shown, added], [added, ...shown], shown.slice(1), shown.slice(0, -1)])
      expect(await refusal({ members: list })).toMatch(/members holds only the items .*\nGet the rest/);
  });

  test('is sent whole, as a choice of its items, or to a tool that replaces nothing', async () => {
    const { shown, sent } = await readTeam();
    for (const list of [members, members.slice(0, -1), shown.slice(0, 5), members.toSpliced(shown.length, 1)])
      expect(await sent({ members: list })).toEqual({ members: list });
    expect(await sent({ members: shown }, { name: 'invite' })).toEqual({ members: shown });
  });
});
