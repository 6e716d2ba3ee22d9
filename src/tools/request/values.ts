import { createHash, randomUUID } from 'node:crypto';
import { type AccountHolder, findAccount, requireAccount } from '../../auth/accounts.js';
import { NOW } from '../../mapping/clock.js';
import type { FixedRule } from '../../mapping/rules.js';
import { Refusal } from '../../model/errors.js';
import { pathToString } from '../../model/field-path.js';
import { callerIdentity, type Identity } from '../../model/identity.js';
import { type Json, type JsonObject, stringifyCanonical } from '../../model/json.js';
import type { Speller } from '../../model/long-numbers.js';
import { reads } from '../../model/reading.js';
import { factsOf, type Reply } from '../../model/reply.js';

/** What `from` and `generate` read. */
export interface ValueScope {
  tool: string;
  identity: Identity;
  args: JsonObject;
  /** The service whose `account` they read. */
  service?: AccountHolder | undefined;
  /** Tells one of a tool's writes from its others. Default: the tool's name. */
  write?: string | undefined;
  /** Two long decimals may have the same stand-in in two calls. */
  spell?: Speller;
  /** Further names that expressions read, such as `steps`. */
  more?: JsonObject | undefined;
  /** The reply that this request follows, and its decoded body. */
  after?: { reply: Reply; data: Json } | undefined;
}

/** The same for the same caller, tool, arguments and write. It looks like a UUID, since many services take no other key. */
export function idempotencyKeyOf({ identity, tool, args, write = tool, spell = String }: ValueScope): string {
  const caller = callerIdentity(identity.caller) + (identity.account ?? '') + (identity.forwarded ?? '');
  const parts = [caller, tool, identity.vars, args, ...(write === tool ? [] : [write])];
  const hex = createHash('sha256')
    .update(spell(stringifyCanonical(parts)))
    .digest('hex');
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/** The object that an expression reads. */
export function rootsOf({ identity, args, service, more, after }: ValueScope): JsonObject {
  const { caller = null, headers = {}, vars } = identity;
  const account = (service && findAccount(service, identity)) ?? null;
  const clock = { [NOW]: identity.now };
  return { args, caller, headers, vars, account, reply: after?.data ?? null, ...clock, ...more };
}

export function resolveValue({ source, path }: FixedRule, scope: ValueScope): Json {
  if (source.kind === 'literal') return source.value;
  if (source.kind !== 'from') return source.kind === 'uuid' ? randomUUID() : idempotencyKeyOf(scope);
  const found = source.expression.evaluate(rootsOf(scope), scope.after && factsOf(scope.after.reply));
  if (found !== null) return found;
  if (scope.service && reads(source.expression, 'account')) requireAccount(scope.service, scope.identity);
  throw new Refusal(`${pathToString(path)} is taken from ${source.expression.source}, which this call does not have.`);
}
