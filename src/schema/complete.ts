import { getOwn, setOwn, type WireObject, type WireValue } from '../model/json.js';
import { isStructure, outlineOf } from './outline.js';
import type { Shape } from './shape.js';

/** Required objects that require each other could otherwise multiply without end. */
const MAX_CREATED_DEPTH = 8;

/** What stands for a required value that nobody is asked for, if anything does. */
function implied(shape: Shape, depth: number): WireValue | undefined {
  const outline = outlineOf(shape);
  if (outline.constant !== undefined || depth >= MAX_CREATED_DEPTH) return outline.constant;
  if (isStructure(outline)) return completeObject({}, outline, depth + 1);
  const list = outline.parts.positions?.has(0) ? completeList([null], outline, depth + 1) : undefined;
  return list?.[0] === null ? undefined : list;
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

function completeObject(object: WireObject, outline: Shape, depth: number): WireObject {
  const { fields, required } = outline.parts;
  let completed = object;
  const set = (name: string, value: WireValue | undefined): void => {
    if (value === undefined || value === getOwn(object, name)) return;
    if (completed === object) completed = { ...object };
    setOwn(completed, name, value);
  };
  for (const name in object) {
    const child = object[name];
    const field = typeof child === 'object' ? fields.get(name) : undefined;
    if (field && child) set(name, complete(child, field));
  }
  for (const name of required) {
    const field = Object.hasOwn(object, name) ? undefined : fields.get(name);
    if (field && !field.facts.withheld) set(name, implied(field, depth));
  }
  return completed;
}

/** Adds what a caller is never asked for: required constants, and required objects that were left empty. */
export function complete(value: WireValue, shape: Shape): WireValue {
  if (typeof value !== 'object' || value === null) return value;
  return Array.isArray(value) ? completeList(value, outlineOf(shape), 0) : completeObject(value, outlineOf(shape), 0);
}
