import { randomUUID } from "node:crypto";
import { parseArgs } from "node:util";
import {
  inputRequired,
  inputResponse,
  type McpRequestContext,
  McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { type PreparedTool, prepareTools } from "rpc2mcp/runtime";
import { serveHttp } from "./http.js";
import { services } from "./services.js";
import { serverInfo, toolOptions } from "./settings.js";
import { tools } from "./tools/index.js";

const prepared = prepareTools(tools, toolOptions);

function createServer({ authInfo, requestInfo }: McpRequestContext): McpServer {
  const headers = requestInfo && Object.fromEntries(requestInfo.headers);
  const server = new McpServer(serverInfo);
  for (const tool of prepared) {
    if (!tool.isOffered({ caller: authInfo?.extra, headers })) continue;
    server.registerTool(tool.name, tool.config, (args, request) => callTool(tool, args, request));
  }
  return server;
}

/** Questions that await an answer, each under a ticket that is good once, and only for its call. */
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
}

// On stdio, stdout carries the protocol, so everything else goes to stderr.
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
    console.error(
      "Listening on",
      await serveHttp(createServer, values.http, values["allow-host"] ?? []),
    );
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(2);
}
for (const service of services) {
  service.load().catch((error: Error) => {
    if (error.name !== "AbortError") console.error(error.message);
  });
}
