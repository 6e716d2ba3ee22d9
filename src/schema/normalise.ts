import { SetupError } from '../model/errors.js';
import { isObject } from '../model/json.js';
import type { RefResolver } from '../model/operation.js';
import { intersect } from './intersect.js';
import { asMergePatch } from './merge-patch.js';
import { entriesOf, type Keywords, listOf, readFacts } from './read-facts.js';
import { UNION_KEYWORDS, UnionReader } from './read-unions.js';
import { ANY, type ExclusiveGroup, NEVER, NO_PARTS, type Parts, Shape } from './shape.js';

const MAX_ALL_OF_DEPTH = 200;
const EXTRA_KEYWORDS = ['additionalProperties', 'unevaluatedProperties', 'patternProperties'];
const PART_KEYWORDS = new Set(['properties', 'required', 'items', 'prefixItems', ...EXTRA_KEYWORDS, ...UNION_KEYWORDS]);

const isText = (value: unknown): value is string => typeof value === 'string';

function hasAny(schema: Keywords, keywords: ReadonlySet<string>): boolean {
  for (const keyword in schema) if (keywords.has(keyword)) return true;
  return false;
}

function readGroups(groups: unknown): ExclusiveGroup[] {
  return listOf(groups).flatMap((group) =>
    isObject(group) ? { fields: listOf(group.fields).filter(isText), required: group.required === true } : [],
  );
}

let lastOrigin = 0;

/** Turns the schemas of one definition into shapes, each once. */
export class Normaliser {
  readonly #shapes = new Map<Keywords, Shape>();
  readonly #origins = new Map<Keywords, string>();
  readonly #unions = new UnionReader(this);

  constructor(
    readonly resolveRef: RefResolver,
    private readonly author: 'definition' | 'mapping' = 'definition',
  ) {}

  shapeOf(schema: unknown): Shape {
    if (!isObject(schema)) return schema === false ? NEVER : ANY;
    let shape = this.#shapes.get(schema);
    if (!shape) {
      shape =
        schema.$ref === undefined && schema.allOf === undefined ? this.#readMember(schema) : this.#combine(schema);
      if (schema['x-merge-patch'] === true) shape = asMergePatch(shape);
      this.#shapes.set(schema, shape);
    }
    return shape;
  }

  /** The schema and all that it takes in through `$ref` and `allOf`, outermost first. */
  membersOf(schema: unknown, members = new Set<Keywords>(), depth = 0): Set<Keywords> {
    if (!isObject(schema) || members.has(schema)) return members;
    if (depth > MAX_ALL_OF_DEPTH) {
      throw new SetupError(`a schema nests $ref and allOf more than ${MAX_ALL_OF_DEPTH} deep`, {
        remedy: 'Shorten the chain.',
      });
    }
    members.add(schema);
    if (isText(schema.$ref)) this.membersOf(this.resolveRef(schema.$ref), members, depth + 1);
    for (const member of listOf(schema.allOf)) this.membersOf(member, members, depth + 1);
    return members;
  }

  #combine(schema: Keywords): Shape {
    const members = this.membersOf(schema);
    const all = Array.from(members);
    // A bare reference is its target, so that what is worked out for a type is shared by all that use it.
    if (all.length > 1 && isText(schema.$ref) && Object.keys(schema).length === 1 && all[1]?.$ref === undefined)
      return this.shapeOf(all[1]);
    return intersect(all.map((member) => this.#readMember(member, members)));
  }

  #readMember(schema: Keywords, members?: ReadonlySet<Keywords>): Shape {
    const facts = readFacts(schema);
    if (this.author === 'mapping' && facts.pattern) facts.mappedPattern = facts.pattern;
    if (!hasAny(schema, PART_KEYWORDS)) return new Shape(facts);
    const origin = this.#origins.get(schema) ?? String(++lastOrigin);
    this.#origins.set(schema, origin);
    return new Shape(facts, () => this.#readParts(schema, members), origin);
  }

  #readParts(schema: Keywords, members: ReadonlySet<Keywords> | undefined): Parts {
    const { properties, items, prefixItems = items, 'x-aliases': aliases, 'x-exclusive': groups } = schema;
    const required = listOf(schema.required).filter(isText);
    const fields = isObject(properties) ? new Map<string, Shape>() : undefined;
    if (isObject(properties)) {
      for (const name in properties) {
        const property = properties[name];
        fields?.set(name, this.shapeOf(property));
        // Draft 3 put `required: true` on the property, and hand-written specs still do.
        if (isObject(property) && property.required === true) required.push(name);
      }
    }
    return {
      fields: fields ?? NO_PARTS.fields,
      required,
      extra: this.#readExtra(schema),
      aliases: aliases ? new Map(entriesOf(aliases).map(([alias, name]) => [alias, String(name)])) : undefined,
      groups: groups ? readGroups(groups) : undefined,
      items: isObject(items) ? this.shapeOf(items) : undefined,
      positions: Array.isArray(prefixItems)
        ? new Map(prefixItems.map((item, index) => [index, this.shapeOf(item)]))
        : undefined,
      unions: hasAny(schema, UNION_KEYWORDS)
        ? this.#unions.read(schema, members ?? new Set([schema]))
        : NO_PARTS.unions,
    };
  }

  /** Keys are not matched against `patternProperties`; the upstream is left to judge them. */
  #readExtra({ additionalProperties, unevaluatedProperties, patternProperties }: Keywords): Shape | false | undefined {
    const extra = additionalProperties ?? unevaluatedProperties;
    const patterned = isObject(patternProperties) ? Object.values(patternProperties) : undefined;
    if (patterned?.length) return extra === false ? this.shapeOf({ anyOf: patterned }) : ANY;
    if (extra === undefined) return undefined;
    return extra === false ? false : this.shapeOf(extra);
  }
}
