import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { messageOf, Rpc2McpError } from '../../model/errors.js';
import { CALLBACK_PATH, type CallbackPage } from '../../model/sign-in.js';
import { stalePage } from './page.js';

type Answer = (query: URLSearchParams) => Promise<CallbackPage>;

interface Listener {
  server: Server;
  listening: Promise<unknown>;
  /** By the `state` of a link. */
  answers: Map<string, Answer>;
}

/** By the port that was asked for. A port belongs to the whole process, so its services share these. */
const listeners = new Map<number, Listener>();

function listen(port: number): Listener {
  const answers = new Map<string, Answer>();
  const server = createServer(async ({ method, url = '' }, response) => {
    const target = URL.parse(url, 'http://127.0.0.1');
    response.setHeader('connection', 'close');
    if (method !== 'GET' || target?.pathname !== CALLBACK_PATH) return void response.writeHead(404).end();
    const answer = answers.get(target.searchParams.get('state') ?? '');
    const { status, headers, html } = (await answer?.(target.searchParams).catch(() => undefined)) ?? stalePage();
    response.writeHead(status, headers).end(html);
  });
  // A browser opens connections that it never uses, and they must not hold the process.
  server.on('connection', (socket) => socket.unref());
  return { server, answers, listening: once(server.listen(port, '127.0.0.1').unref(), 'listening') };
}

/** Takes the callback of one link on 127.0.0.1, as RFC 8252 has it for a program on the person's own machine. */
export async function receiveCallback(
  port: number,
  state: string,
  answer: Answer,
): Promise<{ redirectUri: string; stop(): void }> {
  const listener = listeners.get(port) ?? listen(port);
  const { server, answers } = listener;
  listeners.set(port, listener);
  answers.set(state, answer);
  const stop = (): void => {
    if (!answers.delete(state) || answers.size > 0) return;
    listeners.delete(port);
    server.close();
  };
  await listener.listening.catch((error: unknown) => {
    stop();
    throw new Rpc2McpError(`the sign-in has no port for its callback (${messageOf(error)})`, {
      remedy: 'Finish the sign-in that holds the port, or change auth.signIn.callbackPort.',
    });
  });
  const bound = server.address();
  return { redirectUri: `http://127.0.0.1:${typeof bound === 'object' ? bound?.port : port}${CALLBACK_PATH}`, stop };
}
