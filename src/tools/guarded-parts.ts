// An operation may be a part of another, as the orders of a user are. Its automatic tool must be no way round the rules for the whole.
import { defaultsFor } from '../mapping/merge-defaults.js';
import type { Mapping, ToolRules } from '../mapping/rules.js';
import { pathToString } from '../model/field-path.js';
import type { Operation } from '../model/operation.js';
import type { ConvertedTool } from './converted-tool.js';

const MAX_NAMED = 3;

export const listed = (names: readonly string[]): string =>
  names.slice(0, MAX_NAMED).join(', ') + (names.length > MAX_NAMED ? ', …' : '');

/** The rules that say who may read, which records, and what of them. Each is a text, to compare it by. */
function limitsOf(
  { scopes = [], allow = [], confirm, fixed, hide = [], result }: ToolRules,
  whole: Operation,
): string[] {
  const choices = whole.bounded?.fields.map(pathToString) ?? [];
  const closed = [...fixed, ...hide].map(({ path }) => pathToString(path)).filter((path) => !choices.includes(path));
  return [
    ...scopes.map((scope) => `the scope ${scope}`),
    ...allow.map(({ source }) => `the allow rule ${source}`),
    ...(confirm?.question ? ['confirm'] : []),
    ...closed.map((path) => `the rule for ${path}`),
    ...(result.redact ?? []).map((entry) => `the redaction of ${entry}`),
  ];
}

/**
 * The automatic tools, without those for a part that lack a limit of a tool for its whole. `include` keeps one that it
 * names outright. `warnings` gains a line for each whole.
 */
export function withoutUnguardedParts(
  automatic: readonly ConvertedTool[],
  mapped: readonly ConvertedTool[],
  mapping: Mapping,
  warnings: string[],
): ConvertedTool[] {
  const named = new Set(mapping.include?.map(({ selector }) => selector));
  const leftOut = new Map<Operation, { limit: string; names: string[] }>();
  const kept = automatic.filter((tool) => {
    const { partOf: whole, id, alias = id } = tool.operation;
    if (!whole || named.has(id) || named.has(alias)) return true;
    const tools = mapped.filter(({ operation }) => operation === whole);
    const rules = tools.length > 0 ? tools.map((each) => each.rules) : [defaultsFor(mapping, whole)];
    const own = limitsOf(defaultsFor(mapping, tool.operation), whole);
    const lacking = rules.map((each) => limitsOf(each, whole).find((limit) => !own.includes(limit)));
    // Where the whole has several tools, it is enough to be as strict as one of them.
    const [limit] = lacking.includes(undefined) ? [] : lacking;
    if (limit) leftOut.set(whole, { limit, names: [...(leftOut.get(whole)?.names ?? []), tool.name] });
    return !limit;
  });
  for (const [{ id }, { limit, names }] of leftOut) {
    warnings.push(
      `Left out, for lack of ${limit} that ${id} has: ${listed(names)}. Put the rule in a group with match: [${id}, ${id}.*], or exclude ${id}.*.`,
    );
  }
  return kept;
}
