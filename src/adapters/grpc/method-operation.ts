import { type DescField, type DescMessage, type DescMethod, type Registry, ScalarType } from '@bufbuild/protobuf';
import { hasCustomJsonRepresentation, MethodOptions_IdempotencyLevel } from '@bufbuild/protobuf/wkt';
import type { JsonSchema, Operation, Traits } from '../../model/operation.js';
import { leadingEffect, readableWordsOf, soundsDestructive, wordsOf } from '../../model/verbs.js';
import { commentOf } from './comments.js';
import { maskedUpdateOf } from './field-masks.js';
import { OPERATION_TYPE, OPERATIONS_SERVICE } from './long-running.js';
import type { MessageSchemas } from './message-schema.js';
import { httpRuleOf, keyPathsOf, objectOf, optionOf, ownOptionOf, verbOf } from './options.js';
import { fieldsOf } from './registry.js';

const STREAMING = {
  unary: 'none',
  server_streaming: 'server',
  client_streaming: 'client',
  bidi_streaming: 'both',
} as const;
const DESTRUCTIVE_NAME =
  /(?:^|[a-z])(?:Delete|Remove|Destroy|Purge|Drop|Terminate|Revoke|Wipe|Erase|Truncate)(?![a-z])/;
/** A GET on one of these runs something, whatever its annotation says. */
const ACTING_NAME = /(?:Exec|Execute|Proxy|Attach|Connect)(?![a-z])/;

function traitsOf(method: DescMethod): Traits {
  const verb = verbOf(httpRuleOf(method));
  const { NO_SIDE_EFFECTS, IDEMPOTENT } = MethodOptions_IdempotencyLevel;
  const destroys = DESTRUCTIVE_NAME.test(method.name) || soundsDestructive(method.name);
  const acts = ACTING_NAME.test(method.name) || leadingEffect(wordsOf(method.name)) === 'changes';
  const isPlainGet = verb === 'get' && !destroys && !acts;
  const readOnly = method.idempotency === NO_SIDE_EFFECTS || isPlainGet;
  return {
    readOnly,
    idempotent: readOnly || method.idempotency === IDEMPOTENT || verb === 'put' || verb === 'delete',
    destructive: !readOnly && (destroys || verb === 'delete' || verb === 'put' || verb === 'patch'),
    partialUpdate: false,
    streaming: STREAMING[method.methodKind],
    // A method that only looks at an operation must not wait for it.
    longRunning:
      method.output.typeName === OPERATION_TYPE &&
      method.methodKind === 'unary' &&
      method.parent.typeName !== OPERATIONS_SERVICE &&
      !/^(?:Get|Wait)\w*Operation$/.test(method.name),
  };
}

function wireTypeOf(field: DescField): string {
  const scalarName = (type: ScalarType): string => ScalarType[type].toLowerCase();
  const value = field.scalar === undefined ? ((field.message ?? field.enum)?.typeName ?? '') : scalarName(field.scalar);
  if (field.fieldKind === 'map') return `map<${scalarName(field.mapKey)}, ${value}>`;
  return field.fieldKind === 'list' ? `repeated ${value}` : value;
}

/** The number and type of every field that a request can hold, and the number of every enum value. */
function wireNumbers(request: DescMessage, registry: Registry): Record<string, string> {
  const numbers: Record<string, string> = {};
  const reached = new Set([request]);
  for (const type of reached) {
    for (const field of fieldsOf(type, registry)) {
      numbers[`${type.typeName}.${field.name}`] = `${wireTypeOf(field)} = ${field.number}`;
      if (field.message && !hasCustomJsonRepresentation(field.message)) reached.add(field.message);
      for (const { parent, name, number } of field.enum?.values ?? [])
        numbers[`${parent.typeName}.${name}`] = String(number);
    }
  }
  return numbers;
}

export class MethodOperation implements Operation {
  readonly id: string;
  readonly nameWords: string;
  readonly description: string | undefined;
  readonly tags: readonly string[];
  readonly deprecated: boolean;
  readonly traits: Traits;
  #input: JsonSchema | undefined;

  constructor(
    readonly method: DescMethod,
    private readonly schemas: MessageSchemas,
    private readonly types: Registry,
  ) {
    const { parent: service, name } = method;
    this.id = `${service.typeName}/${name}`;
    this.nameWords = readableWordsOf(`${service.name.replace(/(?<=.)Service$/, '')} ${name}`).join(' ');
    this.description = commentOf(method);
    this.tags = [service.name];
    this.deprecated = method.deprecated || service.deprecated;
    this.traits = traitsOf(method);
  }

  /** Services of one name are told apart by the end of their packages, which is most often a version. */
  otherNameWords(): readonly string[] {
    const parts = this.method.parent.typeName.split('.').slice(0, -1);
    const endings = [parts.slice(-1), parts.slice(-2, -1), parts.slice(-2), parts];
    return [this.nameWords, ...endings.map((ending) => [this.nameWords, ...ending].join(' '))];
  }

  input(): JsonSchema {
    this.#input ??= { type: 'object', required: ['body'], properties: { body: this.#body() } };
    return this.#input;
  }

  output(): JsonSchema | undefined {
    const type = this.traits.longRunning ? this.#jobResultType() : this.method.output;
    return type && this.schemas.of(type, 'reply');
  }

  /** A custom option of the method or else of its service, by its full name. */
  extension(name: string): unknown {
    return ownOptionOf(this.method, name, this.types) ?? ownOptionOf(this.method.parent, name, this.types);
  }

  wireFormat(): Record<string, string> {
    return { streaming: this.traits.streaming, ...wireNumbers(this.method.input, this.types) };
  }

  #body(): JsonSchema {
    const { input } = this.method;
    const isUpdate = input.fields.some(({ name, message }) => name === 'update_mask' && message?.name === 'FieldMask');
    const request = this.schemas.ofRequest(input, isUpdate ? 'update' : 'request', keyPathsOf(this.method));
    const mask = maskedUpdateOf(this.method)?.mask.name;
    const { required } = request;
    // A mask that is left out is worked out from the other fields.
    const message =
      mask && Array.isArray(required) ? { ...request, required: required.filter((name) => name !== mask) } : request;
    if (this.traits.streaming !== 'client') return message;
    const messages = { type: 'array', items: message, description: 'The messages to send, in order.' };
    return { type: 'object', required: ['messages'], properties: { messages }, additionalProperties: false };
  }

  #jobResultType(): DescMessage | undefined {
    const name = String(objectOf(optionOf(this.method, 'google.longrunning.operation_info')).response_type ?? '');
    return this.types.getMessage(`${this.method.parent.file.proto.package}.${name}`) ?? this.types.getMessage(name);
  }
}
