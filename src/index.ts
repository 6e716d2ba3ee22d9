export { readDefinition } from './adapters/read-definition.js';
export type {
  CallOptions,
  CallResult,
  Change,
  Finding,
  Gateway,
  HttpHandler,
  InlineService,
  LoadOptions,
  LogEntry,
  TestOptions,
  TestResult,
} from './app/library/gateway.js';
export { load } from './app/library/load.js';
export {
  type Content,
  defineTool,
  type ProgressUpdate,
  type ToolContext,
  type ToolDefinition,
  type ToolResult,
} from './app/library/tool.js';
export { type Adapter, type DefinitionSample, type KeyFormats, optionsOf } from './model/adapter.js';
export type { Advice } from './model/advice.js';
export type { AuthEntry } from './model/auth.js';
export type { AuthValues, Cookie, CookieJar, Credential, CredentialPlace, Sign } from './model/credential.js';
export {
  FieldError,
  Rpc2McpError,
  SetupError,
  UnavailableError,
  UnknownNameError,
  UnsentError,
} from './model/errors.js';
export type { Json, JsonObject } from './model/json.js';
export type { JsonSchema, Operation, Request, Traits } from './model/operation.js';
export type { Reply } from './model/reply.js';
export type { LoadContext, SendOptions, Service, WirePreview } from './model/service.js';
export type { ServiceSettings } from './model/service-settings.js';
export type { PublishedTool } from './tools/tool.js';
export { HttpClient } from './wire/http-client.js';
export type { HttpRequest } from './wire/http-exchange.js';
export type { HttpResponse } from './wire/http-response.js';
export { tlsOptions } from './wire/tls.js';
