import type { ToolRules } from '../mapping/rules.js';
import type { Operation } from '../model/operation.js';
import { clip, firstSentence, joinSentences, plainProse } from '../schema/prose.js';

export const MAX_DESCRIPTION = 1024;
/** Past their opening, definitions turn to permissions, history and pointers, which every listing would pay for. */
const MAX_DEFINITION_PROSE = 400;

const bare = (text: string): string => text.toLowerCase().replace(/[\s!-/:-@[-`]+/g, '');

function definitionProse({ summary = '', description = '', id, alias }: Operation, limit: number): string {
  const title = plainProse(summary);
  // Link targets can be most of the text, so several times the limit is read.
  const detail = plainProse(description, limit * 5);
  const repeatsTitle = bare(detail.slice(0, title.length * 2)).startsWith(bare(title));
  return clip(joinSentences([!repeatsTitle && title, detail]), limit) || (alias ? `${alias}: ${id}` : id);
}

/** `note` is the operation's own word on its input. `whole` is for `describe_tool`, which has room for all that the definition says. */
export function describeOperation(
  operation: Operation,
  rules: ToolRules,
  note: string | undefined,
  whole = false,
): string {
  const prose =
    rules.description?.trim() ||
    joinSentences([
      operation.deprecated && 'Deprecated.',
      definitionProse(operation, whole ? 4000 : MAX_DEFINITION_PROSE),
    ]);
  return withExamples(prose, rules, whole, note);
}

/** Without a description of its own, a tool with steps says what each of them does. */
export function describeSteps(
  steps: readonly { mapped: { operation: Operation } }[],
  rules: ToolRules,
  whole = false,
): string {
  const each = steps.map(
    ({ mapped }, index) => `${index + 1}. ${firstSentence(definitionProse(mapped.operation, MAX_DEFINITION_PROSE))}`,
  );
  return withExamples(rules.description?.trim() || `In one call: ${each.join(' ')}`, rules, whole);
}

function withExamples(prose: string, rules: ToolRules, whole: boolean, note?: string): string {
  const limit = whole ? Number.POSITIVE_INFINITY : MAX_DESCRIPTION;
  const examples = (rules.examples ?? []).map((example) => `\nExample: ${JSON.stringify(example)}`);
  return examples.reduce(
    (text, example) => (text.length + example.length <= limit ? text + example : text),
    note ? joinSentences([clip(prose, limit - note.length - 2), note]) : clip(prose, limit),
  );
}
