import { getOwn, type JsonObject } from '../../model/json.js';
import type { JsonSchema } from '../../model/operation.js';
import { constantOf, describe, isDateOnly, isOn } from './csdl/annotations.js';
import { propertyAllows } from './csdl/capabilities.js';
import { type EdmModel, unlessBroken } from './csdl/model.js';
import { type EdmProperty, isStructured, type StructuredType } from './csdl/types.js';
import { scalarSchema } from './primitives.js';
import { etagFieldOf } from './reply/read-value.js';
import { TYPE_FIELD } from './request/body.js';

/** A type has other fields when it is first written, when it is changed, and when it is read. */
export type SchemaUse = 'create' | 'update' | 'reply';
const USES: readonly SchemaUse[] = ['create', 'update', 'reply'];

/** Where a reply differs from an argument. Version 2 gives most numbers as text, and a decimal stays so. */
const IN_REPLIES: Readonly<Record<string, JsonObject>> = {
  Decimal: { type: ['string', 'number'] },
  Double: { type: ['number', 'string'] },
  Single: { type: ['number', 'string'] },
  DateTime: { type: 'string' },
};

export function objectSchema(
  fields: readonly (readonly [string, JsonSchema])[],
  required: readonly string[] = [],
): Exclude<JsonSchema, boolean> {
  return { type: 'object', properties: Object.fromEntries(fields), required, additionalProperties: false };
}

function limitsOf({ element, terms }: EdmProperty, type: unknown): JsonObject {
  const limits: JsonObject = {};
  const maxLength = Number(element.attributes.MaxLength);
  if (type === 'String' && maxLength > 0) limits.maxLength = maxLength;
  for (const [term, keyword] of [
    ['Minimum', 'minimum'],
    ['Maximum', 'maximum'],
  ] as const) {
    const holder = terms.get(`Validation.${term}`);
    const bound = Number(constantOf(holder, 'Int') ?? constantOf(holder, 'Decimal') ?? constantOf(holder, 'Float'));
    if (Number.isFinite(bound)) limits[keyword] = bound;
  }
  return limits;
}

/** A stream has an address of its own, and is no part of its record. */
function isStream({ type }: EdmProperty): boolean {
  const known = unlessBroken(type);
  return known?.kind === 'primitive' && known.name === 'Stream';
}

/** Services fill in many keys without saying so. The service judges those. */
function isRequired(
  { name, isNullable, isCollection, element, terms }: EdmProperty,
  { keys }: StructuredType,
): boolean {
  const hasDefault = element.attributes.DefaultValue !== undefined || isOn(terms.get('Core.ComputedDefaultValue'));
  return !isNullable && !isCollection && !hasDefault && !keys.some(({ path }) => path === name);
}

/** JSON Schemas of a service's types. A structured type is a reference, which is resolved when a tool needs it. */
export class EdmSchemas {
  readonly #resolved = new Map<string, JsonSchema>();

  constructor(private readonly model: EdmModel) {}

  readonly resolve = (ref: string): JsonSchema => {
    const [, written, name = ''] = ref.split('/');
    const use = USES.find((each) => each === written) ?? 'reply';
    const schema = this.#resolved.get(ref) ?? this.record(this.model.structured(name), use);
    this.#resolved.set(ref, schema);
    return schema;
  };

  property(property: EdmProperty, use: SchemaUse): JsonObject {
    const { element, terms, isCollection, isNullable } = property;
    // A list is replaced as a whole.
    const item = this.#item(property, isCollection && use === 'update' ? 'create' : use);
    const schema: JsonObject = isCollection ? { type: 'array', items: item } : item;
    const said = [describe(element, terms), schema.description].filter((text) => typeof text === 'string');
    if (said.length > 0)
      schema.description = said.length > 1 ? `${said[0]?.replace(/\.$/, '')}. ${said[1]}` : (said[0] ?? '');
    // Only in an update does null say more than leaving the field out.
    if (use === 'reply' || (use === 'update' && isNullable && !isCollection)) schema.nullable = true;
    return schema;
  }

  /** `keeps` says which properties a set allows, and `related` has the schemas of relations that can be written. */
  record(
    type: StructuredType,
    use: SchemaUse,
    {
      keeps = () => true,
      related = [],
      required = [],
      supplied = [],
    }: {
      keeps?(property: EdmProperty): boolean;
      related?: readonly [string, JsonSchema][];
      required?: readonly string[];
      /** Those that are filled in where a caller leaves them out. */
      supplied?: readonly string[];
    } = {},
  ): JsonSchema {
    const subtypes = this.model.subtypesOf(type);
    const isKey = ({ name }: EdmProperty): boolean => type.keys.some(({ path }) => path === name);
    const isOffered = (property: EdmProperty): boolean =>
      !isStream(property) &&
      (use === 'reply' ||
        (!property.isNavigation &&
          propertyAllows(property, use) &&
          keeps(property) &&
          !(use === 'update' && isKey(property))));
    const own = [...type.properties.values()].filter(isOffered);
    const fields = new Map<string, JsonSchema>(own.map((property) => [property.name, this.property(property, use)]));
    for (const property of subtypes.flatMap(({ properties }) => [...properties.values()])) {
      if (fields.has(property.name) || type.properties.has(property.name) || !isOffered(property)) continue;
      const schema = unlessBroken(() => this.property(property, use));
      if (schema) fields.set(property.name, schema);
    }
    const choices = [type, ...subtypes].flatMap(({ name, isAbstract }) => (isAbstract ? [] : name));
    const hasChoice = subtypes.length > 0 && choices.length > 0;
    if (hasChoice) fields.set(TYPE_FIELD, { type: 'string', enum: choices, description: 'The kind of record.' });
    if (use === 'reply') {
      if (type.kind === 'entity') fields.set(etagFieldOf(type), { type: 'string' });
      return { type: 'object', properties: Object.fromEntries(fields) };
    }
    const needed = own
      .filter((property) => isRequired(property, type) || required.includes(property.name))
      .flatMap(({ name }) => (supplied.includes(name) ? [] : name));
    if (hasChoice && type.isAbstract) needed.push(TYPE_FIELD);
    const schema = objectSchema([...fields, ...related], use === 'create' ? needed : []);
    return type.isOpen ? { ...schema, additionalProperties: true } : schema;
  }

  #item(property: EdmProperty, use: SchemaUse): JsonObject {
    const type = use === 'reply' ? unlessBroken(property.type) : property.type();
    if (!type) return {};
    if (isStructured(type)) return { $ref: `#/${use}/${type.name}` };
    if (use !== 'reply')
      return {
        ...scalarSchema(type),
        ...(type.name === 'DateTime' && isDateOnly(property) && { format: 'date' }),
        ...limitsOf(property, type.name),
      };
    const { description: _hint, ...schema } = getOwn(IN_REPLIES, type.name) ?? scalarSchema(type);
    return schema;
  }
}
