import { getOwn, isObject, type Json, type JsonObject, mapValues } from '../model/json.js';
import { HiddenValues } from '../privacy/hidden-values.js';
import { maskSecrets, REDACTED, Redactor } from '../privacy/redact.js';
import { maskByName } from '../privacy/secrets.js';
import type { Binding } from '../schema/binding.js';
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

/** `redact` knows an argument by its own name, or by that of its field. */
const keysOf = ({ name, paths }: Binding): string[] => [
  name,
  ...paths.map((path) => String(path.findLast((step) => typeof step === 'string'))),
];

/** The `auditHides` that make a tool's ejected form hide what the tool itself does. */
export function hiddenInAudit(tool: Tool): string[] {
  const redactor = new Redactor(callsOf(tool).flatMap((each) => each.redactor.rules));
  const hidden = tool.flattened.scope.bindings.filter((binding) =>
    keysOf(binding).some((key) => redactor.hides(key) || PASSWORD.test(key)),
  );
  return [...new Set([...redactor.rules, ...hidden.map(({ name }) => name)])];
}

/** The arguments that a tool's `audit` names, as the audit line may show them. */
export function auditedArguments(call: Call, tool: Tool, { shown, scope }: Arguments): JsonObject {
  const redactors = [...callsOf(tool).map(({ redactor }) => redactor), new Redactor(tool.auditHides ?? [])];
  const entries = scope.bindings.flatMap((binding): [string, Json][] => {
    const { name } = binding;
    const value = getOwn(shown, name);
    if (value === undefined || !tool.audit?.includes(name)) return [];
    const keys = keysOf(binding);
    if (redactors.some((redactor) => keys.some((key) => redactor.hides(key)))) return [[name, REDACTED]];
    const redacted = redactors.reduce((hidden, redactor) => redactor.apply(hidden), value);
    return [[name, maskByName(redacted, keys.find((key) => PASSWORD.test(key)) ?? '')]];
  });
  // Another argument may repeat a redacted value, as a note does a phone number.
  const quoted = new HiddenValues();
  for (const redactor of redactors) quoted.noteQuotable(shown, redactor);
  const unquoted = entries.map(([name, value]) => [name, maskSecrets(value, (text) => quoted.mask(text))]);
  const masked = call.numbers.rounded(call.privacy.hide(Object.fromEntries(unquoted)));
  return isObject(masked) ? mapValues(masked, bounded) : {};
}
