import type { ExpressionNode } from '../mapping/expression.js';
import type { ToolRules } from '../mapping/rules.js';
import { ANY_DEPTH, type FieldPath } from '../model/field-path.js';
import { type JsonObject, setOwn } from '../model/json.js';
import { redactedPaths } from '../privacy/redact.js';
import { DETAIL, proseOf } from '../schema/detail.js';
import { outlineOf } from '../schema/outline.js';
import { overlay } from '../schema/overlay.js';
import { ANY, NO_PARTS, Shape } from '../schema/shape.js';

const MAX_DEPTH = 4;
const MAX_FIELDS = 200;

export type ObjectSchema = JsonObject & { type: 'object'; properties: Record<string, JsonObject> };

export interface OutputSchema {
  schema: ObjectSchema;
  /** Structured content is an object, so any other result goes under `result`. */
  wrapped: boolean;
}

export const listOf = (items: Shape): Shape => new Shape({ types: ['array'] }, { ...NO_PARTS, items });
export const objectOf = (fields: Iterable<readonly [string, Shape]>): Shape =>
  new Shape({ types: ['object'] }, { ...NO_PARTS, fields: new Map(fields) });
const itemsIn = (list: Shape): Shape => outlineOf(list).parts.items ?? ANY;

/** The shape of what an expression finds, as far as that can be told without running it. */
export function shapeFound(node: ExpressionNode, shape: Shape): Shape {
  switch (node.type) {
    case 'Identity':
    case 'Current':
      return shape;
    case 'Field':
      return outlineOf(shape).parts.fields.get(node.name) ?? ANY;
    case 'Index':
      return itemsIn(shape);
    case 'Subexpression':
    case 'IndexExpression':
    case 'Pipe':
      return shapeFound(node.right, shapeFound(node.left, shape));
    case 'Projection':
    case 'FilterProjection':
      return listOf(shapeFound(node.right, itemsIn(shapeFound(node.left, shape))));
    case 'Flatten': {
      const items = itemsIn(shapeFound(node.child, shape));
      return outlineOf(items).has('array') ? items : listOf(items);
    }
    case 'MultiSelectHash':
      return objectOf(node.children.map(({ name, value }) => [name, shapeFound(value, shape)]));
    default:
      return ANY;
  }
}

/** Types and descriptions only, each also null: constraints and required lists are what replies most often break. */
function looseSchema(shape: Shape, depth: number, budget: { fields: number }): JsonObject {
  const outline = outlineOf(shape);
  const { types } = outline.facts;
  const description = proseOf(outline, DETAIL.clause);
  const schema: JsonObject = description ? { description } : {};
  if (!types) return schema;
  schema.type = [...new Set([...types, ...(outline.is64Bit ? ['string'] : []), 'null'])];
  if (depth >= MAX_DEPTH) return schema;
  if (outline.has('array')) schema.items = looseSchema(itemsIn(outline), depth + 1, budget);
  if (outline.parts.fields.size === 0 || (depth > 1 && outline.parts.fields.size > budget.fields)) return schema;
  budget.fields -= outline.parts.fields.size;
  schema.properties = propertiesOf(outline, depth, budget);
  return schema;
}

function propertiesOf(outline: Shape, depth: number, budget: { fields: number }): Record<string, JsonObject> {
  const properties: Record<string, JsonObject> = {};
  for (const [name, field] of outline.parts.fields) setOwn(properties, name, looseSchema(field, depth + 1, budget));
  return properties;
}

/** The shape of a tool's result: the reply's, after decoding, collecting, redacting and selecting. */
export function resultShapeOf(
  reply: Shape,
  { result, paginate, stream }: Pick<ToolRules, 'result' | 'paginate' | 'stream'>,
  isStream: boolean,
): Shape {
  if (isStream && stream?.join) return ANY;
  const untyped = [
    ...result.decode.map(({ path }) => path),
    ...redactedPaths(result.redact ?? []).map((keys): FieldPath => [ANY_DEPTH, ...keys.slice(-1)]),
  ];
  let shape = untyped.reduce<Shape>((changed, path) => overlay(changed, path, () => ANY), reply);
  if (paginate) shape = listOf(itemsIn(paginate.items ? shapeFound(paginate.items.tree, shape) : shape));
  else if (isStream) shape = listOf(shape);
  if (result.select && !(result.select.isDefault && ((paginate && !paginate.isOwn) || isStream)))
    shape = shapeFound(result.select.tree, shape);
  return shape;
}

export function outputSchemaOf(shape: Shape): OutputSchema {
  const outline = outlineOf(shape);
  const budget = { fields: MAX_FIELDS };
  const wrapped = outline.facts.types !== undefined && !outline.has('object');
  return {
    wrapped,
    schema: {
      type: 'object',
      properties: wrapped ? { result: looseSchema(shape, 0, budget) } : propertiesOf(outline, 0, budget),
    },
  };
}
