import { createHash, randomUUID } from 'node:crypto';
import type { FixedRule } from '../mapping/rules.js';
import { pathToString } from '../model/field-path.js';
import { type Json, type JsonObject, stringifyCanonical } from '../model/json.js';
import { Refusal } from './refusal.js';
import { callerIdentity } from './surface.js';

/** What `from` can read. */
export interface ValueScope {
  tool: string;
  args: JsonObject;
  caller: JsonObject | undefined;
  headers: Readonly<Record<string, string>> | undefined;
  vars: JsonObject;
  reply?: Json | undefined;
}

/** In the form of a UUID, because many services accept no other idempotency key. */
function hashOf({ caller, tool, args, vars }: ValueScope): string {
  const hex = createHash('sha256')
    .update(stringifyCanonical([callerIdentity(caller), tool, vars, args]))
    .digest('hex');
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

export function resolveValue({ source, path }: FixedRule, scope: ValueScope): Json {
  if (source.kind === 'literal') return source.value;
  if (source.kind !== 'from') return source.kind === 'uuid' ? randomUUID() : hashOf(scope);
  const { args, caller = null, headers = {}, vars, reply = null } = scope;
  const found = source.expression.evaluate({ args, caller, headers, vars, reply });
  if (found !== null) return found;
  throw new Refusal(`${pathToString(path)} is taken from ${source.expression.source}, which this call does not have.`);
}
