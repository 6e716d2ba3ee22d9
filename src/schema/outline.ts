import { combinedOrigin, intersectFacts, intersectParts, mergeMaps } from './intersect.js';
import { ANY, enumBinds, type Facts, NEVER, type Parts, Shape, typeOf, type ValueType } from './shape.js';

const FACTS_OF_TYPE: readonly [readonly ValueType[], readonly (keyof Facts)[]][] = [
  [['string'], ['format', 'pattern', 'minLength', 'maxLength']],
  [
    ['integer', 'number'],
    ['format', 'minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ],
  [['array'], ['minItems', 'maxItems', 'uniqueItems']],
];
const MAX_UNION_DEPTH = 100;

const outlines = new WeakMap<Shape, Shape>();
const underWay = new Set<Shape>();

/** The shape of values that fit any of `shapes`. */
export function either(shapes: readonly Shape[]): Shape {
  const variants = [...new Set(shapes)];
  if (variants.length <= 1) return variants[0] ?? NEVER;
  const facts: Facts = variants.every((shape) => shape.facts.withheld) ? { withheld: true } : {};
  return new Shape(facts, { ...ANY.parts, unions: [{ variants, exclusive: false }] });
}

function joinFacts(variants: readonly Shape[]): Facts {
  const all = variants.map((variant) => variant.facts);
  const facts: Facts = {};
  const description = all.find((each) => each.description)?.description;
  if (description) facts.description = description;
  if (all.some(({ types }) => !types)) return facts;
  const types = new Set(all.flatMap((each) => each.types ?? []));
  if (types.has('number')) types.delete('integer');
  facts.types = [...types];
  if (all.some(({ nullable }) => nullable)) facts.nullable = true;
  if (all.some(({ positional }) => positional)) facts.positional = true;

  const listed = [...new Set(all.flatMap((each) => each.enum ?? []))];
  const isClosed = (type: ValueType | 'null'): boolean =>
    variants.every((variant) => !variant.admits(type) || enumBinds(variant.facts.enum, type));
  const closed = [...new Set(listed.map(typeOf))].filter(
    (type) => isClosed(type) && (type !== 'integer' || isClosed('number')),
  );
  const binding = listed.filter((value) => closed.includes(typeOf(value)));
  const meanings = new Map(all.flatMap((each) => [...(each.meanings ?? [])]));
  // The tags of variants often share one title, which is the field's and not the value's.
  if (meanings.size > 1 && new Set(meanings.values()).size > 1) facts.meanings = meanings;
  if (facts.meanings && all.every((each) => each.meanings)) delete facts.description;
  if (binding.length > 0) facts.enum = binding;
  else if (listed.some((value) => value !== '')) facts.examples = listed.filter((value) => value !== '');

  for (const [family, keys] of FACTS_OF_TYPE) {
    const [first, ...others] = variants.filter((variant) => family.some((type) => variant.has(type)));
    for (const key of keys) {
      const value = first?.facts[key];
      if (value !== undefined && others.every((other) => other.facts[key] === value))
        Object.assign(facts, { [key]: value });
    }
  }
  return facts;
}

function joinParts(variants: readonly Shape[]): Parts {
  const objects = variants.filter((variant) => variant.admits('object')).map((variant) => variant.parts);
  const lists = variants.filter((variant) => variant.has('array')).map((variant) => variant.parts);
  const extras = objects.flatMap(({ extra }) => extra || []);
  const isClosed = objects.length > 0 && objects.every(({ extra }) => extra === false);
  return {
    fields: mergeMaps(
      objects.map(({ fields }) => fields),
      either,
    ),
    required: objects[0]?.required.filter((name) => objects.every(({ required }) => required.includes(name))) ?? [],
    extra: extras.length ? either(extras) : isClosed ? false : undefined,
    items: lists.length ? either(lists.map(({ items }) => items ?? ANY)) : undefined,
    positions: mergeMaps(
      lists.map(({ positions }) => positions),
      either,
    ),
    unions: [],
  };
}

/**
 * The shape without its unions: the types and fields of all variants together, with only the constraints that
 * all share. It is what a tool offers; the shape itself is what a call must fit.
 */
export function outlineOf(shape: Shape): Shape {
  const { unions } = shape.parts;
  if (unions.length === 0) return shape;
  const known = outlines.get(shape);
  if (known) return known;
  // A union can list itself as a variant, which offers nothing new.
  if (underWay.has(shape)) return NEVER;
  if (underWay.size > MAX_UNION_DEPTH) return ANY;
  underWay.add(shape);
  try {
    const choices = unions.map(({ variants }) =>
      variants.map(outlineOf).filter((variant) => variant !== NEVER && !variant.facts.unlisted),
    );
    const facts = choices.map(joinFacts).reduce(intersectFacts, shape.facts);
    const parts = (): Parts => ({
      ...intersectParts([{ ...shape.parts, unions: [] }, ...choices.map(joinParts)]),
      named: choices.flat().flatMap(({ parts: { required, named = [] } }) => required.concat(named)),
    });
    // A wrapper such as `anyOf: [$ref, null]` is the same type as what it wraps.
    const typed = choices.flat().filter((variant) => variant.parts.fields.size > 0 || variant.parts.items);
    const outline = new Shape(facts, parts, combinedOrigin(shape.parts.fields.size > 0 ? [shape, ...typed] : typed));
    outlines.set(shape, outline);
    return outline;
  } finally {
    underWay.delete(shape);
  }
}

/** An object with fields of its own dissolves into arguments. One that is closed and empty dissolves into none. */
export function isStructure(outline: Shape): boolean {
  return outline.has('object') && (outline.parts.fields.size > 0 || outline.parts.extra === false);
}

/** Some generators give an operation without parameters a required body that declares nothing. `{}` will do for it. */
export function isEmptyBody(body: Shape): boolean {
  const { facts, parts } = body;
  const declaresNothing = parts.fields.size + parts.required.length + parts.unions.length === 0 && !parts.extra;
  return facts.types?.length === 1 && body.has('object') && declaresNothing && !facts.minProperties && !facts.withheld;
}

/** The declared fields of an outline, and those that only a `required` list names. */
export function fieldsOf({ parts }: Shape): ReadonlyMap<string, Shape> {
  const named = parts.named ? parts.required.concat(parts.named) : parts.required;
  if (parts.extra === false || named.every((name) => parts.fields.has(name))) return parts.fields;
  const undeclared = named.filter((name) => !parts.fields.has(name));
  return new Map([...parts.fields, ...undeclared.map((name) => [name, parts.extra || ANY] as const)]);
}
