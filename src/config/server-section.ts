import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { unescape as unescapeQuery } from 'node:querystring';
import * as z from 'zod';
import { byteSize, count, duration, durationOrOff, flag, textList } from '../mapping/format-values.js';
import { isUnexpanded } from '../mapping/placeholders.js';
import type { RuleReader } from '../mapping/rule-reader.js';
import type { SetupError } from '../model/errors.js';
import type { Secrets } from '../privacy/secrets.js';
import { DEFAULT_KEEPING, type Keeping } from '../results/kept-results.js';
import { DEFAULT_STORE_SETTINGS, type StoreSettings } from '../store/open-store.js';
import { redisUrlFault } from '../store/redis-connection.js';
import { type CodeLimits, DEFAULT_CODE_LIMITS, MAX_CODE_MEMORY, MIN_CODE_MEMORY } from '../tools/code/limits.js';
import { DEFAULT_SERVER_SETTINGS as DEFAULTS, type ServerSettings } from './server-settings.js';

const jwt = z.strictObject({
  jwks: z.string().describe("URL of the identity provider's public keys."),
  issuer: z.string().describe('The `iss` that a token must have.'),
  audience: textList.describe('The `aud` that a token must have, or a list of choices.'),
  scopes: textList.optional().describe('Scopes that every token must have.'),
  scopePrefix: z.string().optional().describe('Advertised before each scope and not checked, as api://APP/ for Entra.'),
});

const staticToken = z.strictObject({
  token: z.string(),
  claims: z
    .record(z.string(), z.json())
    .refine(
      (claims) => !('sub' in claims || 'iss' in claims),
      "remove sub and iss, since a static token's name says who calls",
    )
    .optional()
    .describe('What `caller` holds beside its `sub`, such as a role or a scope.'),
});

const auth = z.strictObject({
  tokens: z
    .record(z.string(), z.union([z.string(), staticToken]))
    .optional()
    .describe("Static bearer tokens, by the caller's name."),
  jwt: jwt.optional().describe('Accept JSON Web Tokens that an identity provider signed.'),
});

const codeLimits = z.strictObject({
  cpu: duration
    .refine((ms) => ms > 0, 'expected a duration above 0')
    .optional()
    .describe('Time in which one run computes. Waiting for a tool does not count. Default: 5s.'),
  memory: byteSize
    .refine((bytes) => bytes >= MIN_CODE_MEMORY && bytes <= MAX_CODE_MEMORY, 'expected a size from 1MB to 1GB')
    .optional()
    .describe('Memory of one run, from 1MB to 1GB. Default: 64MB.'),
  calls: count.optional().describe('Tool calls of one run. Default: 100.'),
  logs: count.optional().describe('Lines that one run logs. Default: 10000.'),
  runs: count.optional().describe('Runs at one time, of which one caller gets half. Others wait. Default: 16.'),
});

const limits = z.strictObject({
  body: byteSize.optional().describe('Size of one inbound message. Default: 16MB.'),
  depth: count.optional().describe('Nesting of one inbound message. Default: 128.'),
  calls: count.optional().describe('Calls in flight in this process. Default: 1000.'),
  sessions: count.optional().describe('Open sessions, and open subscriptions of each toolset. Default: 10000.'),
  results: byteSize
    .optional()
    .describe('All kept results together; the caller with the most loses its oldest. Default: 256MB.'),
  saved: byteSize
    .optional()
    .describe('All files saved under server.files; old ones go first, unless they were edited. Default: 4GB.'),
  files: byteSize.optional().describe('The file: and result: arguments of one call together. Default: 128MB.'),
  idle: duration.optional().describe('A session with nothing open ends after this long. Default: 30m.'),
  code: codeLimits.optional().describe('Limits on run_code, under discovery: code.'),
});

const tracing = z.strictObject({
  endpoint: z.string().describe('Base URL of an OTLP/HTTP collector; /v1/traces is added.'),
  protocol: z
    .enum(['http/protobuf', 'http/json'])
    .optional()
    .describe('How spans are encoded. Default: http/protobuf.'),
  headers: z.record(z.string(), z.string()).optional().describe('Headers for the collector.'),
  serviceName: z.string().optional().describe('The name in the traces. Default: rpc2mcp.'),
});

/** The server has these keys, and so has each toolset. */
export const introductionKeys = {
  title: z.string().optional().describe('The name that a host shows to people.'),
  instructions: z.string().optional().describe('What a model should know before it picks a tool. Keep it under 2 KB.'),
};

/** The keys under `server:` that concern transports, inbound auth and operation. */
export const serverKeys = {
  ...introductionKeys,
  store: z
    .string()
    .optional()
    .describe('redis://HOST or rediss://HOST, which replicas share. It needs server.secret. Default: embedded.'),
  keepResults: durationOrOff
    .optional()
    .describe('How long a result that was cut, or a large file, can be read. false keeps none. Default: 10m.'),
  files: z.string().optional().describe('The folder that file: arguments read from, and where large files are saved.'),
  auth: auth.optional().describe('Who may connect over HTTP.'),
  sessions: flag.optional().describe('false serves older HTTP clients without sessions, on any replica.'),
  pageSize: count.optional().describe('Entries in a page of tools/list and the other lists. Default: no paging.'),
  cacheLists: duration.optional().describe('How long clients may keep a list without asking again. Default: 30s.'),
  allowedHosts: textList
    .optional()
    .describe('Host names that clients use, besides localhost and addresses; * for any.'),
  allowedOrigins: textList.optional().describe('Origins of web pages that may connect, as https://host; * for any.'),
  publicUrl: z.string().optional().describe('The URL that clients reach this server by, without /mcp.'),
  limits: limits.optional().describe('Limits on what clients send, and on what is kept for them.'),
  drain: duration.optional().describe('How long calls in flight may go on after SIGTERM. Default: 25s.'),
  drainDelay: duration
    .optional()
    .describe('How long to keep accepting after SIGTERM, with /readyz failing. Default: 0s.'),
  stdinGrace: duration.optional().describe('How long calls may go on after stdin closes. Default: 1.5s.'),
  confirmWithin: duration.optional().describe('How long a person has to answer a confirmation. Default: 5m.'),
  taskAfter: duration
    .optional()
    .describe('A call that runs longer becomes an MCP task, for a client that takes them. Default: 1s.'),
  keepTasks: duration.optional().describe('How long a task can be read after it has ended. Default: 1h.'),
  metrics: z
    .enum(['protected', 'open', 'off'])
    .optional()
    .describe('Who reads /metrics. Default: protected, which needs a token when auth is set.'),
  tracing: tracing.optional().describe('Export OpenTelemetry spans. The OTEL_ variables work too.'),
};

export type ServerSection = z.output<z.ZodObject<typeof serverKeys>>;

export function toServerSettings(section: ServerSection = {}): ServerSettings {
  return {
    title: section.title,
    instructions: section.instructions,
    auth: section.auth,
    sessions: section.sessions ?? DEFAULTS.sessions,
    pageSize: section.pageSize,
    cacheListsMs: section.cacheLists ?? DEFAULTS.cacheListsMs,
    allowedHosts: section.allowedHosts ?? DEFAULTS.allowedHosts,
    allowedOrigins: section.allowedOrigins ?? DEFAULTS.allowedOrigins,
    publicUrl: section.publicUrl,
    limits: {
      bodyBytes: section.limits?.body ?? DEFAULTS.limits.bodyBytes,
      depth: section.limits?.depth ?? DEFAULTS.limits.depth,
      calls: section.limits?.calls ?? DEFAULTS.limits.calls,
      sessions: section.limits?.sessions ?? DEFAULTS.limits.sessions,
      idleMs: section.limits?.idle ?? DEFAULTS.limits.idleMs,
    },
    drainMs: section.drain ?? DEFAULTS.drainMs,
    drainDelayMs: section.drainDelay ?? DEFAULTS.drainDelayMs,
    stdinGraceMs: section.stdinGrace ?? DEFAULTS.stdinGraceMs,
    confirmWithinMs: section.confirmWithin ?? DEFAULTS.confirmWithinMs,
    taskAfterMs: section.taskAfter ?? DEFAULTS.taskAfterMs,
    keepTasksMs: section.keepTasks ?? DEFAULTS.keepTasksMs,
    metrics: section.metrics ?? DEFAULTS.metrics,
    tracing: section.tracing,
  };
}

export function toCodeLimits({ limits }: ServerSection): CodeLimits {
  const { cpuMs, memoryBytes, ...counts } = DEFAULT_CODE_LIMITS;
  const {
    cpu = cpuMs,
    memory = memoryBytes,
    calls = counts.calls,
    logs = counts.logs,
    runs = counts.runs,
  } = limits?.code ?? {};
  return { cpuMs: cpu, memoryBytes: memory, calls, logs, runs };
}

/** `reader` is at `server`. `privateFiles` hold accounts or keys. */
export function readKeeping(
  section: ServerSection,
  reader: RuleReader,
  configFile: string,
  privateFiles: readonly string[],
): Keeping {
  const { files, keepResults: lifetimeMs = DEFAULT_KEEPING.lifetimeMs, limits } = section;
  const folder = files && !isUnexpanded(files) ? resolve(dirname(configFile), files) : undefined;
  const fault = (cause: string, remedy: string): SetupError =>
    reader.at('files').error(`server.files ${cause}`, remedy);
  if (folder && !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    reader.warnings.push(fault(`names ${folder}, which is no folder`, 'Create it, or correct the path.').message);
  else if (folder) {
    // Uploads follow links, so it counts where a file really is.
    const holds = (file: string): boolean =>
      existsSync(file) && realpathSync(file).startsWith(join(realpathSync(folder), sep));
    const shared = privateFiles.find(holds);
    if (holds(configFile))
      throw fault(
        'holds this config, so every caller could upload it and what lies beside it',
        'Name a folder of its own.',
      );
    if (shared) throw fault(`holds ${shared}, so every caller could upload its secrets`, 'Move that file out of it.');
  }
  return {
    lifetimeMs,
    folder,
    argumentBytes: limits?.files ?? DEFAULT_KEEPING.argumentBytes,
    savedBytes: limits?.saved ?? DEFAULT_KEEPING.savedBytes,
  };
}

/** Whoever holds one handle can test guesses at the secret as fast as they like. */
const MIN_SECRET_LENGTH = 32;

/** `reader` is at `server`. */
export function readStoreSettings(
  section: ServerSection & { secret?: string },
  reader: RuleReader,
  secrets: Secrets,
): StoreSettings {
  const { store: url, secret } = section;
  if (secret && secret.length < MIN_SECRET_LENGTH && !isUnexpanded(secret)) {
    const remedy = 'Use 32 random characters or more, as `openssl rand -base64 32` gives.';
    reader.warnings.push(reader.at('secret').error('server.secret is short enough to be guessed', remedy).message);
  }
  const resultBytes = section.limits?.results ?? DEFAULT_STORE_SETTINGS.resultBytes;
  // Commands that call nothing run without the variables, and never use the store.
  if (!url || url === 'embedded' || isUnexpanded(url)) return { resultBytes };
  const fault = redisUrlFault(url);
  if (fault) throw reader.at('store').error(`server.store: ${fault}`, 'Percent-encode any / ? # or % in the password.');
  if (!secret)
    throw reader
      .at('store')
      .error('a shared store needs server.secret, which seals its values', 'Give all replicas the same one.');
  const { password } = new URL(url);
  secrets.add(password);
  secrets.add(unescapeQuery(password));
  return { shared: { url, secret }, resultBytes };
}
