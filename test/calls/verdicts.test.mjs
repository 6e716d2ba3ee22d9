import { describe, expect, test } from 'vitest';
import { load, object } from '../support/spec.mjs';

describe('an envelope', () => {
  const statusOf = async (json, tool) =>
    (await (await load({ operations: { run: {} }, tool, answer: () => ({ json }) })).call()).status;
  const FAILED = { success: false, message: 'No such order.' };

  test.each([
    FAILED,
    { ok: false, error: 'channel_not_found' },
    { Success: false, errorCode: 7, errorMsg: 'No.', traceId: 'a1', data: null, list: [] },
    { success: false, errors: [{ code: 7003, message: 'No route.' }], messages: [], result: null },
  ])('%j is a failure', async (json) => expect(await statusOf(json)).toBe('failed'));

  test.each([
    { success: false },
    { ...FAILED, id: 7 },
    { ...FAILED, log: 'cc: no input files' },
    { ...FAILED, barcode: '4006381333931' },
    { ...FAILED, request: 'GET /health' },
    { ...FAILED, data: { tries: 2 } },
    { success: true, message: 'Done.' },
  ])('%j is data', async (json) => expect(await statusOf(json)).toBe('ok'));

  test.each([null, 'message'])("is the mapping's to judge under ok: %s", async (ok) => {
    expect(await statusOf(FAILED, { result: { ok } })).toBe('ok');
  });
});

describe('a write that is redirected to a web page', () => {
  async function redirected(status, reply) {
    const page = { headers: { 'content-type': 'text/html' }, body: '<!DOCTYPE html><h1>Console</h1>' };
    const answer = ({ url }) => (url === '/ui/' ? page : { status, headers: { location: '/ui/' }, body: '' });
    return (await load({ operations: { run: { reply } }, answer })).call();
  }

  test.each([
    [307, object({}), false],
    [308, undefined, false],
    [302, object({}), true],
    [303, object({}), true],
  ])('by %i fails', async (status, reply, isInDoubt) => {
    const outcome = await redirected(status, reply);
    expect(outcome).toMatchObject({
      status: 'failed',
      text: expect.stringMatching(/Redirected to a web page \(.*\/ui\/\)/),
    });
    expect(outcome.text.includes('may have taken effect')).toBe(isInDoubt);
  });

  test('by 303 succeeds where no JSON is declared, as a form does', async () => {
    expect((await redirected(303)).status).toBe('ok');
  });
});

describe('a credential that is turned down', () => {
  const options = { env: { SHOP_PW: 'made-up-5150' } };

  test.each([
    [{ auth: { bearer: '${SHOP_PW}' } }, 'check auth.bearer (from SHOP_PW).'],
    [{ headers: { 'X-Api-Key': '${SHOP_PW}' } }, 'check headers.X-Api-Key (from SHOP_PW).'],
    [{}, 'none is configured'],
  ])('is named for %j', async (service, advice) => {
    const { call } = await load({
      operations: { run: {} },
      service,
      options,
      answer: () => ({ status: 401, body: '' }),
    });
    expect((await call()).text).toContain(advice);
  });

  test.each([{ code: 1 }, { success: false, message: 'Wrong password.' }])(
    'is named when a login answers %j',
    async (json) => {
      const login = {
        operation: 'enter',
        with: { 'body.password': '${SHOP_PW}' },
        set: { 'header.X-Token': { from: 'reply.token' } },
      };
      const operations = { enter: { body: object({ password: { type: 'string' } }) }, run: {} };
      const { call } = await load({ operations, service: { auth: { login } }, options, answer: () => ({ json }) });
      expect((await call()).text).toMatch(/heck auth\.login \(from SHOP_PW\)/);
    },
  );
});
