import type { AuthEntry } from './auth.js';
import type { Json, JsonObject } from './json.js';

const MB = 1024 * 1024;

/** Each is set under a service's `limits`, and the error for passing one names it as `limits.NAME`. */
export const DEFAULT_LIMITS = {
  /** All files of one definition together. */
  definitionBytes: 200 * MB,
  definitionDepth: 500,
  /** Nodes that YAML aliases may add to a definition. */
  yamlAliasNodes: 5_000_000,
  /** One reply after decompression, or one message of a stream. */
  replyBytes: 64 * MB,
  /** Messages that one call reads from a stream. */
  streamMessages: 100_000,
  /** Lists and objects inside one another in a call's arguments or a reply. */
  valueDepth: 200,
  /** Upstream calls in flight. */
  concurrency: 256,
  /** Calls that wait for a free place. */
  queue: 1024,
  /** Upstream calls a second. */
  rate: Number.POSITIVE_INFINITY,
};
export type Limits = typeof DEFAULT_LIMITS;

export interface TlsSettings {
  /** `ca`, `cert` and `key` are PEM files. */
  ca?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
  /** The name to ask for and to check the certificate against. Default: the target's host. */
  serverName?: string | undefined;
  /** False accepts any certificate. */
  verify?: boolean | undefined;
}

/** What an adapter is told about one service. Local paths are ready to open. */
export interface ServiceSettings {
  name: string;
  /** The name of its adapter. Absent until that is chosen, unless the config gives it. */
  protocol?: string | undefined;
  /** The values of the keys that adapters declare. Read them with `optionsOf`. */
  options: Readonly<Record<string, Json>>;
  /** Files or URLs. Empty when the service describes itself. */
  specs: readonly string[];
  /** The URL that the one file in `specs` is a copy of. */
  specSource?: string | undefined;
  /** Definitions that a program gave as objects, as JSON, under the names that stand for them in `specs`. */
  documents?: ReadonlyMap<string, Buffer> | undefined;
  /** Folders and origins that references may reach, beyond the definition's own. */
  allowRefs: readonly string[];
  target?: string | undefined;
  /** Where the config has its credentials, with their variables, as in `auth.bearer (from API_TOKEN)`. */
  credentialNames?: readonly string[] | undefined;
  /** Configured headers with a literal value. They go to the service's own origin only. */
  headers: Readonly<Record<string, string>>;
  /** Every credential but a login. The client applies them, and gives the adapter `options.credentials`. */
  authEntries: readonly AuthEntry[];
  /** By an account's key. Where they are set, a caller without one is refused. */
  accounts?: ReadonlyMap<string, JsonObject> | undefined;
  /** A caller's token, session and cookies are dropped after this long without a call. */
  forgetAfterMs: number;
  /** Send back the cookies that the service sets. */
  keepCookies: boolean;
  /** Sent only when the definition is fetched. They win over `headers` and `auth`. */
  specHeaders: Readonly<Record<string, string>>;
  tls?: TlsSettings | undefined;
  /** A proxy's URL, `env` to read the proxy variables, or `false`. The default is `env`. */
  proxy?: string | false | undefined;
  /** Offer HTTP/2 by ALPN. */
  http2: boolean;
  timeoutMs: number;
  /** An unused connection closes after this long. */
  idleMs: number;
  /** `attempts` counts the first. */
  retry: { attempts: number; backoffMs: number };
  /** After `failures` calls in a row get no answer, calls are refused for `cooldownMs`. 0 turns it off. */
  breaker: { failures: number; cooldownMs: number };
  limits: Limits;
}

export const DEFAULT_SERVICE_SETTINGS: ServiceSettings = {
  name: 'service',
  options: {},
  specs: [],
  allowRefs: [],
  headers: {},
  authEntries: [],
  forgetAfterMs: 30 * 60_000,
  keepCookies: false,
  specHeaders: {},
  http2: false,
  timeoutMs: 60_000,
  idleMs: 60_000,
  retry: { attempts: 1, backoffMs: 200 },
  breaker: { failures: 10, cooldownMs: 5000 },
  limits: DEFAULT_LIMITS,
};

export function isUrl(location: string): boolean {
  return /^https?:\/\//i.test(location);
}
