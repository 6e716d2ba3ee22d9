import type { MappedSteps, MappedTool, Mapping, SelectorRule, ToolRules } from '../../../mapping/rules.js';
import { NO_RULES } from '../../../mapping/rules.js';
import { SetupError } from '../../../model/errors.js';
import { type ServiceTool, selectedOperations } from '../../../tools/build-tools.js';
import { distinctName } from '../../../tools/catalog.js';
import { ConvertedTool } from '../../../tools/converted-tool.js';
import { StepsTool } from '../../../tools/steps/steps-tool.js';
import { automaticNames, withPrefix } from '../../../tools/tool-names.js';
import { findOperation, type ToolSource } from '../../../tools/tool-source.js';

/** One request of a tool, as its entry or one of its steps describes it. */
export interface DraftCall {
  step?: string;
  /** Where it stands below the tool's entry. */
  keys: readonly (string | number)[];
  selector?: SelectorRule;
  /** Absent where the selector finds no operation. */
  mapped: ConvertedTool | undefined;
}

/** A tool under a mapping that may not load yet. */
export interface DraftTool {
  /** As it would be served. */
  name: string;
  /** Its key under `tools`. An automatic tool has none. */
  key?: string;
  /** With the mapping's defaults. */
  rules: ToolRules | undefined;
  calls: readonly DraftCall[];
  /** Absent where its entry does not fit the definition. */
  tool: ServiceTool | undefined;
}

/** `undefined` where the mapping or the definition is at fault. */
export function attempt<T>(make: () => T): T | undefined {
  try {
    return make();
  } catch (error) {
    if (error instanceof SetupError) return undefined;
    throw error;
  }
}

function draftOf(entry: MappedTool | MappedSteps, source: ToolSource): DraftTool {
  const name = withPrefix(source.prefix, entry.name);
  const callOf = (selector: SelectorRule, rules: ToolRules): DraftCall => ({
    keys: [],
    selector,
    mapped: attempt(() => new ConvertedTool(name, findOperation(selector, source), source, rules)),
  });
  if ('operation' in entry) {
    const call = callOf(entry.operation, entry.rules);
    return { name, key: entry.name, rules: call.mapped?.rules, calls: [call], tool: call.mapped };
  }
  const calls = entry.steps.map((step, at) => ({
    ...callOf(step.operation, step.rules),
    step: step.name,
    keys: ['steps', at],
  }));
  return { name, key: entry.name, rules: entry.rules, calls, tool: attempt(() => new StepsTool(name, entry, source)) };
}

/**
 * A service's tools under `mapping`, without the checks of `buildTools`: an entry that still speaks of locked names
 * fails those until the names are back. `foreign` has the names of other services' tools.
 */
export function draftTools(loaded: ToolSource, mapping: Mapping, foreign: ReadonlySet<string>): DraftTool[] {
  const source = { ...loaded, mapping };
  const entries = [...mapping.stepsTools, ...mapping.tools].map((entry) => draftOf(entry, source));
  const replaced = new Set(entries.map(({ tool }) => tool instanceof ConvertedTool && tool.operation));
  const taken = entries.map(({ name }) => name);
  const names = automaticNames(source.service.operations, source.prefix, taken);
  const automatic = selectedOperations(source, [])
    .filter((operation) => !replaced.has(operation))
    .map((operation): DraftTool => {
      const tool = new ConvertedTool(names.get(operation) ?? operation.id, operation, source, NO_RULES);
      return { name: tool.name, rules: tool.rules, calls: [{ keys: [], mapped: tool }], tool };
    });
  return [...entries, ...automatic].map((draft) =>
    draft.tool && foreign.has(draft.name) ? { ...draft, name: distinctName(draft.tool) } : draft,
  );
}
