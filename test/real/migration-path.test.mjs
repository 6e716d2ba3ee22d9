import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseDocument } from 'yaml';
import { answering, comparable, ejectAndBuild, startEjected } from '../commands/eject/ejected.mjs';
import { folderWith, resultJson, runCli, serveStdio } from '../support/cli.mjs';
import { startEtcd } from './etcd-server.mjs';
import { startGitea } from './gitea-server.mjs';
import { recordGrpc, recordHttp } from './migration-path-proxies.mjs';

/** A folder in which a team runs the commands and edits the files. */
function workspace(files) {
  const cwd = folderWith(files);
  const edit = (file, change) => writeFileSync(join(cwd, file), change(readFileSync(join(cwd, file), 'utf8')));
  return {
    cwd,
    edit,
    editYaml: (file, change) =>
      edit(file, (text) => {
        const document = parseDocument(text);
        change(document);
        return String(document);
      }),
    async run(expected, ...args) {
      const { code, stdout, stderr } = await runCli([...args, '--json'], { cwd });
      expect(code, stderr + stdout.slice(0, 2000)).toBe(expected);
      return JSON.parse(stdout);
    },
  };
}

const dataOf = (result) => (result.content[0].text.startsWith('HTTP 2') ? result.content[0].text : resultJson(result));

/** Makes the same calls through `serve` and through the ejected server, and gives each one's results and requests. */
async function throughBoth({ cwd, folder, env, log, calls }) {
  const runs = [];
  for (const start of [(options) => serveStdio([], { cwd, ...options }), (options) => startEjected(folder, options)]) {
    const asked = [];
    const client = await start({ env, ...answering('accept', asked) });
    const results = [];
    for (const [name, args] of calls) results.push(dataOf(await client.callTool({ name, arguments: args })));
    runs.push({ asked, results, sent: log.splice(0) });
  }
  return runs;
}

test('Gitea goes from its definition to a native server', async () => {
  const gitea = await startGitea();
  onTestFinished(() => gitea.stop());
  const proxy = await recordHttp(gitea.url);
  const { cwd, run, edit, editYaml } = workspace({ 'gitea.json': await (await fetch(gitea.spec)).text() });
  await run(0, 'init', '--spec', 'gitea.json', '--name', 'gitea', '--target', proxy.url);

  const repository = { owner: 'path.owner', repo: 'path.repo' };
  const file = { ...repository, path: 'path.filepath' };
  const tools = {
    create_repo: {
      operation: 'createCurrentUserRepo',
      args: { name: 'body.name' },
      fixed: { 'body.auto_init': true },
      result: { select: 'full_name' },
    },
    write_file: {
      operation: 'repoCreateFile',
      args: { ...file, text: 'body.content', author: 'body.author.name', email: 'body.author.email' },
      result: { select: 'commit.author.name' },
    },
    read_file: {
      operation: 'repoGetContents',
      args: file,
      result: { decode: { content: 'base64' }, select: 'content' },
    },
    open_issue: { operation: 'issueCreateIssue', rest: 'keep', result: { select: 'number' } },
    list_issues: {
      operation: 'issueListIssues',
      args: repository,
      fixed: { 'query.limit': 1 },
      paginate: { by: 'page', into: 'query.page' },
      result: { select: 'sort([].title)' },
    },
    delete_repo: { operation: 'repoDelete', args: repository, confirm: 'Delete {owner}/{repo}?' },
  };
  editYaml('mappings/gitea.yaml', (mapping) => {
    mapping.set('include', []);
    mapping.set('defaults', { rest: 'drop', encode: { 'path.filepath': 'slashes', 'body.content': 'base64' } });
    mapping.set('tools', tools);
  });
  editYaml('rpc2mcp.yaml', (config) => config.setIn(['services', 'gitea', 'auth'], { bearer: '${GITEA_TOKEN}' }));
  await run(0, 'check');
  await run(0, 'lock');
  expect(await run(0, 'diff')).toMatchObject({ changes: [] });

  edit('gitea.json', (text) => {
    const spec = JSON.parse(text);
    spec.definitions.CreateIssueOption.required.push('body');
    return JSON.stringify(spec);
  });
  expect((await run(1, 'diff')).changes).toMatchObject([{ tool: 'open_issue', argument: 'body', breaking: true }]);
  await run(0, 'lock');

  const { folder, variables } = await ejectAndBuild([], { cwd });
  expect(variables).toEqual(['GITEA_TOKEN']);
  const at = { owner: gitea.user, repo: 'notes' };
  const calls = [
    ['create_repo', { name: 'notes' }],
    ['write_file', { ...at, path: 'docs/blåbær 1.md', text: 'søt', author: 'Grace', email: 'grace@example.com' }],
    ['read_file', { ...at, path: 'docs/blåbær 1.md' }],
    ['open_issue', { ...at, title: 'One', body: 'a', assignees: [gitea.user] }],
    ['open_issue', { ...at, title: 'Two', body: 'b' }],
    ['list_issues', at],
    ['delete_repo', at],
  ];
  const [served, ejected] = await throughBoth({
    cwd,
    folder,
    env: { GITEA_TOKEN: gitea.token },
    log: proxy.requests,
    calls,
  });
  expect(ejected.results).toEqual(['ada/notes', 'Grace', 'søt', 1, 2, ['One', 'Two'], 'HTTP 204 No Content']);
  expect(ejected.asked).toEqual(['Delete ada/notes?']);
  expect(ejected.sent).toHaveLength(9);
  expect({ ...ejected, sent: ejected.sent.map(comparable) }).toEqual({ ...served, sent: served.sent.map(comparable) });
});

test('etcd goes from its protos to a native server', async () => {
  const etcd = await startEtcd();
  onTestFinished(() => etcd.stop());
  const proxy = await recordGrpc(etcd.address);
  const { cwd, run, edit, editYaml } = workspace();
  cpSync(dirname(etcd.spec), join(cwd, 'proto'), { recursive: true });
  await run(0, 'init', '--spec', 'proto/rpc.proto', '--name', 'etcd', '--target', proxy.target);

  editYaml('mappings/etcd.yaml', (mapping) => {
    const text = { '**.key': 'base64', '**.value': 'base64' };
    mapping.set('defaults', {
      encode: { 'body.**.key': 'base64', 'body.**.value': 'base64' },
      result: { decode: text },
    });
    const select = (tool, expression) => mapping.setIn(['tools', tool, 'result'], { select: expression });
    select('kv_put', 'prev_kv.value');
    select('kv_range', 'kvs[].value');
    select('kv_txn', 'succeeded');
    select('kv_delete_range', 'deleted');
    mapping.setIn(['tools', 'kv_delete_range', 'confirm'], 'Delete {key}?');
    mapping.setIn(['tools', 'first_change'], {
      operation: 'etcdserverpb.Watch/Watch',
      args: { key: 'body.create_request.key' },
      fixed: { 'body.create_request.start_revision': 1 },
      rest: 'drop',
      stream: { where: 'events', max: 1 },
      result: { select: '[0].events[0].kv.value' },
    });
  });
  await run(0, 'check');
  await run(0, 'lock');
  expect(await run(0, 'diff')).toMatchObject({ changes: [] });

  edit('proto/rpc.proto', (text) => text.replace('bool count_only = 9;', 'bool count_only = 99;'));
  const { changes } = await run(1, 'diff');
  expect(changes).toContainEqual(expect.objectContaining({ tool: 'kv_range', breaking: true }));
  await run(0, 'lock');

  const { folder } = await ejectAndBuild([], { cwd });
  const swap = {
    compare: [{ key: 'colour', target: 'Value', result: 'Equal', value: 'blå' }],
    success: [{ request_put: { key: 'colour', value: 'grønn' } }],
  };
  const calls = [
    ['kv_put', { key: 'colour', value: 'blå' }],
    ['kv_txn', swap],
    ['kv_range', { key: 'colour', limit: '9223372036854775807' }],
    ['first_change', { key: 'colour' }],
    ['kv_delete_range', { key: 'colour' }],
  ];
  const [served, ejected] = await throughBoth({ cwd, folder, log: proxy.calls, calls });
  expect(ejected.results).toEqual([null, true, ['grønn'], 'blå', '1']);
  expect(ejected.sent).toHaveLength(5);
  expect(ejected).toEqual(served);
});
