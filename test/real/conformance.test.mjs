import { execFile } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { folderWith } from '../support/cli.mjs';
import { serveHttp } from '../support/http-server.mjs';
import { startUpstream } from '../support/upstream.mjs';
import { EXPECTED_FAILURES } from './conformance/expected-failures.mjs';
import { packageFile, program } from './programs.mjs';

const bytes = (type, body) => () => ({ headers: { 'content-type': type }, body });

async function startFixtures() {
  const answers = {
    text: bytes('text/plain', 'This is a simple text response for testing.'),
    image: bytes('image/png', Buffer.from('89504e470d0a1a0a', 'hex')),
    audio: bytes('audio/wav', 'RIFF'),
    document: bytes('application/pdf', Buffer.from('255044462dff', 'hex')),
    failure: () => ({ status: 500, json: { error: 'This tool fails on purpose.' } }),
    record: ({ url }) => ({ json: { id: new URL(url, upstream.url).searchParams.get('id') } }),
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
  const id = { name: 'id', in: 'query', required: true, schema: { type: 'string' } };
  const paths = Object.keys(answers).map((name) => {
    const parameters = name === 'record' ? [id] : [];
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
  });
  const server = await serveHttp(['--spec', 'spec.json', '--mapping', 'mapping.yaml', '--target', upstream.url], {
    cwd: folder,
  });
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

test.for([
  ['2025', '@modelcontextprotocol/conformance', [], 19],
  ['2025-11-25', 'conformance-2026', ['--spec-version', '2025-11-25'], 53],
  ['2026-07-28', 'conformance-2026', ['--spec-version', '2026-07-28'], 115],
])('revision %s, by %s: only the listed checks fail', async ([, suite, args, leastPassed]) => {
  const checks = await runSuite(suite, ['--suite', 'all', ...args]);
  const isFailure = ({ status }) => status === 'FAILURE' || status === 'WARNING';
  const entryOf = ({ scenario, id }) => [`${scenario}:${id}`, scenario].find((key) => key in EXPECTED_FAILURES);
  const failures = checks.filter(isFailure);
  const unexpected = failures.filter((check) => !entryOf(check));
  expect(unexpected.map(({ scenario, id, errorMessage }) => `${scenario}:${id}: ${errorMessage}`)).toEqual([]);
  const stale = checks.map(entryOf).filter((entry) => entry && !failures.map(entryOf).includes(entry));
  expect([...new Set(stale)], 'listed as failing, but passed').toEqual([]);
  expect(checks.filter(({ status }) => status === 'SUCCESS').length).toBeGreaterThanOrEqual(leastPassed);
});
