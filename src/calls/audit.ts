import { getOwn, isObject, type Json, type JsonObject, mapValues } from '../model/json.js';
import { HiddenValues } from '../privacy/hidden-values.js';
import { maskSecrets, REDACTED } from '../privacy/redact.js';
import { maskByName } from '../privacy/secrets.js';
import { clip } from '../schema/prose.js';
import { callsOf } from '../tools/build-tools.js';
import type { Arguments, Tool } from '../tools/tool.js';
import type { Call } from './call.js';

/** A caller must not flood the log. */
const MAX_VALUE_CHARS = 1000;
/** `secret` or `key` more often says which one was read, so listing it shows it. These never name anything. */
const PASSWORD = /passw|passphrase|pwd/i;

function bounded(value: Json): Json {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.length > MAX_VALUE_CHARS ? clip(text, MAX_VALUE_CHARS) : value;
}

/** The arguments that a tool's `audit` names, as the audit line may show them. */
export function auditedArguments(call: Call, tool: Tool, { shown, scope }: Arguments): JsonObject {
  const redactors = callsOf(tool).map(({ redactor }) => redactor);
  const entries = scope.bindings.flatMap(({ name, paths }): [string, Json][] => {
    const value = getOwn(shown, name);
    if (value === undefined || !tool.audit?.includes(name)) return [];
    // `redact` knows an argument by its own name, or by that of its field.
    const keys = [name, ...paths.map((path) => String(path.findLast((step) => typeof step === 'string')))];
    if (redactors.some((redactor) => keys.some((key) => redactor.hides(key)))) return [[name, REDACTED]];
    const redacted = redactors.reduce((hidden, redactor) => redactor.apply(hidden), value);
    return [[name, maskByName(redacted, keys.find((key) => PASSWORD.test(key)) ?? '')]];
  });
  // Another argument may repeat a redacted value, as a note does a phone number.
  const quoted = new HiddenValues();
  for (const redactor of redactors) quoted.noteQuotable(shown, redactor);
  const unquoted = entries.map(([name, value]) => [name, maskSecrets(value, (text) => quoted.mask(text))]);
  const masked = call.privacy.hide(Object.fromEntries(unquoted));
  return isObject(masked) ? mapValues(masked, bounded) : {};
}
