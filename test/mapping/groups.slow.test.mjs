import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ejectAndBuild, startEjected } from '../commands/eject/ejected.mjs';
import { folderWith, resultJson, runCli } from '../support/cli.mjs';
import { load, object, openApi, string } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';

const body = object({ app: string, note: string });
const operations = {
  listPets: { body },
  listBills: { body, tags: ['billing'] },
  pay: { body, tags: ['billing'] },
  debug: { 'x-internal': true },
  status: { 'x-internal': false },
};
const mapping = {
  exclude: ['ext:x-internal'],
  defaults: { fixed: { 'body.app': 'all' }, result: { redact: ['pin'] } },
  groups: [
    { match: 'list*', readOnly: true, fixed: { 'body.app': 'lists' }, result: { redact: ['phone'] } },
    { match: ['tag:billing'], fixed: { 'body.app': 'billing' }, result: { redact: ['iban'] } },
  ],
  tools: { pay: { fixed: { 'body.app': 'own' } } },
};
const answer = () => ({ json: { pin: '1', phone: '2', iban: '3' } });
const hidden = (result) => Object.keys(result).filter((key) => result[key] === '[redacted]');

test('later groups win, a tool wins over all, and what protects data adds up', async () => {
  const { tools, sent, call } = await load({ operations, mapping, answer });
  const marks = tools
    .filter(({ name }) => name !== 'read_result')
    .map(({ name, annotations }) => [name, annotations.readOnlyHint]);
  expect(Object.fromEntries(marks)).toEqual({ pay: false, list_pets: true, list_bills: true, status: false });
  for (const [name, app] of Object.entries({ list_pets: 'lists', list_bills: 'billing', pay: 'own' }))
    expect(await sent({}, { name })).toEqual({ app });
  expect(hidden((await call({}, { name: 'list_bills' })).json())).toEqual(['pin', 'phone', 'iban']);
  expect(hidden((await call({}, { name: 'list_pets' })).json())).toEqual(['pin', 'phone']);
});

test('a group that cannot take effect is an error or a warning', async () => {
  const withGroup = (group) => load({ operations, mapping: { groups: [group] } });
  await expect(withGroup({ match: 'listPet', readOnly: true })).rejects.toThrow(/mapping.yaml:\d+: .*listPets/);
  await expect(withGroup({ match: 'list*', hide: 'body.not' })).rejects.toThrow(/fits no operation.*note/);
  expect((await withGroup({ match: 'ext:x-beta', readOnly: true })).logged).toEqual([
    expect.stringContaining('no operation matches ext:x-beta'),
  ]);
});

test('lock, check and eject understand groups', async () => {
  const upstream = await startUpstream(answer);
  const text = JSON.stringify(mapping, null, 1).replace('"billing"\n   }', '"${APP}"\n   }');
  const cwd = folderWith({ 'api.json': openApi(operations), 'map.yaml': text });
  const flags = ['--spec', 'api.json', '--mapping', 'map.yaml', '--target', upstream.url];
  await runCli(['lock', ...flags], { cwd, env: { APP: 'from-env' } });
  const { tools } = JSON.parse(readFileSync(join(cwd, 'rpc2mcp.lock.json'), 'utf8'));
  expect(tools.list_bills).toMatchObject({ access: 'read', fixed: { 'body.app': '"${APP}"' } });

  const client = await startEjected((await ejectAndBuild(flags, { cwd })).folder, { env: { APP: 'later' } });
  expect(hidden(resultJson(await client.callTool({ name: 'list_bills', arguments: {} })))).toEqual([
    'pin',
    'phone',
    'iban',
  ]);
  expect(JSON.parse(upstream.requests[0].text)).toEqual({ app: 'later' });

  writeFileSync(join(cwd, 'map.yaml'), 'groups:\n  - match: listPet\n  - match: pay\n    hide: body.not\n');
  const { findings } = JSON.parse((await runCli(['check', '--json', ...flags], { cwd })).stdout);
  expect(findings.filter(({ level }) => level === 'error').map(({ place }) => place)).toEqual([
    'map.yaml:2',
    'map.yaml:4',
  ]);
});
