import { type GraphQLOutputType, getNullableType, isEnumType, isListType, isNonNullType, isScalarType } from 'graphql';
import { enumSchema } from '../schema/input-schemas.js';
import { scalarSchema } from '../schema/scalars.js';
import { type FieldChoice, type FieldSelection, hasTypeName, onlyNodes } from './selection.js';

type Keywords = Record<string, unknown>;

/** The schema of a value of this type. `object` is that of the objects in it. */
export function valueSchema(type: GraphQLOutputType, object: Keywords = {}): Keywords {
  const bare = getNullableType(type);
  const nullable = !isNonNullType(type);
  if (isListType(bare)) return { type: 'array', items: valueSchema(bare.ofType, object), nullable };
  // An ID may be given as a number, but is always read as text.
  if (isScalarType(bare)) return { ...(bare.name === 'ID' ? { type: 'string' } : scalarSchema(bare)), nullable };
  return { ...(isEnumType(bare) ? enumSchema(bare) : object), nullable };
}

function choiceSchema(choice: FieldChoice): Keywords {
  const { field, inner } = choice;
  const nodes = onlyNodes(choice);
  const schema = nodes ? listSchema(nodes) : valueSchema(field.type, inner && selectionSchema(inner));
  return { ...schema, description: field.description };
}

/** Nothing is required, since `fields` may leave anything out. */
export function selectionSchema(selection: FieldSelection): Keywords {
  const properties = new Map<string, Keywords>(hasTypeName(selection) ? [['__typename', { type: 'string' }]] : []);
  for (const choice of selection.choices.values()) {
    const other = properties.get(choice.field.name);
    const own = choiceSchema(choice);
    properties.set(
      choice.field.name,
      other ? { anyOf: [...(Array.isArray(other.anyOf) ? other.anyOf : [other]), own] } : own,
    );
  }
  return { type: 'object', properties: Object.fromEntries(properties) };
}

export const listSchema = (nodes: FieldSelection): Keywords => ({ type: 'array', items: selectionSchema(nodes) });
