import type { GraphQLScalarType } from 'graphql';
import type { JsonObject } from '../../../model/json.js';

const text = (format: string): JsonObject => ({ type: 'string', format });

const BUILT_IN = new Map<string, JsonObject>([
  ['String', { type: 'string' }],
  ['Int', { type: 'integer', format: 'int32' }],
  ['Float', { type: 'number' }],
  ['Boolean', { type: 'boolean' }],
  ['ID', { type: ['string', 'integer'] }],
]);

/** A schema says nothing of a custom scalar's form. These names mean the same on the servers that use them. */
const WELL_KNOWN: readonly (readonly [RegExp, JsonObject])[] = [
  [/^(?:(?:aws|iso8601|iso|precise|offset)?datetime(?:iso|offset)?|timestamptz|instant)$/i, text('date-time')],
  [/^(?:aws|iso8601|local)?date$/i, text('date')],
  [/^(?:uuid|guid)$/i, text('uuid')],
  [/^(?:aws)?ur[il]$/i, text('uri')],
  [/^(?:aws)?email(?:address)?$/i, text('email')],
  [/^base64(?:string)?$/i, text('byte')],
  [/^(?:long|int64)$/i, { type: 'integer', format: 'int64' }],
  // These have no bound, and so travel as text.
  [/^(?:big(?:int|integer)|unsignedint64)$/i, { ...text('decimal'), pattern: '^-?\\d+$' }],
  [/^(?:decimal|bigdecimal|bigfloat|numeric)$/i, text('decimal')],
  [/^jsonobject$/i, { type: 'object' }],
  [
    /^(?:cursor|html|(?:local)?time|localdatetime|objectid|globalid|git(?:objectid|refname|sshremote|timestamp))$/i,
    { type: 'string' },
  ],
];

/** The JSON Schema of a scalar. It is empty, and so takes any JSON, for one that is not known. */
export function scalarSchema({ name }: GraphQLScalarType): JsonObject {
  return BUILT_IN.get(name) ?? WELL_KNOWN.find(([names]) => names.test(name))?.[1] ?? {};
}
