// From nothing to good tools by `init` and `learn`, with no edit but credentials and read-only marks.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../../src/app/project.ts';
import { folderWith, runCli } from '../support/cli.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { startAria2 } from './aria2-server.mjs';
import { startGitea } from './gitea-server.mjs';
import { poster, startNomad, startVault } from './hashicorp-servers.mjs';

/** Stands before a server, and records every request to it. */
function recorderOf(url) {
  return startUpstream(async ({ method, url: path, headers: { host, ...headers }, bytes }) => {
    const reply = await fetch(url + path, {
      method,
      headers,
      body: bytes.length > 0 ? bytes : undefined,
      redirect: 'manual',
    });
    const kept = [...reply.headers].filter(
      ([name]) => !/^(?:content-(?:length|encoding)|transfer-encoding)$/.test(name),
    );
    const passed = kept.map(([name, value]) => [name, value.replaceAll(url, `http://${host}`)]);
    return { status: reply.status, headers: Object.fromEntries(passed), body: Buffer.from(await reply.arrayBuffer()) };
  });
}

const isGet = ({ method }) => method === 'GET';

/** Runs `init`, then `learn` twice. Every variable that `init` asks for gets `secret`. */
async function learned({ recorder, init, files, secret, tools = [], isRead = isGet, beforeLearning }) {
  const cwd = folderWith(files);
  const made = await runCli(['init', ...init], { cwd });
  expect(made.code, made.stderr).toBe(0);
  const texts = ['rpc2mcp.yaml', 'mappings/api.yaml'].map((name) => readFileSync(join(cwd, name), 'utf8'));
  const env = Object.fromEntries([...texts.join().matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, secret]));
  beforeLearning?.(cwd);
  recorder.requests.length = 0;
  const first = await runCli(['learn', ...tools, '--yes', '--write'], { cwd, env });
  expect([first.code, first.stderr]).toEqual([0, '']);
  const second = await runCli(['learn', ...tools, '--yes', '--write'], { cwd, env });
  expect(second.stdout).toContain('Nothing new to propose.');
  expect(second.stderr).toBe('');
  expect(recorder.requests.filter((request) => !isRead(request))).toEqual([]);

  const project = await Project.open({ config: join(cwd, 'rpc2mcp.yaml'), env });
  onTestFinished(() => project.close());
  await project.load();
  const endpoint = project.endpoint();
  const { catalog } = await endpoint.state();
  /** Calls the tool of an operation. `ids` are its required arguments, in order. */
  return async (operation, ids = [], more = {}) => {
    const tool = catalog.tools.find((each) => operation.test(each.operation.id));
    const required = tool.flattened.scope.bindings.filter((binding) => binding.required).map(({ name }) => name);
    const args = { ...Object.fromEntries(ids.map((id, at) => [required[at], id])), ...more };
    const { result } = await endpoint.callTool(tool.name, args, { overview: false });
    return result.isError ? { error: result.content[0].text } : JSON.parse(result.content[0].text);
  };
}

test('Vault gets its missing /v1 and loses its envelope', async () => {
  const vault = await startVault();
  await vault.post('/v1/sys/policies/acl/reader', { policy: '# Reads nothing.' });
  const recorder = await recorderOf(vault.url);
  const call = await learned({
    recorder,
    init: [
      ...['--spec', `${recorder.url}/v1/sys/internal/specs/openapi`, '--target', recorder.url],
      ...['--header', `X-Vault-Token: ${vault.token}`, '--name', 'api'],
    ],
    secret: vault.token,
    tools: ['policies_*', 'token_*', 'kv_*', 'mounts_*'],
  });
  expect((await call(/^GET \/sys\/policies\/acl\/?$/)).keys).toContain('reader');
  expect(await call(/^GET \/sys\/policies\/acl\/{name}$/, ['reader'])).toEqual({
    name: 'reader',
    policy: '# Reads nothing.',
  });
  expect((await call(/^GET \/sys\/policies\/acl\/{name}$/, ['nobody'])).error).toContain('404');
});

test('Nomad pages by a header that nothing declares', async () => {
  const nomad = await startNomad();
  const names = ['job1', 'job2', 'job3', 'job4', 'job5'];
  const TaskGroups = [{ Name: 'group', Tasks: [{ Name: 'task', Driver: 'exec', Config: { command: 'true' } }] }];
  for (const ID of names) await nomad.post('/v1/jobs', { Job: { ID, Name: ID, Type: 'batch', TaskGroups } });
  const recorder = await recorderOf(nomad.url);
  const commands = [
    `'${recorder.url}/v1/jobs?per_page=2'`,
    `${recorder.url}/v1/job/{id}`,
    `-X DELETE ${recorder.url}/v1/job/{id}`,
  ];
  const call = await learned({
    recorder,
    files: { 'calls.txt': commands.map((command) => `curl -g ${command}\n`).join('') },
    init: ['--curl', 'calls.txt', '--name', 'api'],
  });
  const before = recorder.requests.length;
  expect((await call(/^GET .*\/jobs$/, [], { per_page: 2 })).map(({ ID }) => ID)).toEqual(names);
  expect(recorder.requests.length - before).toBe(3);
  expect(await call(/^GET .*\/job\//, ['job2'])).toMatchObject({ ID: 'job2' });
  expect((await call(/^GET .*\/job\//, ['nothing'])).error).toContain('job not found');
});

test('Gitea pages by number, and its searches lose their envelope', async () => {
  const gitea = await startGitea();
  onTestFinished(() => gitea.stop());
  const post = poster(`${gitea.url}/api/v1`, { authorization: `Bearer ${gitea.token}` });
  await post('/user/repos', { name: 'notes' });
  for (let number = 1; number <= 35; number++) await post('/repos/ada/notes/issues', { title: `Issue ${number}` });
  const recorder = await recorderOf(gitea.url);
  const call = await learned({
    recorder,
    init: [
      ...['--spec', `${recorder.url}/swagger.v1.json`, '--target', recorder.url],
      ...['--header', `Authorization: Bearer ${gitea.token}`, '--name', 'api'],
    ],
    secret: gitea.token,
  });
  const issues = await call(/^GET \/repos\/{owner}\/{repo}\/issues$/, ['ada', 'notes']);
  expect(issues.map(({ number }) => number)).toEqual(Array.from({ length: 35 }, (_, at) => 35 - at));
  expect(await call(/^GET \/users\/search$/)).toMatchObject([{ login: 'ada' }]);
  const issue = /^GET \/repos\/{owner}\/{repo}\/issues\/{index}$/;
  expect(await call(issue, ['ada', 'notes', 7])).toMatchObject({ title: 'Issue 7' });
  expect((await call(issue, ['ada', 'notes', 99])).error).toContain('404');
});

test('aria2 gets a tool for each JSON-RPC method, loses its envelope, and pages by offset', async () => {
  const { url, secret, rpc } = await startAria2();
  const message = (method, ...params) => ({
    jsonrpc: '2.0',
    id: '1',
    method: `aria2.${method}`,
    params: [`token:${secret}`, ...params],
  });
  const gids = [...'abcde'].map((letter) => letter.repeat(16));
  for (const gid of gids) await rpc('aria2.addUri', [`${url}/${gid}`], { pause: 'true', gid });
  const recorder = await recorderOf(url);
  const samples = [
    ['getVersion'],
    ['tellWaiting', 0, 2],
    ['tellStatus', '2089b05ecca3d829'],
    ['remove', '2089b05ecca3d829'],
  ];
  const call = await learned({
    recorder,
    files: {
      'calls.txt': samples
        .map((sample) => `curl ${recorder.url}/jsonrpc -d '${JSON.stringify(message(...sample))}'\n`)
        .join(''),
    },
    init: ['--curl', 'calls.txt', '--name', 'api'],
    secret,
    isRead: ({ text }) => /^aria2\.(?:get|tell)/.test(JSON.parse(text).method),
    beforeLearning: (cwd) => {
      const file = join(cwd, 'mappings/api.yaml');
      const text = readFileSync(file, 'utf8');
      expect(text).not.toContain(secret);
      // The starter proposes the read-only marks, as comments.
      writeFileSync(
        file,
        text.replace(/^# groups:\n(?:#.*\n)+/m, (block) => block.replace(/^# /gm, '')),
      );
    },
  });
  expect(recorder.requests.length).toBeGreaterThan(0);
  expect((await call(/tellWaiting/, [], { arg2: 2 })).map(({ gid }) => gid)).toEqual(gids);
  expect(await call(/tellStatus/, [], { arg1: gids[0] })).toMatchObject({ gid: gids[0], status: 'paused' });
  expect((await call(/tellStatus/, [], { arg1: 'f'.repeat(16) })).error).toContain('is not found');
});
