import { fillTemplate, placeholdersOf } from '../mapping/template.js';
import type { Json } from '../model/json.js';
import { looksLikeCredential, MASK } from '../model/secrets.js';
import { clip } from '../schema/prose.js';
import type { Call } from './call.js';

const MAX_VALUE_CHARS = 500;

/** The question that a person must say yes to, if the tool needs one. It shows values as they will be sent. */
export function questionFor({ tool, policy, values, redactor }: Call): string | undefined {
  const question = tool.rules.confirm?.question ?? (policy.confirmDestructive && tool.destructive);
  if (question === false) return undefined;
  const shown = Object.entries(values.args).map(
    ([name, value]) => [name, looksLikeCredential(name) ? MASK : redactor.apply(value)] as const,
  );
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
  const textOf = (value: Json | undefined): string =>
    value === undefined
      ? '(not given)'
      : clip(typeof value === 'string' && !/\p{C}/u.test(value) ? value : JSON.stringify(value), MAX_VALUE_CHARS);
  const isArgument = (name: string): boolean => names.includes(name);
  // A question from `defaults` may name arguments that this tool lacks.
  if (question !== true && placeholdersOf(question).every(isArgument))
    return fillTemplate(question, (name) => textOf(given.get(name)));
  return [`Run ${tool}?`, ...[...given].map(([name, value]) => `${name}: ${textOf(value)}`)].join('\n');
}
