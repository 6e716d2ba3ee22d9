import { SetupError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import { selectFor } from '../results/cut.js';
import { namesRecord, roleOf } from '../results/field-roles.js';
import { outlineOfShape } from '../results/outline.js';
import { RESULT_SELECT } from '../results/select/select.js';
import { MAX_SCHEMA_BYTES } from '../schema/flatten.js';
import type { Profile } from '../schema/profiles.js';
import { NO_PARTS, type Shape } from '../schema/shape.js';
import { structureWithin } from '../schema/sketch.js';
import { isServiceTool, type ServiceTool } from './build-tools.js';
import type { PublishedTool, Tool } from './tool.js';

/** A list that lies deeper is a detail, and seldom what a reply is about. */
const MAX_LIST_DEPTH = 2;

/** A listed tool is called without a search, so it outlines its result itself. The more tools there are, the less each says. */
const OUTLINE_CHARS = { allTools: 16_000, most: 1000, least: 200 };

/** Whether `result_select` is the caller's select. An argument of that name keeps its meaning. */
export function takesSelect(tool: Tool): tool is ServiceTool {
  return isServiceTool(tool) && !tool.flattened.scope.bindings.some(({ name }) => name === RESULT_SELECT);
}

/** Reads the shape of a tool's value. A tool works although the definition of its reply is broken, which gives `undefined`. */
export function readResultShape<T>(tool: Tool, read: (shape: Shape) => T): T | undefined {
  try {
    return tool.resultShape && read(tool.resultShape());
  } catch (error) {
    if (error instanceof SetupError) return undefined;
    throw error;
  }
}

type DeclaredList = { path: string[]; fields: string[]; isInRecord?: boolean };

/** The nearest list of objects that a shape declares. */
function listIn(shape: Shape): DeclaredList | undefined {
  const queue: [string[], Shape, boolean][] = [[[], shape, false]];
  for (const [path, next, isInRecord] of queue) {
    const { structure, holder, wrappers } = structureWithin(next);
    const fields = structure?.parts.fields;
    const holdsObjects = fields !== undefined || holder.has('object') || wrappers.at(-1) === 'map';
    if (wrappers[0] === 'list' && holdsObjects) return { path, fields: [...(fields?.keys() ?? [])], isInRecord };
    if (wrappers.length > 0 || path.length >= MAX_LIST_DEPTH) continue;
    const isRecord = isInRecord || [...(fields?.keys() ?? [])].some(namesRecord);
    for (const [name, field] of fields ?? [])
      if (field.parts !== NO_PARTS) queue.push([[...path, name], field, isRecord]);
  }
  return undefined;
}

/** Where a tool's value has a list of objects, as far as its definition and its paging tell. */
export function declaredList(tool: ServiceTool): DeclaredList | undefined {
  const isPaged = 'recipe' in tool && tool.recipe.plan.paginate !== undefined;
  return readResultShape(tool, listIn) ?? (isPaged ? { path: [], fields: [] } : undefined);
}

/** A few words with one example that fits this tool, or `undefined` where the argument is not worth its room. */
function descriptionFor(tool: ServiceTool, outlineChars: number): string | undefined {
  if (tool.rules.result.view) return 'JMESPath for more than the usual fields. @ gives all.';
  const list = declaredList(tool);
  if (!list) return undefined;
  const field = list.fields.find((name) => roleOf(name) === 'name') ?? list.fields[0];
  const example = `${selectFor(list.path)}${field === undefined ? '[:5]' : `[].${selectFor([field])}`}`;
  const said = `JMESPath, e.g. ${example.length > 80 ? 'keys(@)' : example}`;
  const room = Math.min(
    outlineChars,
    OUTLINE_CHARS.most,
    MAX_SCHEMA_BYTES - tool.flattened.bytes - OUTLINE_CHARS.least,
  );
  if (list.isInRecord || room < OUTLINE_CHARS.least) return said;
  const outline = readResultShape(tool, (shape) => outlineOfShape(shape, { names: room * 0.4, hints: room * 0.6 }));
  return outline ? `${said}. The result: ${outline}` : said;
}

/**
 * A tool as a server lists it, among `toolCount` tools. `result_select` is added last, so that no budget, lock or ejected
 * code knows of it.
 */
export function publishWithSelect(tool: Tool, profile: Profile, toolCount: number): PublishedTool {
  const published = tool.publish(profile);
  const description = takesSelect(tool) && descriptionFor(tool, OUTLINE_CHARS.allTools / toolCount);
  if (!description) return published;
  const { properties, required } = published.inputSchema;
  const isStrict = profile === 'openai-strict';
  const argument: JsonObject = { type: isStrict ? ['string', 'null'] : 'string', description };
  const inputSchema = {
    ...published.inputSchema,
    properties: { ...properties, [RESULT_SELECT]: argument },
    ...(isStrict && { required: [...(Array.isArray(required) ? required : []), RESULT_SELECT] }),
  };
  return { ...published, inputSchema };
}
