import { SetupError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';

export interface JwtSettings {
  jwks: string;
  issuer: string;
  audience: string | readonly string[];
  /** A token needs every one of these. */
  scopes?: readonly string[] | undefined;
  /** Stands before each scope that a client is told to ask for. Tokens do not have it. */
  scopePrefix?: string | undefined;
}

export interface InboundAuth {
  /** Each caller's name, with its secret and any further claims. */
  tokens?: Readonly<Record<string, string | { token: string; claims?: JsonObject | undefined }>> | undefined;
  jwt?: JwtSettings | undefined;
}

export interface InboundLimits {
  bodyBytes: number;
  depth: number;
  calls: number;
  sessions: number;
  idleMs: number;
}

export interface TracingSettings {
  /** The collector's base URL; `/v1/traces` is added. */
  endpoint: string;
  protocol?: 'http/protobuf' | 'http/json' | undefined;
  headers?: Readonly<Record<string, string>> | undefined;
  serviceName?: string | undefined;
}

export interface ServerSettings {
  /** What a client is told when it connects, unless the toolset has its own. */
  title?: string | undefined;
  instructions?: string | undefined;
  auth?: InboundAuth | undefined;
  /** Whether clients of the revisions before 2026-07-28 get a session over HTTP. */
  sessions: boolean;
  /** Entries in a page of any list. Lists come whole without it. */
  pageSize?: number | undefined;
  /** How long clients may keep a list without asking again. */
  cacheListsMs: number;
  allowedHosts: readonly string[];
  allowedOrigins: readonly string[];
  publicUrl?: string | undefined;
  limits: InboundLimits;
  drainMs: number;
  drainDelayMs: number;
  stdinGraceMs: number;
  confirmWithinMs: number;
  /** A call that runs longer becomes a task, for a client that takes tasks. */
  taskAfterMs: number;
  /** How long a task can be read after it has ended. */
  keepTasksMs: number;
  metrics: 'protected' | 'open' | 'off';
  tracing?: TracingSettings | undefined;
}

export const DEFAULT_SERVER_SETTINGS: ServerSettings = {
  sessions: true,
  cacheListsMs: 30_000,
  allowedHosts: [],
  allowedOrigins: [],
  limits: { bodyBytes: 16 * 1024 * 1024, depth: 128, calls: 1000, sessions: 10_000, idleMs: 30 * 60_000 },
  // Kubernetes kills a pod 30 s after SIGTERM.
  drainMs: 25_000,
  drainDelayMs: 0,
  // The official clients send SIGTERM 2 s after they close stdin.
  stdinGraceMs: 1500,
  confirmWithinMs: 5 * 60_000,
  taskAfterMs: 1000,
  keepTasksMs: 3_600_000,
  metrics: 'protected',
};

export function checkHttpUrl(text: string, place: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new SetupError(`"${text}" is not an HTTP URL`, { place, remedy: 'Write it in full, as https://host.' });
}
