import type { Advice } from './advice.js';
import type { AuthValues, CookieJar, Credential, CredentialPlace, Sign } from './credential.js';
import type { SetupError } from './errors.js';
import type { FieldPath } from './field-path.js';
import type { Logger } from './logger.js';
import type { Boundaries, Operation, RefResolver, Request } from './operation.js';
import type { Reply } from './reply.js';

/** The names that a tool's `redact` uses. A reply must not lose one on being read, or its value would stay in view. */
export interface RedactedNames {
  /** Whether an entry ends in this name. */
  hides(name: string): boolean;
  /** Whether an entry has this name between two others. */
  leadsThrough(name: string): boolean;
}

export interface SendOptions {
  /** Aborts the request, and the stream of a reply that is still open. */
  signal: AbortSignal;
  /** For the whole reply; for a stream, until it opens. */
  timeoutMs: number;
  /** Sent on top of the request's own headers: configured values of this call, and trace context. */
  headers?: Readonly<Record<string, string>> | undefined;
  /** Of this caller. They win over the request's own fields. In a preview their values are masked. */
  credentials?: readonly Credential[] | undefined;
  /** Signs an HTTP request once it is complete. `HttpClient` applies it. */
  sign?: Sign | undefined;
  /** This caller's values for keys of the adapter's `authKinds`. They win over those in the settings. */
  authValues?: AuthValues | undefined;
  /** Of this caller's session, where the service has a `login`. They win over the request's own cookies. */
  cookies?: CookieJar | undefined;
  /** Differs for each caller. An adapter keeps under it what belongs to one of them, such as a CSRF token. */
  owner?: string | undefined;
  /** For `follow` and `cancelJob`, which have no request: fields that must go along, such as a tenant's header. */
  carried?: Pick<Request, 'query' | 'header' | 'cookie'> | undefined;
  contentType?: string | undefined;
  /** Path fields whose slashes separate segments. Each segment is still checked and escaped. */
  multiSegment?: readonly string[] | undefined;
  /** Fields of the body that a mapping declares as files, which the definition may not know. */
  addedFiles?: readonly string[] | undefined;
  /** Fields that only the operator sets. No other field may reach the wire under the name of one. */
  locked?: readonly FieldPath[] | undefined;
  redacted?: RedactedNames | undefined;
  /** Gives a request's text the digits of the long decimals in it. See `LongNumbers`. */
  spellOut?: ((text: string) => string) | undefined;
  /** For a `bounded` operation. Absent where no caller has a say, as in a login or a poll. */
  boundaries?: Boundaries | undefined;
  /** Overrides the operation's trait in deciding whether a failed attempt may be repeated. */
  idempotent?: boolean | undefined;
  /** A later page, poll or step of a call that is under way. It waits for the rate limit and is not refused by it. */
  followUp?: boolean | undefined;
}

/** A request as it would go on the wire, with credentials masked. */
export interface WirePreview {
  /** The protocol's word for the kind of request. */
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string | undefined;
  /** Of a tool with steps, whose first request is the one above. */
  steps?: StepPreview[] | undefined;
}

export interface StepPreview {
  name: string;
  when?: string | undefined;
  each?: string | undefined;
  /** The expression of each field that earlier steps decide, by its path. The request marks it as `<EXPRESSION>`. */
  unknown: Record<string, string>;
  /** Absent if the protocol cannot write the request without those fields. */
  request: WirePreview | undefined;
}

/**
 * A loaded definition and the means to call it. An upstream's own refusal is a `Reply` that is not `ok`.
 * Methods throw `FieldError` or `SetupError` before anything is sent, `UnsentError` when the request provably never
 * left, `UnavailableError` when no answer came, and the signal's reason once it is aborted. They never send a request
 * twice: the client decides on every repeat.
 */
export interface Service {
  readonly title?: string | undefined;
  readonly operations: readonly Operation[];
  readonly resolveRef: RefResolver;
  /** Every local file that the definition was read from. */
  readonly files: readonly string[];
  /** What was wrong or lost in reading, each naming its place. */
  readonly warnings: readonly string[];
  /** It applies `SendOptions.spellOut`. Any other service gets long decimals rounded. */
  readonly spellsOut?: boolean;
  /** What it can tell `check`, `init` and `eject`. */
  readonly advice?: Advice<Service> | undefined;
  /** References into other files that lead nowhere, as they do while such a file is being saved. */
  readonly unresolved?: readonly SetupError[];
  /** Where the definition wants API keys for this operation. Keys with no configured place fill these in order. */
  keyPlaces?(operation: Operation): readonly CredentialPlace[];
  send(operation: Operation, request: Request, options: SendOptions): Promise<Reply>;
  /** Opens no connection. */
  preview(operation: Operation, request: Request, options: SendOptions): Promise<WirePreview>;
  /** Polls a `job` or fetches a `nextPage`, on the service's own origin only. */
  follow?(operation: Operation, token: string, options: SendOptions): Promise<Reply>;
  /** Asks the upstream to stop a job. Does nothing where the service offers no way. */
  cancelJob?(operation: Operation, token: string, options: SendOptions): Promise<void>;
  /** Opens a connection ahead of the first call. */
  preconnect?(): Promise<void>;
  /** Takes over what the service that it replaces on a reload has found out, just before that one is closed. */
  inherit?(previous: Service): void;
  /** Lets calls in flight finish, then frees connections. */
  close(): Promise<void>;
}

/** The values that must not appear in any log, error or result. */
export interface KnownSecrets {
  /** Remembers a secret for good. */
  add(secret: string): void;
  /** Remembers a token for as long as it is in use. Call the result once, when it no longer is. */
  hold(secret: string): () => void;
  mask(text: string): string;
}

/** What a login gave, for the requests that fetch a definition. */
export interface DefinitionSession {
  fields: readonly Credential[];
  cookies: CookieJar;
}

/** A service's `auth.login`, for a definition that is shown only after it. The adapter must send it without that definition. */
export interface DefinitionLogin {
  /** As the config names it. */
  operation: string;
  /** The fields of its reply that are read. The empty path stands for the whole reply. */
  pathsRead: readonly (readonly string[])[];
  /** Logs in through `send`, and keeps the session while `work` runs. Throws a `SetupError` if the login is refused. */
  during<T>(
    send: (request: Request, cookies: CookieJar) => Promise<Reply>,
    work: (session: DefinitionSession) => Promise<T>,
  ): Promise<T>;
}

export interface LoadContext {
  log: Logger;
  /** Tokens and cookies that are obtained at run time are added here. */
  secrets: KnownSecrets;
  signal: AbortSignal;
  /** Set where all callers share one login. */
  login?: DefinitionLogin | undefined;
  /** `readDefinition` sends it to the service itself. */
  session?: DefinitionSession | undefined;
  /** Files and URLs that are in memory already, each with where it was found. `readDefinition` looks here first. */
  alreadyRead?: Map<string, { bytes: Buffer; location: string }> | undefined;
}
