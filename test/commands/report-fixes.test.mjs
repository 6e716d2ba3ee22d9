import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { Project } from '../../src/app/project.js';
import { checkProject } from '../../src/commands/check/index.js';
import { mergeYaml } from '../../src/commands/merge-yaml.js';
import { FIX_STYLE, mappingFix } from '../../src/commands/report/mapping-fix.js';
import { reportData } from '../../src/commands/report/report-data.js';
import { folderWith } from '../support/cli.mjs';
import { inPath, inQuery, integer, listOf, load, object, openApi, refTo, string } from '../support/spec.mjs';

async function reportOf(project) {
  const tools = [];
  const index = await reportData(project, await checkProject(project, {}), {}, (tool) => void tools.push(tool));
  return { ...index, tools };
}

async function open(folder) {
  const log = { enabled: () => false, write() {} };
  const project = await Project.open({ config: join(folder, 'rpc2mcp.yaml'), log });
  onTestFinished(() => project.close());
  await project.load();
  return project;
}

const words = Array.from({ length: 900 }, (_, at) => `word${at}`);
const OPERATIONS = {
  pay: {
    summary: 'Pay.',
    body: object({ 'amount!': { type: 'number' }, 'to!': string, 'day!': string, note: string }),
  },
  dropOrder: { route: 'DELETE /orders/{id}', parameters: [inPath('id', { type: 'integer', minimum: 1 })] },
  signIn: { summary: 'Same.', body: object({ user: string, password: string }) },
  subscribe: { summary: 'Same.', body: object({ a: string, b: string, c: string, d: string, items: refTo('Node') }) },
  wide: { summary: 'Wide.', body: object(Object.fromEntries(words.slice(0, 200).map((word) => [word, integer]))) },
  getAuthorization: { route: 'GET /authorizations/{authorization}', parameters: [inPath('authorization')] },
  getToken: { route: 'GET /tokens/{token}', summary: 'Read a token.', parameters: [inPath('token')] },
};
const MAPPING = `version: 1
defaults:
  args: { when: { to: body.day, pattern: "^2", maxLength: 10 } }
tools:
  pay: # by card
    description: ${words.join(' ')}
    args:
      amount: { to: body.amount, type: string, pattern: "^[0-9.]+$", required: true }
      payee: body.to
  subscribe: { hide: [body.d] }
`;

const byName = (list) => Object.fromEntries(list.map(({ name, ...rest }) => [name, rest]));

test('every offered fix removes its finding, and changes only what it says', async () => {
  vi.stubEnv('PASSWORD', 'of-the-operator');
  onTestFinished(() => vi.unstubAllEnvs());
  const folder = folderWith({
    'api.json': openApi(OPERATIONS, { Node: object({ code: string, next: refTo('Node') }) }),
    'mapping.yaml': MAPPING,
    'rpc2mcp.yaml': {
      services: { api: { spec: 'api.json', mapping: 'mapping.yaml', target: 'http://127.0.0.1:9', prefix: '' } },
    },
  });
  const project = await open(folder);
  const before = await reportOf(project);
  const offered = before.findings.filter(({ fix }) => fix);
  expect([...new Set(offered.map(({ rule }) => rule))].sort()).toEqual([
    'duplicate-description',
    'folded-argument',
    'large-schema',
    'long-description',
    'missing-description',
    'secret-argument',
    'tool-tokens',
    'unconfirmed-destructive',
    'undescribed-argument',
  ]);
  expect(offered.filter(({ rule }) => rule === 'secret-argument').map(({ tool }) => tool)).toEqual(['sign_in']);
  expect(parse(offered.find(({ rule, tool }) => rule === 'undescribed-argument' && tool === 'pay').fix)).toMatchObject({
    tools: { pay: { args: { amount: { type: 'string', pattern: '^[0-9.]+$', required: true } } } },
  });

  for (const finding of offered) {
    const { entries, note = '' } = mappingFix(await project.endpoint().find(finding.tool), finding);
    const fresh = entries.filter(({ isPresent }) => !isPresent);
    const other = folderWith({ 'mapping.yaml': mergeYaml(MAPPING, fresh, FIX_STYLE) });
    for (const name of ['api.json', 'rpc2mcp.yaml']) writeFileSync(join(other, name), readFileSync(join(folder, name)));
    const after = await reportOf(await open(other));
    const what = `${finding.rule} of ${finding.tool}`;
    expect(after.findings.map(({ rule, tool }) => `${rule} of ${tool}`)).not.toContain(what);
    const [old, now] = [before, after].map(({ tools }) => tools.find(({ name }) => name === finding.tool));
    const saysLost = (name) => note.split(/\W+/).includes(name);
    const factsOf = (tool) => ({
      access: tool.access,
      description: finding.rule.endsWith('-description') ? '' : tool.description,
      conduct: tool.conduct.filter(({ title }) => title !== 'Asks first'),
      args: byName(
        tool.arguments
          .filter(({ name }) => !saysLost(name.split(/\W/)[0]))
          .map((each) => (finding.rule === 'undescribed-argument' ? { ...each, description: '' } : each)),
      ),
    });
    expect(factsOf(now), what).toEqual(factsOf(old));
  }
});

test('a value from the environment is hidden wherever a mapping puts it', async () => {
  const variables = { TENANT: 'tenant-4711', DB_PASSWORD: 'correct horse', DOOR_PIN: '4417', ACCOUNT: '90817263' };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const { project } = await load({
    operations: { run: { body: object({ a: string, b: string, c: string, d: integer }) } },
    tool: {
      description: 'For ${TENANT}, with ${DB_PASSWORD}.',
      confirm: 'Open ${TENANT} with ${DOOR_PIN}?',
      allow: "args.a != '${TENANT}'",
      args: {
        a: { to: 'body.a', default: '${TENANT}', description: 'Not ${DB_PASSWORD}.' },
        b: { to: 'body.b', default: '${DB_PASSWORD}' },
        c: { to: 'body.c', default: '${DOOR_PIN}' },
        d: { to: 'body.d', default: '${ACCOUNT}' },
      },
    },
  });
  const report = await reportOf(project);
  expect(JSON.stringify(report)).not.toMatch(new RegExp(Object.values(variables).join('|')));
  expect(report.tools[0].description).toBe('For ${TENANT}, with ***.');
  expect(report.tools[0].arguments.map(({ keywords }) => keywords.default)).toEqual([
    '${TENANT}',
    '***',
    '***',
    '${ACCOUNT}',
  ]);
});

test('a tool shows its credential masked, its sent fields first, and which way a code is read', async () => {
  const mixed = listOf({ type: ['string', 'object'] });
  const { project } = await load({
    operations: { run: { parameters: [inQuery('q')], body: object({ a: string, b: string, c: mixed }) } },
    tool: { hide: ['body.a', 'body.b'], result: { decode: { state: { values: { paid: 2 } } } } },
    service: { auth: { bearer: 'token-of-the-shop' } },
  });
  const [{ requests, conduct }] = (await reportOf(project)).tools;
  expect(requests[0].connection).toEqual({
    protocol: 'openapi',
    settings: [
      ['auth.bearer', '***'],
      ['sent in', 'header.authorization'],
    ],
  });
  const { fields } = requests[0].input.find(({ name }) => name === 'body');
  expect(fields.map(({ name, type }) => `${name} ${type}`)).toEqual(['c (string | object)[]', 'a string', 'b string']);
  expect(conduct[0].settings).toEqual([['decode state', '2 → paid']]);
});

test('a file outside the project is told by its name alone', async () => {
  const elsewhere = folderWith({ 'api.json': openApi({ run: {} }) });
  const service = { spec: join(elsewhere, 'api.json'), target: 'http://127.0.0.1:9' };
  const { findings } = await reportOf(await open(folderWith({ 'rpc2mcp.yaml': { services: { service } } })));
  expect(findings.map(({ place }) => place)).toEqual(['…/api.json']);
});

test('a question shows a long value whole, and says how much of a huge one it does not', async () => {
  const { call } = await load({ operations: { run: { body: object({ text: string }) } }, tool: { confirm: true } });
  const ask = async (length) => (await call({ text: 'x'.repeat(length) })).question;
  expect(await ask(3000)).toBe(`Run run?\ntext: ${'x'.repeat(3000)}`);
  expect(await ask(10_250)).toMatch(/x… \[250 more characters are not shown, and will be sent too\.\]$/);
});
