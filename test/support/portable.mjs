import Ajv from 'ajv/dist/2020.js';

const ajv = new Ajv({ strict: false, validateFormats: false });
const BANNED = new Set(['$ref', '$defs', 'allOf', 'anyOf', 'oneOf', 'not', 'const', 'nullable']);

function* schemaFaults(schema, place) {
  if (typeof schema?.type !== 'string') return yield `${place} lacks a single type`;
  yield* Object.keys(schema)
    .filter((keyword) => BANNED.has(keyword))
    .map((keyword) => `${place} has ${keyword}`);
  if (schema.type === 'array') yield* schemaFaults(schema.items, `${place}[]`);
  if (typeof schema.additionalProperties === 'object') yield* schemaFaults(schema.additionalProperties, `${place}.*`);
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    if (!/^[A-Za-z_][A-Za-z0-9_]{0,63}$/.test(name)) yield `${place}.${name} is not a portable name`;
    yield* schemaFaults(property, `${place}.${name}`);
  }
}

/** How a published tool departs from the portable profile; empty when it keeps to it. */
export function portableFaults({ name, description, inputSchema }) {
  return [
    ...(/^[A-Za-z_][A-Za-z0-9_]{0,51}$/.test(name) ? [] : [`${name} is not a portable tool name`]),
    ...(description?.length >= 1 && description.length <= 1024
      ? []
      : [`${name} has no description of 1 to 1,024 characters`]),
    ...(inputSchema.type === 'object' && inputSchema.properties ? [] : [`${name} has no object at its root`]),
    ...(ajv.validateSchema(inputSchema) ? [] : [`${name} is not JSON Schema 2020-12: ${ajv.errorsText()}`]),
    ...schemaFaults(inputSchema, name),
  ];
}
