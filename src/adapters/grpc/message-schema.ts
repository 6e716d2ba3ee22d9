import { type DescField, type DescMessage, type Registry, ScalarType } from '@bufbuild/protobuf';
import { FeatureSet_FieldPresence } from '@bufbuild/protobuf/wkt';
import { SetupError } from '../../model/errors.js';
import { type JsonObject, setOwn } from '../../model/json.js';
import { commentOf } from './comments.js';
import { behaviorsOf, type KeyPaths, objectOf } from './options.js';
import { extensionOf, fieldsOf } from './registry.js';
import { exclusiveGroups, isRequiredByRules, listKeywords, mapKeywords, rulesOf } from './validation-rules.js';
import { enumSchema, type Schema, scalarSchema, wellKnownSchema, withoutUndefined } from './value-schema.js';

/** `update` is a resource under an update mask, where a field that is REQUIRED on creation may be left out. */
const USES = ['request', 'update', 'reply'] as const;
export type Use = (typeof USES)[number];

/** A description may be cut to its first sentence, so how to write the value comes first. An enum's meanings come last. */
function describe(field: DescField, hint: unknown): string | undefined {
  const written = commentOf(extensionOf(field) ?? field);
  // The schema says when it is required, and in a flat tool that may be only sometimes.
  const comment = behaviorsOf(field).includes('REQUIRED') ? written?.replace(/^Required[:,] /, '') : written;
  if (typeof hint !== 'string') return comment;
  if (comment === undefined) return hint;
  return field.enum ? `${comment.replace(/(?<![.?!])$/, '.')} ${hint}` : `${hint.slice(0, -1)}: ${comment}`;
}

function defaultOf(field: DescField): unknown {
  if (field.fieldKind === 'enum') return field.proto.defaultValue || undefined;
  const value = field.fieldKind === 'scalar' ? field.getDefaultValue() : undefined;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : undefined;
  return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value) ? value : undefined;
}

function endsInOutputOnly(type: DescMessage | undefined, [name, ...rest]: readonly string[]): boolean {
  const field = type?.fields.find((candidate) => candidate.name === name);
  return field !== undefined && (behaviorsOf(field).includes('OUTPUT_ONLY') || endsInOutputOnly(field.message, rest));
}

/** JSON Schemas of messages, each built when it is first asked for and the same object ever after. */
export class MessageSchemas {
  readonly #built = new Map<string, Schema>();

  constructor(private readonly types: Registry) {}

  readonly resolveRef = (ref: string): Schema => {
    const [, useName, typeName = ''] = ref.split('/');
    const use = USES.find((candidate) => candidate === useName);
    const type = this.types.getMessage(typeName);
    if (!use || !type) throw new SetupError(`${ref} is no message of this service`);
    return this.of(type, use);
  };

  of(type: DescMessage, use: Use): Schema {
    const key = `${use}/${type.typeName}`;
    const schema =
      this.#built.get(key) ?? wellKnownSchema(type, {}, use === 'reply') ?? this.#object(type, use, use, []);
    this.#built.set(key, schema);
    return schema;
  }

  /** The schema of a method's request. `inner` is the use of the messages inside it. */
  ofRequest(type: DescMessage, inner: Use, keys: KeyPaths): Schema {
    const needed = keys.filter((key) => (inner === 'update' && key.length > 1) || endsInOutputOnly(type, key));
    return inner === 'request' && needed.length === 0
      ? this.of(type, inner)
      : this.#object(type, 'request', inner, needed);
  }

  #object(type: DescMessage, use: Use, inner: Use, keys: KeyPaths): Schema {
    const properties: Record<string, Schema> = {};
    const aliases: Record<string, string> = {};
    const required: string[] = [];
    const groups = exclusiveGroups(type);
    const names = new Set(type.fields.map(({ name }) => name));
    for (const field of fieldsOf(type, this.types)) {
      const below = keys.filter(([name]) => name === field.name).map((key) => key.slice(1));
      const behaviors = behaviorsOf(field);
      const rules = use === 'reply' ? {} : rulesOf(field);
      const readOnly = use !== 'reply' && below.length === 0 && behaviors.includes('OUTPUT_ONLY');
      const schema = this.#field(
        field,
        rules,
        inner,
        below.filter((key) => key.length > 0),
      );
      const description = describe(field, schema.description);
      const notes = {
        description,
        default: defaultOf(field),
        readOnly: readOnly || undefined,
        deprecated: field.deprecated || undefined,
      };
      setOwn(properties, field.name, withoutUndefined({ ...schema, ...notes }));
      if (!names.has(field.jsonName) && field.jsonName !== field.name) setOwn(aliases, field.jsonName, field.name);

      const isDemanded =
        below.length > 0 ||
        field.presence === FeatureSet_FieldPresence.LEGACY_REQUIRED ||
        isRequiredByRules(field, rules) ||
        (use === 'request' && behaviors.includes('REQUIRED'));
      // Definitions mark every member of a oneof REQUIRED to mean "if this is the one".
      const hasRival = groups.some(({ fields }) => fields.length > 1 && fields.includes(field.name));
      if (use !== 'reply' && isDemanded && !readOnly && !hasRival) required.push(field.name);
    }
    const exclusive = use === 'reply' ? [] : groups.filter((group) => group.fields.length > 1 || group.required);
    return withoutUndefined({
      type: 'object',
      description: commentOf(type),
      properties,
      required: required.length > 0 ? required : undefined,
      additionalProperties: false,
      'x-aliases': Object.keys(aliases).length > 0 ? aliases : undefined,
      'x-exclusive': exclusive.length > 0 ? exclusive : undefined,
    });
  }

  #field(field: DescField, rules: JsonObject, use: Use, keys: KeyPaths): Schema {
    if (field.fieldKind === 'list') {
      const { description, ...items } = this.#value(field, objectOf(objectOf(rules.repeated).items), use, []);
      return { type: 'array', items, description, ...listKeywords(rules) };
    }
    if (field.fieldKind !== 'map') return this.#value(field, rules, use, keys);
    const keyKind = field.mapKey === ScalarType.BOOL ? 'true or false' : 'integers';
    return {
      type: 'object',
      additionalProperties: this.#value(field, objectOf(objectOf(rules.map).values), use, []),
      description: field.mapKey === ScalarType.STRING ? undefined : `Its keys are ${keyKind}.`,
      ...mapKeywords(rules),
    };
  }

  #value({ message, enum: enumeration, scalar }: DescField, rules: JsonObject, use: Use, keys: KeyPaths): Schema {
    if (enumeration) return enumSchema(enumeration, rules);
    if (!message) return scalarSchema(scalar ?? ScalarType.STRING, rules, use === 'reply');
    // A closed object without fields would give no argument, yet setting such a message says something.
    if (fieldsOf(message, this.types).length === 0)
      return { type: 'object', maxProperties: 0, description: 'Pass {} to set it.' };
    if (keys.length > 0) return this.#object(message, use, use, keys);
    return wellKnownSchema(message, rules, use === 'reply') ?? { $ref: `#/${use}/${message.typeName}` };
  }
}
