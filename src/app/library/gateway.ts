import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { InlineService } from '../../config/inline-service.js';
import type { Adapter } from '../../model/adapter.js';
import type { JsonObject } from '../../model/json.js';
import type { Change, Finding, TestResult } from '../../model/outcomes.js';
import type { WirePreview } from '../../model/service.js';
import type { PublishedTool } from '../../tools/tool.js';
import type { ProgressUpdate, ToolDefinition, ToolResult } from './tool.js';

export type { Change, Finding, InlineService, TestResult };

export interface LogEntry {
  level: 'info' | 'warn' | 'error';
  message: string;
  fields: JsonObject;
}

export interface LoadOptions {
  /** Default: `rpc2mcp.yaml`, unless `service` is given. */
  config?: string;
  service?: InlineService;
  /** Served beside the converted tools. One of the same name replaces the converted tool. */
  tools?: readonly ToolDefinition[];
  /** Asked before the built-in adapters. */
  adapters?: readonly Adapter[];
  toolset?: string;
  /** As `--account`: the entry of `accounts` for calls without a `caller`. Such a gateway does not serve HTTP. */
  account?: string;
  readOnly?: boolean;
  discovery?: 'auto' | 'list' | 'search' | 'code';
  profile?: 'portable' | 'openai-strict' | 'gemini';
  /** What `${NAME}` reads. Default: `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** False leaves an unset `${NAME}` as it is, for a program that only lists, checks or compares. */
  needsSecrets?: boolean;
  /** Loads as `serve` does: files are watched, and a service that is out of reach joins later. */
  watch?: boolean;
  /** Gets warnings and audit lines, with secrets masked. Default: nothing is logged. */
  log?: (entry: LogEntry) => void;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (update: ProgressUpdate) => void;
  /** Answers a tool that asks first. Without it, such a tool sends nothing. */
  confirm?: (question: string) => boolean | Promise<boolean>;
  /** What `{from: caller.…}` and `allow` read. */
  caller?: JsonObject;
  /** The entry of `accounts` to use. Default: that of `caller`. */
  account?: string;
  /** What `{from: headers.…}` reads. */
  headers?: Readonly<Record<string, string>>;
}

export interface CallResult extends ToolResult {
  /** `refused` and `unconfirmed` sent nothing. All but `ok` come with `isError`. */
  status: 'ok' | 'failed' | 'refused' | 'unconfirmed' | 'cancelled';
}

export interface TestOptions {
  /** Also runs the tests without `replies`, which call the service. */
  live?: boolean;
  /** Lets those write. */
  yes?: boolean;
  signal?: AbortSignal;
}

export interface HttpHandler {
  (request: IncomingMessage, response: ServerResponse): void;
  /** For a server's `upgrade` event, to serve WebSockets. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

/** Loaded services and their tools: what a program may use of a project and one of its endpoints. */
export interface Gateway {
  /** Every tool that `allow` shows to the caller, as `tools/list` gives it when nothing is left to search. */
  listTools(options?: Pick<CallOptions, 'caller'>): Promise<PublishedTool[]>;
  /** A failure is a result. Only an unknown name throws. */
  callTool(name: string, args?: JsonObject, options?: CallOptions): Promise<CallResult>;
  /** The first request that a call would send, with secrets masked. */
  preview(
    name: string,
    args?: JsonObject,
    options?: Pick<CallOptions, 'caller' | 'account' | 'headers'>,
  ): Promise<WirePreview>;
  /** Everything that `serve --http` serves, with the config's `server` settings. */
  httpHandler(): Promise<HttpHandler>;
  /** Serves MCP on stdin and stdout, and resolves when stdin has closed. */
  serveStdio(): Promise<void>;
  /** What `rpc2mcp check` finds. */
  check(): Promise<Finding[]>;
  /** What has changed since a lock file was written. Default: `rpc2mcp.lock.json` beside the config. */
  diff(lockFile?: string): Promise<Change[]>;
  /** Runs test files, on hand-written tools too. Default: `rpc2mcp.test.yaml` beside the config. */
  test(files?: string | readonly string[], options?: TestOptions): Promise<TestResult[]>;
  /** Stops serving, lets calls in flight finish, and frees connections. */
  close(): Promise<void>;
}
