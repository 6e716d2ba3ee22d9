// As much of a ZooKeeper server as a reader needs. test/real runs the same cases against the real one.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { dirname } from 'node:path/posix';
import { onTestFinished } from 'vitest';

const OPERATIONS = { 3: 'exists', 4: 'data', 12: 'children', 100: 'auth' };
const [NO_NODE, NO_PERMISSION] = [-101, -102];

function int(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}
const sized = (...parts) => Buffer.concat([int(Buffer.concat(parts).length), ...parts]);
const text = (value) => sized(Buffer.from(value));
const packet = (id, error, ...fields) => sized(int(id), Buffer.alloc(8), int(error), ...fields);

/** With `login`, only a session that gave that `USER:PASSWORD` may read. */
export async function startZooKeeper({ login } = {}) {
  const nodes = new Map([['/', '']]);
  const sessions = new Set();

  function notify(kind, path) {
    for (const { socket, watches } of sessions) {
      if (watches.delete(`${kind} ${path}`)) socket.write(packet(-1, 0, int(3), int(3), text(path)));
    }
  }

  function answer(session, request) {
    const [id, operation] = [request.readInt32BE(0), OPERATIONS[request.readInt32BE(4)]];
    if (operation === 'auth') session.mayRead ||= request.toString().endsWith(login);
    if (operation === undefined || operation === 'auth') return packet(id, 0);
    const path = request.toString('utf8', 12, request.length - 1);
    if (request.at(-1) && (nodes.has(path) || operation === 'exists'))
      session.watches.add(`${operation === 'children' ? 'children' : 'data'} ${path}`);
    if (!nodes.has(path)) return packet(id, NO_NODE);
    if (!session.mayRead) return packet(id, NO_PERMISSION);
    if (operation !== 'children') return packet(id, 0, text(nodes.get(path)));
    const names = [...nodes.keys()].filter((other) => other !== path && dirname(other) === path);
    return packet(id, 0, int(names.length), ...names.map((name) => text(name.split('/').at(-1))));
  }

  const server = createServer((socket) => {
    const session = { socket, watches: new Set(), mayRead: login === undefined };
    let pending = Buffer.alloc(0);
    socket.on('error', () => {}).on('close', () => sessions.delete(session));
    socket.on('data', (chunk) => {
      pending = Buffer.concat([pending, chunk]);
      while (pending.length >= 4 && pending.length >= 4 + pending.readInt32BE(0)) {
        const request = pending.subarray(4, 4 + pending.readInt32BE(0));
        pending = pending.subarray(4 + request.length);
        socket.write(
          sessions.has(session) ? answer(session, request) : sized(int(0), int(30_000), Buffer.alloc(8), text('')),
        );
        sessions.add(session);
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();

  function set(path, content = '') {
    if (!nodes.has(dirname(path))) set(dirname(path));
    const isNew = !nodes.has(path);
    nodes.set(path, content);
    notify('data', path);
    if (isNew) notify('children', dirname(path));
  }
  function remove(path) {
    nodes.delete(path);
    notify('data', path);
    notify('children', dirname(path));
  }
  function stop() {
    for (const { socket } of sessions) socket.destroy();
    return new Promise((resolve) => server.close(resolve));
  }
  /** It comes back without its nodes. */
  async function start() {
    for (const path of nodes.keys()) if (path !== '/') nodes.delete(path);
    await once(server.listen(port, '127.0.0.1'), 'listening');
  }
  onTestFinished(stop);
  return { address: `127.0.0.1:${port}`, set, remove, stop, start };
}
