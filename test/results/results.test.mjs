import Ajv from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cutToFit } from '../../src/results/cut.ts';
import { integer, listOf, load, loadBody, object, string } from '../support/spec.mjs';
import { inTurn } from '../support/upstream.mjs';

const replying = (result, ...replies) =>
  load({ operations: { run: {} }, tool: { result }, answer: inTurn(...replies) });

describe('shaping', () => {
  test('decode comes before ok, and redact before select', async () => {
    const result = {
      decode: { payload: 'json', 'payload.state': { values: { paid: 2 } } },
      ok: "payload.state == 'paid'",
      redact: ['phone'],
      select: 'payload.[state, Phone]',
    };
    const { call } = await replying(result, { json: { payload: '{"state":2,"Phone":"5550100"}' } });
    expect((await call()).json()).toEqual(['paid', '[redacted]']);
  });

  test('an envelope from defaults leaves a download and an empty reply alone', async () => {
    const answer = inTurn({ headers: { 'content-type': 'text/csv' }, body: 'a,b' }, { status: 204, body: '' });
    const { call } = await load({
      operations: { run: {} },
      mapping: { defaults: { result: { ok: 'success', select: 'data' } } },
      answer,
    });
    expect([(await call()).text, (await call()).text]).toEqual(['a,b', 'HTTP 204 No Content']);
  });

  test('an expression that fails names its key', async () => {
    const tool = { readOnly: true, result: { select: 'length(n)' } };
    const { call } = await load({ operations: { run: {} }, tool, answer: () => ({ json: { n: 1 } }) });
    expect(await call()).toMatchObject({
      status: 'failed',
      text: expect.stringContaining("The mapping's result.select failed"),
    });
  });

  test('a select that fails does not turn a write that went through into a failure', async () => {
    const { call } = await replying({ select: 'length(n)' }, { json: { n: 1 } });
    expect(await call()).toMatchObject({
      status: 'ok',
      text: 'HTTP 200 OK',
      note: expect.stringMatching(/^The call succeeded, and its reply cannot be shown.*result\.select failed/),
    });
  });

  test('a failure is bounded', async () => {
    const { call } = await replying({}, { status: 500, json: { trace: 'x'.repeat(100_000), code: 7 } });
    const { text } = await call();
    expect(text).toMatch(/^HTTP 500.*\n\{"trace":"x+…","code":7\}$/);
    expect(text.length).toBeLessThan(4100);
  });
});

describe('private data', () => {
  test('an error cannot repeat a redacted value, from the reply or from the arguments', async () => {
    const answer = () => ({
      status: 409,
      json: { message: '5550100 and 5550199 are taken', user: { phone: '5550100' }, raw: '{"phone":"5550111"}' },
    });
    const { call } = await loadBody(object({ user: object({ phone: string }) }), {
      tool: { result: { redact: ['phone'] } },
      answer,
    });
    expect((await call({ user_phone: '5550199' })).text).not.toMatch(/555/);
  });

  test('a value that text labels is redacted', async () => {
    const { call } = await replying(
      { redact: ['id_card'] },
      {
        status: 500,
        headers: { 'content-type': 'text/plain' },
        body: 'Duplicate 110105: User{name=N1, idCard=110105}',
      },
    );
    expect((await call()).text).toContain('Duplicate [redacted]: User{name=N1, idCard=[redacted]}');
  });

  test('progress is redacted', async () => {
    const { call } = await replying(
      { redact: ['phone'] },
      { headers: { 'content-type': 'application/x-ndjson' }, body: '{"name":"N1","phone":"5550100"}\n' },
    );
    const updates = [];
    await call({}, { onProgress: (update) => updates.push(update) });
    expect(updates).toEqual([{ progress: 1, message: '{"name":"N1","phone":"[redacted]"}' }]);
  });

  test('credentials that the upstream echoes are masked, forwarded ones too', async () => {
    const service = {
      auth: { bearer: 'configured-secret' },
      headers: { 'X-User-Token': { from: 'headers."x-user-token"' }, 'X-Source': 'assistant' },
    };
    const answer = ({ headers }) => ({ json: [headers.authorization, headers['x-user-token'], headers['x-source']] });
    const { call } = await load({ operations: { run: {} }, service, answer });
    expect((await call({}, { headers: { 'x-user-token': 'callers-secret' } })).json()).toEqual([
      'Bearer ***',
      '***',
      'assistant',
    ]);
  });
});

describe('cutting', () => {
  test('any value is cut to valid JSON within the limit', () => {
    const property = fc.property(
      fc.jsonValue({ maxDepth: 4, stringUnit: 'grapheme' }),
      fc.integer({ min: 30, max: 300 }),
      (item, room) => {
        const value = JSON.parse(JSON.stringify({ a: Array(40).fill(item), b: item, c: '"\n'.repeat(200) }));
        const cuts = [];
        expect(JSON.stringify(cutToFit(value, room, cuts)).length).toBeLessThanOrEqual(room);
        expect(cuts.length).toBeGreaterThan(0);
      },
    );
    fc.assert(property, { seed: 7, numRuns: 500 });
  });

  test('text is cut with a note', async () => {
    const { call } = await replying(
      { maxChars: 10 },
      { headers: { 'content-type': 'text/plain' }, body: 'x'.repeat(99) },
    );
    expect(await call()).toMatchObject({ text: 'x'.repeat(10), note: expect.stringContaining('10 of 99 characters') });
  });
});

describe('output schemas', () => {
  const reply = object({
    'data!': listOf(object({ 'id!': { ...integer, format: 'int64' }, 'name!': { ...string, enum: ['a'] } })),
  });

  test.each([
    ['data[0]', { data: [{ id: 1, name: 'other' }] }, { id: 1, name: 'other' }],
    ['data[0]', { data: [{ name: 7, more: true }] }, { name: null, more: true }],
    ['data[0]', {}, { result: null }],
    ['data[].{key: id}', { data: [{ id: 1 }, {}] }, { result: [{ key: 1 }, { key: null }] }],
  ])('%s of %j fits its schema', async (select, json, expected) => {
    const { call, tools } = await load({
      operations: { run: { reply } },
      tool: { result: { select, schema: true } },
      answer: () => ({ json }),
    });
    const { structuredContent } = (await call()).result;
    expect(structuredContent).toEqual(expected);
    expect(new Ajv({ strict: false }).validate(tools[0].outputSchema, structuredContent)).toBe(true);
    expect(Object.keys(tools[0].outputSchema.properties)).toEqual(select === 'data[0]' ? ['id', 'name'] : ['result']);
  });
});
