import { createHash, randomBytes } from 'node:crypto';
import { FieldError, SetupError } from '../../../model/errors.js';
import { escapeContent } from '../../../wire/xml-text.js';
import { MESSAGE_SECURITY, SECURITY, SECURITY_UTILITY, USERNAME_TOKEN_PROFILE } from '../namespaces.js';

export interface UsernameToken {
  user: string;
  password: string;
  digest?: boolean | undefined;
  timestamp?: boolean | undefined;
}

/** What WCF and WSS4J themselves give a message. */
const LIFETIME_MS = 5 * 60_000;
const NONCE_BYTES = 16;

/** The error names the key and not the character, which is part of a secret. */
function escapeSetting(text: string, key: string): string {
  try {
    return escapeContent(text, []);
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    throw new SetupError(`auth.usernameToken.${key} holds a character that XML cannot carry`, {
      remedy: 'Correct it.',
    });
  }
}

function tokenElement({ user, password, digest }: UsernameToken, created: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const proof = digest
    ? createHash('sha1').update(nonce).update(created).update(password).digest('base64')
    : escapeSetting(password, 'password');
  // Only a digest needs these, and some stacks refuse a nonce beside a plain password.
  const salt = `<wsse:Nonce EncodingType="${MESSAGE_SECURITY}#Base64Binary">${nonce.toString('base64')}</wsse:Nonce><wsu:Created>${created}</wsu:Created>`;
  return [
    `<wsse:UsernameToken><wsse:Username>${escapeSetting(user, 'user')}</wsse:Username>`,
    `<wsse:Password Type="${USERNAME_TOKEN_PROFILE}#Password${digest ? 'Digest' : 'Text'}">${proof}</wsse:Password>`,
    digest ? salt : '',
    '</wsse:UsernameToken>',
  ].join('');
}

/** WS-Security's header. It must be written anew for each attempt. CXF refuses a timestamp that it does not expect. */
export function securityHeader(token: UsernameToken | undefined, hasTimestamp: boolean): string {
  const now = Date.now();
  const [created, expires] = [new Date(now).toISOString(), new Date(now + LIFETIME_MS).toISOString()];
  return [
    `<wsse:Security xmlns:wsse="${SECURITY}" xmlns:wsu="${SECURITY_UTILITY}" soap:mustUnderstand="1">`,
    hasTimestamp
      ? `<wsu:Timestamp wsu:Id="timestamp"><wsu:Created>${created}</wsu:Created><wsu:Expires>${expires}</wsu:Expires></wsu:Timestamp>`
      : '',
    token ? tokenElement(token, created) : '',
    '</wsse:Security>',
  ].join('');
}
