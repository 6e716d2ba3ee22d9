import { getOwn, isObject, type WireValue } from '../model/json.js';
import { isStructure, outlineOf } from './outline.js';
import type { Shape } from './shape.js';

/** Required objects that require each other could otherwise multiply without end. */
const MAX_CREATED_DEPTH = 8;

/** Adds what a caller is never asked for: required constants, and required objects that were left empty. */
export function complete(value: WireValue, shape: Shape, createdDepth = 0): WireValue {
  if (typeof value !== 'object' || value === null) return value;
  const outline = outlineOf(shape);
  if (Array.isArray(value)) return value.map((item, index) => complete(item, outline.itemAt(index)));
  const { fields, required } = outline.parts;
  let completed = value;
  for (const [name, child] of Object.entries(value)) {
    const field = typeof child === 'object' ? fields.get(name) : undefined;
    const filled = field ? complete(child, field) : child;
    if (filled !== child) completed = { ...completed, [name]: filled };
  }
  for (const name of required) {
    const field = getOwn(value, name) === undefined ? fields.get(name) : undefined;
    if (!field || field.facts.withheld || !isObject(completed)) continue;
    const inner = outlineOf(field);
    if (inner.constant !== undefined) completed = { ...completed, [name]: inner.constant };
    else if (isStructure(inner) && createdDepth < MAX_CREATED_DEPTH)
      completed = { ...completed, [name]: complete({}, field, createdDepth + 1) };
  }
  return completed;
}
