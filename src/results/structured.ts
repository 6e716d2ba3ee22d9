import { getOwn, isObject, type Json, type JsonObject, setOwn } from '../model/json.js';
import { typeOf } from '../schema/shape.js';
import type { OutputSchema } from './output-schema.js';

function fitted(value: Json, schema: Json | undefined, onMisfit: () => void): Json {
  if (!isObject(schema)) return value;
  const { type: types, items, properties } = schema;
  const type = typeOf(value);
  if (Array.isArray(types) && !types.includes(type) && !(type === 'integer' && types.includes('number'))) {
    onMisfit();
    return null;
  }
  if (Array.isArray(value)) return value.map((item) => fitted(item, items, onMisfit));
  if (!isObject(value) || !isObject(properties)) return value;
  const object: JsonObject = {};
  for (const [key, member] of Object.entries(value))
    setOwn(object, key, fitted(member, getOwn(properties, key), onMisfit));
  return object;
}

/** Structured content that the published schema accepts, whatever the upstream replied. The text keeps the reply as it was. */
export function structuredContent(
  value: Json | undefined,
  { schema, wrapped }: OutputSchema,
  notes: string[],
): JsonObject {
  let misfits = 0;
  const content = fitted(
    value === undefined ? {} : isObject(value) && !wrapped ? value : { result: value },
    schema,
    () => misfits++,
  );
  if (misfits > 0)
    notes.push(
      `${misfits} of the values differ from the output schema and are null in the structured content. The text has them.`,
    );
  return isObject(content) ? content : {};
}
