import { SetupError } from '../../../model/errors.js';
import { setOwn, tryParseExact } from '../../../model/json.js';
import type { ClassPath } from '../java/class-path.js';
import { simpleName } from '../java/java-class.js';
import { parseJavadoc } from '../java/javadoc.js';
import type { Annotated } from './annotations.js';
import { addedProperties } from './bean-members.js';
import type { Bean, DataType, Property } from './data-type.js';

export type JavaSchema = Record<string, unknown>;
export type TypeUse = 'request' | 'reply';

/** Above this many constants, their comments would crowd out the rest of a tool. */
const MAX_EXPLAINED_CONSTANTS = 12;

/** A closed object without fields would give no argument, yet setting such a value says something. */
const NO_FIELDS = { type: 'object', maxProperties: 0, description: 'Pass {} to set it.' };

const isRequired = ({ annotated }: Property): boolean => annotated.required === true;

const SIZE_KEYWORDS = new Map<unknown, string>([
  ['string', 'Length'],
  ['array', 'Items'],
  ['object', 'Properties'],
]);

export function sentences(...parts: unknown[]): string | undefined {
  const texts = parts.filter((part) => typeof part === 'string' && part !== '');
  const ended = texts.map((text, at) =>
    at === texts.length - 1 || /[.!?。！？]$/.test(String(text)) ? text : `${text}.`,
  );
  return ended.join(' ') || undefined;
}

export function boundsToString({ lower, upper }: Annotated): string {
  const limits = [
    lower && `${lower.isExclusive ? 'above' : 'at least'} ${lower.value}`,
    upper && `${upper.isExclusive ? 'below' : 'at most'} ${upper.value}`,
  ];
  return limits.filter(Boolean).join(' and ');
}

/** Adds the keywords that fit the schema's type. */
function constrain(schema: JavaSchema, annotated: Annotated): JavaSchema {
  const { lower, upper, minSize, maxSize, pattern, format, allowed, example } = annotated;
  const { type } = schema;
  const set = (keyword: string, value: unknown): void => {
    if (value !== undefined) schema[keyword] = value;
  };
  if (type === 'integer' || type === 'number') {
    set(lower?.isExclusive ? 'exclusiveMinimum' : 'minimum', lower?.value);
    set(upper?.isExclusive ? 'exclusiveMaximum' : 'maximum', upper?.value);
  } else if (type === 'string' && (lower || upper)) {
    set('description', sentences(`A number that is ${boundsToString(annotated)}.`, schema.description));
  }
  // The size of bytes is not the length of their base64.
  if (SIZE_KEYWORDS.has(type) && schema.format !== 'byte') {
    set(`min${SIZE_KEYWORDS.get(type)}`, minSize);
    set(`max${SIZE_KEYWORDS.get(type)}`, maxSize);
  }
  if (type === 'string') {
    set('pattern', pattern);
    set('format', format);
  }
  if (type !== 'array' && type !== 'object' && type !== undefined) {
    const typed = (value: string | boolean): unknown => (type === 'string' ? value : tryParseExact(String(value)));
    // Teams also use `allowableValues` for prose such as "1: new, 2: paid", which must not refuse every value.
    const isUsable = allowed?.every((value) => /^[\w.+-]+$/.test(String(value)) && typed(value) !== undefined);
    if (isUsable) set('enum', schema.enum ?? allowed?.map(typed));
    else if (allowed) set('description', sentences(schema.description, `Values: ${allowed.join(', ')}`));
    if (example !== undefined && typed(example) !== undefined) set('examples', [typed(example)]);
  }
  return schema;
}

/** JSON Schemas of data types. That of a bean is built when it is first asked for, and is the same object ever after. */
export class TypeSchemas {
  readonly #targets = new Map<string, JavaSchema | (() => JavaSchema)>();

  constructor(private readonly classPath: ClassPath) {}

  readonly resolveRef = (ref: string): JavaSchema => {
    const target = this.#targets.get(ref);
    if (!target) throw new SetupError(`${ref} is no class of this service`);
    const schema = typeof target === 'function' ? target() : target;
    this.#targets.set(ref, schema);
    return schema;
  };

  /** A new object, which the caller may add to. */
  of(type: DataType, use: TypeUse): JavaSchema {
    switch (type.kind) {
      case 'scalar':
        return { ...type.scalar.schema };
      case 'enum':
        return this.#enum(type.name, type.constants);
      case 'list':
        return { type: 'array', items: this.of(type.item, use) };
      case 'map':
        return { type: 'object', additionalProperties: this.of(type.value, use), ...this.#keysHint(type.key) };
      case 'bean':
        return this.#beanRef(type.bean, use);
      case 'choice':
        return use === 'reply' ? this.#beanRef(type.bean, use) : this.#choiceRef(type.bean, type.options);
      case 'class':
        return { type: 'string' };
      case 'free':
        return type.name === undefined ? {} : { description: `A Java ${simpleName(type.name)}.` };
    }
  }

  /** A closed object of fields or parameters. */
  objectOf(properties: Iterable<Property>, use: TypeUse, isRequired: (property: Property) => boolean): JavaSchema {
    const schemas: Record<string, JavaSchema> = {};
    const required: string[] = [];
    for (const property of properties) {
      const schema = this.#property(property, use);
      setOwn(schemas, property.name, schema);
      if (use === 'request' && !schema.readOnly && isRequired(property)) required.push(property.name);
    }
    return {
      type: 'object',
      properties: schemas,
      ...(required.length > 0 && { required }),
      additionalProperties: false,
    };
  }

  #property({ type, annotated, itemsAnnotated, doc, isPrimitive }: Property, use: TypeUse): JavaSchema {
    const schema = this.of(type, use);
    if (use === 'request') {
      constrain(schema, annotated);
      if (type.kind === 'list') schema.items = constrain(this.of(type.item, use), itemsAnnotated);
      const isUnsettable = (annotated.hidden && !annotated.required) || type.kind === 'class';
      if (isUnsettable) schema.readOnly = true;
    } else if (!isPrimitive) schema.nullable = true;
    const description = sentences(annotated.description ?? doc, schema.description, annotated.note);
    if (description) schema.description = description;
    if (annotated.deprecated) schema.deprecated = true;
    return schema;
  }

  #ref(name: string, build: () => JavaSchema): JavaSchema {
    const ref = `#/${name}`;
    if (!this.#targets.has(ref)) this.#targets.set(ref, build);
    return { $ref: ref };
  }

  /** The inherited fields stay where they are for the base class, so that a mapping's rules for them always hold. */
  #addedFieldsRef(subclass: Bean, base: Bean): JavaSchema {
    return this.#ref(`added/${base.key}/${subclass.key}`, () => {
      const added = [...addedProperties(subclass, base).values()];
      const description = `The subclass ${simpleName(subclass.name)}.`;
      if (added.length === 0) return { ...NO_FIELDS, description: sentences(description, NO_FIELDS.description) };
      return { ...this.objectOf(added, 'request', isRequired), description };
    });
  }

  #beanRef(bean: Bean, use: TypeUse, offersSubclasses = true): JavaSchema {
    const isNarrowed = !offersSubclasses && bean.subclasses().size > 0;
    return this.#ref(`${isNarrowed ? 'only' : use}/${bean.key}`, () => {
      const { properties, fieldsByGetter, isOpen, description } = bean.members();
      const subclasses = use === 'request' && offersSubclasses ? [...bean.subclasses()] : [];
      if (properties.size + subclasses.length === 0 && !isOpen && use === 'request') return { ...NO_FIELDS };
      const schema = this.objectOf(properties.values(), use, isRequired);
      if (subclasses.length > 0) {
        const added = subclasses.map(([key, subclass]) => [key, this.#addedFieldsRef(subclass, bean)]);
        schema.properties = Object.assign({}, schema.properties, Object.fromEntries(added));
        if (subclasses.length > 1)
          schema['x-exclusive'] = [{ fields: subclasses.map(([key]) => key), required: false }];
      }
      // A reply also holds what other getters gave, and the fields of subclasses.
      if (use === 'reply') delete schema.additionalProperties;
      else if (isOpen) schema.additionalProperties = true;
      if (description) schema.description = description;
      if (fieldsByGetter.size > 0) schema['x-aliases'] = Object.fromEntries(fieldsByGetter);
      return schema;
    });
  }

  #choiceRef({ key }: Bean, options: ReadonlyMap<string, Bean>): JavaSchema {
    return this.#ref(`choice/${key}`, () => ({
      type: 'object',
      properties: Object.fromEntries([...options].map(([name, bean]) => [name, this.#beanRef(bean, 'request', false)])),
      additionalProperties: false,
      'x-exclusive': [{ fields: [...options.keys()], required: true }],
    }));
  }

  #enum(name: string, constants: readonly string[]): JavaSchema {
    const comments = constants.length <= MAX_EXPLAINED_CONSTANTS ? this.classPath.sourceOf(name)?.fields : undefined;
    const meanings = constants.map((constant) => {
      const { text } = parseJavadoc(comments?.get(constant));
      return text && `${constant}: ${text}`;
    });
    const description = sentences(...meanings);
    return { type: 'string', enum: constants, ...(description && { description }) };
  }

  #keysHint(key: DataType): JavaSchema {
    if (key.kind === 'enum') return { description: `Its keys are among ${key.constants.join(', ')}.` };
    if (key.kind !== 'scalar' || key.scalar.expected === 'a string') return {};
    return { description: `Each key is ${key.scalar.schema.type === 'integer' ? 'an integer' : key.scalar.expected}.` };
  }
}
