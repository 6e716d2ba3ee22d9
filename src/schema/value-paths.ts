import { ANY_DEPTH, EACH, EVERY_VALUE, type FieldPath } from '../model/field-path.js';
import { getOwn, isObject, mapValues, setOwn, stringifyExact, type WireObject, type WireValue } from '../model/json.js';

/** Reads a path without wildcards. */
export function valueAt(root: WireValue | undefined, path: FieldPath): WireValue | undefined {
  let value = root;
  for (const step of path) {
    if (typeof step === 'string') value = isObject(value) ? getOwn(value, step) : undefined;
    else value = typeof step === 'number' && Array.isArray(value) ? value[step] : undefined;
  }
  return value;
}

/** Thrown when two values want the same place. */
export class PathConflict extends Error {}

function merge(present: WireValue | undefined, added: WireValue): WireValue {
  if (present === undefined || present === added) return added;
  if (Array.isArray(present) && stringifyExact(present) === stringifyExact(added)) return added;
  if (!isObject(present) || !isObject(added)) throw new PathConflict();
  const merged = { ...present };
  for (const [key, value] of Object.entries(added)) setOwn(merged, key, merge(getOwn(present, key), value));
  return merged;
}

/**
 * `root` with a value merged in at `path`. `[]` reaches the items that exist, and creates none. Objects on the way are
 * copied, except those in `owned`, which earlier calls made; that keeps placing many values linear.
 */
export function withValueAt(
  root: WireValue | undefined,
  path: FieldPath,
  value: WireValue,
  owned?: Set<WireObject>,
  at = 0,
): WireValue {
  const step = path[at];
  if (step === undefined) return merge(root, value);
  if (typeof step === 'string') {
    if (root !== undefined && !isObject(root)) throw new PathConflict();
    const object: WireObject = root && owned?.has(root) ? root : { ...root };
    owned?.add(object);
    const child = getOwn(object, step);
    if (child !== undefined || !path.includes(EACH, at))
      setOwn(object, step, withValueAt(child, path, value, owned, at + 1));
    return object;
  }
  if (step === EACH)
    return Array.isArray(root) ? root.map((item) => withValueAt(item, path, value, owned, at + 1)) : (root ?? null);
  if (typeof step !== 'number' || (root !== undefined && !Array.isArray(root))) throw new PathConflict();
  const list = Array.from({ length: Math.max(root?.length ?? 0, step + 1) }, (_, index) => root?.[index] ?? null);
  list[step] = withValueAt(list[step] ?? undefined, path, value, owned, at + 1);
  return list;
}

type Tree<Leaf> = Leaf | Tree<Leaf>[] | { [key: string]: Tree<Leaf> };
type Scalar = null | boolean | number | string | bigint;
const isBranch = <Leaf extends Scalar>(value: Tree<Leaf>): value is { [key: string]: Tree<Leaf> } => isObject(value);

/** A field's spellings in snake_case and in camelCase agree in this. */
export const snakeSpelling = (name: string): string =>
  name.replace(/(?<!^)[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/**
 * A copy of `root` in which each value that `pattern` matches is changed. With `spelling`, a step that names
 * no key also matches one that is spelled alike, and `*` is only that key in a map that has it.
 */
export function changeAt<Leaf extends Scalar>(
  root: Tree<Leaf>,
  pattern: FieldPath,
  change: (value: Tree<Leaf>, path: FieldPath) => Tree<Leaf>,
  spelling?: (name: string) => string,
): Tree<Leaf> {
  const visit = (value: Tree<Leaf>, at: number, path: FieldPath): Tree<Leaf> => {
    const step = pattern[at];
    if (step === undefined) return change(value, path);
    if (step === ANY_DEPTH) {
      const deeper = (child: Tree<Leaf>, key: string | number): Tree<Leaf> => visit(child, at, [...path, key]);
      return visit(
        Array.isArray(value) ? value.map(deeper) : isBranch(value) ? mapValues(value, deeper) : value,
        at + 1,
        path,
      );
    }
    if (step === EVERY_VALUE) {
      if (!isBranch(value)) return value;
      const isKey = spelling !== undefined && Object.hasOwn(value, '*');
      return mapValues(value, (child, key) => (isKey && key !== '*' ? child : visit(child, at + 1, [...path, key])));
    }
    if (typeof step !== 'string') {
      return Array.isArray(value)
        ? value.map((item, index) => (step === EACH || step === index ? visit(item, at + 1, [...path, index]) : item))
        : value;
    }
    if (!isBranch(value)) return value;
    const key =
      Object.hasOwn(value, step) || !spelling
        ? step
        : Object.keys(value).find((other) => spelling(other) === spelling(step));
    const child = key === undefined ? undefined : getOwn(value, key);
    return key === undefined || child === undefined ? value : { ...value, [key]: visit(child, at + 1, [...path, key]) };
  };
  return visit(root, 0, []);
}
