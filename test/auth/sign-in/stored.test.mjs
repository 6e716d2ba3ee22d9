// `rpc2mcp login` of release 0.2.0 (commit 11b8d0e) stored the sign-ins in the fixture. Never edit or regenerate it.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../../support/cli.mjs';
import { startUpstream } from '../../support/upstream.mjs';
import { crmConfig } from './setting.mjs';
import { startTinyRedis } from './tiny-redis.mjs';

const stored = JSON.parse(readFileSync(new URL('fixtures/release-0.2.0.json', import.meta.url), 'utf8'));

/** Calls a tool where the fixture's files lie, each with `changes`. Its token is fresh, so no provider is asked. */
async function callWith({ changes, server }) {
  const { url, requests } = await startUpstream(() => ({ json: {} }));
  const place = crmConfig(url, stored.signIn, { server });
  const folder = join(place.env.XDG_STATE_HOME, 'rpc2mcp');
  mkdirSync(folder, { recursive: true });
  // A sign-in that is not used is forgotten after 90 days.
  const expiresAt = Date.now() + 600_000;
  for (const [name, file] of Object.entries(server ? {} : stored.files))
    writeFileSync(join(folder, name), JSON.stringify({ ...file, expiresAt, ...changes }));
  const { stdout, stderr } = await runCli(['call', 'whoami'], place);
  return { output: stdout + stderr, sent: requests.map(({ headers }) => headers.authorization) };
}

test('a sign-in that release 0.2.0 stored in a file is used', async () => {
  expect((await callWith({})).sent).toEqual(['Bearer access-of-ada']);
});

test('a sign-in that release 0.2.0 sealed in Redis is used', async () => {
  const server = { store: await startTinyRedis({ ...stored.redis }), secret: stored.secret };
  expect((await callWith({ server })).sent).toEqual(['Bearer access-of-ada']);
});

test('a stored sign-in of another form is not sent or quoted, and the error says how to replace it', async () => {
  const { output, sent } = await callWith({ changes: { value: btoa('{"token":"access-of-ada"}') } });
  expect(sent).toEqual([]);
  expect(output).toMatch(/record in the store is damaged.*logout SERVICE, and sign in again/);
  expect(output).not.toContain('access-of-ada');
});
