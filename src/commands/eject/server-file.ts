import { type Code, sourceFile } from './code.js';
import { call, importFrom, objectIfAny, quote } from './syntax.js';

export interface ServerPlan {
  name: string;
  /** Some tool can wait for a job. */
  waits: boolean;
  vars: Code | undefined;
  /** What `vars` needs of the runtime. */
  helpers: Iterable<string>;
}

const HANDLERS = `/** Questions that await an answer, each under a ticket that is good once, and only for its call. */
const asked = new Map<string, string>();
const ANSWER_WITHIN_MS = 5 * 60_000;

function ask(question: string, call: string) {
  const ticket = randomUUID();
  asked.set(ticket, call);
  setTimeout(() => asked.delete(ticket), ANSWER_WITHIN_MS).unref();
  const confirm = inputRequired.elicit({
    message: question,
    requestedSchema: {
      type: "object",
      properties: { confirm: { type: "boolean", title: "Go ahead", default: true } },
    },
  });
  return inputRequired({ inputRequests: { confirm }, requestState: ticket });
}

/** The person's answer, if this request repeats a call that asked. */
function answerTo(call: string, { mcpReq }: ServerContext): boolean | undefined {
  const ticket = String(mcpReq.requestState());
  const response = inputResponse(mcpReq.inputResponses, "confirm");
  if (asked.get(ticket) !== call || response.kind !== "elicit") return undefined;
  asked.delete(ticket);
  return response.action === "accept" && (response.content?.confirm ?? true) === true;
}

async function callTool(tool: PreparedTool, args: unknown, request: ServerContext) {
  const { mcpReq, http } = request;
  const call = JSON.stringify([tool.name, args]);
  const confirmed = answerTo(call, request);
  if (confirmed === false) {
    const text = "The person declined this call, so nothing was sent.";
    return { content: [{ type: "text" as const, text }], isError: true };
  }
  const progressToken = mcpReq._meta?.progressToken;
  const { result, question } = await tool.call(args, {
    confirmed,
    signal: mcpReq.signal,
    caller: http?.authInfo?.extra,
    headers: http?.req && Object.fromEntries(http.req.headers),
    onProgress(update) {
      if (progressToken === undefined) return;
      const params = { progressToken, ...update };
      mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    },
  });
  return question === undefined ? { ...result } : ask(question, call);
}`;

const START = `// On stdio, stdout carries the protocol, so everything else goes to stderr.
try {
  const { values } = parseArgs({
    options: { http: { type: "string" }, "allow-host": { type: "string", multiple: true } },
  });
  if (values.http === undefined) {
    serveStdio(createServer);
    process.stdin.on("close", () => {
      for (const service of services) void service.close();
    });
  } else {
    console.error("Listening on", await serveHttp(createServer, values.http, values["allow-host"] ?? []));
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(2);
}
for (const service of services) {
  service.load().catch((error: Error) => {
    if (error.name !== "AbortError") console.error(error.message);
  });
}`;

export function serverFile({ name, waits, vars, helpers }: ServerPlan): string {
  const options = objectIfAny([
    ['waitForJob', waits ? 'true' : undefined],
    ['vars', vars],
  ]);
  return sourceFile(
    [
      ...importFrom('node:crypto', ['randomUUID']),
      ...importFrom('node:util', ['parseArgs']),
      ...importFrom('@modelcontextprotocol/server', [
        'McpServer',
        'inputRequired',
        'inputResponse',
        'type ServerContext',
      ]),
      ...importFrom('@modelcontextprotocol/server/stdio', ['serveStdio']),
      ...importFrom('rpc2mcp/runtime', ['prepareTools', 'type PreparedTool', ...helpers]),
      ...importFrom('./http.js', ['serveHttp']),
      ...importFrom('./services.js', ['services']),
      ...importFrom('./tools/index.js', ['tools']),
    ],
    [['const prepared = ', call('prepareTools', 'tools', ...(options ? [options] : [])), ';']],
    [
      'function createServer(): McpServer {',
      `  const server = new McpServer({ name: ${quote(name)}, version: "0.1.0" });`,
      '  for (const tool of prepared) {',
      '    server.registerTool(tool.name, tool.config, (args, request) => callTool(tool, args, request));',
      '  }',
      '  return server;',
      '}',
    ],
    [HANDLERS],
    [START],
  );
}
