import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { joinSentences } from '../../schema/prose.js';
import { LOWER_BOUNDS, UPPER_BOUNDS } from '../../schema/shape.js';
import { arrayOf, docComment, literalsOf, propertyKey, scalarType, unionOf } from './typescript.js';

/** What a type cannot say goes in the comment. */
const TAGS = ['format', 'pattern', 'default', 'examples', 'multipleOf', ...LOWER_BOUNDS, ...UPPER_BOUNDS];

/** A schema's description and constraints. Those of a list's items count as the list's. */
export function commentOf(schema: JsonObject): string {
  const tags = TAGS.flatMap((tag) => (schema[tag] === undefined ? [] : `@${tag} ${JSON.stringify(schema[tag])}`));
  const said = typeof schema.description === 'string' && schema.description;
  const ofItems = isObject(schema.items) && commentOf(schema.items);
  return [joinSentences([said, ofItems && `Items: ${ofItems}`]), ...tags].join(' ').trim();
}

function objectType({ properties, required, additionalProperties }: JsonObject, indent: string): string {
  const fields = Object.entries(isObject(properties) ? properties : {});
  if (fields.length === 0)
    return isObject(properties) && !additionalProperties
      ? '{}'
      : `Record<string, ${argumentType(additionalProperties, indent)}>`;
  const inside = `${indent}  `;
  const lines = fields.map(([name, field]) => {
    const comment = isObject(field) ? commentOf(field) : '';
    const mark = Array.isArray(required) && required.includes(name) ? '' : '?';
    const line = `${inside}${propertyKey(name)}${mark}: ${argumentType(field, inside)};\n`;
    return comment ? `${inside}${docComment(comment)}\n${line}` : line;
  });
  return `{\n${lines.join('')}${additionalProperties ? `${inside}[key: string]: unknown;\n` : ''}${indent}}`;
}

/** The TypeScript type of a published schema, which has no references or unions. */
export function argumentType(schema: Json | undefined, indent = ''): string {
  if (!isObject(schema)) return 'unknown';
  if (Array.isArray(schema.enum)) return unionOf(literalsOf(schema.enum));
  const { items, prefixItems } = schema;
  const typeOf = (type: Json): string => {
    if (type === 'object') return objectType(schema, indent);
    if (type !== 'array') return scalarType(String(type));
    if (Array.isArray(prefixItems)) return `[${prefixItems.map((item) => argumentType(item, indent)).join(', ')}]`;
    return arrayOf(argumentType(items, indent));
  };
  return unionOf([schema.type ?? []].flat().map(typeOf));
}
