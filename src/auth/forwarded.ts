import type { Identity } from '../model/identity.js';
import type { Reading } from '../model/reading.js';
import { looksLikeCredential } from '../privacy/secrets.js';
import { keyFor } from './held.js';

// Behind a proxy that signs people in, callers differ only by a header that the config passes on.

/** These differ between one person's calls, or say nothing of who calls. */
const ABOUT_REQUEST =
  /request-?id|correlat|trace|span|baggage|b3|idempoten|nonce|\bdate$|time|^(?:accept|content|mcp|sec|if)(?:-|$)|^(?:host|connection|referer|origin)$/;
const NAMES_PERSON = /user|mail|login|principal|subject|employee/;
const isAboutRequest = (name: string): boolean =>
  name === 'user-agent' || (ABOUT_REQUEST.test(name) && !NAMES_PERSON.test(name));
/** One person's token is renewed, and their address changes. */
const isPassing = (name: string): boolean => looksLikeCredential(name) || /forwarded(?:-for)?$|-ip$/.test(name);

/** Among the headers that are passed on, it stands for those that code or an expression over all of them may read. */
export const ANY_HEADER = '*';

const mayNameCaller = (name: string): boolean =>
  name !== 'cookie' && (looksLikeCredential(name) || NAMES_PERSON.test(name) || /tenant|account/.test(name));

/** The inbound headers that some expressions read. */
export function headersRead(readings: readonly Reading[]): string[] {
  const paths = readings.flatMap(({ paths }) => paths).filter(([root = 'headers']) => root === 'headers');
  return [...new Set(paths.map(([, name = ANY_HEADER]) => name))];
}

/**
 * A digest of the headers that tell this caller from others, if there are any. `passedOn` names those that reach a
 * service. What changes for one person counts only where nothing lasting names them, since a
 * handle must outlive a token.
 */
export function forwardedBy(
  { caller, headers }: Partial<Pick<Identity, 'caller' | 'headers'>>,
  passedOn: readonly string[],
): string | undefined {
  if (!headers || passedOn.length === 0) return undefined;
  const isPassedOn = (name: string): boolean =>
    passedOn.includes(name) || (passedOn.includes(ANY_HEADER) && mayNameCaller(name));
  const names = Object.keys(headers).filter((name) => isPassedOn(name) && !isAboutRequest(name));
  const lasting = names.filter((name) => !isPassing(name));
  const isNamed = caller?.iss !== undefined || lasting.some((name) => NAMES_PERSON.test(name));
  const telling = (isNamed ? lasting : names).toSorted();
  return telling.length > 0 ? keyFor(telling.map((name) => [name, headers[name]])) : undefined;
}
