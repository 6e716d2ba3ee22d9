import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { folderWith } from '../support/cli.mjs';
import { freePort, program, startProgram } from './programs.mjs';

async function start(name, args, folder, isReady) {
  const env = { HOME: folder, CHECKPOINT_DISABLE: '1' };
  const { stop } = await startProgram(program(name, 'hashicorp'), args, { cwd: folder, env, isReady });
  onTestFinished(() => stop());
}

/** Sends JSON, and throws unless the service takes it. */
export const poster =
  (url, headers) =>
  async (path, body, method = 'POST') => {
    const init = { method, headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(body) };
    const response = await fetch(url + path, init);
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
  };

/** Vault's development server on loopback, in memory, for one test. */
export async function startVault() {
  const [address, token] = [`127.0.0.1:${await freePort()}`, randomUUID()];
  const url = `http://${address}`;
  const args = [
    'server',
    '-dev',
    '-dev-no-store-token',
    `-dev-listen-address=${address}`,
    `-dev-root-token-id=${token}`,
  ];
  const headers = { 'x-vault-token': token };
  await start('vault', args, folderWith(), async () => (await fetch(`${url}/v1/secret/config`, { headers })).ok);
  return { url, token, post: poster(url, headers) };
}

/** A Nomad server on loopback, for one test. It has no client, so it runs no job and probes no cloud. */
export async function startNomad() {
  const folder = folderWith();
  const [http, rpc, serf] = [await freePort(), await freePort(), await freePort()];
  const settings = {
    data_dir: join(folder, 'data'),
    bind_addr: '127.0.0.1',
    advertise: { http: '127.0.0.1', rpc: '127.0.0.1', serf: '127.0.0.1' },
    ports: { http, rpc, serf },
    disable_update_check: true,
    server: { enabled: true, bootstrap_expect: 1 },
    client: { enabled: false },
    consul: {
      address: `127.0.0.1:${await freePort()}`,
      auto_advertise: false,
      server_auto_join: false,
      client_auto_join: false,
    },
  };
  writeFileSync(join(folder, 'nomad.json'), JSON.stringify(settings));
  const url = `http://127.0.0.1:${http}`;
  await start('nomad', ['agent', '-config', 'nomad.json'], folder, async () => (await fetch(`${url}/v1/jobs`)).ok);
  return { url, post: poster(url) };
}
