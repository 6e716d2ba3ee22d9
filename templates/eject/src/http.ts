import { createHash, randomUUID, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import {
  createMcpHandler,
  hostHeaderValidationResponse,
  isLegacyRequest,
  localhostAllowedHostnames,
  type McpRequestContext,
  type McpServer,
  originValidationResponse,
  WebStandardStreamableHTTPServerTransport as SessionTransport,
} from "@modelcontextprotocol/server";

/** Clients often leave without ending their session, so beyond this many the least recently used is closed. */
const MAX_SESSIONS = 1000;

const digest = (text: string) => createHash("sha256").update(text).digest();

function refusal(status: number, message: string, headers: Record<string, string> = {}): Response {
  return Response.json(
    { jsonrpc: "2.0", id: null, error: { code: -32000, message } },
    { status, headers },
  );
}

/** Host and Origin keep web pages out. The token, where there is one, keeps everyone else out. */
function guard(request: Request, names: string[], token: string | undefined): Response | undefined {
  const foreign =
    hostHeaderValidationResponse(request, names) ?? originValidationResponse(request, names);
  if (foreign) return foreign;
  const given = request.headers.get("authorization")?.replace(/^Bearer /i, "") ?? "";
  if (token && !timingSafeEqual(digest(given), digest(token))) {
    return refusal(401, "Send MCP_SERVER_TOKEN as a bearer token.", {
      "www-authenticate": "Bearer",
    });
  }
  return new URL(request.url).pathname === "/mcp"
    ? undefined
    : refusal(404, "MCP is served at /mcp.");
}

type ServerFactory = (context: McpRequestContext) => McpServer;

/** Clients from before 2026 need a session, to cancel a call or answer a question. */
function sessionHandler(createMcpServer: ServerFactory) {
  const sessions = new Map<string, SessionTransport>();
  return async (request: Request): Promise<Response> => {
    const id = request.headers.get("mcp-session-id");
    if (id !== null) {
      const known = sessions.get(id);
      if (!known) return refusal(404, "This session has ended. Initialize again.");
      sessions.delete(id);
      sessions.set(id, known);
      return known.handleRequest(request);
    }
    const transport: SessionTransport = new SessionTransport({
      sessionIdGenerator: randomUUID,
      onsessionclosed: (ended) => void sessions.delete(ended),
      async onsessioninitialized(started) {
        const [oldest] = sessions.set(started, transport);
        if (!oldest || sessions.size <= MAX_SESSIONS) return;
        sessions.delete(oldest[0]);
        await oldest[1].close();
      },
    });
    await createMcpServer({ era: "legacy", requestInfo: request }).connect(transport);
    return transport.handleRequest(request);
  };
}

function toRequest(incoming: IncomingMessage, outgoing: ServerResponse): Request {
  const hangUp = new AbortController();
  outgoing.on("close", () => outgoing.writableEnded || hangUp.abort());
  return new Request(new URL(incoming.url ?? "/", "http://localhost"), {
    method: incoming.method,
    headers: Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]),
    body: incoming.method === "POST" ? incoming : undefined,
    duplex: "half",
    signal: hangUp.signal,
  });
}

/** Serves Streamable HTTP at a port, or at HOST:PORT, and gives its URL. */
export async function serveHttp(
  createMcpServer: ServerFactory,
  address: string,
  allowedHosts: string[],
) {
  const [, host = "127.0.0.1", port] = /^(?:(.+):)?(\d+)$/.exec(address) ?? [];
  if (port === undefined) throw new Error("--http takes PORT or HOST:PORT, such as --http 8080.");
  const token = process.env.MCP_SERVER_TOKEN;
  if (!token && !localhostAllowedHostnames().includes(host)) {
    throw new Error(
      "To listen beyond loopback, set MCP_SERVER_TOKEN to a token that clients must send.",
    );
  }
  const names = [...localhostAllowedHostnames(), host, ...allowedHosts];
  const modern = createMcpHandler(createMcpServer, { legacy: "reject" });
  const legacy = sessionHandler(createMcpServer);

  async function answer(incoming: IncomingMessage, outgoing: ServerResponse) {
    const request = toRequest(incoming, outgoing);
    // Keeps the request from being garbage-collected, after which its signal would miss a hang-up.
    outgoing.on("close", () => request);
    const response =
      guard(request, names, token) ??
      (await ((await isLegacyRequest(request)) ? legacy(request) : modern.fetch(request)));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    await pipeline(response.body ? Readable.fromWeb(response.body) : [], outgoing);
  }

  const server = createServer((incoming, outgoing) =>
    answer(incoming, outgoing).catch(() => outgoing.destroy()),
  );
  await once(server.listen(Number(port), host.replace(/^\[|\]$/g, "")), "listening");
  const bound = server.address();
  return `http://${host}:${typeof bound === "object" ? bound?.port : port}/mcp`;
}
