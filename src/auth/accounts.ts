import { Refusal } from '../model/errors.js';
import type { Identity } from '../model/identity.js';
import type { JsonObject } from '../model/json.js';
import { fieldsRead, type Reading } from '../model/reading.js';
import type { ServiceSettings } from '../model/service-settings.js';

export type AccountHolder = Pick<ServiceSettings, 'name' | 'accounts'>;

const STATIC_TOKEN = 'token:';

/** A JWT's `sub`, or `token:NAME` for a static token, which has no issuer. Neither can pass for the other. */
export function accountKeyOf({ account, caller }: Identity): string | undefined {
  if (account !== undefined) return account;
  if (typeof caller?.sub !== 'string' && typeof caller?.sub !== 'number') return undefined;
  const subject = String(caller.sub);
  if (caller.iss === undefined) return STATIC_TOKEN + subject;
  return subject.startsWith(STATIC_TOKEN) ? undefined : subject;
}

/** The account's field in an expression that is only a path, such as `keys` in `account.keys."crm-api"`. */
export function accountFieldOf(reading: Reading): string | undefined {
  return (reading.isPath && fieldsRead(reading, 'account')[0]) || undefined;
}

export function findAccount({ accounts }: AccountHolder, identity: Identity): JsonObject | undefined {
  const key = accounts && accountKeyOf(identity);
  return key === undefined ? undefined : accounts?.get(key);
}

/** Throws unless the caller has an account, or the service has none at all. The refusal names no other caller. */
export function requireAccount(service: AccountHolder, identity: Identity): void {
  if (!service.accounts || findAccount(service, identity)) return;
  const key = accountKeyOf(identity);
  if (key !== undefined)
    throw Refusal.nothingSent(`: ${key} has no account for ${service.name}. The operator can add one under accounts.`);
  const remedy = identity.caller
    ? "The caller's token has no sub that can name one."
    : 'Pass --account KEY, or set server.auth when serving over HTTP.';
  throw Refusal.nothingSent(`: ${service.name} is called with the caller's own account, and none is known. ${remedy}`);
}
