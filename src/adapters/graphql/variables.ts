import { type GraphQLInputType, getNamedType, getNullableType, isInputObjectType, isScalarType } from 'graphql';
import { FieldError } from '../../model/errors.js';
import { getOwn, isObject, mapValues, type WireObject, type WireValue } from '../../model/json.js';
import type { JsonSchema } from '../../model/operation.js';
import type { OperationKind } from './operation.js';
import { type InputSchemas, type InputValue, isRequired } from './schema/input-schemas.js';
import { scalarSchema } from './schema/scalars.js';

/** A server that reads JSON numbers as doubles would round a large `Long` or `ID`, and all of them take it as text. */
function exact(value: WireValue, type: GraphQLInputType): WireValue {
  if (typeof value !== 'bigint' && (typeof value !== 'object' || value === null)) return value;
  if (Array.isArray(value)) return value.map((item) => exact(item, type));
  const named = getNamedType(type);
  if (typeof value === 'bigint')
    return isScalarType(named) && (named.name === 'ID' || scalarSchema(named).format === 'int64')
      ? String(value)
      : value;
  if (!isInputObjectType(named)) return value;
  return mapValues(value, (member, name) => {
    const field = getOwn(named.getFields(), name);
    return field ? exact(member, field.type) : member;
  });
}

/** How an operation's arguments lie in a request's body, and become its variables. */
export class BodyVariables {
  /** A mutation's lone input object, which is the body itself. */
  readonly #lone: InputValue | undefined;

  constructor(
    readonly values: readonly InputValue[],
    kind: OperationKind,
  ) {
    const [first] = values;
    const isLone =
      kind === 'mutation' && values.length === 1 && first && isInputObjectType(getNullableType(first.type));
    this.#lone = isLone ? first : undefined;
  }

  /** The schema of the whole input. */
  inputSchema(inputs: InputSchemas, fields?: JsonSchema): JsonSchema {
    const body = this.#lone ? { $ref: getNamedType(this.#lone.type).name } : inputs.objectOf(this.values);
    return {
      type: 'object',
      properties: {
        ...(this.values.length > 0 && { body }),
        ...(fields && { query: { type: 'object', properties: { fields }, additionalProperties: false } }),
      },
      required: this.values.some(isRequired) ? ['body'] : [],
    };
  }

  /** Only what the body has, so that an absent argument stays absent. */
  of(body: WireValue | undefined): WireObject {
    const lone = this.#lone;
    if (lone) return body === undefined && !isRequired(lone) ? {} : { [lone.name]: exact(body ?? {}, lone.type) };
    return mapValues(isObject(body) ? body : {}, (value, name) => {
      const declared = this.values.find((each) => each.name === name);
      if (!declared) throw new FieldError(['body', name], 'the schema has no such argument');
      return exact(value, declared.type);
    });
  }
}
