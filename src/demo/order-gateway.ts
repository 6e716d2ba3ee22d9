import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { getOwn, type Json, tryParseExact } from '../model/json.js';
import { BusinessError, type Method, method, orderCentre } from './order-centre.js';

const LOGIN = '/AuthFacade/login';
/** A token runs out by use, not by time, so that even a short visit has to log in again. */
const REQUESTS_PER_TOKEN = 8;

export interface SeenRequest {
  path: string;
  request: Json;
  reply: Json;
}

export interface OrderGateway {
  target: string;
  close(): void;
}

/** The order centre on loopback, as a Java gateway offers it: behind a login, and with every outcome in HTTP 200. */
export async function startOrderGateway(
  password: string,
  onExchange: (exchange: SeenRequest) => void,
): Promise<OrderGateway> {
  const usesLeft = new Map<unknown, number>();
  const methods: Record<string, Method> = {
    ...orderCentre(),
    [LOGIN]: method(z.tuple([z.string(), z.string()]), ([, given]) => {
      if (given !== password) throw new BusinessError('LOGIN_FAILED', 'wrong account or password');
      const token = randomUUID();
      usesLeft.set(token, REQUESTS_PER_TOKEN);
      return { token };
    }),
  };

  function spendToken(token: unknown): void {
    const left = usesLeft.get(token);
    if (!left) throw new BusinessError('NOT_LOGGED_IN', 'please log in');
    usesLeft.set(token, left - 1);
  }

  function invoke({ url = '', headers }: IncomingMessage, parameters: Json): Json {
    try {
      if (url !== LOGIN) spendToken(headers['x-auth-token']);
      const run = getOwn(methods, url);
      if (!run) throw new BusinessError('NO_SUCH_METHOD', url);
      return { success: true, errorCode: null, errorMsg: null, data: run(parameters) };
    } catch (error) {
      if (!(error instanceof BusinessError)) throw error;
      return { success: false, errorCode: error.code, errorMsg: error.message, data: null };
    }
  }

  const server = createServer(async (incoming, response) => {
    const request = tryParseExact(await text(incoming).catch(() => '')) ?? null;
    const reply = invoke(incoming, request);
    onExchange({ path: incoming.url ?? '', request, reply });
    response.writeHead(200, { 'content-type': 'application/json;charset=UTF-8' }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = z.object({ port: z.int() }).parse(server.address());
  return { target: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}
