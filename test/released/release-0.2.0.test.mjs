// Release 0.2.0 (commit 11b8d0e) ran the configs in fixtures/0.2.0, and wrote the lock, ejected/ and state/ from them.
// It signed in with its clock a century ahead, so that the grant does not expire. Never edit or regenerate these files.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { install, startEjected, tsc } from '../commands/eject/ejected.mjs';
import { folderWith, resultJson, runCli, serveStdio, toolsOf } from '../support/cli.mjs';
import { startUpstream } from '../support/upstream.mjs';

const FIXTURES = fileURLToPath(new URL('fixtures/0.2.0', import.meta.url));
const readJson = (file) => JSON.parse(readFileSync(join(FIXTURES, file), 'utf8'));

/** A copy of the fixtures, and the service that they call. */
async function startFarm() {
  const farm = await startUpstream(({ method, url }) => ({
    json: `${method} ${url}` === 'GET /barns' ? { rows: ['B1'] } : { id: 'B1' },
  }));
  const cwd = folderWith();
  cpSync(FIXTURES, cwd, { recursive: true });
  const env = { FARM_TARGET: farm.url, ADA_TOKEN: 'token-of-ada', XDG_STATE_HOME: join(cwd, 'state') };
  return { farm, cwd, env };
}

const namesOf = async (client) => (await toolsOf(client)).map(({ name }) => name).sort();

/** The mappings' entries, which keep their names. */
async function expectMappedTools(client, { requests }) {
  const call = async (name, args = {}) => resultJson(await client.callTool({ name, arguments: args }));
  expect(await call('first_list_using_get_1')).toEqual(['B1']);
  expect(await call('second_barns')).toEqual(['B1']);
  await call('second_api');
  await call('first_add_and_read', { name: 'Blue' });
  expect(requests.slice(-3).map(({ method, url, text }) => `${method} ${url} ${text}`)).toEqual([
    'POST /barns {"name":"Red"}',
    'POST /barns {"name":"Blue"}',
    'GET /barns/B1 ',
  ]);
}

test('old names in mappings mean the same operations, and only edition 1 gets a pointer to the changelog', async () => {
  const { farm, ...place } = await startFarm();
  const client = await serveStdio([], place);
  await expectMappedTools(client, farm);
  await client.readResource({ uri: 'barn://B2' });
  expect(farm.requests.at(-1).url).toBe('/barns/B2');
  expect(client.stderr().match(/rpc2mcp\.yaml:\d+: .*CHANGELOG\.md/g)).toEqual([expect.stringContaining(':6: ')]);
});

test.each(['careful', 'few'])('the toolset %s has the operations that it had', async (toolset) => {
  const { farm, ...place } = await startFarm();
  const membersIn = ({ tools }) =>
    Object.values(tools)
      .filter(({ toolsets }) => toolsets?.includes(toolset))
      .map(({ service, operation = 'steps' }) => `${service} ${operation}`)
      .sort();
  expect((await runCli(['lock'], place)).code).toBe(0);
  const now = JSON.parse(readFileSync(join(place.cwd, 'rpc2mcp.lock.json'), 'utf8'));
  expect(membersIn(now)).toEqual(membersIn(readJson('rpc2mcp.lock.json')));
  const locked = Object.keys(now.tools).filter((name) => now.tools[name].toolsets?.includes(toolset));
  expect(await namesOf(await serveStdio(['--toolset', toolset], place))).toEqual(locked.sort());
});

test('the lock opens and diff names what was renamed, and check finds no stale name', async () => {
  const { farm, ...place } = await startFarm();
  const diff = await runCli(['diff'], place);
  expect([diff.code, diff.stdout]).toEqual([1, expect.stringContaining('plain_list_barns')]);
  const check = await runCli(['check'], place);
  expect([check.code, check.stdout]).toEqual([0, expect.not.stringContaining('matches no')]);
});

test.each([
  ['an accounts file', ['-c', 'accounts.config.yaml', '--account', 'ada'], 'token-of-ada'],
  ['a stored sign-in', ['-c', 'sign-in.config.yaml'], 'stored-access-token'],
])('%s gives its token', async (_, flags, token) => {
  const { farm, ...place } = await startFarm();
  const { code, stderr } = await runCli(['call', 'farm_list_barns', ...flags], place);
  expect(code, stderr).toBe(0);
  expect(farm.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${token}`]);
});

test('the ejected project compiles against this runtime, and keeps its tools', async () => {
  const { farm, cwd, env } = await startFarm();
  const folder = join(cwd, 'ejected');
  const { dependencies, devDependencies } = readJson('ejected/package.json');
  await install(
    folder,
    Object.keys({ ...dependencies, ...devDependencies }).filter((name) => name !== 'rpc2mcp'),
  );
  expect(await tsc(folder)).toBe('');
  const client = await startEjected(folder, { env });
  expect(await namesOf(client)).toEqual(Object.keys(readJson('rpc2mcp.lock.json').tools).sort());
  await expectMappedTools(client, farm);
  await client.callTool({ name: 'first_add_photo_using_post', arguments: { id: 'B1', file: btoa('a barn') } });
  expect(farm.requests.at(-1).text).toMatch(/name="file"[\s\S]*\r\n\r\na barn\r\n/);
});
