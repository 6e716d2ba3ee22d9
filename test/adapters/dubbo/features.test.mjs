// Where the Java protocols meet steps, code and redaction.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../../support/cli.mjs';
import { startProvider, startTripleProvider } from '../../support/dubbo-server.mjs';
import { long, resultFrame } from '../../support/dubbo-wire.mjs';
import { load } from '../../support/spec.mjs';
import { JAR, SOURCES } from './support.mjs';

const ID = '9007199254740993';
/** How Hessian writes it as a long. */
const AS_LONG = Buffer.from('4c0020000000000001', 'hex');
const IDS = {
  canonicalName: 'com.acme.IdService',
  methods: [{ name: 'next', parameterTypes: [], returnType: 'long' }],
  types: [],
};
const GET = 'com.acme.CustomerService/get';
const ANYTHING = 'com.acme.KitchenService/anything';

describe.each([
  ['Dubbo2', (answer) => startProvider((call) => resultFrame(answer(call)))],
  ['Triple', (answer) => startTripleProvider((call, reply) => reply.result(answer(call)))],
])('over %s', (_protocol, start) => {
  const customer = { class: 'com.acme.model.Customer', id: long(ID), name: 'Ann Lee', friends: [long(ID)] };

  async function open({ answer = () => customer, ...rest }) {
    const provider = await start((call) => (call.method === 'anything' ? 'done' : answer(call)));
    const service = {
      spec: [JAR, SOURCES, join(folderWith({ 'ids.json': IDS }), 'ids.json')],
      target: provider.target,
    };
    return { ...(await load({ operations: {}, service, ...rest })), calls: provider.calls };
  }

  const passing = (from, operation = GET, more = { fixed: { 'body.key': 1 } }) => ({
    tools: {
      run: {
        description: 'Passes a value on.',
        steps: [
          { name: 'read', operation, ...more },
          { name: 'write', operation: ANYTHING, fixed: { 'body.extras': { from: `{owner: ${from}}` } } },
        ],
      },
    },
  });

  test.each(['steps.read.id', 'steps.read.friends[0]'])('%s stays a long in a free-form map', async (from) => {
    const { call, calls } = await open({ mapping: passing(from) });
    expect((await call()).status).toBe('ok');
    expect(calls[1].body.includes(AS_LONG)).toBe(true);
  });

  test('so does a long that is the whole result', async () => {
    const { call, calls } = await open({
      mapping: passing('steps.read', 'com.acme.IdService/next', {}),
      answer: () => long(ID),
    });
    expect((await call()).status).toBe('ok');
    expect(calls[1].body.includes(AS_LONG)).toBe(true);
  });

  test('digits that came as text stay text', async () => {
    const { call, calls } = await open({ mapping: passing('steps.read.name'), answer: () => ({ name: ID }) });
    await call();
    expect(calls[1].body.includes(ID)).toBe(true);
  });

  test('code passes a long on as a long', async () => {
    const { call, calls } = await open({ config: { server: { discovery: 'code' } } });
    const code =
      'const { id } = await tools.customer_get({ key: 1 }); return tools.kitchen_anything({ extras: { id } });';
    expect((await call({ code }, { name: 'run_code' })).text).toContain('done');
    expect(calls[1].body.includes(AS_LONG)).toBe(true);
  });

  test('a redacted field is passed on by steps, and its placeholder is not written back', async () => {
    const tools = { get: { operation: GET }, save: { operation: 'com.acme.CustomerService/save' } };
    const mapping = {
      defaults: { result: { redact: ['name'] } },
      tools: { ...tools, ...passing('steps.read.name').tools },
    };
    const { call, calls } = await open({ mapping });
    const { id, name } = (await call({ key: 1 }, { name: 'get' })).json();
    expect([id, name]).toEqual([ID, '[redacted]']);
    const { status, text } = await call({ id, name }, { name: 'save' });
    expect([status, text, calls.length]).toEqual(['refused', expect.stringContaining('[redacted]'), 1]);
    await call();
    expect(calls[2].args[1]).toEqual({ owner: 'Ann Lee' });
  });
});
