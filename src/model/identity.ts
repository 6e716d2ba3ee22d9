import type { JsonObject } from './json.js';

/** Who makes a call, and through which toolset. */
export interface Identity {
  toolset: string | undefined;
  /** The toolset's. */
  vars: JsonObject;
  /** Verified claims. A static token gives `{sub: NAME}`. */
  caller: JsonObject | undefined;
  /** Inbound headers, with lower-case names. */
  headers: Readonly<Record<string, string>> | undefined;
  /** Where the caller reaches this server, without `/mcp`. Set only over HTTP. */
  baseUrl?: string | undefined;
  /** The key that `--account` or a program has chosen, in place of the caller's own. */
  account?: string | undefined;
  /** A digest of the inbound headers by which services tell this caller from others with the same claims, or with none. */
  forwarded?: string | undefined;
  /** When the call began, in epoch milliseconds. It is what `now()` gives. */
  now?: number | undefined;
}

export const ANONYMOUS: Identity = { toolset: undefined, vars: {}, caller: undefined, headers: undefined };

/** Equal for two sets of claims only if they name the same caller. */
export function callerIdentity(caller: JsonObject | undefined): string {
  if (!caller) return '';
  const { iss = null, sub = null } = caller;
  // Clients and people are named apart, so a client may have the same name as a person.
  return JSON.stringify(sub === null ? [iss, null, caller.client_id ?? caller.azp ?? null] : [iss, sub]);
}

/** What logs call a caller. */
export function callerName(caller: JsonObject | undefined): string | undefined {
  const name = caller?.sub ?? caller?.client_id ?? caller?.azp;
  return name === undefined ? undefined : String(name);
}

/** The key of whatever belongs to one caller in one toolset, such as a handle, a cookie or a kept result. */
export function ownerOf({ toolset = '', caller, account, forwarded = '' }: Identity): string {
  return `${toolset} ${callerIdentity(caller)}${account === undefined ? '' : JSON.stringify(account)}${forwarded}`;
}

/** The scopes that a token grants. Providers write them under `scope` or `scp`, as a list or separated by spaces. */
export function scopesOf(caller: JsonObject): string[] {
  return [caller.scope ?? caller.scp ?? []].flat().flatMap((scopes) => String(scopes).split(' '));
}

/** RFC 6749 allows printable ASCII without space, quote or backslash, so a scope is safe inside a quoted header value. */
export function isScope(text: string): boolean {
  return /^[!#-[\]-~]+$/.test(text);
}
