import { type FieldPath, pathToString } from '../../model/field-path.js';
import { LOCATIONS } from '../../model/operation.js';
import type { Binding } from '../../schema/binding.js';
import { isStructure, outlineOf } from '../../schema/outline.js';
import { shapeAt } from '../../schema/overlay.js';
import { ANY, type Shape } from '../../schema/shape.js';
import type { ServiceTool } from '../../tools/build-tools.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import { StepsTool } from '../../tools/steps/steps-tool.js';
import type { Tool } from '../../tools/tool.js';
import { snakeCase, withPrefix } from '../../tools/tool-names.js';
import type { Finding } from '../check/finding.js';
import { indented, list, quoted, scalar, variable } from '../init/yaml-text.js';

/** Required objects may require each other without end. */
const MAX_DEPTH = 6;
const MAX_OPTIONAL_KEPT = 5;

const target = (path: FieldPath): string => scalar(pathToString(path));

/** The required fields inside a value that a caller has to give. */
function requiredLeaves(shape: Shape, path: FieldPath): FieldPath[] {
  const outline = outlineOf(shape);
  if (shape.facts.withheld || outline.constant !== undefined) return [];
  if (!isStructure(outline) || path.length > MAX_DEPTH) return [path];
  return outline.parts.required.flatMap((name) => {
    const field = outline.parts.fields.get(name);
    return field ? requiredLeaves(field, [...path, name]) : [[...path, name]];
  });
}

/** Keeps what a call needs, and the first few plain arguments. The reader adds what else matters. */
function narrowed({ flattened: { scope } }: ConvertedTool): string[] {
  const isPlain = ({ form, shape, paths }: Binding): boolean =>
    form === 'value' && paths[0].length <= 2 && !outlineOf(shape).has('object') && !outlineOf(shape).has('array');
  const optional = scope.bindings.filter((binding) => !binding.required && isPlain(binding));
  const args = [...scope.bindings.filter(({ required }) => required), ...optional.slice(0, MAX_OPTIONAL_KEPT)]
    .filter(({ paths: [[location]] }) => LOCATIONS.some((known) => known === location))
    .flatMap(({ name, shape, paths: [base] }) =>
      requiredLeaves(shape, base).map((path) => {
        const inner = path.slice(base.length).map((step) => snakeCase(String(step)));
        return `${quoted([name, ...inner].join('_'))}: ${target(path)}`;
      }),
    );
  return args.length > 0 ? ['args:', ...indented(args), 'rest: drop'] : [];
}

function unfolded(tool: ConvertedTool): string[] {
  const holdsFold = ({ form, inner }: Binding): boolean =>
    form === 'folded' || (inner?.scope.bindings.some(holdsFold) ?? false);
  const folded = tool.flattened.scope.bindings.filter(holdsFold);
  const mayBeHidden = ({ required, paths: [path] }: Binding): boolean => {
    const holder = outlineOf(shapeAt(tool.recipe.plan.outer, path.slice(0, -1)) ?? ANY);
    return !required && !holder.parts.required.includes(String(path.at(-1)));
  };
  // Where most arguments are folded, hiding them would leave little of the tool.
  const hides = folded.every(mayBeHidden) && folded.length < tool.flattened.scope.bindings.length / 2;
  return hides ? [`hide: ${list(folded.map(({ paths }) => pathToString(paths[0])))}`] : narrowed(tool);
}

function withoutSecret(tool: ConvertedTool, { argument: name }: Finding): string[] {
  const { scope } = tool.flattened;
  // A secret inside a list's items differs from item to item, so no one value can stand for it.
  const binding = scope.bindings.find((each) => each.name === name);
  if (!name || !binding) return [];
  const isDeclared = tool.rules.args.some((rule) => rule.name === name);
  const lines = binding.paths.map((path) => `${quoted(pathToString(path))}: ${variable(name)}`);
  return [...(isDeclared ? [`# Remove ${name} from args.`] : []), 'fixed:', ...indented(lines)];
}

function described({ flattened: { scope, schema } }: ConvertedTool): string[] {
  const bare = scope.bindings.filter(
    ({ name, required, inner, shape }) =>
      required && !inner && !schema.properties[name]?.description && !outlineOf(shape).facts.enum,
  );
  const lines = bare.map(
    ({ name, paths }) => `${quoted(name)}: { to: ${target(paths[0])}, description: Say what it holds. }`,
  );
  return ['args:', ...indented(lines)];
}

/** These reshape the arguments of one operation. */
const ARGUMENT_FIXES: Partial<Record<string, (tool: ConvertedTool, finding: Finding) => string[]>> = {
  'large-schema': narrowed,
  'tool-tokens': narrowed,
  'folded-argument': unfolded,
  'secret-argument': withoutSecret,
  'undescribed-argument': described,
};

const ONE_LINE_FIXES: Partial<Record<string, string>> = {
  'missing-description': 'description: Say what it does, and when to choose it.',
  'duplicate-description': 'description: Say when to choose this tool over the others.',
  'long-description': 'description: Say it in a few sentences.',
  'unconfirmed-destructive': 'confirm: true',
};

function entryOf(tool: ServiceTool, lines: readonly string[]): string {
  const name = tool.name.slice(withPrefix(tool.source.prefix, '').length);
  return ['tools:', ...indented([`${quoted(name)}:`, ...indented(lines)])].join('\n');
}

/** The lines of a mapping that end a finding about a tool. They keep the tool's name. */
export function mappingFix(tool: Tool, finding: Finding): string | undefined {
  const line = ONE_LINE_FIXES[finding.rule];
  if (tool instanceof StepsTool) return line && entryOf(tool, [line]);
  if (!(tool instanceof ConvertedTool)) return undefined;
  const operation = scalar(tool.operation.alias ?? tool.operation.id);
  if (finding.rule === 'broken-operation') return `exclude: [${operation}]`;
  const lines = line ? [line] : (ARGUMENT_FIXES[finding.rule]?.(tool, finding) ?? []);
  if (lines.length === 0) return undefined;
  return entryOf(tool, tool.ownRules.place ? lines : [`operation: ${operation}`, ...lines]);
}
