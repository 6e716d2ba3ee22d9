import type { JsonSchema, Operation, Traits } from '../../model/operation.js';
import { soundsDestructive } from '../../model/verbs.js';
import { erasureOf, isDeprecated, simpleName, typeToString } from './java/java-class.js';
import type { MethodParameter, ServiceMethod } from './service-methods.js';
import type { DataType, Property } from './types/data-type.js';
import type { DataTypes } from './types/data-types.js';
import { reachedClasses } from './types/reached-classes.js';
import { sentences, type TypeSchemas } from './types/type-schema.js';

const typeOf = ({ javaType }: MethodParameter): string => erasureOf(javaType);
const namesOf = ({ parameters }: ServiceMethod): string => parameters.map(({ name }) => name).join(' ');

const withoutSuffix = (service: string): string => simpleName(service).replace(/(?<=.)Service$/, '');

/** `Cart` for ICartService, unless that is the word of another of `all`. The I of IPService starts an abbreviation. */
export function subjectOf(service: string, all: readonly string[]): string {
  const own = withoutSuffix(service);
  return /^I[A-Z][a-z]/.test(own) && !all.map(withoutSuffix).includes(own.slice(1)) ? own.slice(1) : own;
}

/** What tells an overload from the others in a tool's name: the names of its parameters, or else their types. */
function overloadWords(method: ServiceMethod, overloads: readonly ServiceMethod[]): string {
  if (overloads.length === 1 || method.parameters.length === 0) return '';
  const hasTwin = overloads.some((other) => other !== method && namesOf(other) === namesOf(method));
  const types = method.parameters.map((parameter) => simpleName(typeOf(parameter)).replaceAll('[]', ' array'));
  return ` by ${hasTwin ? types.join(' ') : namesOf(method)}`;
}

export class JavaOperation implements Operation {
  readonly id: string;
  readonly alias: string | undefined;
  readonly nameWords: string;
  readonly summary: string | undefined;
  readonly description: string | undefined;
  readonly tags: readonly string[];
  readonly deprecated: boolean;
  readonly traits: Traits;
  readonly isOverload: boolean;
  /** `undefined` for `void`. */
  readonly result: DataType | undefined;
  #input: JsonSchema | undefined;
  #output: JsonSchema | undefined;

  /** `overloads` are all methods of this name in the interface, this one included. `subject` starts its name. */
  constructor(
    readonly method: ServiceMethod,
    overloads: readonly ServiceMethod[],
    subject: string,
    private readonly types: DataTypes,
    private readonly schemas: TypeSchemas,
  ) {
    const { service, name, parameters, annotated, doc } = method;
    const path = `${service}/${name}`;
    const parameterTypes = parameters.map(typeOf).concat(method.observer ?? []);
    this.isOverload = overloads.length > 1;
    this.id = this.isOverload ? `${path}(${parameterTypes})` : path;
    const shortId = this.isOverload ? `${path}(${parameterTypes.map(simpleName)})` : path;
    this.alias = shortId === this.id ? undefined : shortId;
    this.nameWords = `${subject} ${name}${overloadWords(method, overloads)}`;
    this.summary = annotated.summary;
    const returns = doc.returns && `Returns ${doc.returns.replace(/^returns? /i, '')}`;
    this.description = sentences(doc.deprecation, annotated.description ?? doc.text, returns);
    this.tags = [simpleName(service)];
    this.deprecated =
      annotated.deprecated === true || isDeprecated(types.classPath.classes.get(service)?.annotations ?? []);
    this.result = method.result && types.resolve(method.result);
    // Java says nothing about effects. A name is enough to warn of a change, but not to promise that there is none.
    const destructive = soundsDestructive(name);
    this.traits = {
      readOnly: false,
      idempotent: false,
      destructive,
      partialUpdate: false,
      streaming: method.observer ? 'server' : 'none',
      longRunning: false,
    };
  }

  input(): JsonSchema {
    const { parameters } = this.method;
    // A method whose one parameter is a request object expects that object, even if it is empty.
    const isRequired = ({ type, isPrimitive, annotated }: Property): boolean =>
      isPrimitive || annotated.required === true || (parameters.length === 1 && type.kind === 'bean');
    this.#input ??= {
      type: 'object',
      required: ['body'],
      properties: { body: this.schemas.objectOf(parameters, 'request', isRequired) },
    };
    return this.#input;
  }

  output(): JsonSchema | undefined {
    this.#output ??= this.result && this.schemas.of(this.result, 'reply');
    return this.#output;
  }

  /** The place and class of each parameter, and the Java type of every field that a request can hold. */
  wireFormat(): Record<string, string> {
    const { parameters } = this.method;
    const format: Record<string, string> = { parameters: parameters.map(({ erasure }) => erasure).join(', ') };
    for (const [index, { name, javaType }] of parameters.entries())
      format[`body.${name}`] = `${index}: ${typeToString(javaType)}`;
    for (const name of reachedClasses(
      parameters.map(({ javaType }) => javaType),
      this.types,
    )) {
      const declared = this.types.classPath.classes.get(name);
      if (declared?.kind === 'enum') continue;
      for (const field of declared?.fields ?? [])
        if (!field.isTransient) format[`${name}.${field.name}`] = typeToString(field.type);
    }
    return format;
  }
}
