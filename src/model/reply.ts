import type { Json, JsonObject } from './json.js';

/** A file that came beside a structured reply. The reply's value holds it as `base64`, which a model is spared. */
export interface EmbeddedFile {
  base64: string;
  bytes: Uint8Array;
  mediaType: string;
}

export type Body =
  /** Whatever the protocol's own encoding was. Integers beyond 2^53 are strings. */
  | { kind: 'json'; value: Json; files?: readonly EmbeddedFile[] }
  | { kind: 'text'; text: string }
  | { kind: 'binary'; bytes: Uint8Array; mediaType: string }
  | { kind: 'empty' }
  /** Pulled with back-pressure. Leaving the loop ends the upstream call; a failure is thrown from it. */
  | { kind: 'stream'; messages: AsyncIterable<Json> };

export interface Progress {
  progress?: number | undefined;
  total?: number | undefined;
  message?: string | undefined;
}

/** Work that the upstream has accepted and not finished. */
export interface Job extends Progress {
  /** All that `Service.follow` needs to poll it, on any replica. It holds no secret. */
  token: string;
}

export interface Reply {
  /** False for the service's own refusal, and for a job that failed. */
  ok: boolean;
  /** For people: `HTTP 404 Not Found`, `NOT_FOUND`. */
  status: string;
  /** What `$reply.status` reads, such as 201. Default: `status`. */
  code?: number | string | undefined;
  /** By lower-case name: HTTP headers, or what the protocol has in their place. Cookies are left out. */
  headers?: JsonObject | undefined;
  body: Body;
  /** The failure says that there is no such thing, as 404 and NOT_FOUND do. */
  notFound?: boolean | undefined;
  /** The failure is one that passes, such as 429, 503 or UNAVAILABLE. */
  transient?: boolean | undefined;
  /** The failure leaves open whether the request was carried out, as a gateway's 504 does. */
  inDoubt?: boolean | undefined;
  /** This very request was turned away for its credentials, so it was not carried out and may be sent again. */
  unauthenticated?: boolean | undefined;
  /** The request itself was answered with a redirect, so a write may have been carried out whatever this reply says. */
  redirected?: boolean | undefined;
  /** The page behind that redirect, or a write that may have run, asks for a login. The session has ended, though the request may not be repeated. */
  asksForLogin?: boolean | undefined;
  retryAfterMs?: number | undefined;
  job?: Job | undefined;
  /** The failure is that of the job which was polled. Any other failed poll is tried again. */
  jobFailed?: boolean | undefined;
  /** Why a job or a page that the reply points to is not followed. */
  note?: string | undefined;
  /** Sentences for the caller on what a successful reply leaves out. */
  remarks?: readonly string[] | undefined;
  /** What the service said went wrong, where it gave data all the same. A write may then have been done in part. */
  errors?: Json | undefined;
  /** A token for `Service.follow` that gives the next page, as from a `Link` header, or the cursor of `OwnPaging`. */
  nextPage?: string | undefined;
  /** How many items all pages have together, for an operation with `OwnPaging`. */
  total?: number | undefined;
}

/** What expressions read of a reply's body. */
export function dataOf(body: Body): Json {
  return body.kind === 'json' ? body.value : body.kind === 'text' ? body.text : null;
}

/** What expressions read as `$reply`. */
export type ReplyFacts = { status: number | string; headers: JsonObject };

export function factsOf({ code, status, headers = {} }: Reply): ReplyFacts {
  return { status: code ?? status, headers };
}
