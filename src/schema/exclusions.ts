import type { PathStep } from '../model/field-path.js';
import { outlineOf } from './outline.js';
import type { Shape, Union } from './shape.js';

const MAX_NAMED = 5;
const MAX_UNION_DEPTH = 4;

const some = (names: readonly string[], joint: string): string =>
  `${names.slice(0, MAX_NAMED).join(joint)}${names.length > MAX_NAMED ? `${joint}…` : ''}`;

/** Whether a variant declares or requires a field. */
export function mentions(variant: Shape, name: string): boolean {
  const { fields, required } = outlineOf(variant).parts;
  return fields.has(name) || required.includes(name);
}

/** The variants of a union, each with the values of the field that tells them apart. */
export interface TaggedVariants {
  tag: string;
  variants: readonly { values: readonly string[]; shape: Shape }[];
}

const taggedUnions = new WeakMap<Union, TaggedVariants | undefined>();

export function taggedVariantsOf(union: Union): TaggedVariants | undefined {
  if (!taggedUnions.has(union)) {
    const shapes = union.variants.map(outlineOf).filter((variant) => variant.has('object'));
    const tag = union.condition || shapes.length < 2 ? undefined : tagOf(shapes);
    const variants = shapes.map((shape) => ({ values: tag === undefined ? [] : tagValues(shape, tag), shape }));
    taggedUnions.set(union, tag === undefined ? undefined : { tag, variants });
  }
  return taggedUnions.get(union);
}

/** The variants of a shape's own union, if a field tells them apart. */
export function taggedVariantsWithin({ parts: { unions } }: Shape): TaggedVariants | undefined {
  return unions[0] && taggedVariantsOf(unions[0]);
}

/** The variants that have a field or item, with its shape in each. `undefined` if no tag value leads to it. */
export function variantsAt(tagged: TaggedVariants | undefined, step: PathStep): TaggedVariants | undefined {
  const variants = tagged?.variants.flatMap(({ values, shape }) => {
    const { fields, items } = outlineOf(shape).parts;
    const inner = typeof step === 'string' ? fields.get(step) : items;
    return inner ? { values, shape: inner } : [];
  });
  return tagged && variants?.some(({ values }) => values.length > 0) ? { tag: tagged.tag, variants } : undefined;
}

export function tagValuesOf({ variants }: TaggedVariants): string {
  return some(
    variants.flatMap(({ values }) => values),
    ' or ',
  );
}

export const whenTagIs = (tagged: TaggedVariants): string => `when ${tagged.tag} is ${tagValuesOf(tagged)}`;

/** The field whose listed values tell the variants apart. */
function tagOf(variants: readonly Shape[]): string | undefined {
  const [first] = variants;
  return [...(first?.parts.fields.keys() ?? [])].find((name) => {
    const values = variants.map((variant) => tagValues(variant, name));
    return (
      values.filter((own) => own.length === 0).length <= (variants.length > 2 ? 1 : 0) &&
      new Set(values.flat()).size === values.flat().length
    );
  });
}

function tagValues(variant: Shape, tag: string): string[] {
  const field = variant.parts.fields.get(tag);
  return (field && outlineOf(field).facts.enum?.map(String)) ?? [];
}

/** For each field of an object that cannot go with some others, a sentence that says so. */
export function exclusionNotes(
  shape: Shape,
  nameOf: (field: string) => string,
  notes = new Map<string, string>(),
  depth = 0,
): Map<string, string> {
  for (const { fields, required } of shape.parts.groups ?? []) {
    for (const field of fields) {
      const others = fields.filter((other) => other !== field).map(nameOf);
      if (others.length > 0)
        notes.set(field, required ? `Give either this or ${some(others, ' or ')}.` : `Not with ${some(others, ', ')}.`);
    }
  }
  for (const union of depth < MAX_UNION_DEPTH ? shape.parts.unions : []) {
    for (const variant of union.variants) exclusionNotes(variant, nameOf, notes, depth + 1);
    const variants = union.variants.map(outlineOf).filter((variant) => variant.has('object'));
    if (union.condition || variants.length < 2) continue;
    const tag = taggedVariantsOf(union)?.tag;
    if (tag === undefined && !union.exclusive) continue;
    const own = (variant: Shape): string[] =>
      [...variant.parts.fields.keys(), ...variant.parts.required].filter(
        (name) => !shape.parts.fields.has(name) || variant.parts.required.includes(name),
      );
    const fields = [...new Set(variants.flatMap(own))];
    for (const field of fields) {
      const holders = variants.filter((variant) => mentions(variant, field));
      if (holders.length === variants.length) continue;
      if (tag === undefined) {
        const excluded = fields.filter((other) => !holders.some((holder) => mentions(holder, other)));
        if (excluded.length > 0) notes.set(field, `Not with ${some(excluded.map(nameOf), ', ')}.`);
        continue;
      }
      const values = holders.flatMap((holder) => tagValues(holder, tag));
      const isNeeded = holders.every(({ parts }) => parts.required.includes(field));
      const lead = shape.parts.fields.has(field) ? 'Needed' : isNeeded ? 'Needed, and only allowed,' : 'Only';
      if (values.length > 0) notes.set(field, `${lead} when ${nameOf(tag)} is ${some(values, ' or ')}.`);
    }
  }
  return notes;
}
