import { isObject } from '../model/json.js';
import type { RefResolver } from '../model/operation.js';
import { intersect } from './intersect.js';
import { compilePattern } from './pattern.js';
import { entriesOf, type Keywords, listOf } from './read-facts.js';
import { ANY, NO_PARTS, Shape, type Union } from './shape.js';

/** A base type with more subtypes than this is a registry of all types, not a choice to offer. */
const MAX_SUBTYPES = 50;

export const UNION_KEYWORDS = new Set([
  'oneOf',
  'anyOf',
  'discriminator',
  'not',
  'if',
  'dependentRequired',
  'dependentSchemas',
]);

const UNCHECKED_KEYWORDS = new Set([
  'contains',
  'propertyNames',
  'patternProperties',
  'additionalItems',
  'unevaluatedItems',
  'dependencies',
  'contentSchema',
  '$dynamicRef',
  '$recursiveRef',
  'format',
  'oneOf',
]);
const SCHEMA_MAPS = new Set(['properties', 'dependentSchemas']);
const SUBSCHEMAS = new Set([
  'allOf',
  'anyOf',
  'not',
  'if',
  'then',
  'else',
  'items',
  'prefixItems',
  'additionalProperties',
]);

interface SchemaReader {
  resolveRef: RefResolver;
  shapeOf(schema: unknown): Shape;
  membersOf(schema: unknown): Set<Keywords>;
}

interface Tagged {
  value: string;
  ref: string;
}

const lastSegment = (ref: string): string => ref.slice(ref.lastIndexOf('/') + 1);

/** Reads the keywords that make a schema a choice: variants, subtypes and conditions. */
export class UnionReader {
  constructor(private readonly reader: SchemaReader) {}

  /** `members` are all the schemas that `schema` is combined with. */
  read(schema: Keywords, members: ReadonlySet<Keywords>): Union[] {
    return [...this.#readChoices(schema, members), ...this.#readConditions(schema)];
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
        typeof tag === 'string' ? this.#tagVariant(variant, tag, tagged) : this.reader.shapeOf(variant),
      );
      unions.push({ variants: shapes, exclusive: keyword === 'oneOf' || tag !== undefined });
    }
    const isBase =
      typeof tag === 'string' && !schema.oneOf && !schema.anyOf && tagged.length > 0 && tagged.length <= MAX_SUBTYPES;
    return isBase ? this.#readSubtypes(schema, members, tag, tagged) : unions;
  }

  /** A base type whose discriminator lists its subtypes offers their fields too, and stays valid itself. */
  #readSubtypes(base: Keywords, members: ReadonlySet<Keywords>, tag: string, tagged: readonly Tagged[]): Union[] {
    const inherited = this.reader.membersOf(base);
    if ([...members].some((member) => member.properties && !inherited.has(member))) return [];
    const variants: Shape[] = [];
    for (const { value, ref } of tagged) {
      const subtype = this.#tryResolve(ref);
      const addsFields = isObject(subtype) && !inherited.has(subtype);
      if (addsFields && members.has(subtype)) return [];
      const tagOnly = this.reader.shapeOf({ properties: { [tag]: { enum: [value] } } });
      variants.push(addsFields ? intersect([tagOnly, this.reader.shapeOf(subtype)]) : tagOnly);
    }
    const otherTag = this.reader.shapeOf({ type: 'string', not: { enum: tagged.map(({ value }) => value) } });
    const listsItself = isObject(base.properties) && this.reader.shapeOf(base.properties[tag]).facts.enum !== undefined;
    const fields = new Map([[tag, otherTag.withFacts({ unlisted: !listsItself })]]);
    return [{ variants: [...variants, new Shape({ types: ['object'] }, { ...NO_PARTS, fields })], exclusive: true }];
  }

  /** A discriminator's mapping is often stale, or holds bare type names. */
  #tryResolve(ref: string): unknown {
    try {
      return this.reader.resolveRef(/[#/]/.test(ref) ? ref : `#/components/schemas/${ref}`);
    } catch {
      return undefined;
    }
  }

  #refersToAny(variant: unknown, members: ReadonlySet<Keywords>): boolean {
    const target =
      isObject(variant) && typeof variant.$ref === 'string' ? this.reader.resolveRef(variant.$ref) : undefined;
    return isObject(target) && members.has(target);
  }

  #tagVariant(variant: unknown, tag: string, tagged: readonly Tagged[]): Shape {
    const shape = this.reader.shapeOf(variant);
    if (!isObject(variant) || typeof variant.$ref !== 'string') return shape;
    const typeName = lastSegment(variant.$ref);
    const mapped = tagged.filter(({ ref }) => lastSegment(ref) === typeName).map(({ value }) => value);
    return shape.withParts(({ fields }) => {
      const field = fields.get(tag) ?? ANY;
      // Without a mapping the type's name is the tag, unless the variant lists other values itself.
      if (mapped.length === 0 && field.facts.enum && !field.facts.enum.includes(typeName)) return {};
      const values = this.reader.shapeOf({ type: field.facts.types, enum: mapped.length ? mapped : [typeName] });
      return { fields: new Map(fields).set(tag, intersect([field, values])) };
    });
  }

  /** Whether a schema has a keyword that validation passes over, or reads more leniently than the standard does. */
  #isPartlyChecked(schema: unknown): boolean {
    const all = new Set([schema]);
    for (const each of all) {
      for (const [keyword, value] of entriesOf(each)) {
        if (UNCHECKED_KEYWORDS.has(keyword) || (keyword === 'pattern' && !compilePattern(String(value)))) return true;
        if (keyword === '$ref') all.add(this.#tryResolve(String(value)));
        else if (SCHEMA_MAPS.has(keyword)) for (const [, inner] of entriesOf(value)) all.add(inner);
        else if (SUBSCHEMAS.has(keyword)) for (const inner of [value].flat()) all.add(inner);
      }
    }
    return false;
  }

  #readConditions(schema: Keywords): Union[] {
    const when = (condition: unknown, met: unknown, unmet: unknown = true): Union => ({
      condition: this.reader.shapeOf(condition),
      variants: [this.reader.shapeOf(met), this.reader.shapeOf(unmet)],
      exclusive: false,
      isUnsure: this.#isPartlyChecked(condition),
    });
    return [
      ...(isObject(schema.not) ? [when(schema.not, false)] : []),
      ...(isObject(schema.if) ? [when(schema.if, schema.then, schema.else)] : []),
      ...entriesOf(schema.dependentRequired).map(([key, required]) => when({ required: [key] }, { required })),
      ...entriesOf(schema.dependentSchemas).map(([key, dependent]) => when({ required: [key] }, dependent)),
    ];
  }
}
