import { ANY_DEPTH, EACH, EVERY_VALUE, type FieldPath } from '../model/field-path.js';
import { outlineOf } from './outline.js';
import { ANY, type Parts, Shape, type Union } from './shape.js';

type Change = (shape: Shape) => Shape;

/** Applies a change once to each shape, which keeps the result finite on a cyclic type. */
function once(change: Change): Change {
  const done = new WeakMap<Shape, Shape>();
  return (shape) => {
    const changed = done.get(shape) ?? change(shape);
    done.set(shape, changed);
    return changed;
  };
}

const changeEach = <K>(map: ReadonlyMap<K, Shape>, change: Change): Map<K, Shape> =>
  new Map([...map].map(([key, shape]) => [key, change(shape)]));

const changeVariants = (unions: readonly Union[], change: Change): Union[] =>
  unions.map((union) => ({
    ...union,
    variants: union.variants.map(change),
    ...(union.condition && { condition: change(union.condition) }),
  }));

/** Changes the parts of a shape and of each of its variants. */
export function changeThroughUnions(change: (parts: Parts) => Partial<Parts>): Change {
  const apply: Change = once((shape) =>
    shape.withParts((parts) => ({ ...change(parts), unions: changeVariants(parts.unions, apply) })),
  );
  return apply;
}

function atAnyDepth(change: Change): Change {
  const descend = changeThroughUnions(({ fields, extra, items, positions }) => ({
    fields: changeEach(fields, apply),
    extra: extra && apply(extra),
    items: items && apply(items),
    positions: positions && changeEach(positions, apply),
  }));
  const apply: Change = once((shape) => change(descend(shape)));
  return apply;
}

function atEveryValue(change: Change): Change {
  return changeThroughUnions(({ fields, extra, unions }) => ({
    fields: changeEach(fields, change),
    extra: extra ? change(extra) : (extra ?? (fields.size + unions.length === 0 ? change(ANY) : undefined)),
  }));
}

function atField(name: string, change: Change, create: boolean): Change {
  const existing = changeThroughUnions(({ fields }) => {
    const field = fields.get(name);
    return field ? { fields: new Map(fields).set(name, change(field)) } : {};
  });
  return (shape) => {
    if (!create) return existing(shape);
    const outline = outlineOf(shape);
    if (outline.parts.fields.has(name)) return existing(shape);
    // Naming one field of a free-form object leaves it open to the others.
    const extra = shape.parts.extra ?? (shape !== ANY && outline.parts.fields.size === 0 ? ANY : undefined);
    const fields = new Map(shape.parts.fields).set(name, change(outline.parts.extra || ANY));
    return new Shape(
      { ...shape.facts, types: outline.has('object') && !shape.facts.guessed ? shape.facts.types : ['object'] },
      { ...shape.parts, fields, extra },
      shape.origin,
    );
  };
}

function atItems(step: number | typeof EACH, change: Change, create: boolean): Change {
  const changeList = ({ items, positions }: Parts): Partial<Parts> =>
    step === EACH
      ? { items: change(items ?? ANY), positions: positions && changeEach(positions, change) }
      : { positions: new Map(positions).set(step, change(positions?.get(step) ?? items ?? ANY)) };
  const apply: Change = once((shape) =>
    shape.withParts((parts) => ({
      ...(shape.has('array') && changeList(parts)),
      unions: changeVariants(parts.unions, apply),
    })),
  );
  return (shape) =>
    apply(
      create && (shape.facts.guessed || !outlineOf(shape).has('array')) ? shape.withFacts({ types: ['array'] }) : shape,
    );
}

/**
 * A copy of `shape` in which whatever lies at `path` is changed. Fields that the path names and the shape lacks
 * are created, except after `**`.
 */
export function overlay(shape: Shape, path: FieldPath, change: Change): Shape {
  const wildcard = path.indexOf(ANY_DEPTH);
  const apply = path.reduceRight<Change>((inner, step, at) => {
    const create = wildcard === -1 || at < wildcard;
    if (step === ANY_DEPTH) return atAnyDepth(inner);
    if (step === EVERY_VALUE) return atEveryValue(inner);
    return typeof step === 'string' ? atField(step, inner, create) : atItems(step, inner, create);
  }, once(change));
  return apply(shape);
}

/** Makes the last field of a path required or optional in its parent. */
export function setRequired(shape: Shape, path: FieldPath, isRequired: boolean): Shape {
  const name = path.at(-1);
  if (typeof name !== 'string') return shape;
  const release = changeThroughUnions(({ required }) => ({ required: required.filter((other) => other !== name) }));
  return overlay(shape, path.slice(0, -1), (parent) =>
    isRequired
      ? parent.withParts(({ required }) => ({ required: [...new Set([...required, name])] }))
      : release(parent),
  );
}

/** The shape at a path without `**`, where the definition declares one. */
export function shapeAt(shape: Shape, path: FieldPath): Shape | undefined {
  return path.reduce<Shape | undefined>((parent, step) => {
    const outline = parent && outlineOf(parent);
    if (step === EVERY_VALUE) return outline?.parts.extra || undefined;
    if (typeof step === 'string') return outline?.parts.fields.get(step) ?? (outline?.parts.extra || undefined);
    return (typeof step === 'number' ? outline?.parts.positions?.get(step) : undefined) ?? outline?.parts.items;
  }, shape);
}
