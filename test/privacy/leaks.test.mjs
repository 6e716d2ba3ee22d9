import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { Redactor } from '../../src/privacy/redact.ts';
import { valueOfAnswer } from '../../src/results/hide.ts';
import { inQuery, listOf, load, loadBody, object, string } from '../support/spec.mjs';

const PHONE = '+4790011223';
const redact = ['phone'];

describe('a redacted column', () => {
  const hide = (value) => new Redactor(redact).apply(value);

  test.each([
    ['name,phone,city\r\nAda,555,Oslo\r\n', 'name,phone,city\r\nAda,#,Oslo\r\n'],
    ['"Name";"Phone"\n"Ada; ""A""\nL";"555\n556"\nBob;', '"Name";"Phone"\n"Ada; ""A""\nL";#\nBob;'],
    ['phone\tname\n555\tAda', 'phone\tname\n#\tAda'],
    ['\ufeffphone\n555\n556\n', '\ufeffphone\n#\n#\n'],
    ['Report\n\nid,customer.phone,2024\n1,555,9', 'Report\n\nid,customer.phone,2024\n1,#,9'],
    ['name,phone\nLovelace, Ada,555', 'name,phone\nLovelace,#,#'],
    ['| name | phone |\n|---|---|\n| Ada | 555 |', '| name | phone |\n|---|---|\n| Ada |#|'],
    ['NAME   PHONE\nAda    555', 'NAME   PHONE\n# (a table with a redacted column)'],
    [
      '<p>Hi</p><table><tr><th>Phone</th></tr><tr><td>555</td></tr></table>.',
      '<p>Hi</p># (a table with a redacted column).',
    ],
    ['name,city\nAda,phone', 'name,city\nAda,phone'],
    ['| phone |\n|---|\n| 555 |', '| phone |\n|---|\n|#|'],
    ['id,phone,"a (b"\n1,555,3', 'id,phone,"a (b"\n1,#,3'],
    ['note, phone\n"a\nb\nc", 555', 'note, phone\n"a\nb\nc",#'],
    ['name, phone\nAda, 555\nTotal: 1', 'name, phone\nAda,#\nTotal: 1'],
    ['name, phone\nLovelace, Ada, 5550100', 'name, phone\nLovelace,#,#'],
    ['note,phone\n"<table>",555', 'note,phone\n"<table>",#'],
    [' id | phone\n----+------\n 1  | 555\n(1 row)', ' id | phone\n----+------\n 1  |#\n(1 row)'],
    [
      `${'Intro\n'.repeat(30)}| id | phone |\n|---|---|\n| 1 | 555 |\n\nRun a | b | c`,
      `${'Intro\n'.repeat(30)}| id | phone |\n|---|---|\n| 1 |#|\n\nRun a | b | c`,
    ],
  ])('in %j', (text, shown) => {
    expect(hide(text)).toBe(shown.replaceAll('#', '[redacted]'));
  });

  test.each([
    'Send your name, phone, and a photo.\nWe will reply soon, promise.\nBye',
    'Phone\nWe take calls on all weekdays.',
    'import { a, phone, b } from "x";\nconst y = f(a, b, c);',
    'function f(\n  name,\n  phone,\n  age\n) {\n  return g(1, 2);\n}',
    'SELECT id, phone, age\nFROM users\nWHERE a IN (1, 2)',
    { fields: ['phone', 'age'], people: [{ id: 1, tags: ['a', 'b', 'c'] }] },
  ])('is not seen in %j', (value) => expect(hide(value)).toEqual(value));

  test.each([
    (cell) => ({
      UserAttributes: [
        { Name: 'phone', Value: cell },
        { Name: 'city', Value: 'Oslo' },
      ],
    }),
    (cell) => [
      ['phone', cell],
      ['city', 'Oslo'],
    ],
    (cell) => [
      ['city', 'Oslo'],
      ['phone', cell],
    ],
    (cell) => ({ columns: ['name', 'phone'], rows: [['Ada', cell]] }),
    (cell) => ({ result: { schema: { fields: [{ name: 'id' }, { name: 'Phone' }] }, data: [{ cells: [1, cell] }] } }),
    (cell) => ({
      values: [
        ['name', 'phone'],
        ['Ada', cell],
      ],
    }),
    (cell) => ({ columns: ['name', 'phone'], row: ['Ada', cell] }),
    (cell) => ({ data: { cols: [{ name: 'phone' }], rows: [[cell]] } }),
    (cell) => ({ meta: { columns: ['phone'] }, result: { data_array: [[cell]] } }),
  ])('in JSON %#', (table) => {
    expect(hide(table(PHONE))).toEqual(table('[redacted]'));
  });

  describe('in a file that cannot be redacted', () => {
    const body = gzipSync(`name,phone\nAda,${PHONE}\n`);
    const byDefault = { defaults: { result: { redact } } };
    const called = async (type, more, bytes = body) => {
      const answer = () => ({ headers: { 'content-type': type }, body: bytes });
      return (await load({ operations: { run: {} }, answer, ...more })).call();
    };
    const steps = [{ name: 'get', operation: 'run' }];

    test.each([
      { tool: { result: { redact } } },
      { mapping: byDefault },
      { mapping: { groups: [{ match: 'run', result: { redact } }] } },
      { mapping: { ...byDefault, tools: { run: { steps } } } },
      { mapping: { ...byDefault, tools: { run: { steps, result: { select: 'steps.get' } } } } },
      { mapping: { tools: { run: { steps, result: { redact } } } } },
      { mapping: { tools: { run: { steps, result: { redact, select: '{file: steps.get.bytes}' } } } } },
    ])('is withheld under %j', async (more) => {
      const { status, result } = await called('application/gzip', more);
      expect(status).toBe('ok');
      expect(JSON.stringify(result)).not.toContain(body.toString('base64'));
      expect(JSON.stringify(result)).toMatch(/withheld|\[redacted\]/);
    });

    const [zip, pdf, png] = ['PK\x03\x04\0', '%PDF-1.7\n', '\x89PNG\r\n\x1a\n\0'].map((text) =>
      Buffer.from(text, 'latin1'),
    );
    const tar = Buffer.from(`${'people.csv'.padEnd(257, '\0')}ustar\0`);
    const OFFICE = 'application/vnd.openxmlformats-officedocument';

    test.each([
      ['application/octet-stream', { mapping: byDefault }, zip],
      ['application/octet-stream', { mapping: byDefault }, tar],
      [`${OFFICE}.spreadsheetml.sheet`, { mapping: byDefault }, zip],
      ['application/vnd.ms-excel', { mapping: byDefault }, Buffer.from('<Workbook><Row><Cell>phone</Cell></Row>')],
      ['application/pdf', { tool: { result: { redact } } }, pdf],
    ])('is withheld as %s under %j', async (type, more, bytes) => {
      expect(await called(type, more, bytes)).toMatchObject({ note: expect.stringMatching(/withheld.*redact: \[]/) });
    });

    test.each([
      ['application/gzip', { mapping: { ...byDefault, tools: { run: { result: { redact: [] } } } } }, body],
      ['application/pdf', { mapping: byDefault }, pdf],
      [`${OFFICE}.wordprocessingml.document`, { mapping: byDefault }, zip],
      ['application/octet-stream', { mapping: byDefault }, png],
      ['image/png', { tool: { result: { redact } } }, png],
    ])('is not looked for in %s under %j', async (type, more, bytes) => {
      expect(JSON.stringify((await called(type, more, bytes)).result)).toContain(bytes.toString('base64'));
    });

    test('is withheld from code, and reaches a step whole', async () => {
      const put = { name: 'put', operation: 'save', fixed: { 'body.file': { from: 'steps.get.bytes' } } };
      const { call, sent } = await load({
        operations: { run: { route: 'GET /file' }, save: { body: object({ file: string }) } },
        mapping: { ...byDefault, tools: { run: {}, copy: { steps: [...steps, put] } } },
        answer: ({ method }) =>
          method === 'GET' ? { headers: { 'content-type': 'application/gzip' }, body } : { json: {} },
        config: { server: { discovery: 'code' } },
      });
      expect((await call({ code: 'return tools.run({})' }, { name: 'run_code' })).json().bytes).toBe('[redacted]');
      expect(await sent({}, { name: 'copy' })).toEqual({ file: body.toString('base64') });
    });

    test('is withheld as an attachment', () => {
      const files = [body, pdf].map((bytes) => ({
        bytes,
        base64: bytes.toString('base64'),
        mediaType: 'application/octet-stream',
      }));
      const reply = { kind: 'json', value: files.map(({ base64 }) => base64), files };
      expect(valueOfAnswer({ body: reply, redactor: new Redactor(redact) })).toEqual(['[redacted]', files[1].base64]);
    });
  });

  test('in a download', async () => {
    const answer = () => ({
      headers: { 'content-type': 'application/octet-stream' },
      body: `name,phone\nAda,${PHONE}\n`,
    });
    const { result } = await (await load({ operations: { run: {} }, tool: { result: { redact } }, answer })).call();
    expect(Buffer.from(result.content[0].resource.blob, 'base64').toString()).toBe('name,phone\nAda,[redacted]\n');
  });
});

test('a redacted value is hidden as a key, and no entry is lost', () => {
  const people = [{ phone: PHONE }, { phone: '+4790011224' }];
  expect(new Redactor(redact).apply({ calls: { [PHONE]: 3, '+4790011224': 4, 20241231: 5 }, people }).calls).toEqual({
    '[redacted]': 3,
    '[redacted] (2)': 4,
    20241231: 5,
  });
});

test('an error loses each of thousands of redacted values', async () => {
  const people = Array.from({ length: 3000 }, (_, index) => ({ phone: `+47900${10_000 + index}` }));
  const { call } = await loadBody(object({ people: listOf(object({ phone: string })) }), {
    tool: { result: { redact } },
    answer: () => ({ status: 422, json: { message: `${people.at(-1).phone} and ${people[0].phone} are wrong` } }),
  });
  expect((await call({ people })).text).toContain('"[redacted] and [redacted] are wrong"');
});

test.each([
  ['body.phone', PHONE],
  ['body.to', { from: 'caller.phone' }],
])('a redacted value that is fixed at %s is in no error and no preview', async (path, value) => {
  const { call, endpoint } = await loadBody(object({ phone: string, to: string }), {
    tool: { fixed: { [path]: value }, result: { redact } },
    answer: () => ({ status: 400, json: { message: `cannot ring ${PHONE}` } }),
  });
  const request = { caller: { sub: 'ada', phone: PHONE } };
  expect((await call({}, request)).text).toContain('cannot ring [redacted]');
  expect((await endpoint.preview('run', {}, request)).body).toBe(`{"${path.slice(5)}":"[redacted]"}`);
});

test.each([
  ['rows[-1].phone', PHONE],
  ['next', Buffer.from(`after:${PHONE}`).toString('base64')],
])('a cursor from %s is sealed, and still leads on', async (next, sent) => {
  const { call, requests } = await load({
    operations: { run: { route: 'GET /people', parameters: [inQuery('after')] } },
    tool: { paginate: { items: 'rows', next, into: 'query.after', max: 1 }, result: { redact } },
    answer: ({ url }) =>
      url.includes('after') ? { status: 400, json: `bad ${sent}` } : { json: { rows: [{ phone: PHONE }], next: sent } },
  });
  const [, cursor] = /page_cursor: "(.+?)"/.exec((await call()).note);
  expect(Buffer.from(cursor, 'base64url').toString()).not.toContain(sent);
  expect((await call({ page_cursor: cursor })).text).toContain('bad [redacted]');
  expect(requests[1].url).toBe(`/people?after=${encodeURIComponent(sent)}`);
});

describe('a secret', () => {
  const echo = ({ text }) => ({ status: 400, json: { got: JSON.parse(text).first.replace('token:', '') } });

  test.each([
    ['token:${RPC_SECRET}', 'token:made-up-7731', '***'],
    [{ secret: 'token:${RPC}' }, 'token:made-up-7731', '***'],
    [{ secret: '4711' }, '4711', '[redacted]'],
    ['${TOKEN_HEADER}', 'made-up-name', 'made-up-name'],
  ])('as %j', async (value, sent, shown) => {
    const { call, requests } = await loadBody(object({ first: string }), {
      tool: { fixed: { 'body.first': value } },
      options: {
        env: sent.startsWith('token')
          ? { [/\{(\w+)\}/.exec(JSON.stringify(value))[1]]: 'made-up-7731' }
          : { TOKEN_HEADER: sent },
      },
      answer: echo,
    });
    expect((await call()).text).toContain(`{"got":"${shown}"}`);
    expect(JSON.parse(requests[0].text)).toEqual({ first: sent });
  });

  test.each(['base64', 'base64url'])('is masked in %s, wherever it starts', async (encoding) => {
    const token = 'made~up?7731>>>???';
    const texts = ['', 'a', 'Bearer ', 'user:'].map((before) => Buffer.from(`${before}${token}\n`).toString(encoding));
    const other = Buffer.from('made~up?7732').toString(encoding);
    const answer = () => ({ json: { texts, other } });
    const { call } = await load({ operations: { run: {} }, service: { auth: { bearer: token } }, answer });
    const shown = (await call()).json();
    for (const text of shown.texts) expect(text).toMatch(/^.{0,10}\*{3}.{0,4}$/);
    expect(shown.other).toBe(other);
  });

  test("among a login's values is masked, and the others are not", async () => {
    const given = { result: 'f81d4fae7dec11d0a765', company: 'Northwind', site: 'northwind-2024' };
    const set = {
      'header.X-A': { from: 'reply.result' },
      'header.X-B': { from: 'reply.company' },
      'header.X-C': { from: 'reply.site' },
    };
    const { call } = await load({
      operations: { enter: {}, run: {} },
      service: { auth: { login: { operation: 'enter', set } } },
      answer: () => ({ json: given }),
    });
    expect((await call()).json()).toEqual({ ...given, result: '***' });
  });
});

test('an audited argument loses the redacted value of another', async () => {
  const { endpoint } = await loadBody(object({ phone: string, note: string }), {
    tool: { audit: ['note'], result: { redact } },
  });
  const lines = [];
  const observer = { audited: (args) => lines.push(args) };
  await endpoint.callTool('run', { phone: PHONE, note: `Ring ${PHONE}` }, { observer });
  expect(lines).toEqual([{ note: 'Ring [redacted]' }]);
});
