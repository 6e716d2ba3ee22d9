// Ajv's word on whether a generated value is valid.
import Ajv from 'ajv/dist/2020.js';
import { isObject } from '../values.mjs';
import { fieldSchemas, isReadOnly, lookUp, partsOf } from './document.mjs';
import { compile } from './scalars.mjs';

const AS_WRITTEN =
  /^(?:type|enum|const|multipleOf|uniqueItems|(?:min|max)(?:imum|Length|Items|Properties)|exclusiveM(?:in|ax)imum)$/;
const regExp = Object.assign((pattern) => compile(pattern), { code: 'compile' });

/**
 * An OpenAPI schema as JSON Schema 2020-12, with references written out only as far as the value reaches.
 * `around` holds the schemas that already apply to the same value.
 */
function convert(root, schema, value, around = []) {
  if (!isObject(schema) || around.includes(schema)) return schema !== false;
  const beside = (other) => convert(root, other, value, [...around, schema]);
  const converted = Object.fromEntries(Object.entries(schema).filter(([keyword]) => AS_WRITTEN.test(keyword)));
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
    if (typeof schema[flag] === 'boolean') converted[flag] = schema[flag] ? schema[bound] : undefined;
  }
  if (schema.pattern && compile(schema.pattern)) converted.pattern = schema.pattern;
  const target = typeof schema.$ref === 'string' ? [lookUp(root, schema.$ref)] : [];
  if (target.length > 0) converted.type = undefined;
  converted.allOf = [true, ...[...target, ...(schema.allOf ?? [])].map(beside)];
  // A discriminator settles which variant is meant, even where several fit.
  if (schema.oneOf) converted.allOf.push({ [schema.discriminator ? 'anyOf' : 'oneOf']: schema.oneOf.map(beside) });
  if (schema.anyOf) converted.anyOf = schema.anyOf.map(beside);
  for (const keyword of ['not', 'if', 'then', 'else'])
    if (schema[keyword]) converted[keyword] = beside(schema[keyword]);
  if (Array.isArray(value) && value.length > 0)
    converted.prefixItems = value.map((item, index) =>
      convert(root, schema.prefixItems?.[index] ?? schema.items, item),
    );
  if (isObject(value)) {
    const field = (name) => fieldSchemas([schema], name)[0] ?? schema.additionalProperties;
    const members = Object.entries(value).map(([name, member]) => [name, convert(root, field(name), member)]);
    const isSent = (name) => !isReadOnly(root, fieldSchemas(partsOf(root, [...around, schema]), name));
    converted.properties = Object.fromEntries(members);
    if (Array.isArray(schema.required)) converted.required = schema.required.filter(isSent);
  }
  return converted;
}

/** Why the value is not valid, if it is not. */
export function objection(root, schema, value) {
  const options = { strict: false, validateSchema: false, meta: false, multipleOfPrecision: 6, code: { regExp } };
  const ajv = new Ajv(options);
  return ajv.validate(convert(root, schema, value), value) ? undefined : ajv.errorsText(ajv.errors.slice(-1));
}
