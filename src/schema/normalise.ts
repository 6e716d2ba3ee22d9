import { SetupError } from '../model/errors.js';
import { isObject } from '../model/json.js';
import type { RefResolver } from '../model/operation.js';
import { intersect } from './intersect.js';
import { type Keywords, readFacts } from './read-facts.js';
import { ANY, type ExclusiveGroup, NEVER, NO_PARTS, type Parts, Shape, type Union } from './shape.js';

/** A base type with more subtypes than this is a registry of all types, not a choice to offer. */
const MAX_SUBTYPES = 50;
const MAX_ALL_OF_DEPTH = 200;
const PART_KEYWORDS = new Set([
  ...[
    'properties',
    'required',
    'additionalProperties',
    'unevaluatedProperties',
    'patternProperties',
    'items',
    'prefixItems',
  ],
  ...['oneOf', 'anyOf', 'not', 'if', 'dependentRequired', 'dependentSchemas', 'discriminator'],
]);

const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);
const textsOf = (value: unknown): string[] => listOf(value).filter((item) => typeof item === 'string');
const entriesOf = (value: unknown): [string, unknown][] => (isObject(value) ? Object.entries(value) : []);
const lastSegment = (ref: string): string => ref.slice(ref.lastIndexOf('/') + 1);

let lastOrigin = 0;

/** Turns the schemas of one definition into shapes, each once. */
export class Normaliser {
  readonly #shapes = new WeakMap<Keywords, Shape>();
  readonly #origins = new WeakMap<Keywords, string>();

  constructor(private readonly resolveRef: RefResolver) {}

  shapeOf(schema: unknown): Shape {
    if (!isObject(schema)) return schema === false ? NEVER : ANY;
    let shape = this.#shapes.get(schema);
    if (!shape) {
      const members = this.#membersOf(schema);
      shape = intersect([...members].map((member) => this.#readMember(member, members)));
      this.#shapes.set(schema, shape);
    }
    return shape;
  }

  /** The schema and all that it takes in through `$ref` and `allOf`, outermost first. */
  #membersOf(schema: unknown, members = new Set<Keywords>(), depth = 0): Set<Keywords> {
    if (!isObject(schema) || members.has(schema)) return members;
    if (depth > MAX_ALL_OF_DEPTH) {
      throw new SetupError(`a schema nests $ref and allOf more than ${MAX_ALL_OF_DEPTH} deep`, {
        remedy: 'Shorten the chain.',
      });
    }
    members.add(schema);
    if (typeof schema.$ref === 'string') this.#membersOf(this.resolveRef(schema.$ref), members, depth + 1);
    for (const member of listOf(schema.allOf)) this.#membersOf(member, members, depth + 1);
    return members;
  }

  #readMember(schema: Keywords, members: ReadonlySet<Keywords>): Shape {
    if (!Object.keys(schema).some((keyword) => PART_KEYWORDS.has(keyword))) return new Shape(readFacts(schema));
    const origin = this.#origins.get(schema) ?? String(++lastOrigin);
    this.#origins.set(schema, origin);
    return new Shape(readFacts(schema), () => this.#readParts(schema, members), origin);
  }

  #readParts(schema: Keywords, members: ReadonlySet<Keywords>): Parts {
    const properties = entriesOf(schema.properties);
    const tuple = listOf(schema.prefixItems ?? schema.items);
    const aliases = entriesOf(schema['x-aliases']);
    // Draft 3 put `required: true` on the property, and hand-written specs still do.
    const requiredInPlace = properties.filter(([, property]) => isObject(property) && property.required === true);
    return {
      fields: properties.length
        ? new Map(properties.map(([name, property]) => [name, this.shapeOf(property)]))
        : NO_PARTS.fields,
      required: [...textsOf(schema.required), ...requiredInPlace.map(([name]) => name)],
      extra: this.#readExtra(schema),
      aliases: aliases.length ? new Map(aliases.map(([alias, name]) => [alias, String(name)])) : undefined,
      groups: schema['x-exclusive'] ? listOf(schema['x-exclusive']).filter(isKeywords).map(readGroup) : undefined,
      items: isObject(schema.items) ? this.shapeOf(schema.items) : undefined,
      positions: tuple.length ? new Map(tuple.map((item, index) => [index, this.shapeOf(item)])) : undefined,
      unions: [...this.#readChoices(schema, members), ...this.#readConditions(schema)],
    };
  }

  /** Keys are not matched against `patternProperties`; the upstream is left to judge them. */
  #readExtra(schema: Keywords): Shape | false | undefined {
    const extra = schema.additionalProperties ?? schema.unevaluatedProperties;
    const patterned = entriesOf(schema.patternProperties).map(([, value]) => value);
    if (patterned.length > 0) return extra === false ? this.shapeOf({ anyOf: patterned }) : ANY;
    if (extra === undefined) return undefined;
    return extra === false ? false : this.shapeOf(extra);
  }

  #readChoices(schema: Keywords, members: ReadonlySet<Keywords>): Union[] {
    const { propertyName: tag, mapping }: Keywords = isObject(schema.discriminator) ? schema.discriminator : {};
    const tagged = entriesOf(mapping).map(([value, ref]) => ({ value, ref: String(ref) }));
    const unions: Union[] = [];
    for (const keyword of ['oneOf', 'anyOf']) {
      const variants = listOf(schema[keyword]);
      // A subtype that extends the union's own base has already made the choice.
      if (variants.length === 0 || variants.some((variant) => this.#refersToAny(variant, members))) continue;
      const shapes = variants.map((variant) =>
        typeof tag === 'string' ? this.#tagVariant(variant, tag, tagged) : this.shapeOf(variant),
      );
      unions.push({ variants: shapes, exclusive: keyword === 'oneOf' || tag !== undefined });
    }
    const isBase =
      typeof tag === 'string' && !schema.oneOf && !schema.anyOf && tagged.length > 0 && tagged.length <= MAX_SUBTYPES;
    return isBase ? this.#readSubtypes(schema, members, tag, tagged) : unions;
  }

  /** A base type whose discriminator lists its subtypes offers their fields too, and stays valid itself. */
  #readSubtypes(base: Keywords, members: ReadonlySet<Keywords>, tag: string, tagged: readonly Tagged[]): Union[] {
    const inherited = this.#membersOf(base);
    if ([...members].some((member) => member.properties && !inherited.has(member))) return [];
    const variants: Shape[] = [];
    for (const { value, ref } of tagged) {
      const subtype = this.#tryResolve(ref);
      if (!isObject(subtype)) continue;
      if (!inherited.has(subtype) && members.has(subtype)) return [];
      const tagOnly = this.shapeOf({ properties: { [tag]: { enum: [value] } } });
      variants.push(inherited.has(subtype) ? tagOnly : intersect([tagOnly, this.shapeOf(subtype)]));
    }
    const otherTag = this.shapeOf({ type: 'string', not: { enum: tagged.map(({ value }) => value) } });
    const listsItself = isObject(base.properties) && this.shapeOf(base.properties[tag]).facts.enum !== undefined;
    const fields = new Map([[tag, otherTag.withFacts({ unlisted: !listsItself })]]);
    return [{ variants: [...variants, new Shape({ types: ['object'] }, { ...NO_PARTS, fields })], exclusive: true }];
  }

  /** A discriminator's mapping is often stale, or holds bare type names. */
  #tryResolve(ref: string): unknown {
    try {
      return this.resolveRef(/[#/]/.test(ref) ? ref : `#/components/schemas/${ref}`);
    } catch {
      return undefined;
    }
  }

  #refersToAny(variant: unknown, members: ReadonlySet<Keywords>): boolean {
    const target = isObject(variant) && typeof variant.$ref === 'string' ? this.resolveRef(variant.$ref) : undefined;
    return isObject(target) && members.has(target);
  }

  #tagVariant(variant: unknown, tag: string, tagged: readonly Tagged[]): Shape {
    const shape = this.shapeOf(variant);
    if (!isObject(variant) || typeof variant.$ref !== 'string') return shape;
    const typeName = lastSegment(variant.$ref);
    const mapped = tagged.filter(({ ref }) => lastSegment(ref) === typeName).map(({ value }) => value);
    return shape.withParts(({ fields }) => {
      const field = fields.get(tag) ?? ANY;
      // Without a mapping the type's name is the tag, unless the variant lists other values itself.
      if (mapped.length === 0 && field.facts.enum && !field.facts.enum.includes(typeName)) return {};
      const values = this.shapeOf({ type: field.facts.types, enum: mapped.length ? mapped : [typeName] });
      return { fields: new Map(fields).set(tag, intersect([field, values])) };
    });
  }

  #readConditions(schema: Keywords): Union[] {
    const when = (condition: unknown, met: unknown, unmet: unknown = true): Union => ({
      condition: this.shapeOf(condition),
      variants: [this.shapeOf(met), this.shapeOf(unmet)],
      exclusive: false,
    });
    return [
      ...(isObject(schema.not) ? [when(schema.not, false)] : []),
      ...(isObject(schema.if) ? [when(schema.if, schema.then, schema.else)] : []),
      ...entriesOf(schema.dependentRequired).map(([key, required]) => when({ required: [key] }, { required })),
      ...entriesOf(schema.dependentSchemas).map(([key, dependent]) => when({ required: [key] }, dependent)),
    ];
  }
}

interface Tagged {
  value: string;
  ref: string;
}

const isKeywords = (value: unknown): value is Keywords => isObject(value);
const readGroup = (group: Keywords): ExclusiveGroup => ({
  fields: textsOf(group.fields),
  required: group.required === true,
});
