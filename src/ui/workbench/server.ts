import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { pageHtml } from '../../commands/report/page.js';
import { messageOf, Rpc2McpError, SetupError, UnknownNameError } from '../../model/errors.js';
import { tryParseExact } from '../../model/json.js';
import type { Secrets } from '../../privacy/secrets.js';
import type { Bench } from './bench.js';
import { Edits } from './edits.js';
import { Lessons } from './lessons.js';
import type { Edit, Trial } from './messages.js';
import { Trials } from './trials.js';

const ADDRESS = '127.0.0.1';
/** Any port, since a tunnel may lead here from another one. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const MAX_BODY_BYTES = 16 * 1024 * 1024;

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "frame-ancestors 'none'",
  // The page's address holds the token.
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

export interface WorkbenchOptions {
  /** 0 takes a free one. */
  port: number;
  toolset: string | undefined;
  secrets: Secrets;
}

export interface Workbench {
  /** With the token. */
  url: string;
  close(): Promise<void>;
}

class HttpRefusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const digest = (token: string): Buffer => createHash('sha256').update(token).digest();

/**
 * The workbench holds real credentials. Host stops a site whose name is made to resolve to this machine, Origin stops
 * other pages, and the token stops other programs and users.
 */
function admit({ headers }: IncomingMessage, url: URL, token: string): void {
  const { host = '', origin, authorization } = headers;
  if (!LOOPBACK_HOST.test(host)) throw new HttpRefusal(403, `The workbench answers only as ${ADDRESS} or localhost.`);
  if (origin !== undefined && origin !== `http://${host}`)
    throw new HttpRefusal(403, 'The workbench answers only its own page.');
  const given = url.pathname === '/' ? url.searchParams.get('token') : authorization?.replace(/^Bearer /, '');
  if (!timingSafeEqual(digest(given ?? ''), digest(token)))
    throw new HttpRefusal(401, 'Open the whole address that `rpc2mcp workbench` printed. Each start has a new token.');
}

const TRIAL: z.ZodType<Trial> = z.object({ tool: z.string(), args: z.string(), ticket: z.string().optional() });
const EDIT: z.ZodType<Edit> = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('view'), tool: z.string(), view: z.string() }),
  z.object({ kind: z.literal('proposal'), tool: z.string(), id: z.string() }),
  z.object({
    kind: z.literal('fix'),
    tool: z.string(),
    rule: z.string(),
    argument: z.string().optional(),
    words: z.record(z.string(), z.string()),
  }),
]);

async function readBody<Body>(request: IncomingMessage, form: z.ZodType<Body>): Promise<Body> {
  const bytes = Number(request.headers['content-length'] ?? Number.NaN);
  if (Number.isNaN(bytes)) throw new HttpRefusal(411, 'Send a Content-Length.');
  if (bytes > MAX_BODY_BYTES) throw new HttpRefusal(413, `The arguments may take ${MAX_BODY_BYTES / 2 ** 20} MiB.`);
  const { data, error } = form.safeParse(tryParseExact(await text(request)));
  if (error) throw new HttpRefusal(400, z.prettifyError(error));
  return data;
}

function statusOf(error: unknown): number {
  if (error instanceof HttpRefusal) return error.status;
  if (error instanceof UnknownNameError) return 404;
  return error instanceof Rpc2McpError ? 400 : 500;
}

/** Serves a bench's page and its API on loopback. */
export async function serveBench(bench: Bench, { port, toolset, secrets }: WorkbenchOptions): Promise<Workbench> {
  const token = randomBytes(24).toString('base64url');
  const page = pageHtml('workbench');
  const trials = new Trials(bench, toolset, secrets);
  const lessons = new Lessons(bench, toolset, secrets);
  const edits = new Edits(bench, lessons, toolset);

  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const begin = (type: string): ServerResponse =>
      response.headersSent
        ? response
        : response.writeHead(200, { ...HEADERS, 'content-type': `${type}; charset=utf-8` });
    const json = (value: unknown): void => void begin('application/json').end(JSON.stringify(value));
    const stream = async (run: (trial: Trial, left: AbortSignal, emit: (event: object) => void) => Promise<void>) => {
      const left = new AbortController();
      response.on('close', () => response.writableEnded || left.abort());
      await run(await readBody(request, TRIAL), left.signal, (event) => {
        if (!response.writableEnded) begin('application/x-ndjson').write(`${JSON.stringify(event)}\n`);
      });
      response.end();
    };
    const url = new URL(request.url ?? '/', `http://${ADDRESS}`);
    admit(request, url, token);
    switch (`${request.method} ${url.pathname}`) {
      case 'GET /':
        return void begin('text/html').end(page);
      case 'GET /api/status':
        return json(bench.status);
      case 'GET /api/index':
        return json(bench.index);
      case 'GET /api/tool':
        return json(await bench.tool(url.searchParams.get('name') ?? ''));
      case 'POST /api/reload':
        await bench.load();
        return json(bench.status);
      case 'POST /api/preview':
        return json(await trials.preview(await readBody(request, TRIAL)));
      case 'POST /api/cancel':
        trials.cancel(url.searchParams.get('call') ?? '');
        return json({});
      case 'POST /api/call':
        return stream((trial, left, emit) => trials.call(trial, left, emit));
      case 'POST /api/learn':
        return stream((trial, left, emit) => lessons.learn(trial, left, emit));
      case 'POST /api/draft':
        return json(await edits.draft(await readBody(request, EDIT)));
      case 'POST /api/apply':
        await edits.apply(url.searchParams.get('ticket') ?? '');
        return json({});
      default:
        throw new HttpRefusal(404, 'There is no such page.');
    }
  };

  const server = createServer((request, response) =>
    answer(request, response).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      response.writeHead(statusOf(error), { ...HEADERS, 'content-type': 'text/plain; charset=utf-8' });
      response.end(secrets.mask(messageOf(error)));
    }),
  );
  try {
    await once(server.listen(port, ADDRESS), 'listening');
  } catch (error) {
    throw new SetupError(`cannot listen on ${ADDRESS}:${port} (${messageOf(error)})`, {
      place: '--port',
      remedy: 'Give another port, or none for a free one.',
    });
  }
  const address = server.address();
  return {
    url: `http://${ADDRESS}:${typeof address === 'object' ? address?.port : port}/?token=${token}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
