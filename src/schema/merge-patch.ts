import type { Shape } from './shape.js';

const patches = new WeakMap<Shape, Shape>();

/**
 * The shape of a merge patch (RFC 7396) to a value, which names only the fields that change. A list is sent whole, so
 * its items keep their required fields. A required constant stays too: it is filled in, and may tell variants apart.
 */
export function asMergePatch(shape: Shape): Shape {
  // Only a shape with an inside has an origin.
  if (shape.origin === '') return shape;
  const patch =
    patches.get(shape) ??
    shape.withParts(({ fields, required, extra, unions }) => ({
      fields: new Map([...fields].map(([name, field]) => [name, asMergePatch(field)])),
      required: required.filter((name) => fields.get(name)?.constant !== undefined),
      named: required,
      extra: extra && asMergePatch(extra),
      unions: unions.map((union) => ({ ...union, variants: union.variants.map(asMergePatch) })),
    }));
  patches.set(shape, patch);
  return patch;
}
