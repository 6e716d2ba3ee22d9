import { EACH, type FieldPath, type PathStep } from '../model/field-path.js';
import { isObject, tryParseWire, type WireValue } from '../model/json.js';
import { outlineOf } from './outline.js';
import { ANY, type Shape } from './shape.js';

/** Names that a lax service might take for one field agree in this. Some also fold letters such as `ſ` into `s`. */
const laxSpelling = (name: string): string =>
  name
    .normalize('NFKC')
    .replace(/[_ .-]/g, '')
    .toUpperCase();

/** Form binders read the keys `user.role` and `user[role]` as paths. Gives what is left of `rest` after such a key. */
function afterPathKey(key: string, rest: FieldPath): FieldPath | undefined {
  let left = rest;
  for (const word of key.split(/[.[\]]+/).filter((each) => /\D/.test(each))) {
    const at = left.findIndex((step) => typeof step === 'string');
    if (at === -1) break;
    if (laxSpelling(String(left[at])) !== laxSpelling(word)) return undefined;
    left = left.slice(at + 1);
  }
  return left === rest ? undefined : left;
}

function search(value: WireValue, shape: Shape, rest: FieldPath, path: readonly PathStep[], found: FieldPath[]): void {
  const [step, ...below] = rest;
  if (step === undefined) {
    // A list has null where no item was given.
    if (value !== null || typeof path.at(-1) !== 'number') found.push(path);
    return;
  }
  const outline = outlineOf(shape);
  const read = typeof value === 'string' && /^\s*[[{]/.test(value) ? tryParseWire(value) : value;
  if (Array.isArray(read)) {
    for (const [index, item] of read.entries()) {
      if (typeof step === 'string') search(item, outline.itemAt(index), rest, [...path, index], found);
      else if (step === EACH || step === index) search(item, outline.itemAt(index), below, [...path, index], found);
    }
    return;
  }
  if (typeof step !== 'string') {
    // One value may pass for a list of one.
    if (value !== null && (step === EACH || step === 0)) search(read ?? value, outline.itemAt(0), below, path, found);
    return;
  }
  if (!isObject(read)) return;
  const { fields, aliases } = outline.parts;
  const wanted = laxSpelling(step);
  const isHeader = path.length === 1 && path[0] === 'header';
  for (const [key, child] of Object.entries(read)) {
    const name = fields.has(key) ? key : (aliases?.get(key) ?? key);
    const isSame = name === step || (isHeader && name.toLowerCase() === step.toLowerCase());
    // The definition says that this is another field, however alike the two are.
    if (!isSame && fields.has(name)) continue;
    if (isSame || laxSpelling(name) === wanted) search(child, fields.get(step) ?? ANY, below, [...path, key], found);
    else if (/[.[]/.test(key)) {
      const left = afterPathKey(key, rest);
      if (left) search(child, ANY, left, [...path, key], found);
    }
  }
}

/** The places at which a value sets a locked field, in any spelling that a service might take for it. */
export function lockedFieldsIn(value: WireValue, shape: Shape, locked: readonly FieldPath[]): FieldPath[] {
  const found: FieldPath[] = [];
  for (const path of locked) search(value, shape, path, [], found);
  return found;
}
