import { EACH, type FieldPath, pathToString, startsWith } from '../../model/field-path.js';
import { type Json, parseExact, stringifyExact } from '../../model/json.js';
import { looksLikeCredential, MASK } from '../../privacy/secrets.js';
import type { Binding, Scope } from '../../schema/binding.js';
import { itemsOf } from '../../schema/branch.js';
import { fieldsOf, outlineOf } from '../../schema/outline.js';
import { LOWER_BOUNDS, type Shape, UPPER_BOUNDS } from '../../schema/shape.js';
import { compareText } from '../survey.js';
import type { LockedFields, LockedValue } from './format.js';

const LIMITS = [...LOWER_BOUNDS, ...UPPER_BOUNDS, 'multipleOf', 'uniqueItems', 'pattern', 'format'] as const;
/** Lists and maps that nest deeper are recorded without their inside. */
const MAX_DEPTH = 24;

export function sortedRecord<T>(entries: Iterable<readonly [string, T]>): Record<string, T> {
  return Object.fromEntries([...entries].sort(([a], [b]) => compareText(a, b)));
}

function factsOf({ facts }: Shape): LockedValue {
  const types = facts.types && [...facts.types.toSorted(), ...(facts.nullable ? ['null'] : [])];
  const limits = LIMITS.flatMap((keyword) => {
    const limit = facts[keyword];
    const saysNothing = limit === undefined || limit === false || (limit === 0 && /^min[A-Z]/.test(keyword));
    return saysNothing || (typeof limit === 'number' && !Number.isFinite(limit)) ? [] : [[keyword, limit] as const];
  });
  const order = (a: Json, b: Json): number => compareText(JSON.stringify(a), JSON.stringify(b));
  return {
    type: types ? types.join('|') || 'never' : 'any',
    ...(facts.enum && { enum: facts.enum.toSorted(order) }),
    ...(limits.length > 0 && { limits: Object.fromEntries(limits) }),
  };
}

const offeredFields = (outline: Shape): [string, Shape][] =>
  [...fieldsOf(outline)].filter(([, field]) => !field.facts.withheld).sort(([a], [b]) => compareText(a, b));

/** How a tool's mapping changes the definition's types. */
export interface Overlays {
  /** Types along these paths are the tool's own, and are recorded in place. */
  paths: readonly FieldPath[];
  /** Equal for tools whose named types are the same. */
  variant: string;
}

/** Records what arguments accept. Each object type is recorded once, under a number, which also ends cycles. */
export class ValueRecorder {
  readonly #names = new Map<string, string>();
  readonly #queue: { name: string; outline: Shape; variant: string }[] = [];

  argumentsOf(scope: Scope, overlays: Overlays, base: FieldPath = []): LockedFields {
    const bindings = scope.bindings.toSorted((a, b) => compareText(a.name, b.name));
    return Object.fromEntries(bindings.map((each) => [each.name, this.#argument(each, scope, overlays, base)]));
  }

  /** Every type that the arguments so far refer to. */
  types(): Record<string, LockedFields> {
    const types: [string, LockedFields][] = [];
    for (const { name, outline, variant } of this.#queue)
      types.push([name, this.#fields(outline, { paths: [], variant }, [])]);
    return Object.fromEntries(types);
  }

  #argument(binding: Binding, scope: Scope, overlays: Overlays, base: FieldPath): LockedValue {
    const { name, paths, shape, form, inner, required } = binding;
    const path = [...base, ...paths[0]];
    const { type, ...accepted } = inner
      ? this.#box(outlineOf(shape), inner.listDepth, (inside) => this.argumentsOf(inner.scope, overlays, inside), path)
      : this.#value(shape, overlays, path, ['value', 'json', 'folded'].includes(form));
    // A list that is only partly spelled out takes its other fields in the nested form.
    let item: Omit<LockedValue, 'type'> = accepted;
    while (item.items) item = item.items;
    const holder = inner?.scope.dissolved[0]?.shape;
    if (form === 'folded' && inner && holder) {
      const itemPath = [...path, ...Array.from({ length: inner.listDepth }, (): typeof EACH => EACH)];
      item.fields = sortedRecord(
        Object.entries({ ...this.#fields(outlineOf(holder), overlays, itemPath), ...item.fields }),
      );
    }
    const parent = required ? undefined : requiredWith(paths[0], scope);
    return {
      to: paths.map(pathToString).join(', '),
      type,
      ...(required && { required }),
      ...(parent && { requiredWith: pathToString(parent) }),
      ...(binding.default !== undefined && {
        default: [name, String(path.at(-1))].some(looksLikeCredential)
          ? MASK
          : parseExact(stringifyExact(binding.default)),
      }),
      ...accepted,
    };
  }

  #box(outline: Shape, listDepth: number, inside: (path: FieldPath) => LockedFields, path: FieldPath): LockedValue {
    return listDepth === 0
      ? { ...factsOf(outline), fields: inside(path) }
      : { ...factsOf(outline), items: this.#box(outlineOf(itemsOf(outline)), listDepth - 1, inside, [...path, EACH]) };
  }

  #value(shape: Shape, overlays: Overlays, path: FieldPath, withFields = true, wrappers: Shape[] = []): LockedValue {
    const outline = outlineOf(shape);
    const value = factsOf(outline);
    if (path.length > MAX_DEPTH || wrappers.includes(outline)) return value;
    const { fields, extra } = outline.parts;
    const within = (inner: Shape): LockedValue =>
      this.#value(inner, overlays, [...path, EACH], true, [...wrappers, outline]);
    if (withFields && fields.size > 0) {
      const isOwn = overlays.paths.some((other) => other.length > path.length && startsWith(other, path));
      if (outline.origin && !isOwn) value.ref = this.#nameOf(outline, overlays.variant);
      else value.fields = this.#fields(outline, overlays, path);
    }
    if (outline.has('array')) value.items = within(itemsOf(outline));
    if (extra && outlineOf(extra).facts.types) value.values = within(extra);
    return value;
  }

  #fields(outline: Shape, overlays: Overlays, path: FieldPath): LockedFields {
    return Object.fromEntries(
      offeredFields(outline).map(([name, field]): [string, LockedValue] => {
        const { type, ...accepted } = this.#value(field, overlays, [...path, name]);
        return [name, { type, ...(outline.parts.required.includes(name) && { required: true }), ...accepted }];
      }),
    );
  }

  #nameOf(outline: Shape, variant: string): string {
    // An `allOf` keeps the origin of the type that it extends, so the fields tell the two apart.
    const fields = offeredFields(outline).map(([name, field]) => [name, field.origin, factsOf(field)]);
    const key = JSON.stringify([variant, outline.origin, outline.parts.required.toSorted(), fields]);
    const known = this.#names.get(key);
    if (known) return known;
    const name = String(this.#names.size);
    this.#names.set(key, name);
    this.#queue.push({ name, outline, variant });
    return name;
  }
}

/** The optional object that cannot be sent without this field. */
function requiredWith(path: FieldPath, { dissolved }: Scope): FieldPath | undefined {
  const isRequired = (length: number): boolean => {
    const parent = dissolved.find((each) => each.path.length === length - 1 && startsWith(path, each.path));
    return parent !== undefined && outlineOf(parent.shape).parts.required.includes(String(path[length - 1]));
  };
  let length = path.length;
  while (length > 1 && isRequired(length)) length--;
  return length < path.length ? path.slice(0, length) : undefined;
}
