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

/** The inbound headers that some expressions read. `undefined` where one reads them all. */
export function headersRead(readings: readonly Reading[]): string[] | undefined {
  const paths = readings.flatMap(({ paths }) => paths).filter(([root = 'headers']) => root === 'headers');
  return paths.some((path) => path.length < 2) ? undefined : [...new Set(paths.map(([, name = '']) => name))];
}

/**
 * A digest of the headers that tell this caller from others, if there are any. `passedOn` names those that reach a
 * service; without it, any may. What changes for one person counts only where nothing lasting names them, since a
 * handle must outlive a token.
 */
export function forwardedBy(
  { caller, headers }: Partial<Pick<Identity, 'caller' | 'headers'>>,
  passedOn: readonly string[] | undefined,
): string | undefined {
  if (!headers || passedOn?.length === 0) return undefined;
  const mayName = (name: string): boolean =>
    name !== 'cookie' && (looksLikeCredential(name) || NAMES_PERSON.test(name) || /tenant|account/.test(name));
  const names = (passedOn ?? Object.keys(headers).filter(mayName)).filter(
    (name) => Object.hasOwn(headers, name) && !isAboutRequest(name),
  );
  const lasting = names.filter((name) => !isPassing(name));
  const isNamed = caller?.iss !== undefined || lasting.some((name) => NAMES_PERSON.test(name));
  const telling = (isNamed ? lasting : names).toSorted();
  return telling.length > 0 ? keyFor(telling.map((name) => [name, headers[name]])) : undefined;
}
