import { execFile } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { folderWith } from '../support/cli.mjs';
import { connectHttp, serveHttp } from '../support/http-server.mjs';
import { inQuery, string } from '../support/spec.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { EXPECTED_FAILURES } from './conformance/expected-failures.mjs';
import { packageFile, program } from './programs.mjs';

const bytes = (type, body) => () => ({ headers: { 'content-type': type }, body });
const queryOf = ({ url }) => new URLSearchParams(url.split('?')[1]);
const PARAMETERS = {
  record: [inQuery('id', string, { required: true })],
  greet: [inQuery('name')],
  compute: [inQuery('seconds', { type: 'number' }), inQuery('label')],
};

async function startFixtures() {
  const answers = {
    text: bytes('text/plain', 'This is a simple text response for testing.'),
    image: bytes('image/png', Buffer.from('89504e470d0a1a0a', 'hex')),
    audio: bytes('audio/wav', 'RIFF'),
    document: bytes('application/pdf', Buffer.from('255044462dff', 'hex')),
    failure: () => ({ status: 500, json: { error: 'This tool fails on purpose.' } }),
    record: (request) => ({ json: { id: queryOf(request).get('id') } }),
    greet: (request) => bytes('text/plain', `Hello, ${queryOf(request).get('name')}!`)(),
    compute: (request) => sleep(queryOf(request).get('seconds') * 1000, { json: { done: true } }, { ref: false }),
    slowFailure: () => sleep(1000, answers.failure()),
    async steps(_request, response) {
      response.setHeader('content-type', 'application/x-ndjson');
      for (const percent of [0, 50, 100]) {
        response.write(`${JSON.stringify({ percent })}\n`);
        // Closer together, the updates would be thinned.
        await sleep(400);
      }
      response.end();
    },
    // `prompts` is the mapping's last key.
    change(_request, _response, count) {
      appendFileSync(join(folder, 'mapping.yaml'), `  added_${count}: { description: A new prompt., text: Hello. }\n`);
      server.child.kill('SIGHUP');
      return { json: {} };
    },
  };
  const upstream = await startUpstream((request, ...rest) => answers[/\w+/.exec(request.url)[0]](request, ...rest));
  const paths = Object.keys(answers).map((name) => {
    const parameters = PARAMETERS[name] ?? [];
    const get = {
      operationId: name,
      summary: `The ${name} fixture.`,
      parameters,
      responses: { 200: { description: 'ok' } },
    };
    return [`/${name}`, { get }];
  });
  const folder = folderWith({
    'spec.json': { openapi: '3.0.3', info: { title: 'Fixtures', version: '1' }, paths: Object.fromEntries(paths) },
    'mapping.yaml': readFileSync(new URL('conformance/mapping.yaml', import.meta.url)),
    'rpc2mcp.yaml': {
      services: { fixtures: { spec: 'spec.json', mapping: 'mapping.yaml', target: upstream.url, prefix: '' } },
      // The suite expects a task of a call that takes one second.
      server: { taskAfter: '500ms' },
    },
  });
  const server = await serveHttp([], { cwd: folder });
  // The first call loads the HTTP client, which on a busy machine takes longer than some checks wait.
  await (await connectHttp(`${server.url}/mcp`)).callTool({ name: 'test_simple_text' });
  return `${server.url}/mcp`;
}

/** Runs a suite, and gives every check with its scenario. The suite's exit code says less than they do. */
async function runSuite(name, args) {
  const folder = folderWith();
  const command = [
    packageFile(`${name}/dist/index.js`),
    'server',
    '--url',
    await startFixtures(),
    '-o',
    folder,
    ...args,
  ];
  await new Promise((resolve) =>
    execFile(program('node', 'node22'), command, { cwd: folder, env: {}, maxBuffer: 2 ** 26 }, resolve),
  );
  return readdirSync(folder).flatMap((run) =>
    JSON.parse(readFileSync(join(folder, run, 'checks.json'))).map((check) => ({
      ...check,
      scenario: run.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ''),
    })),
  );
}

/** The extension's other scenarios need a task that asks for input, or a tool that runs only as a task. */
const TASK_SCENARIOS = [
  'tasks-lifecycle',
  'tasks-capability-negotiation',
  'tasks-wire-fields',
  'tasks-request-state-removal',
  'tasks-request-headers',
  'tasks-dispatch-and-envelope',
];

test.for([
  ['2025', '@modelcontextprotocol/conformance', [], 19],
  ['2025-11-25', 'conformance-2026', ['--spec-version', '2025-11-25'], 53],
  ['2026-07-28', 'conformance-2026', ['--spec-version', '2026-07-28'], 115],
  ...TASK_SCENARIOS.map((name) => [name, 'conformance-2026', ['--scenario', name], 1]),
])('%s, by %s: only the listed checks fail', async ([, suite, args, leastPassed]) => {
  const checks = await runSuite(suite, args.includes('--scenario') ? args : ['--suite', 'all', ...args]);
  const isFailure = ({ status }) => status === 'FAILURE' || status === 'WARNING';
  const entryOf = ({ scenario, id }) => [`${scenario}:${id}`, scenario].find((key) => key in EXPECTED_FAILURES);
  const failures = checks.filter(isFailure);
  const unexpected = failures.filter((check) => !entryOf(check));
  expect(unexpected.map(({ scenario, id, errorMessage }) => `${scenario}:${id}: ${errorMessage}`)).toEqual([]);
  const stale = checks.map(entryOf).filter((entry) => entry && !failures.map(entryOf).includes(entry));
  expect([...new Set(stale)], 'listed as failing, but passed').toEqual([]);
  expect(checks.filter(({ status }) => status === 'SUCCESS').length).toBeGreaterThanOrEqual(leastPassed);
});
