import { isObject, mapValues, setOwn, type WireObject, type WireValue } from '../model/json.js';
import { isEmptyBody, isStructure, outlineOf } from './outline.js';
import { ANY, type Shape } from './shape.js';

/** Required objects that require each other could otherwise multiply without end. */
const MAX_CREATED_DEPTH = 8;

/** The value of a required field that has no argument: its constant, or an object or list made of such values. */
function implied(shape: Shape, depth: number): WireValue | undefined {
  const outline = outlineOf(shape);
  if (outline.constant !== undefined || depth >= MAX_CREATED_DEPTH) return outline.constant;
  if (isStructure(outline)) return completeObject({}, outline, depth + 1);
  const list = outline.parts.positions?.has(0) ? completeList([null], outline, depth + 1) : undefined;
  return list?.[0] === null ? undefined : list;
}

/** Whether a required object can be made without the caller: all that it requires is set elsewhere, constant or such an object. */
export function needsNoInput(outline: Shape, depth = 0): boolean {
  const { fields, required } = outline.parts;
  if (depth >= MAX_CREATED_DEPTH || !isStructure(outline) || outline.facts.minProperties) return false;
  return required.every((name) => {
    const field = outlineOf(fields.get(name) ?? ANY);
    return field.facts.withheld || field.constant !== undefined || needsNoInput(field, depth + 1);
  });
}

/** A positional list has gaps where no argument was given, and may need more items than were. */
function completeList(list: WireValue[], outline: Shape, depth: number): WireValue[] {
  const { positions } = outline.parts;
  const completed = list.map((item, index) => {
    const position = item === null ? positions?.get(index) : undefined;
    return position && !outlineOf(position).facts.nullable
      ? (implied(position, depth) ?? null)
      : complete(item, outline.itemAt(index));
  });
  while (completed.length < (outline.facts.minItems ?? 0)) {
    const position = positions?.get(completed.length);
    const item = position && implied(position, depth);
    if (item === undefined) break;
    completed.push(item);
  }
  return completed;
}

function withRequired(object: WireObject, { parts: { fields, required } }: Shape, depth: number): WireObject {
  let completed = object;
  for (const name of required) {
    const field = Object.hasOwn(object, name) ? undefined : fields.get(name);
    const value = field && !field.facts.withheld ? implied(field, depth) : undefined;
    if (value === undefined) continue;
    if (completed === object) completed = { ...object };
    setOwn(completed, name, value);
  }
  return completed;
}

function completeObject(object: WireObject, outline: Shape, depth: number): WireObject {
  const { fields, extra } = outline.parts;
  return withRequired(
    mapValues(object, (child, name) => complete(child, fields.get(name) ?? (extra || ANY))),
    outline,
    depth,
  );
}

/** The one variant whose constant tag the object has. */
function taggedVariant(object: WireObject, variants: readonly Shape[]): Shape | undefined {
  const tagged = variants.map(outlineOf).filter(({ parts: { fields } }) => {
    const tags = Object.keys(object).filter((name) => fields.get(name)?.constant !== undefined);
    return tags.length > 0 && tags.every((name) => fields.get(name)?.constant === object[name]);
  });
  return tagged.length === 1 ? tagged[0] : undefined;
}

/** Adds what a caller is never asked for: required constants, and required objects that were left empty. */
export function complete(value: WireValue, shape: Shape): WireValue {
  if (typeof value !== 'object' || value === null || shape === ANY) return value;
  if (Array.isArray(value)) return completeList(value, outlineOf(shape), 0);
  return shape.parts.unions.reduce(
    (object, { variants, condition }) => {
      const variant = condition ? undefined : taggedVariant(object, variants);
      return variant ? withRequired(object, variant, 0) : object;
    },
    completeObject(value, outlineOf(shape), 0),
  );
}

/** `complete` for a whole request, whose required body may declare nothing. */
export function completeRequest(request: WireValue, input: Shape): WireValue {
  const body = input.parts.required.includes('body') ? input.parts.fields.get('body') : undefined;
  return complete(body && isEmptyBody(body) && isObject(request) ? { body: {}, ...request } : request, input);
}
