import { SetupError } from '../../../model/errors.js';
import { setOwn } from '../../../model/json.js';
import {
  canBeEmpty,
  declaresKey,
  type ElementField,
  elementsIn,
  type Fields,
  fieldsOf,
  listField,
  loneText,
  TEXT_KEY,
  TYPE_KEY,
  variantsOf,
} from './fields.js';
import type { Schemas } from './schemas.js';
import {
  type Direction,
  joinProse,
  simpleSchema,
  withoutUndefined,
  writingAdvice,
  type XsdSchema,
} from './simple-schema.js';
import { readSimpleValue } from './simple-values.js';
import type {
  ArrayType,
  AttributeDeclaration,
  ComplexType,
  ElementDeclaration,
  Group,
  Particle,
  SchemaType,
} from './types.js';

/** What a content model says about which fields go together. */
interface Presence {
  required: string[];
  /** Choices between single elements. */
  exclusive: { fields: string[]; required: boolean }[];
  /** Choices that have a branch of several elements. */
  unions: Group[];
  dependentRequired: Record<string, string[]>;
}

const keysIn = (particle: Particle, { byDeclaration }: Fields): string[] => [
  ...new Set(elementsIn(particle).flatMap((element) => byDeclaration.get(element)?.key ?? [])),
];

const hasWildcard = (particle: Particle): boolean =>
  particle.kind === 'wildcard' || (particle.kind !== 'element' && particle.particles.some(hasWildcard));

function presenceIn(particle: Particle | undefined, fields: Fields): Presence {
  const presence: Presence = { required: [], exclusive: [], unions: [], dependentRequired: {} };
  const visit = (each: Particle, isNeeded: boolean): void => {
    const needed = isNeeded && each.min > 0;
    if (each.kind === 'wildcard') return;
    if (each.kind === 'element') {
      // The writer sends nil for a nillable element that is left out.
      if (needed && (!each.element.isNillable || each.element.isDemanded))
        presence.required.push(...keysIn(each, fields));
    } else if (each.kind === 'sequence' || each.particles.length === 1) {
      for (const member of each.particles) visit(member, needed && (each.max === 1 || member.kind === 'element'));
      const together = each.min === 0 && each.max === 1 ? presenceIn({ ...each, min: 1 }, fields).required : [];
      for (const key of together.length > 0 ? keysIn(each, fields) : []) {
        const others = together.filter((other) => other !== key);
        if (others.length > 0) setOwn(presence.dependentRequired, key, others);
      }
    } else if (each.max === 1 && !hasWildcard(each)) {
      const keys = keysIn(each, fields);
      // Where an element also occurs outside the choice, only the writer can tell which place a value is for.
      const places = elementsIn(each).length;
      if ([...fields.byDeclaration.values()].filter(({ key }) => keys.includes(key)).length > places) return;
      if (each.particles.every((member) => elementsIn(member).length <= 1)) {
        presence.exclusive.push({ fields: keys, required: needed && !canBeEmpty(each) });
      } else presence.unions.push({ ...each, min: needed ? 1 : 0 });
    }
  };
  if (particle) visit(particle, true);
  return presence;
}

const isEmpty = (type: ComplexType): boolean => !type.text && type.attributes.length === 0 && holdsNoElement(type);
const holdsNoElement = (type: ComplexType): boolean =>
  fieldsOf(type).elements.size === 0 && !fieldsOf(type).hasWildcard;

/** The JSON Schemas of a definition's types, each built when it is first asked for and the same object ever after. */
export class JsonSchemas {
  readonly #refs = new Map<SchemaType, string>();
  readonly #builders = new Map<string, () => XsdSchema>();
  readonly #built = new Map<string, XsdSchema>();
  /** Subtypes share the schemas of the fields that they inherit, so that a union holds each only once. */
  readonly #members = new Map<ElementDeclaration | AttributeDeclaration, Map<string, XsdSchema>>();

  constructor(
    private readonly schemas: Schemas,
    private readonly direction: Direction,
  ) {}

  /** `undefined` for a reference that some other object gave out. */
  resolve(ref: string): XsdSchema | undefined {
    const schema = this.#built.get(ref) ?? this.#builders.get(ref)?.();
    if (schema) this.#built.set(ref, schema);
    return schema;
  }

  /** A type as an object of its fields, even where it would be a list or a value inside another. */
  ofFields(type: ComplexType): XsdSchema {
    const variants = [...variantsOf(type, this.schemas)];
    const [only, second] = variants;
    if (only && !second) return this.#object(only[1], only[1] === type ? undefined : only[0]);
    return withoutUndefined({
      type: 'object',
      description: type.documentation,
      oneOf: variants.map(([name, variant]) => this.#object(variant, name)),
    });
  }

  ofField({ element, min, max }: ElementField): XsdSchema {
    return this.#shared(element, `${min} ${max}`, () => {
      if (max === 1) return this.#element(element, min > 0);
      const { description, ...items } = this.#element(element, true);
      const limits = { minItems: min > 0 ? min : undefined, maxItems: Number.isFinite(max) ? max : undefined };
      return withoutUndefined({ type: 'array', description, items, ...limits });
    });
  }

  #shared(member: ElementDeclaration | AttributeDeclaration, use: string, build: () => XsdSchema): XsdSchema {
    const byUse = this.#members.get(member) ?? new Map<string, XsdSchema>();
    const schema = byUse.get(use) ?? build();
    this.#members.set(member, byUse.set(use, schema));
    return schema;
  }

  #element(element: ElementDeclaration, isRequired: boolean): XsdSchema {
    const { type } = element;
    const isMarker = type.kind === 'complex' && isEmpty(type) && this.schemas.subtypesOf(type).length === 0;
    // An object without fields would give no argument, yet sending such an element says something.
    if (isMarker && !isRequired && this.direction === 'request') {
      return { type: 'object', maxProperties: 0, description: joinProse('Pass {} to send it.', element.documentation) };
    }
    const schema = this.#declared(element);
    if (!element.isNillable || type.kind === 'any') return schema;
    return { ...schema, nullable: true, ...(Array.isArray(schema.enum) && { enum: [...schema.enum, null] }) };
  }

  #declared(declaration: Pick<ElementDeclaration, 'type' | 'documentation' | 'default' | 'fixed'>): XsdSchema {
    const { documentation, fixed } = declaration;
    const type = (declaration.type.kind === 'complex' && loneText(declaration.type, this.schemas)) || declaration.type;
    if (type.kind !== 'simple') return withoutUndefined({ description: documentation, ...this.#reference(type) });
    const advice = this.direction === 'request' ? writingAdvice(type) : undefined;
    return withoutUndefined({
      ...simpleSchema(type, this.direction),
      description: joinProse(advice, documentation ?? type.documentation),
      default: declaration.default === undefined ? undefined : readSimpleValue(declaration.default, type),
      ...(fixed !== undefined && { const: readSimpleValue(fixed, type) }),
    });
  }

  #reference(type: Exclude<SchemaType, { kind: 'simple' }>): XsdSchema {
    if (type.kind === 'any' || (type.kind === 'broken' && this.direction === 'reply')) return {};
    let ref = this.#refs.get(type);
    if (ref === undefined) {
      ref = `#/${this.direction}/${this.#refs.size}/${type.name?.name ?? ''}`;
      this.#refs.set(type, ref);
      this.#builders.set(ref, () => {
        if (type.kind === 'broken') throw new SetupError(type.error.reason, type.error);
        if (type.kind === 'array') return this.#array(type);
        const list = listField(type, this.schemas);
        if (!list) return this.ofFields(type);
        // Where an item has a field of its own name, such an object is one item.
        const item = list.element.type;
        const isAmbiguous = item.kind === 'any' || (item.kind === 'complex' && declaresKey(item, list.key));
        const itemName = isAmbiguous || this.direction === 'reply' ? undefined : list.key;
        return withoutUndefined({ ...this.ofField(list), description: type.documentation, 'x-item-name': itemName });
      });
    }
    return { $ref: ref };
  }

  #array({ item, dimensions, documentation }: ArrayType): XsdSchema {
    let schema = this.#element(item, true);
    for (let level = 0; level < dimensions; level++) schema = { type: 'array', items: schema };
    return withoutUndefined({ ...schema, description: documentation });
  }

  /** `typeName` is given for one variant among several, and for a subtype. */
  #object(type: ComplexType, typeName: string | undefined): XsdSchema {
    const fields = fieldsOf(type);
    const schema = this.#particle(type.content, fields, [...fields.elements.keys()]);
    const { properties, required } = schema;
    if (type.text) {
      setOwn(properties, TEXT_KEY, this.#declared({ type: type.text }));
      if (!type.isMixed) required.push(TEXT_KEY);
    }
    for (const [key, attribute] of fields.attributes) {
      setOwn(
        properties,
        key,
        this.#shared(attribute, '', () => this.#declared(attribute)),
      );
      if (attribute.isRequired) required.push(key);
    }
    if (typeName !== undefined) {
      const description =
        this.direction === 'request' ? 'Needed only if the other fields fit several types.' : undefined;
      properties[TYPE_KEY] = withoutUndefined({ type: 'string', enum: [typeName], description });
    }
    const aliases = [...fields.elements.values()].flatMap(({ key, element }) =>
      element.alias ? [[element.alias, key]] : [],
    );
    return withoutUndefined({
      type: 'object',
      description: type.documentation,
      ...schema,
      additionalProperties: fields.hasWildcard,
      'x-aliases': aliases.length > 0 ? Object.fromEntries(aliases) : undefined,
    });
  }

  /** The fields under `keys`, with what `particle` says about their presence. Each branch of a union has its own. */
  #particle(
    particle: Particle | undefined,
    fields: Fields,
    keys: readonly string[],
  ): XsdSchema & { properties: Record<string, XsdSchema>; required: string[] } {
    const presence = presenceIn(this.direction === 'request' ? particle : undefined, fields);
    const inBranches = new Set(presence.unions.flatMap((union) => keysIn(union, fields)));
    const properties: Record<string, XsdSchema> = {};
    for (const key of keys) {
      const field = fields.elements.get(key);
      if (field && !inBranches.has(key)) setOwn(properties, key, this.ofField(field));
    }
    const unions = presence.unions.map(({ particles, min }) => {
      const branches = particles.map((branch) => this.#particle(branch, fields, keysIn(branch, fields)));
      return { oneOf: min === 0 ? [...branches, { properties: {} }] : branches };
    });
    return {
      properties,
      required: [...new Set(presence.required)],
      ...(unions.length > 0 && { allOf: unions }),
      ...(presence.exclusive.length > 0 && { 'x-exclusive': presence.exclusive }),
      ...(Object.keys(presence.dependentRequired).length > 0 && { dependentRequired: presence.dependentRequired }),
    };
  }
}
