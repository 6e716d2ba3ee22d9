// r-nacos, a server that speaks Nacos's protocols to Nacos's own Java client. Maven Central has no Nacos server since 0.8.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, program, startProgram } from '../programs.mjs';
import { requireLoopbackOnly } from './programs.mjs';

/** The Java client finds the gRPC port 1000 above this one, and the network of these tests has no other user. */
const PORT = 8848;

/** With authentication. After `stop` and `start` it has its configurations and no instances, as Nacos does. */
export async function startNacos(folder, { username, password }) {
  requireLoopbackOnly();
  const cwd = mkdtempSync(join(folder, 'nacos-'));
  const env = {
    RUST_LOG: 'warn',
    RNACOS_HTTP_PORT: PORT,
    RNACOS_HTTP_CONSOLE_PORT: await freePort(),
    RNACOS_HTTP_WORKERS: 1,
    RNACOS_CONFIG_DB_DIR: cwd,
    RNACOS_ENABLE_METRICS: false,
    RNACOS_ENABLE_OPEN_API_AUTH: true,
    RNACOS_INIT_ADMIN_USERNAME: username,
    RNACOS_INIT_ADMIN_PASSWORD: password,
  };
  const address = `127.0.0.1:${PORT}`;
  const body = new URLSearchParams({ username, password });
  const isReady = async () => (await fetch(`http://${address}/nacos/v1/auth/login`, { method: 'POST', body })).ok;
  let server;
  const start = async () => {
    server = await startProgram(program('rnacos', 'nacos'), [], { cwd, env, isReady });
  };
  await start();
  return { address, start, stop: () => server.stop() };
}
