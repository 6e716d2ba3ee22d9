import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const CACHE = fileURLToPath(new URL('../../.cache', import.meta.url));

/** A file of a package that is installed for these tests. */
export const packageFile = (path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));

/** A program that scripts/install-real.sh put into an environment under .cache. */
export function program(name, environment = 'servers') {
  const path = join(CACHE, environment, 'bin', name);
  if (!existsSync(path)) throw new Error(`${path} is missing: run scripts/install-real.sh`);
  return path;
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts a program and polls `isReady` until it holds. Gives the means to stop it. */
export async function startProgram(command, args, { isReady, ...options }) {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      output = (output + chunk).slice(-8000);
    });
  }
  const stop = async (signal = 'SIGKILL') => {
    child.kill(signal);
    await closed;
  };
  for (const deadline = Date.now() + 120_000; child.exitCode === null && Date.now() < deadline; await sleep(200)) {
    if (
      await Promise.resolve(output)
        .then(isReady)
        .catch(() => false)
    )
      return { child, stop, output: () => output };
  }
  await stop();
  throw new Error(`${command} did not start:\n${output}`);
}
