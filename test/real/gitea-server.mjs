import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort, program, startProgram } from './programs.mjs';

const USER = 'ada';
const NOBODY = 65534;

const settings = (port) => `
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
`;

/** An offline Gitea on loopback with one administrator, until `stop` is called. `token` has every scope. */
export async function startGitea() {
  const folder = mkdtempSync(join(tmpdir(), 'rpc2mcp-gitea-'));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(folder, 'app.ini');
  // Gitea refuses to run as root, and the user that runs it instead may be unable to enter the checkout.
  const gitea = join(folder, 'gitea');
  const account = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  copyFileSync(program('gitea'), gitea);
  writeFileSync(config, settings(port));
  if (account.uid) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);

  const options = { ...account, cwd: folder, env: { PATH: process.env.PATH, HOME: folder } };
  const place = ['--work-path', folder, '--config', config];
  const admin = async (...words) => (await promisify(execFile)(gitea, ['admin', ...words, ...place], options)).stdout;
  let server;
  const stop = async () => {
    await server?.stop();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  try {
    server = await startProgram(gitea, ['web', ...place], {
      ...options,
      isReady: async () => (await fetch(`${url}/api/healthz`)).ok,
    });
    const identity = ['--username', USER, '--email', `${USER}@example.com`, '--password', randomUUID()];
    await admin('user', 'create', '--admin', '--must-change-password=false', ...identity);
    const token = await admin('user', 'generate-access-token', '--username', USER, '--scopes', 'all', '--raw');
    return { url, user: USER, token: token.trim().split('\n').at(-1), spec: `${url}/swagger.v1.json`, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
