import { escapeVariables } from '../../mapping/placeholders.js';
import { type ArgumentRule, OWN_ARGUMENTS } from '../../mapping/rules.js';
import { type FieldPath, pathToString } from '../../model/field-path.js';
import type { Json } from '../../model/json.js';
import { LOCATIONS } from '../../model/operation.js';
import type { Binding } from '../../schema/binding.js';
import { isStructure, outlineOf } from '../../schema/outline.js';
import { shapeAt } from '../../schema/overlay.js';
import { ANY, type Shape } from '../../schema/shape.js';
import { isServiceTool, type ServiceTool } from '../../tools/build-tools.js';
import { ConvertedTool } from '../../tools/converted-tool.js';
import type { Tool } from '../../tools/tool.js';
import { snakeCase, withPrefix } from '../../tools/tool-names.js';
import type { Finding } from '../check/finding.js';
import { variableName } from '../init/yaml-text.js';
import { mergeYaml, type YamlEntry } from '../merge-yaml.js';
import { oneLine } from '../wording.js';

/** Required objects may require each other without end. */
const MAX_DEPTH = 6;
const MAX_OPTIONAL_KEPT = 5;

export interface FixEntry extends YamlEntry {
  /** The value only holds the place of words that a person has to write. This names them. */
  blank?: string;
  /** The mapping has it already. It is shown, so that pasting the lines over the old ones loses nothing. */
  isPresent?: boolean;
}

/** What ends one finding. */
export interface MappingFix {
  entries: FixEntry[];
  /** What callers lose by it, or what a person must see to. */
  note?: string | undefined;
  /** Something must be removed first, which merging cannot do. */
  isByHand?: boolean;
}

type About = Pick<Finding, 'rule' | 'argument'>;

const target = (path: FieldPath): string => escapeVariables(pathToString(path));
const namesOf = (bindings: readonly Binding[]): string => bindings.map(({ name }) => name).join(', ');
const ruleOf = ({ rules }: ConvertedTool, { name }: Binding): ArgumentRule | undefined =>
  rules.args.find((rule) => rule.name === name);
const holdsFold = ({ form, inner }: Binding): boolean =>
  form === 'folded' || (inner?.scope.bindings.some(holdsFold) ?? false);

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

/** Keeps what the mapping declares, what a call needs, and the first few plain arguments. */
function narrowed(tool: ConvertedTool): MappingFix | undefined {
  const isPlain = ({ form, shape, paths }: Binding): boolean =>
    form === 'value' && paths[0].length <= 2 && !outlineOf(shape).has('object') && !outlineOf(shape).has('array');
  const free = tool.flattened.scope.bindings.filter(
    (binding) => !ruleOf(tool, binding) && LOCATIONS.some((known) => known === binding.paths[0][0]),
  );
  const optional = free.filter((binding) => !binding.required && isPlain(binding)).slice(0, MAX_OPTIONAL_KEPT);
  const kept = free.filter((binding) => binding.required || optional.includes(binding));
  const args = kept.flatMap(({ name, shape, paths: [base] }) =>
    requiredLeaves(shape, base).map((path): FixEntry => {
      const inner = path.slice(base.length).map((step) => snakeCase(String(step)));
      return { keys: ['args', [name, ...inner].join('_')], value: target(path) };
    }),
  );
  const opened = kept.filter(({ shape }) => isStructure(outlineOf(shape)));
  const lost = [
    namesOf(free.filter((binding) => !kept.includes(binding))),
    opened.length > 0 && `the optional fields of ${namesOf(opened)}`,
  ].filter(Boolean);
  // A list or a declared argument is kept whole, with all that is folded inside it.
  const whole = tool.flattened.scope.bindings.filter((binding) =>
    free.includes(binding) ? kept.includes(binding) && !opened.includes(binding) : true,
  );
  if (lost.length === 0 || args.length + tool.rules.args.length === 0 || whole.some(holdsFold)) return undefined;
  return {
    entries: [...args, { keys: ['rest'], value: 'drop' }],
    note: `Callers can no longer give ${lost.join(', nor ')}. Add under args those that they need.`,
  };
}

function unfolded(tool: ConvertedTool): MappingFix | undefined {
  const { bindings } = tool.flattened.scope;
  const folded = bindings.filter(holdsFold);
  const mayBeHidden = (binding: Binding): boolean => {
    const [path] = binding.paths;
    const holder = outlineOf(shapeAt(tool.recipe.plan.outer, path.slice(0, -1)) ?? ANY);
    return !binding.required && !ruleOf(tool, binding) && !holder.parts.required.includes(String(path.at(-1)));
  };
  // Where most arguments are folded, hiding them would leave little of the tool.
  if (!folded.every(mayBeHidden) || folded.length >= bindings.length / 2) return narrowed(tool);
  const hiding = (path: FieldPath): FixEntry => ({ keys: ['hide'], value: target(path), isItem: true });
  const present = (tool.ownRules.hide ?? []).map(({ path }) => ({ ...hiding(path), isPresent: true }));
  return {
    entries: [...present, ...folded.map(({ paths }) => hiding(paths[0]))],
    note: `Callers can no longer give ${namesOf(folded)}. If they need one, name its fields under args in place of hiding it.`,
  };
}

function withoutSecret(tool: ConvertedTool, { argument: name }: About): MappingFix | undefined {
  // A secret inside a list's items differs from item to item, so no one value can stand for it.
  const binding = tool.flattened.scope.bindings.find((each) => each.name === name);
  if (!name || !binding || binding.paths[0][0] === OWN_ARGUMENTS) return undefined;
  // In `/tokens/{token}`, and as the `authorization` of a card payment, it says which record is meant.
  const [location, field] = binding.paths[0];
  if (location === 'path' && tool.operation.id.includes(`s/{${String(field)}}`)) return undefined;
  if (location !== 'header' && field === 'authorization') return undefined;
  const isByHand = tool.ownRules.args.some((rule) => rule.name === name);
  const first = isByHand ? `Remove ${name} from args. ` : '';
  return {
    entries: binding.paths.map((path) => ({ keys: ['fixed', pathToString(path)], value: `\${${variableName(name)}}` })),
    note: `${first}Set ${variableName(name)}. Every call then sends that value, and callers can no longer give ${name}.`,
    isByHand,
  };
}

/** The keys of an argument as a mapping declares it, or else those that declare it as it is. */
function declarationOf({ paths }: Binding, rule: ArgumentRule | undefined): Record<string, Json> {
  const to = (rule?.paths ?? paths).filter(([location]) => location !== OWN_ARGUMENTS).map(target);
  return {
    ...(to.length > 0 && { to: to.length === 1 ? to[0] : to }),
    ...rule?.keywords,
    ...(rule?.required !== undefined && { required: rule.required }),
  };
}

function described(tool: ConvertedTool): MappingFix {
  const { scope, schema } = tool.flattened;
  const bare = scope.bindings.filter(
    ({ name, required, inner, shape }) =>
      required && !inner && !schema.properties[name]?.description && !outlineOf(shape).facts.enum,
  );
  const entries = bare.flatMap((binding): FixEntry[] => {
    const { name } = binding;
    // A tool's own entry replaces that of `defaults` whole, so it has to repeat it.
    const isPresent = tool.ownRules.args.some((rule) => rule.name === name);
    return [
      ...Object.entries(declarationOf(binding, ruleOf(tool, binding))).map(([key, value]) => ({
        keys: ['args', name, key],
        value,
        isPresent,
      })),
      { keys: ['args', name, 'description'], value: 'Say what it holds.', blank: `Description of ${name}` },
    ];
  });
  return { entries };
}

/** These reshape the arguments of one operation. */
const ARGUMENT_FIXES: Partial<Record<string, (tool: ConvertedTool, finding: About) => MappingFix | undefined>> = {
  'large-schema': narrowed,
  'tool-tokens': narrowed,
  'folded-argument': unfolded,
  'secret-argument': withoutSecret,
  'undescribed-argument': described,
};

const describing = (value: string): MappingFix => ({
  entries: [{ keys: ['description'], value, blank: 'Description' }],
});

const TOOL_FIXES: Partial<Record<string, (tool: ServiceTool) => MappingFix>> = {
  'missing-description': ({ name }) => describing(`Say what ${name} does, and when to choose it.`),
  'duplicate-description': ({ name }) => describing(`Say when to choose ${name} over the others.`),
  'long-description': ({ name }) => describing(`Say what ${name} does in a few sentences.`),
  'unconfirmed-destructive': () => ({ entries: [{ keys: ['confirm'], value: true }] }),
};

const selectorOf = ({ operation }: ConvertedTool): string => escapeVariables(operation.alias ?? operation.id);

/** Puts entries under a tool's own in the mapping. An automatic tool gets one that keeps its name. */
export function inToolEntry(tool: ServiceTool, entries: readonly FixEntry[]): FixEntry[] {
  const name = tool.name.slice(withPrefix(tool.source.prefix, '').length);
  const naming =
    tool instanceof ConvertedTool && !tool.ownRules.place ? [{ keys: ['operation'], value: selectorOf(tool) }] : [];
  return [...naming, ...entries].map((entry) => ({ ...entry, keys: ['tools', name, ...entry.keys] }));
}

/** The entries of a mapping that end a finding about a tool. */
export function mappingFix(tool: Tool, finding: About): MappingFix | undefined {
  if (!isServiceTool(tool)) return undefined;
  const converted = tool instanceof ConvertedTool ? tool : undefined;
  if (converted && finding.rule === 'broken-operation')
    return { entries: [{ keys: ['exclude'], value: selectorOf(converted), isItem: true }] };
  const fix = TOOL_FIXES[finding.rule]?.(tool) ?? (converted && ARGUMENT_FIXES[finding.rule]?.(converted, finding));
  return fix && { ...fix, entries: inToolEntry(tool, fix.entries) };
}

export const FIX_STYLE = { shorthandFor: 'to', maxInlineList: 90 };

/** A fix as the lines of a mapping, with its note as a comment. */
export function fixToText({ entries, note }: MappingFix): string {
  const start = 'version: 1\n';
  const lines = mergeYaml(start, entries, FIX_STYLE).slice(start.length).trimEnd();
  return note ? `# ${oneLine(note)}\n${lines}` : lines;
}
