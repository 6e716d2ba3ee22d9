import type { Socket } from 'node:net';
import type { buildConnector } from 'undici';
import { codeOf } from '../model/errors.js';

type WriteCallback = (error?: Error | null) => void;

const CONTINUE = /^HTTP\/1\.[01] 100/;
const CONTINUE_LENGTH = 'HTTP/1.1 100'.length;

const isHangUp = (error: Error | null | undefined): boolean => ['EPIPE', 'ECONNRESET'].includes(codeOf(error));

/**
 * Keeps two kinds of complete answer from being lost, for which neither Node nor undici has an option.
 *
 * - A server may refuse a large upload and hang up before it ends. Node would close the socket at the failed write,
 *   with the refusal unread. So that failure is dropped: reading finds the answer, or else the same hang-up.
 * - Some servers send `100 Continue` unasked. RFC 9110 has clients skip it, but undici fails. It does skip a 102.
 */
function keepAnswers(socket: Socket): Socket {
  const write = socket._write.bind(socket);
  const writeMany = socket._writev?.bind(socket);
  const push = socket.push.bind(socket);
  let awaitsAnswer = false;
  const afterWrite = (callback: WriteCallback): WriteCallback => {
    awaitsAnswer = true;
    return (error) => callback(isHangUp(error) ? null : error);
  };
  socket._write = (chunk, encoding, callback) => write(chunk, encoding, afterWrite(callback));
  if (writeMany) socket._writev = (chunks, callback) => writeMany(chunks, afterWrite(callback));
  socket.push = (chunk: Buffer | null) => {
    if (awaitsAnswer && chunk && CONTINUE.test(chunk.toString('latin1', 0, CONTINUE_LENGTH))) {
      chunk.write('2', CONTINUE_LENGTH - 1);
    }
    awaitsAnswer = false;
    return push(chunk);
  };
  return socket;
}

/** A connector whose sockets lose no complete answer. */
export function keepingAnswers(connect: buildConnector.connector): buildConnector.connector {
  return (options, callback) =>
    connect(options, (...[error, socket]) => (socket ? callback(null, keepAnswers(socket)) : callback(error, null)));
}
