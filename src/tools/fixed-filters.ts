// A filter that a mapping fixes, such as a tenant, must hold for every tool that it is set on.
import { isInGroup } from '../mapping/merge-defaults.js';
import type { FixedRule, Mapping, ToolRules } from '../mapping/rules.js';
import { SetupError } from '../model/errors.js';
import { type FieldPath, pathToString, startsWith } from '../model/field-path.js';
import { shapeAt } from '../schema/overlay.js';
import { namesFilteredBy } from './boundaries.js';
import { isReadable } from './check-tools.js';
import type { ConvertedTool } from './converted-tool.js';
import { listed } from './guarded-parts.js';

const REMEDY = 'Exclude the operation, or set the filter in a group that does not match it.';

interface Fault {
  reason: string;
  place: string;
}

const fixedUnder = ({ fixed }: Pick<ToolRules, 'fixed'>, fields: readonly FieldPath[]): FixedRule | undefined =>
  fixed.find(({ path }) => fields.some((field) => startsWith(path, field)));

/** `hide` or an argument for the same field is meant for the caller's filter, and would drop the fixed one or miss. */
function checkCallersFilter(tool: ConvertedTool, layers: readonly ToolRules[], field: FieldPath): void {
  const fixed = layers.map((rules) => fixedUnder(rules, [field])).find(Boolean);
  if (!fixed) return;
  const name = pathToString(field);
  const beside = [...field.slice(0, -1), `${String(field.at(-1))}+`];
  const { wire, locked } = tool.recipe.plan;
  const isOpen = shapeAt(wire, beside) !== undefined && !locked.some((path) => startsWith(beside, path));
  const isDropped = !fixedUnder(tool.rules, [field]);
  const rule = layers
    .flatMap(({ hide = [], args }) => [
      ...(isOpen || isDropped ? hide : []),
      ...(isDropped ? args.flatMap(({ paths, place }) => paths.map((path) => ({ path, place }))) : []),
    ])
    .find(({ path }) => pathToString(path) === name);
  if (rule)
    throw new SetupError(`for ${tool.name}, ${name} is the filter that ${fixed.place} fixes`, {
      place: rule.place,
      remedy: `Write ${name}+ for the caller's own.`,
    });
}

/** A later layer's filter takes the place of an earlier one. Unless it is empty on purpose, it must not lose a tenant so. */
function checkReplaced(
  { name, rules }: ConvertedTool,
  layers: readonly ToolRules[],
  filters: readonly FieldPath[],
): void {
  const isFilter = ({ path }: FixedRule): boolean => filters.some((field) => startsWith(path, field));
  const kept = rules.fixed.filter(isFilter);
  const names = new Set(kept.flatMap(namesFilteredBy));
  for (const lost of layers.flatMap(({ fixed }) => fixed.filter(isFilter))) {
    const winner = kept.find(({ path }) => startsWith(lost.path, path));
    if (!winner || namesFilteredBy(winner).length === 0 || namesFilteredBy(lost).every((each) => names.has(each)))
      continue;
    throw new SetupError(
      `for ${name}, ${pathToString(winner.path)} would replace the filter that ${lost.place} fixes`,
      {
        place: winner.place,
        remedy: `Repeat that filter here, or write the two as ${filters.map(pathToString).join(' and ')}, which both hold.`,
      },
    );
  }
}

/** Why a fixed filter that is set on this tool cannot hold for it. */
function faultOf(tool: ConvertedTool): Fault | undefined {
  const { operation, source, ownRules } = tool;
  const { filters = [], whyUnfiltered } = operation.bounded ?? {};
  if (filters.length === 0) return undefined;
  const groups = source.mapping.groups.filter((group) => isInGroup(operation, group));
  const layers = [source.mapping.defaults, ...groups.map(({ rules }) => rules), ownRules];
  const rule = layers.map((rules) => fixedUnder(rules, filters)).findLast(Boolean);
  if (!rule || !isReadable(tool)) return undefined;
  for (const field of filters) checkCallersFilter(tool, layers, field);
  checkReplaced(tool, layers, filters);
  const { boundaries, plan } = tool.recipe;
  const isSkipped = !fixedUnder(plan, filters);
  const reason = (boundaries && whyUnfiltered?.(boundaries)) ?? (isSkipped && 'the filter reads an argument');
  return reason ? { reason, place: rule.place } : undefined;
}

/**
 * The automatic tools, without those that a fixed filter is set on and cannot hold for. `warnings` gains a line for
 * each reason. Throws for such a tool that the mapping asks for: one of `mapped`, or one that `include` names outright.
 */
export function withoutUnfiltered(
  automatic: readonly ConvertedTool[],
  mapped: readonly ConvertedTool[],
  mapping: Mapping,
  warnings: string[],
): ConvertedTool[] {
  const named = new Set(mapping.include?.map(({ selector }) => selector));
  const leftOut = new Map<string, Fault & { names: string[] }>();
  const holds = (tool: ConvertedTool, isAskedFor: boolean): boolean => {
    const fault = faultOf(tool);
    if (!fault) return true;
    const { reason, place } = fault;
    if (isAskedFor)
      throw new SetupError(`this filter cannot hold for ${tool.operation.id}, since ${reason}`, {
        place,
        remedy: REMEDY,
      });
    const key = `${place} ${reason}`;
    leftOut.set(key, { ...fault, names: [...(leftOut.get(key)?.names ?? []), tool.name] });
    return false;
  };
  for (const tool of mapped) holds(tool, true);
  const kept = automatic.filter((tool) => holds(tool, named.has(tool.operation.id)));
  for (const { place, reason, names } of leftOut.values())
    warnings.push(`${place}: left out ${listed(names)}, for which this filter cannot hold, since ${reason}. ${REMEDY}`);
  return kept;
}
