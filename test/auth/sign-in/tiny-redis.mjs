import { once } from 'node:events';
import { createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** The first whole command in `text`, as its words, and what follows it. */
function firstCommand(text) {
  const [head, count] = /^\*(\d+)\r\n/.exec(text) ?? [];
  if (!head) return undefined;
  const words = [];
  let rest = text.slice(head.length);
  while (words.length < Number(count)) {
    const [mark, length] = /^\$(\d+)\r\n/.exec(rest) ?? [];
    const end = mark?.length + Number(length);
    if (!(rest.length >= end + 2)) return undefined;
    words.push(rest.slice(mark.length, end));
    rest = rest.slice(end + 2);
  }
  return { words, rest };
}

/** A Redis that knows only GET and SET. `values` holds base64 by key. Gives its URL. */
export async function startTinyRedis(values) {
  function answer([name, key, value]) {
    if (name === 'SET') values[key] = Buffer.from(value, 'latin1').toString('base64');
    if (name !== 'GET') return '+OK\r\n';
    const found = values[key] && Buffer.from(values[key], 'base64').toString('latin1');
    return found ? `$${found.length}\r\n${found}\r\n` : '$-1\r\n';
  }
  const server = createServer((socket) => {
    let unread = '';
    socket.on('error', () => {});
    socket.setEncoding('latin1').on('data', (chunk) => {
      unread += chunk;
      for (let command = firstCommand(unread); command; command = firstCommand(unread)) {
        unread = command.rest;
        socket.write(answer(command.words), 'latin1');
      }
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return `redis://127.0.0.1:${server.address().port}`;
}
