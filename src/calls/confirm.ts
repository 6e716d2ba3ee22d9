import { fillTemplate, placeholdersOf } from '../mapping/template.js';
import { isObject, type Json, mapValues } from '../model/json.js';
import { looksLikeCredential, MASK } from '../model/secrets.js';
import { clip } from '../schema/prose.js';
import type { Call } from './call.js';

const MAX_VALUE_CHARS = 500;

function withoutCredentials(value: Json, name: string): Json {
  if (Array.isArray(value)) return value.map((item) => withoutCredentials(item, name));
  if (isObject(value)) return mapValues(value, withoutCredentials);
  return typeof value === 'string' && looksLikeCredential(name) ? MASK : value;
}

/** The question that a person must say yes to, if the tool needs one. It shows values as they will be sent. */
export function questionFor({ tool, policy, values, redactor }: Call): string | undefined {
  const question = tool.rules.confirm?.question ?? (policy.confirmDestructive && tool.destructive);
  if (question === false) return undefined;
  const shown = Object.entries(values.args).map(([name, value]) => [name, redactor.apply(value)] as const);
  const names = tool.flattened.scope.bindings.map(({ name }) => name);
  return wordQuestion(tool.name, question, names, new Map(shown));
}

/** Fills a question's placeholders, or for `true` lists the given arguments. `names` are all of the tool's. */
export function wordQuestion(
  tool: string,
  question: string | true,
  names: readonly string[],
  given: ReadonlyMap<string, Json>,
): string {
  // A value is quoted if it could pass for a line of the question itself.
  const textOf = (value: Json | undefined): string => {
    if (value === undefined) return '(not given)';
    const text = typeof value === 'string' && !/\p{C}/u.test(value) ? value : JSON.stringify(value);
    const size = Array.isArray(value) ? `${value.length} items` : `${text.length} characters`;
    return text.length > MAX_VALUE_CHARS ? `${clip(text, MAX_VALUE_CHARS)} (${size} in all)` : text;
  };
  const isArgument = (name: string): boolean => names.includes(name);
  // A question from `defaults` may name arguments that this tool lacks.
  if (question !== true && placeholdersOf(question).every(isArgument))
    return fillTemplate(question, (name) => textOf(given.get(name)));
  // A placeholder shows its value, since the mapping asked for it. A list of all arguments hides credentials.
  return [
    `Run ${tool}?`,
    ...[...given].map(([name, value]) => `${name}: ${textOf(withoutCredentials(value, name))}`),
  ].join('\n');
}
