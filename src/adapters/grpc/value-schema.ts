import { type DescEnum, type DescMessage, ScalarType } from '@bufbuild/protobuf';
import { isWrapperDesc } from '@bufbuild/protobuf/wkt';
import type { JsonObject } from '../../model/json.js';
import { commentOf } from './comments.js';
import { allowedValues, scalarKeywords } from './validation-rules.js';
import { INTEGER_FORMATS } from './write-scalar.js';

export type Schema = Record<string, unknown>;

/** Above this many values, their comments would crowd out the rest of a tool. */
const MAX_EXPLAINED_VALUES = 8;
const MAX_EXPLANATION = 100;

export function withoutUndefined(schema: Schema): Schema {
  return Object.fromEntries(Object.entries(schema).filter(([, value]) => value !== undefined));
}

function plainScalar(type: ScalarType, isReply: boolean): Schema {
  const format = INTEGER_FORMATS[type];
  // ProtoJSON writes every 64-bit integer as a string.
  if (format) return { type: isReply && format.endsWith('64') ? 'string' : 'integer', format };
  if (type === ScalarType.BYTES) return { type: 'string', format: 'byte' };
  if (type === ScalarType.STRING) return { type: 'string' };
  if (type === ScalarType.BOOL) return { type: 'boolean' };
  return { type: 'number', format: type === ScalarType.FLOAT ? 'float' : 'double' };
}

export function scalarSchema(type: ScalarType, rules: JsonObject, isReply: boolean): Schema {
  return { ...plainScalar(type, isReply), ...withoutUndefined(scalarKeywords(type, rules)) };
}

export function enumSchema(type: DescEnum, rules: JsonObject): Schema {
  const values = allowedValues(type, rules);
  const explained =
    values.length > MAX_EXPLAINED_VALUES ? [] : values.filter(({ name }) => !name.endsWith('UNSPECIFIED'));
  const meanings = explained.flatMap((value) => {
    const sentence = commentOf(value)?.replace(/\.(?: .*)?$/, '');
    return sentence && sentence.length <= MAX_EXPLANATION ? [`${value.name}: ${sentence}.`] : [];
  });
  return withoutUndefined({
    type: 'string',
    enum: values.map(({ name }) => name),
    description: meanings.join(' ') || undefined,
  });
}

const WELL_KNOWN = new Map<string, Schema>([
  ['google.protobuf.Timestamp', { type: 'string', format: 'date-time' }],
  ['google.protobuf.Duration', { type: 'string', description: 'A duration such as 30s or 5m.' }],
  ['google.protobuf.FieldMask', { type: 'string', description: 'Field paths joined with commas.' }],
  ['google.protobuf.Struct', { type: 'object', additionalProperties: true }],
  ['google.protobuf.ListValue', { type: 'array', items: {} }],
  ['google.protobuf.Value', {}],
  [
    'google.protobuf.Any',
    {
      type: 'object',
      additionalProperties: true,
      description: 'An object with "@type" (type.googleapis.com/pkg.Message) and the fields of that type.',
    },
  ],
]);

/** The schema of a message that ProtoJSON does not write as an object of its fields. */
export function wellKnownSchema(type: DescMessage, rules: JsonObject, isReply: boolean): Schema | undefined {
  return isWrapperDesc(type) ? scalarSchema(type.fields[0].scalar, rules, isReply) : WELL_KNOWN.get(type.typeName);
}
