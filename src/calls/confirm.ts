import { fillTemplate, placeholdersOf } from '../mapping/placeholders.js';
import { getOwn, type Json } from '../model/json.js';
import { maskByName } from '../privacy/secrets.js';
import { clip } from '../schema/prose.js';
import { confirmationOf, type Prepared, type Tool } from '../tools/tool.js';

const MAX_VALUE_CHARS = 500;

/** The question that a person must say yes to, if the tool needs one. It shows values as they will be sent. */
export function questionFor(tool: Tool, prepared: Prepared, confirmDestructive: boolean): string | undefined {
  const question = confirmationOf(tool, confirmDestructive);
  if (question === false) return undefined;
  const { names, values } = prepared.shown?.() ?? { names: [], values: {} };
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
    return fillTemplate(question, (name) => textOf(getOwn(values, name)));
  // A placeholder shows its value, since the mapping asked for it. A list of all arguments hides credentials.
  return [
    `Run ${tool.name}?`,
    ...Object.entries(values).map(([name, value]) => `${name}: ${textOf(maskByName(value, name))}`),
  ].join('\n');
}
