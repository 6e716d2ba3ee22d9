import { Rpc2McpError } from '../model/errors.js';
import { EACH, parsePath } from '../model/field-path.js';
import { isObject, type Json, type JsonObject } from '../model/json.js';
import { suggest } from '../model/suggest.js';
import { type OutlineRoom, outlineOfShape } from '../results/outline.js';
import { allBindings, type Binding } from '../schema/binding.js';
import { DETAIL } from '../schema/detail.js';
import { taggedVariantsWithin } from '../schema/exclusions.js';
import { unlistedField } from '../schema/field-names.js';
import { nestedSchema } from '../schema/nested-schema.js';
import { clip, firstSentence } from '../schema/prose.js';
import { fieldsListedBeside, isSketched, publishScope } from '../schema/publish.js';
import type { Shape } from '../schema/shape.js';
import { structureWithin } from '../schema/sketch.js';
import { readResultShape } from './result-select.js';
import type { Tool } from './tool.js';

/** Below the 25,000 tokens at which some hosts cut a result. */
const MAX_SCHEMA_CHARS = 30_000;

const RETURNS_ROOM = { names: 2000, hints: 1500 };

/** The outline of what a select reads, where the definition declares it. */
function returnsOf(tool: Tool, room: OutlineRoom): JsonObject {
  const returns = readResultShape(tool, (shape) => outlineOfShape(shape, room));
  return returns ? { returns } : {};
}

export function describeTool(tool: Tool): JsonObject {
  const { scope, schema } = tool.flattened;
  const full = publishScope(scope, DETAIL.full);
  const inputSchema = JSON.stringify(full).length <= MAX_SCHEMA_CHARS ? full : schema;
  return {
    name: tool.name,
    description: tool.wholeDescription(),
    inputSchema,
    ...returnsOf(tool, RETURNS_ROOM),
    annotations: tool.publish('portable').annotations,
  };
}

const withoutListMarks = (name: string): string => name.replaceAll('[]', '');

function bindingsByName(tool: Tool): Map<string, Binding> {
  return new Map([...allBindings(tool.flattened.scope)].map(([name, binding]) => [withoutListMarks(name), binding]));
}

function variantNamed(shape: Shape, name: string): Shape | undefined {
  return taggedVariantsWithin(structureWithin(shape).holder)?.variants.find(({ values }) => values.includes(name))
    ?.shape;
}

/** An argument's name, and from there the names of fields or variants: `spec_template.spec.containers`. */
function shapeNamed(tool: Tool, bindings: ReadonlyMap<string, Binding>, argument: string): Shape {
  let name = '';
  let shape: Shape | undefined;
  for (const step of parsePath(argument)) {
    if (step === EACH || typeof step !== 'string') continue;
    const fields = shape && structureWithin(shape).structure?.parts.fields;
    const { scope } = tool.flattened;
    const unlisted = shape || !scope.dissolved[0] ? undefined : unlistedField(scope, scope.dissolved[0], step);
    const next =
      bindings.get(name + step)?.shape ?? fields?.get(step) ?? unlisted?.shape ?? (shape && variantNamed(shape, step));
    const known = shape ? (fields?.keys() ?? []) : bindings.keys();
    if (!next) throw new Rpc2McpError(`${tool.name} has no argument ${name}${step}`, { remedy: suggest(step, known) });
    [shape, name] = [next, `${name}${step}.`];
  }
  if (!shape) throw new Rpc2McpError(`${argument} names no argument`, { remedy: suggest(argument, bindings.keys()) });
  return shape;
}

/** An argument whose inside is flattened too is shown under the names that the tool gives that inside. */
function flatSchemaOf(binding: Binding | undefined): { schema: Json; partial: boolean } | undefined {
  if (!binding?.inner || binding.form !== 'value') return undefined;
  const [schema = {}] = Object.values(publishScope({ bindings: [binding], dissolved: [] }, DETAIL.full).properties);
  return JSON.stringify(schema).length <= MAX_SCHEMA_CHARS ? { schema, partial: isSketched(binding) } : undefined;
}

export function describeArgument(tool: Tool, argument: string): JsonObject {
  const bindings = bindingsByName(tool);
  const binding = bindings.get(withoutListMarks(argument));
  const elsewhere = binding && !binding.inner ? fieldsListedBeside(binding, tool.flattened.scope) : undefined;
  const { schema, partial } =
    flatSchemaOf(binding) ?? nestedSchema(shapeNamed(tool, bindings, argument), MAX_SCHEMA_CHARS, argument, elsewhere);
  const note = `Objects without "properties" are sketched. To see one, ask for its path, as in "${argument}.FIELD".`;
  return { name: tool.name, argument, schema, ...(partial && { note }) };
}

function typeText(schema: Json | undefined, depth: number): string {
  if (!isObject(schema)) return 'any';
  if (Array.isArray(schema.enum) && schema.enum.length <= 8) return schema.enum.join('|');
  if (schema.type === 'array')
    return isObject(schema.items) && schema.items.enum
      ? `(${typeText(schema.items, depth)})[]`
      : `${typeText(schema.items, depth)}[]`;
  return isObject(schema.properties) && depth < 1
    ? `{${signatureParts(schema, depth + 1).join(', ')}}`
    : String(schema.type);
}

function signatureParts({ properties, required }: JsonObject, depth = 0): string[] {
  const isRequired = (name: string): boolean => Array.isArray(required) && required.includes(name);
  return Object.entries(isObject(properties) ? properties : {})
    .sort(([a], [b]) => Number(isRequired(b)) - Number(isRequired(a)))
    .map(([name, schema]) => `${name}${isRequired(name) ? '' : '?'}: ${typeText(schema, depth)}`);
}

/** Even the last hit has this much room for the arguments without which it cannot be called. */
const REQUIRED_CHARS = 200;

/** About how many characters a search hit gives to each of these. */
export type HitRoom = Record<'arguments' | 'returns', number>;

/** A search result, with enough of the signature to call the tool, and of its result to select from that. */
export function searchHit(tool: Tool, { arguments: room, returns }: HitRoom): JsonObject {
  const { description, inputSchema } = tool.publish('portable');
  const parts = signatureParts(inputSchema);
  let used = 0;
  const shown = parts.filter((part) => {
    used += part.length + 2;
    return used <= room || (!/^[^:]*\?:/.test(part) && used <= REQUIRED_CHARS);
  });
  const more = parts.length - shown.length;
  return {
    name: tool.name,
    description: room > 400 ? clip(description, 240) : clip(firstSentence(description), 120),
    readOnly: tool.readOnly,
    arguments: [...shown, ...(more > 0 ? [`… ${more} more in describe_tool`] : [])].join(', '),
    ...returnsOf(tool, { names: returns, hints: returns / 3 }),
  };
}
