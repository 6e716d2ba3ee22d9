import {
  type GraphQLEnumType,
  type GraphQLInputObjectType,
  type GraphQLInputType,
  type GraphQLSchema,
  getNamedType,
  getNullableType,
  isEnumType,
  isInputObjectType,
  isListType,
  isNonNullType,
  isScalarType,
  isSpecifiedScalarType,
} from 'graphql';
import { SetupError } from '../../../model/errors.js';
import type { JsonSchema } from '../../../model/operation.js';
import { scalarSchema } from './scalars.js';

/** An argument, a variable, or a field of an input object. */
export interface InputValue {
  name: string;
  type: GraphQLInputType;
  defaultValue?: unknown;
  description?: string | null | undefined;
  deprecationReason?: string | null | undefined;
}

export const isRequired = ({ type, defaultValue }: InputValue): boolean =>
  isNonNullType(type) && defaultValue === undefined;

/** A description, with the reason for a deprecation after it. */
export function describe({ description, deprecationReason }: Omit<InputValue, 'name' | 'type'>): string | undefined {
  const sentence = (text: string): string => (/[.!?]$/.test(text.trim()) ? text.trim() : `${text.trim()}.`);
  if (!deprecationReason) return description ?? undefined;
  return [description, deprecationReason].flatMap((text) => (text ? sentence(text) : [])).join(' ');
}

export function enumSchema(type: GraphQLEnumType): Record<string, unknown> {
  const values = type.getValues();
  const meanings = values.map(
    (value) => `${value.deprecationReason == null ? '' : 'Deprecated. '}${describe(value) ?? ''}`,
  );
  return { type: 'string', enum: values.map(({ name }) => name), 'x-enum-descriptions': meanings };
}

/** The JSON Schemas of a schema's input types. An input object is a `$ref` to its name, so that it may hold itself. */
export class InputSchemas {
  readonly #objects = new Map<string, JsonSchema>();

  constructor(private readonly schema: GraphQLSchema) {}

  readonly resolveRef = (name: string): JsonSchema => {
    const type = this.schema.getType(name);
    if (!isInputObjectType(type)) throw new SetupError(`${name} is no input type of this service`);
    const known = this.#objects.get(name) ?? this.#ofInputObject(type);
    this.#objects.set(name, known);
    return known;
  };

  /** An object of these values. `null` differs from leaving one out, so it is allowed wherever the type allows it. */
  objectOf(values: readonly InputValue[], allowsNull = true): Record<string, unknown> {
    return {
      type: 'object',
      properties: Object.fromEntries(values.map((value) => [value.name, this.#ofValue(value, allowsNull)])),
      required: values.filter(isRequired).map(({ name }) => name),
      additionalProperties: false,
    };
  }

  #ofInputObject(type: GraphQLInputObjectType): JsonSchema {
    const fields = Object.values(type.getFields());
    const oneOf = type.isOneOf && { 'x-exclusive': [{ fields: fields.map(({ name }) => name), required: true }] };
    return { ...this.objectOf(fields, !oneOf), ...oneOf, description: type.description };
  }

  #ofValue(value: InputValue, allowsNull: boolean): JsonSchema {
    const { type, defaultValue, deprecationReason } = value;
    const named = getNamedType(type);
    // What the specification says of String and Int tells a model nothing.
    const ofType = isSpecifiedScalarType(named) || isInputObjectType(named) ? undefined : named.description;
    const description = describe(value) ?? ofType;
    return {
      ...this.#ofType(type, allowsNull),
      ...(description && { description }),
      // The library's objects have no prototype.
      ...(defaultValue !== undefined && defaultValue !== null && { default: JSON.parse(JSON.stringify(defaultValue)) }),
      ...(deprecationReason != null && { deprecated: true }),
    };
  }

  #ofType(type: GraphQLInputType, allowsNull = true): Record<string, unknown> {
    const bare = getNullableType(type);
    const nullable = allowsNull && !isNonNullType(type) && { nullable: true };
    if (isListType(bare)) return { type: 'array', items: this.#ofType(bare.ofType), ...nullable };
    if (isEnumType(bare)) return { ...enumSchema(bare), ...nullable };
    return { ...(isScalarType(bare) ? scalarSchema(bare) : { $ref: bare.name }), ...nullable };
  }
}
