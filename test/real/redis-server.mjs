import { freePort, program, startProgram } from './programs.mjs';

/** A Redis on loopback that keeps nothing on disk. Give the `port` of one that has stopped to bring it back. */
export async function startRedis({ port, password = 'p@ss/word-of-redis', args } = {}) {
  const chosen = port ?? (await freePort());
  const settings = [
    '--bind',
    '127.0.0.1',
    '--save',
    '',
    '--requirepass',
    password,
    ...(args?.(chosen) ?? ['--port', `${chosen}`]),
  ];
  const server = await startProgram(program('redis-server', 'redis'), settings, {
    isReady: (output) => output.includes('Ready to accept connections'),
  });
  return { ...server, port: chosen, password, url: `redis://:${encodeURIComponent(password)}@127.0.0.1:${chosen}` };
}
