import { isObject, type Json, mapValues } from '../model/json.js';
import type { KnownSecrets } from '../model/service.js';
import { MIN_LENGTH } from './lengths.js';
import { ValueFinder } from './value-finder.js';

export const MASK = '***';

/** Tokens that are no longer in use stay masked for a while, but must not pile up for the life of the process. */
const MAX_RETIRED = 200;

const CREDENTIAL =
  /authori[sz]ation|token|secret|passw|pwd|passphrase|credential|cookie|session|signature|(?:api|access|private|auth|subscription|^x)[-_]?key|^(?:key|pass|pin)$|[-_]auth$/i;
const ABOUT_CREDENTIAL = /(?:type|name|url|uri|method|version|count|mode|tokens|page_?token|next_?token)$/i;

/** Whether a header or field of this name usually holds a credential. */
export function looksLikeCredential(name: string): boolean {
  return CREDENTIAL.test(name) && !ABOUT_CREDENTIAL.test(name);
}

const CREDENTIAL_VARIABLE = /_(?:pass|pin|pat)$|(?:signing|encryption|license|master|app|client)_?key$/i;
const SETTING_VARIABLE =
  /^(?:old)?pwd$|_(?:id|file|path|dir|mount|prefix|header|field|param|scheme|host|domain|endpoint|issuer|audience|scopes?|region|user|timeout|ttl|lifetime|length|limit|enabled)$/i;

/** Whether an environment variable of this name holds a credential, and not a setting about one. */
export function namesCredentialVariable(name: string): boolean {
  return (looksLikeCredential(name) || CREDENTIAL_VARIABLE.test(name)) && !SETTING_VARIABLE.test(name);
}

/** Masks the texts under keys that are named like credentials. `name` is the key of `value` itself. */
export function maskByName(value: Json, name: string): Json {
  if (Array.isArray(value)) return value.map((item) => maskByName(item, name));
  if (isObject(value)) return mapValues(value, maskByName);
  return typeof value === 'string' && looksLikeCredential(name) ? MASK : value;
}

/** Headers for a preview. One that is named like a credential is masked whole, unless it already reads `Bearer ***`. */
export function maskHeaders(headers: Readonly<Record<string, string>>, mask: Secrets['mask']): Record<string, string> {
  return mapValues(headers, (value, name) => (looksLikeCredential(name) && !value.includes(MASK) ? MASK : mask(value)));
}

/** The end of a token is enough to spoil it, and thousands of long tokens would take much room in every encoding. */
const ENCODED_TOKEN_CHARS = 64;

/** A value, and what `part` of it is inside any base64 text. That depends on where it starts in a group of three bytes. */
function withBase64(value: string, part = value): string[] {
  if (value.length < MIN_LENGTH.secret) return [];
  const bytes = Buffer.from(part);
  const encoded = [0, 1, 2].flatMap((before) => {
    const shifted = Buffer.concat([Buffer.alloc(before), bytes]);
    // A character at either end also has bits of the bytes beside the value.
    const [start, end] = [Math.ceil((before * 4) / 3), Math.floor((shifted.length * 4) / 3)];
    return [shifted.toString('base64').slice(start, end), shifted.toString('base64url').slice(start, end)];
  });
  return [value, ...new Set(encoded)];
}

const tokenForms = (token: string): string[] => withBase64(token, token.slice(-ENCODED_TOKEN_CHARS));

/** The values that must not appear in any log, error or result. */
export class Secrets implements KnownSecrets {
  readonly #configured = new Set<string>();
  readonly #retired = new Set<string>();
  readonly #finder = new ValueFinder(MASK, MIN_LENGTH.secret);

  add(secret: string): void {
    if (this.#configured.has(secret)) return;
    this.#configured.add(secret);
    for (const form of withBase64(secret)) this.#finder.add(form);
  }

  /** Remembers a header's value, or only its last word where that follows a scheme such as `Bearer`. */
  addCredential(value: string): void {
    this.add(value.trim().replace(/^[A-Za-z]+ (?=\S+$)/, ''));
  }

  hold(secret: string): () => void {
    for (const form of tokenForms(secret)) this.#finder.add(form);
    return () => {
      this.addRenewed(secret);
      for (const form of tokenForms(secret)) this.#finder.remove(form);
    };
  }

  /** Remembers a token until newer ones push it out. One that is still in use needs `hold`. */
  addRenewed(secret: string): void {
    if (this.#retired.has(secret)) return;
    this.#retired.add(secret);
    for (const form of tokenForms(secret)) this.#finder.add(form);
    const [oldest = secret] = this.#retired;
    if (this.#retired.size > MAX_RETIRED && this.#retired.delete(oldest))
      for (const form of tokenForms(oldest)) this.#finder.remove(form);
  }

  mask(text: string): string {
    return this.#finder.replaceIn(text);
  }
}
