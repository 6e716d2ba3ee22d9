import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ejectAndBuild, startEjected } from '../commands/eject/ejected.mjs';
import { folderWith, ROOT, resultJson, serveStdio, toolsOf } from '../support/cli.mjs';
import { portableFaults } from '../support/portable.mjs';
import { startGitea } from './gitea-server.mjs';

const TEXT = '# Grüße 你好\n\nPlain text, with a + and a /.\n';
const MAPPING = join(ROOT, 'mappings/gitea.yaml');
const BUILT_IN = ['describe_tool', 'wait_for_job'];

let gitea;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea?.stop());

async function connect(...flags) {
  const service = ['--spec', gitea.spec, '--target', gitea.url, '--header', `Authorization: Bearer ${gitea.token}`];
  const client = await serveStdio([...service, ...flags]);
  const raw = (name, args, options) => client.callTool({ name, arguments: args }, options);
  return { client, raw, call: async (name, args) => resultJson(await raw(name, args)) };
}

/** Asks Gitea itself, without the product. */
const fetchDirectly = (path, options) =>
  fetch(`${gitea.url}/api/v1${path}`, {
    ...options,
    headers: { authorization: `Bearer ${gitea.token}`, 'content-type': 'application/json' },
  });

describe('without a mapping', () => {
  test('every operation is a portable tool', async () => {
    const { client } = await connect('--discovery', 'list');
    const { paths } = await (await fetch(gitea.spec)).json();
    const tools = (await toolsOf(client)).filter(({ name }) => !BUILT_IN.includes(name));
    expect(tools).toHaveLength(Object.values(paths).flatMap(Object.keys).length);
    expect(tools.flatMap(portableFaults)).toEqual([]);
  });

  test('a client creates a repository, a file and an issue, and reads them back', async () => {
    const { call, raw } = await connect('--discovery', 'list');
    const repo = { owner: gitea.user, repo: 'plain' };
    await call('create_current_user_repo', { name: 'plain', description: 'Unmapped', auto_init: true });
    await call('repo_create_file', {
      ...repo,
      filepath: 'docs/hello.md',
      content: Buffer.from(TEXT).toString('base64'),
      author_name: 'Grace',
      author_email: 'grace@example.com',
    });
    const { number } = await call('issue_create_issue', { ...repo, title: 'First', body: TEXT });

    expect(await call('repo_get', repo)).toMatchObject({ full_name: 'ada/plain', description: 'Unmapped' });
    expect((await raw('repo_get_raw_file', { ...repo, filepath: 'docs/hello.md' })).content[0].text).toBe(TEXT);
    expect((await call('repo_get_all_commits', repo))[0].commit.author.name).toBe('Grace');
    expect(await call('issue_get_issue', { ...repo, index: number })).toMatchObject({ title: 'First', body: TEXT });
  });
});

describe('through mappings/gitea.yaml', () => {
  const connectMapped = () => connect('--mapping', MAPPING);

  async function withRepository(name) {
    const session = await connectMapped();
    const { owner, repo } = await session.call('create_repository', { name, description: `All about ${name}` });
    return { ...session, repo: { owner, repo } };
  }

  test('there are thirteen portable tools', async () => {
    const tools = await toolsOf((await connectMapped()).client);
    expect(tools).toHaveLength(13);
    expect(tools.flatMap(portableFaults)).toEqual([]);
  });

  test('a repository is private by default, and is found', async () => {
    const { call } = await withRepository('herons');
    expect(await call('find_repositories', { query: 'herons' })).toEqual([
      { owner: 'ada', repo: 'herons', description: 'All about herons', default_branch: 'main' },
    ]);
    expect(await (await fetchDirectly('/repos/ada/herons')).json()).toMatchObject({ private: true });
  });

  test('files are written and read as plain text', async () => {
    const { call, raw, repo } = await withRepository('files');
    const file = { ...repo, path: 'docs/a b.md' };
    const { sha } = await call('create_file', { ...file, content: TEXT, message: 'Add it' });
    expect(await (await fetchDirectly('/repos/ada/files/raw/docs/a%20b.md')).text()).toBe(TEXT);
    expect(await call('read_file', file)).toEqual({ path: file.path, sha, content: TEXT });
    expect((await call('list_files', repo)).map(({ path }) => path).sort()).toEqual(['README.md', 'docs']);
    expect(await call('read_file', { ...repo, path: 'docs' })).toEqual([
      { path: file.path, type: 'file', size: Buffer.byteLength(TEXT) },
    ]);

    await call('update_file', { ...file, sha, content: 'second' });
    const stale = await raw('update_file', { ...file, sha, content: 'third' });
    expect(stale).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('sha does not match') }] });
    expect(await call('read_file', file)).toMatchObject({ content: 'second' });
  });

  test('propose_change makes a branch, commits a file and opens a pull request', async () => {
    const { call, raw, repo } = await withRepository('reviews');
    const change = { ...repo, branch: 'docs/intro', path: 'docs/a b.md', content: TEXT, title: 'Add an intro' };
    const progress = [];
    const pull = resultJson(
      await raw('propose_change', { ...change, body: 'Why.' }, { onprogress: (update) => progress.push(update) }),
    );
    const ask = async (path) => (await fetchDirectly(`/repos/ada/reviews${path}`)).json();
    expect(await ask(`/pulls/${pull.number}`)).toMatchObject({
      title: 'Add an intro',
      body: 'Why.',
      state: 'open',
      head: { ref: 'docs/intro', sha: pull.commit },
      base: { ref: 'main' },
    });
    expect(await call('read_file', { ...repo, path: change.path, ref: change.branch })).toMatchObject({
      content: TEXT,
    });
    expect((await call('list_files', repo)).map(({ path }) => path)).toEqual(['README.md']);
    expect(progress).toContainEqual({ progress: 4, total: 5, message: 'pull' });

    const { sha } = await call('read_file', { ...repo, path: change.path, ref: change.branch });
    const second = { ...change, base: change.branch, branch: 'shorter', content: 'Short.', sha };
    expect(await call('propose_change', second)).toMatchObject({ branch: 'shorter', base: 'docs/intro' });
    expect(await call('read_file', { ...repo, path: change.path, ref: 'shorter' })).toMatchObject({
      content: 'Short.',
    });

    const { isError, content } = await raw('propose_change', { ...change, branch: 'clash', path: 'README.md' });
    expect([isError, content[0].text]).toEqual([
      true,
      expect.stringMatching(/^Step add failed: HTTP 422.*already exists.*went through.*: branch\.$/s),
    ]);
    expect(await ask('/pulls')).toHaveLength(2);
  });

  test('propose_change does the same once it is ejected', async () => {
    const { repo } = await withRepository('ejected');
    const header = `Authorization: Bearer ${gitea.token}`;
    const service = ['--spec', gitea.spec, '--target', gitea.url, '--header', header, '--mapping', MAPPING];
    const { folder, variables } = await ejectAndBuild([...service, 'propose_change'], { cwd: folderWith() });
    const client = await startEjected(folder, { env: { [variables[0]]: `Bearer ${gitea.token}` } });
    const change = { ...repo, branch: 'intro', path: 'docs/a b.md', content: TEXT, title: 'Add an intro' };
    const pull = resultJson(await client.callTool({ name: 'propose_change', arguments: change }));
    expect(pull).toMatchObject({ number: 1, branch: 'intro', base: 'main' });
    expect(await (await fetchDirectly('/repos/ada/ejected/raw/docs/a%20b.md?ref=intro')).text()).toBe(TEXT);
  });

  test('an issue is opened, discussed and closed', async () => {
    const { call, repo } = await withRepository('issues');
    const { number } = await call('create_issue', { ...repo, title: 'It leaks', body: TEXT, assignees: ['ada'] });
    const issue = { ...repo, number };
    await call('add_comment', { ...issue, body: 'Mended.' });
    await call('update_issue', { ...issue, state: 'closed' });

    expect(await call('get_issue', issue)).toMatchObject({
      title: 'It leaks',
      body: TEXT,
      state: 'closed',
      assignees: ['ada'],
      comments: 1,
    });
    expect(await call('list_comments', issue)).toMatchObject([{ author: 'ada', body: 'Mended.' }]);
    expect(await call('list_issues', repo)).toEqual([]);
    expect(await call('list_issues', { ...repo, state: 'closed' })).toEqual([
      { number, title: 'It leaks', state: 'closed', author: 'ada', labels: [], comments: 1 },
    ]);
  });

  test('issues are gathered across pages, and a cursor gives the rest', async () => {
    const { raw, repo } = await withRepository('busy');
    const numbers = Array.from({ length: 112 }, (_, index) => index + 1);
    for (const number of numbers) {
      await fetchDirectly('/repos/ada/busy/issues', {
        method: 'POST',
        body: JSON.stringify({ title: `No ${number}` }),
      });
    }
    const progress = [];
    const first = await raw('list_issues', repo, { onprogress: ({ message }) => progress.push(message) });
    const [, page_cursor] = /page_cursor: "(.+)"/.exec(first.content[1].text);
    const rest = await raw('list_issues', { ...repo, page_cursor });

    expect(resultJson(first)).toHaveLength(100);
    expect(progress).toContain('Page 1: 50 items');
    expect([first, rest].flatMap(resultJson).map(({ number }) => number)).toEqual(numbers.toReversed());
    expect(rest.content).toHaveLength(1);
  });
});
