import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, runCli, serveStdio, toolsOf } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { callEach, ejectAndBuild, PACKAGE, startEjected } from './ejected.mjs';
import { outline, withoutSelect } from './sample-arguments.mjs';

const text = { type: 'string' };
const post = (operationId, properties, more) => ({
  post: {
    operationId,
    requestBody: { content: { 'application/json': { schema: { type: 'object', properties } } } },
    responses: { 200: { description: 'ok' } },
    ...more,
  },
});
const specOf = (paths) => ({ openapi: '3.0.3', info: { title: 'T', version: '1' }, paths });
const SMALL = specOf({
  '/add': post('add', { name: text, password: text, region: text }),
  '/b': post('logIn', { user: text, pwd: text }),
});

const CODE = '*/ "); process.exit(3); (" \' ` ${process.exit(4)} \\ \u2028 \u202e </script>';

test('text of a definition stays text in code, identifiers and file names', async () => {
  const upstream = await startUpstream();
  const odd = Object.fromEntries([
    [CODE, text],
    ['__proto__', text],
    ['constructor', text],
    ['toString', { type: 'object', properties: { valueOf: text } }],
    ['choice', { type: 'string', enum: [CODE, 'b'], description: CODE, default: CODE }],
    ['shaped', { type: 'string', pattern: '^["/)\\].\\p{L}]+$', example: CODE }],
  ]);
  const spec = specOf({
    '/a`${x}"': post('../../escape', odd, { summary: CODE, description: `${CODE}\n${CODE}` }),
    ...Object.fromEntries(['delete', 'index', 'con', 'tools', 'a_1', 'a1', '9'].map((id) => [`/${id}`, post(id, {})])),
  });
  const mapping = {
    version: 1,
    tools: {
      Same: { operation: 'POST /9', fixed: { 'body.x': `\${PART:-a\`b} ${CODE.replace('${', '$${')}` } },
      same: { operation: 'POST /9' },
    },
  };
  const service = { spec: 'spec.json', mapping: 'map.json', target: upstream.url, prefix: '' };
  const cwd = folderWith({
    'spec.json': spec,
    'map.json': mapping,
    'rpc2mcp.yaml': { services: { '../z `': service } },
  });
  const { folder, files, read } = await ejectAndBuild([], { cwd });
  expect(readdirSync(cwd).sort()).toEqual(['map.json', 'out', 'rpc2mcp.yaml', 'spec.json']);
  expect(new Set(files.map((file) => file.toLowerCase())).size).toBe(files.length);
  for (const file of files.filter((each) => each.startsWith('src/'))) expect(read(file)).not.toMatch(/[\u2028\u202e]/);

  const clients = [await serveStdio([], { cwd }), await startEjected(folder)];
  const [served, ejected] = await Promise.all(clients.map(async (client) => await toolsOf(client)));
  const surface = ({ name, description, inputSchema }) => [name, description, outline(inputSchema)];
  expect(ejected.map(surface)).toEqual(served.map(withoutSelect).map(surface));
  const { name, inputSchema } = served.find((tool) => tool.name.includes('escape'));
  const all = Object.keys(inputSchema.properties).map((key) => [key, key === 'shaped' ? 'é/)' : CODE]);
  for (const call of [
    [name, Object.fromEntries(all)],
    [name, { x: '1' }],
    ['Same', {}],
  ]) {
    const [expected, own] = await callEach(clients, upstream.requests, ...call);
    expect(expected.sent, expected.content[0].text).toHaveLength(1);
    expect(own).toEqual(expected);
  }
});

test('secrets and references become reads of the environment', async () => {
  const upstream = await startUpstream(({ headers }) => ({
    json: { token: 'session-1234', echo: headers['x-api-key'] },
  }));
  const config = `
services:
  crm:
    spec: spec.json
    mapping: map.yaml
    target: \${CRM_URL}
    timeout: \${CRM_TIMEOUT:-9s}
    headers: { X-Api-Key: literal-header-key, X-Team: "team \${TEAM}" }
    auth:
      basic: { user: ada, password: "\${CRM_PASS:-literal-fallback}" }
      login: { operation: logIn, with: { body.user: ada, body.pwd: literal-login }, set: { header.X-Session: { from: reply.token } } }
`;
  const mapping = `
tools:
  add:
    operation: add
    args: { region: { to: body.region, default: "\${REGION}" } }
    fixed: { body.password: literal-field }
    result: { maxChars: "\${MAX:-900}" }
`;
  const cwd = folderWith({ 'rpc2mcp.yaml': config, 'spec.json': SMALL, 'map.yaml': mapping });
  const whileEjecting = { CRM_URL: `${upstream.url}/literal-path`, TEAM: 'literal-team', REGION: 'literal-region' };
  const { folder, files, read, variables, notes } = await ejectAndBuild([], { cwd, env: whileEjecting });
  for (const file of files) expect(read(file), file).not.toContain('literal-');
  expect(notes.join('\n')).toContain('Set CRM_X_API_KEY');
  expect(variables.toSorted()).toEqual([
    'CRM_PASS',
    'CRM_PASSWORD',
    'CRM_PWD',
    'CRM_URL',
    'CRM_X_API_KEY',
    'REGION',
    'TEAM',
  ]);

  const env = { ...Object.fromEntries(variables.map((name) => [name, `${name}-now`])), CRM_URL: upstream.url };
  const { content } = await (await startEjected(folder, { env })).callTool({ name: 'crm_add', arguments: {} });
  expect(JSON.parse(content[0].text)).toEqual({ token: '***', echo: '***' });
  expect(upstream.requests.map((request) => JSON.parse(request.text))).toEqual([
    { user: 'ada', pwd: 'CRM_PWD-now' },
    { region: 'REGION-now', password: 'CRM_PASSWORD-now' },
  ]);
  expect(upstream.requests[1].headers).toMatchObject({
    authorization: `Basic ${btoa('ada:CRM_PASS-now')}`,
    'x-team': 'team TEAM-now',
    'x-session': 'session-1234',
  });
});

test('a definition in several files is copied whole, from behind a link and with a file missing', async () => {
  const upstream = await startUpstream();
  const paths = {
    '/add': post('add', { name: { $ref: '../shared/name.json' } }),
    '/b': post('untyped', { name: { $ref: 'gone.json' } }),
  };
  const config = `\ufeffservices:\r\n  api: { spec: link/api/spec.json, allowRefs: link, target: "${upstream.url}" }\r\n`;
  const cwd = folderWith({
    'real/api/spec.json': specOf(paths),
    'real/shared/name.json': text,
    'rpc2mcp.yaml': config,
  });
  symlinkSync('real', join(cwd, 'link'));
  const { folder, tools } = await ejectAndBuild([], { cwd });
  expect(tools).toEqual(['api_add', 'api_untyped']);
  rmSync(join(cwd, 'real'), { recursive: true });
  await (await startEjected(folder)).callTool({ name: 'api_add', arguments: { name: 'a' } });
  expect(upstream.requests).toMatchObject([{ text: '{"name":"a"}' }]);
});

const eject = (cwd, ...args) =>
  runCli(['eject', '--spec', 'spec.json', '--out', 'out', ...args], { cwd, env: { LIMIT: 'x' } });

test('nothing is written where one file exists, until --force', async () => {
  const cwd = folderWith({ 'spec.json': SMALL, 'out/src/tools/add.ts': 'mine', 'out/notes.txt': 'mine' });
  const refused = await eject(cwd);
  expect(refused).toMatchObject({ code: 2, stdout: '' });
  expect(refused.stderr).toMatch(/add\.ts: already exists.*--force/);
  expect(readdirSync(join(cwd, 'out'), { recursive: true }).sort()).toEqual([
    'notes.txt',
    'src',
    'src/tools',
    'src/tools/add.ts',
  ]);

  expect(await eject(cwd, '--force')).toMatchObject({
    code: 0,
    stderr: '',
    stdout: expect.stringContaining('2 tools'),
  });
  const read = (file) => readFileSync(join(cwd, 'out', file), 'utf8');
  expect([read('notes.txt'), read('src/tools/add.ts')]).toEqual(['mine', expect.stringContaining('defineTool')]);
  const { dependencies, devDependencies } = JSON.parse(read('package.json'));
  const tested = { ...PACKAGE.dependencies, ...PACKAGE.devDependencies, rpc2mcp: PACKAGE.version };
  for (const [name, range] of Object.entries({ ...dependencies, ...devDependencies }))
    expect(range, name).toBe(tested[name].replace(/^\^?/, '^'));
});

test.each([
  [['log_on'], /no tool matches log_on.*Did you mean log_in/],
  [['--read-only'], /no tools to eject/],
  [['--mapping', 'map.yaml'], /map\.yaml:\d+: add reads the environment in args\.name/],
])('eject %j is refused with its cause, and writes nothing', async (args, message) => {
  const mapping = 'tools: { add: { operation: add, args: { name: { to: body.name, enum: ["${LIMIT}"] } } } }';
  const cwd = folderWith({ 'spec.json': SMALL, 'map.yaml': mapping });
  expect(await eject(cwd, ...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(existsSync(join(cwd, 'out'))).toBe(false);
});

test('each merged rule keeps the reference of the entry that won', async () => {
  const mapping = `
defaults:
  timeout: \${ALL_TIME:-1s}
  fixed: { body.region: "\${ALL_REGION}" }
  result: { redact: [phone], maxChars: 900 }
groups:
  - match: add
    timeout: \${GROUP_TIME:-2s}
    fixed: { body.name: { value: "\${GROUP_NAME}" } }
    result: { redact: "\${GROUP_KEY:-mail}", select: "\${GROUP_PART:-data}" }
tools:
  add: { operation: add, result: { redact: [card], select: item } }
`;
  const cwd = folderWith({ 'spec.json': SMALL, 'map.yaml': mapping });
  expect(await eject(cwd, '--mapping', 'map.yaml', 'add')).toMatchObject({ code: 0 });
  const read = (file) => readFileSync(join(cwd, 'out/src', file), 'utf8').replace(/\s+/g, ' ');
  const tool = read('tools/add.ts');
  expect(tool).toContain('timeout: env("GROUP_TIME", "2s")');
  expect(tool).toContain('name: env("GROUP_NAME")');
  expect(tool).toContain('region: env("ALL_REGION")');
  expect(tool).toContain('redact: [env("GROUP_KEY", "mail"), "card"]');
  expect(tool).toContain('select: "item"');
  expect(tool).not.toMatch(/phone|maxChars/);
  expect(read('services.ts')).toContain('result: { redact: ["phone"], maxChars: 900 }');
});

test("an argument's description loses only our words about its type", async () => {
  const said = 'One of a kind; see describe_tool. Also takes null. Base64, or text:PLAIN TEXT.';
  const name = { type: 'string', format: 'byte', nullable: true, description: said };
  const cwd = folderWith({ 'spec.json': specOf({ '/add': post('add', { name }) }) });
  expect(await eject(cwd)).toMatchObject({ code: 0 });
  expect(readFileSync(join(cwd, 'out/src/tools/add.ts'), 'utf8')).toMatch(new RegExp(`describe\\(\\s*"${said}"`));
});
