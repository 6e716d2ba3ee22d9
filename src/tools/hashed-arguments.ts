// An argument that ends in a hash gets another name once a better one is free: after an upgrade, or a change of the
// definition. An expression that still reads it finds nothing, and `args.date_9e720c || 'today'` would hide that.
import { placeholdersOf } from '../mapping/placeholders.js';
import { allRulesOf, type Mapping } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { fieldsRead } from '../model/reading.js';
import { ConvertedTool } from './converted-tool.js';
import type { Tool } from './tool.js';

const isHashed = (name: string): boolean => /_[\da-f]{6}$/.test(name);
const REMEDY = 'Use the name that `rpc2mcp tools` shows now, or declare this one under `args`.';

function takes(tool: Tool, name: string): boolean {
  try {
    return tool.flattened.scope.bindings.some((binding) => binding.name === name);
  } catch {
    // It is reported by name when the tools are listed.
    return false;
  }
}

/** Refuses a value that reads a hashed argument which is gone. Gives warnings for texts that show one. */
export function checkHashedArguments(mapping: Mapping, tools: readonly Tool[]): string[] {
  return allRulesOf(mapping).flatMap((rules) => {
    const isGone = (name: string): boolean => {
      if (!isHashed(name)) return false;
      const owner = tools.find((tool) => tool instanceof ConvertedTool && tool.ownRules === rules);
      return !(owner ? [owner] : tools).some((tool) => takes(tool, name));
    };
    for (const { source, place } of [...rules.fixed, ...((rules.wait || undefined)?.poll?.with ?? [])]) {
      const gone = source.kind === 'from' && fieldsRead(source.expression, 'args').find(isGone);
      if (gone) throw new SetupError(`there is no argument ${gone}`, { place, remedy: REMEDY });
    }
    const { confirm, examples = [], place } = rules;
    const warnings = (what: string, names: string[]): string[] =>
      [...new Set(names)].filter(isGone).map((name) => `${what} shows ${name}, which is no argument. ${REMEDY}`);
    return [
      ...warnings(`${place}: an example`, examples.flatMap(Object.keys)),
      // A default question that does not fit gives way to the plain one.
      ...(typeof confirm?.question === 'string'
        ? warnings(`${confirm.place}: the question`, placeholdersOf(confirm.question))
        : []),
    ];
  });
}
