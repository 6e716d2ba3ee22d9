import { execFileSync } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { folderWith, ROOT, resultJson, runCli, serveStdio, toolsOf } from '../support/cli.mjs';
import { portableFaults } from '../support/portable.mjs';
import { freePort, program, startProgram } from './programs.mjs';

const HERE = join(ROOT, 'test/real/graphql');
const textOf = ({ content }) => content.map(({ text }) => text).join('\n');
const answers = (target) => async () => (await fetch(target, { method: 'POST' })).status < 500;

async function connect(target, mapping = {}) {
  const services = { api: { protocol: 'graphql', target, mapping: 'mapping.yaml', prefix: '' } };
  const config = { services, server: { overview: false, discovery: 'list' } };
  const client = await serveStdio([], {
    cwd: folderWith({ 'rpc2mcp.yaml': config, 'mapping.yaml': { version: 1, ...mapping } }),
  });
  const raw = (name, args = {}) => client.callTool({ name, arguments: args });
  return { tools: await toolsOf(client), raw, call: async (name, args) => resultJson(await raw(name, args)) };
}

describe('PostGraphile', () => {
  const servers = [];
  let data;
  let target;
  beforeAll(async () => {
    const [databasePort, port] = [await freePort(), await freePort()];
    const database = `postgres://forum@127.0.0.1:${databasePort}/postgres`;
    // PostgreSQL refuses to run as root.
    const user = process.getuid() === 0 ? { uid: 65534, gid: 65534, cwd: tmpdir() } : {};
    data = mkdtempSync(join(tmpdir(), 'rpc2mcp-'));
    chmodSync(data, 0o777);
    const cluster = ['-D', join(data, 'cluster')];
    execFileSync(program('initdb', 'graphql'), [...cluster, '--username=forum', '--auth=trust', '--no-sync'], user);
    const flags = [...cluster, '-h', '127.0.0.1', '-p', databasePort, '-k', '', '-F'];
    const isReady = (output) => output.includes('ready to accept connections');
    servers.push(await startProgram(program('postgres', 'graphql'), flags, { ...user, env: { LC_ALL: 'C' }, isReady }));
    execFileSync(program('psql', 'graphql'), [database, '--set=ON_ERROR_STOP=1', '--file', join(HERE, 'forum.sql')]);
    target = `http://127.0.0.1:${port}/graphql`;
    const cli = join(ROOT, '.cache/postgraphile/node_modules/postgraphile/cli.js');
    const options = ['-c', database, '-n', '127.0.0.1', '-p', port, '--disable-graphiql', '--dynamic-json'];
    servers.unshift(await startProgram(process.execPath, [cli, ...options], { isReady: answers(target) }));
  });
  afterAll(async () => {
    for (const server of servers) await server.stop('SIGINT');
    if (data) rmSync(data, { recursive: true, force: true });
  });

  test('a row is created, changed, cleared and deleted, with exact values', async () => {
    const { tools, raw, call } = await connect(target);
    expect(tools.flatMap(portableFaults)).toEqual([]);
    const row = { karma: '9007199254740993', mood: 'CROSS', email: 'bo@example.com' };
    const flat = Object.fromEntries(Object.entries(row).map(([name, value]) => [`person_${name}`, value]));
    const { id } = (await call('create_person', { ...flat, person_name: 'Bo', person_settings: '{"dark":true}' }))
      .person;
    await call('update_person_by_id', { id, personPatch_email: null });
    expect(await call('person_by_id', { id })).toMatchObject({
      ...row,
      name: 'Bo',
      email: null,
      settings: { dark: true },
    });
    await call('delete_person_by_id', { id });
    expect(await call('person_by_id', { id })).toBe(null);
    expect(textOf(await raw('delete_person_by_id', { id: 1 }))).toMatch(/foreign key.*may have taken effect/s);
  });

  test('connections are paged, ordered and filtered', async () => {
    const { raw, call } = await connect(target);
    const first = await raw('all_posts', { fields: ['id'], offset: 10 });
    const [, page_cursor] = /page_cursor: "(.+)"/.exec(textOf(first));
    const posts = [...resultJson(first), ...(await call('all_posts', { fields: ['id'], offset: 10, page_cursor }))];
    expect(posts.map(({ id }) => id)).toEqual(Array.from({ length: 220 }, (_, at) => at + 11));
    const newest = { id: 1, first: 1, orderBy: ['ID_DESC'], fields: ['title', 'personByAuthorId.name'] };
    expect(await call('person_by_id_posts_by_author_id', newest)).toEqual([
      { title: 'Post 230', personByAuthorId: { name: 'Ann' } },
    ]);
    expect(await call('all_posts', { condition_title: 'Post 7' })).toMatchObject([
      { id: 7, personByAuthorId: { id: 1, name: 'Ann' } },
    ]);
  });

  test('the way back to the root does not lead past include', async () => {
    const { raw } = await connect(target, { include: ['Query.query', 'Mutation.createPost'] });
    expect(textOf(await raw('query', { fields: ['allPeople.email'] }))).toContain('not offered');
    const post = { post_authorId: 1, post_title: 'Mine', fields: ['query.allPeople.email'] };
    expect(textOf(await raw('create_post', post))).toMatch(/Nothing was sent.*not offered/s);
  });
});

describe('Strawberry', () => {
  let server;
  let origin;
  beforeAll(async () => {
    const port = await freePort();
    origin = `http://127.0.0.1:${port}`;
    const flags = ['library:app', '--host=127.0.0.1', `--port=${port}`, '--lifespan=off'];
    const env = { ...process.env, PYTHONDONTWRITEBYTECODE: '1' };
    server = await startProgram(program('uvicorn', 'graphql'), flags, { cwd: HERE, env, isReady: answers(origin) });
  });
  afterAll(() => server?.stop());

  test('edges are paged, with the errors of one item in a note', async () => {
    const result = await (await connect(origin)).raw('books');
    expect(resultJson(result)).toHaveLength(130);
    expect(resultJson(result)[13]).toMatchObject({
      title: 'Book 13',
      price: '9.50',
      rating: null,
      author: { name: 'Ann' },
    });
    expect(textOf(result)).toContain('ratings are down');
  });

  test('unions, @oneOf and null are as the server means them', async () => {
    const { raw, call } = await connect(origin);
    expect(await call('search', { fields: ['state'] })).toEqual([
      { __typename: 'Book', state: 'in' },
      { __typename: 'Author', state: 1 },
    ]);
    expect(textOf(await raw('book', { by_number: 1, by_title: 'Book 1' }))).toContain('Nothing was sent');
    const due = async (args) => (await call('update_loan', { book_title: 'Book 2', ...args })).due;
    const time = '2027-01-31T09:30:00+00:00';
    expect([await due({ due: time }), await due({}), await due({ due: null })]).toEqual([time, time, null]);
  });

  test('without introspection, the error says to give a file', async () => {
    const { code, stderr } = await runCli(['tools', '--protocol', 'graphql', '--target', `${origin}/closed`]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/disabled.*give the schema as a file/s)]);
  });
});
