import { type FieldPath, startsWith } from '../model/field-path.js';
import { isObject, setOwn, type WireObject, type WireValue } from '../model/json.js';
import { LOCATIONS } from '../model/operation.js';
import { flatName, spell, withSignsAsWords, withSuffix } from './argument-names.js';
import type { Binding, Dissolved, Scope } from './binding.js';
import { fieldsOf, outlineOf } from './outline.js';
import { readJsonText } from './repair.js';
import { NO_PARTS, type Shape } from './shape.js';
import { withValueAt } from './value-paths.js';

// The budget decides which names are listed. Every field also answers to the names that it would have under another.

const MAX_NAME_LENGTH = 400;
/** Names with a hash are looked for among this many fields below each top-level one. */
const MAX_HASHED_FIELDS = 2000;

export interface NamedField {
  /** From the shape in which it was looked for. */
  path: FieldPath;
  shape: Shape;
}

interface Child {
  step: string | number;
  /** Its part of a flat name. A location has none, and neither has the only position of a list. */
  part: string | undefined;
  shape: Shape;
}

function childrenOf(shape: Shape, isRequest = false): Child[] {
  const outline = outlineOf(shape);
  const positions = outline.facts.positional ? [...(outline.parts.positions ?? [])] : [];
  return [
    ...[...fieldsOf(outline)].map(([step, field]) => ({ step, part: isRequest ? undefined : step, shape: field })),
    ...positions.map(([step, item]) => ({ step, part: positions.length > 1 ? `item${step}` : undefined, shape: item })),
  ].filter((child) => !child.shape.facts.withheld && !child.shape.facts.companionOf);
}

const spellingIndexes = new WeakMap<Shape, Map<string | undefined, Child>>();

/** The children of a shape by each of their spellings. The definition's own spelling wins over a derived one. */
function childrenBySpelling(shape: Shape): ReadonlyMap<string | undefined, Child> {
  const known = spellingIndexes.get(shape);
  if (known) return known;
  const children = childrenOf(shape);
  const index = new Map(children.map((child) => [child.part, child]));
  const add = (spelling: string, child: Child | undefined): void => {
    if (child && !index.has(spelling)) index.set(spelling, child);
  };
  for (const [alias, name] of outlineOf(shape).parts.aliases ?? [])
    for (const spelling of [alias, spell(alias)]) add(spelling, index.get(name));
  for (const child of children) if (child.part) add(spell(child.part), child);
  for (const child of children) if (child.part) add(spell(withSignsAsWords(child.part)), child);
  spellingIndexes.set(shape, index);
  return index;
}

/** The shallowest field whose parts, joined by `_`, give the name. */
function fieldSpelled(shape: Shape, name: string, base: FieldPath = []): NamedField | undefined {
  const queue = [{ shape, path: base, rest: name }];
  // A flat name never starts with a digit.
  if (/^_\d/.test(name)) queue.push({ shape, path: base, rest: name.slice(1) });
  for (const [tried, { shape: holder, path, rest }] of queue.entries()) {
    if (tried > MAX_NAME_LENGTH) break;
    const index = childrenBySpelling(holder);
    const found = index.get(rest);
    if (found) return { path: [...path, found.step], shape: found.shape };
    const unnamed = index.get(undefined);
    if (unnamed) queue.push({ shape: unnamed.shape, path: [...path, unnamed.step], rest });
    for (let at = rest.indexOf('_', 1); at !== -1; at = rest.indexOf('_', at + 1)) {
      const child = index.get(rest.slice(0, at));
      if (child) queue.push({ shape: child.shape, path: [...path, child.step], rest: rest.slice(at + 1) });
    }
  }
  return undefined;
}

function addHashedNames(names: Map<string, NamedField>, top: Child, base: FieldPath): void {
  const queue = [{ shape: top.shape, path: [...base, top.step], parts: top.part === undefined ? [] : [top.part] }];
  for (const { shape, path, parts } of queue) {
    names.set(withSuffix(flatName(parts), path), { path, shape });
    for (const child of queue.length < MAX_HASHED_FIELDS ? childrenOf(shape) : [])
      queue.push({ shape: child.shape, path: [...path, child.step], parts: parts.concat(child.part ?? []) });
  }
}

const hashedIndexes = new WeakMap<Shape, Map<string, NamedField>>();

/** A name that was too long, or that another field had too, ends in a hash of its path. */
function fieldHashed(shape: Shape, name: string, isRequest: boolean): NamedField | undefined {
  if (!/_[0-9a-f]{6}$/.test(name)) return undefined;
  let names = hashedIndexes.get(shape);
  if (!names) {
    names = new Map();
    for (const child of childrenOf(shape, isRequest)) {
      if (!isRequest) addHashedNames(names, child, []);
      else for (const field of childrenOf(child.shape)) addHashedNames(names, field, [child.step]);
    }
    hashedIndexes.set(shape, names);
  }
  return names.get(name);
}

/** The field that a flat name stands for. The fields of a request are its locations, which a name may leave out. */
export function fieldNamed(shape: Shape, name: string, isRequest = false): NamedField | undefined {
  if (name.length > MAX_NAME_LENGTH) return undefined;
  if (!isRequest) return fieldSpelled(shape, name) ?? fieldHashed(shape, name, false);
  for (const location of LOCATIONS) {
    const holder = outlineOf(shape).parts.fields.get(location);
    const found = holder && !holder.facts.withheld && fieldSpelled(holder, name, [location]);
    if (found) return found;
  }
  return fieldSpelled(shape, name) ?? fieldHashed(shape, name, true);
}

/** The folded argument that takes the nested value of which a field is a part. */
export function foldAround({ bindings }: Scope, path: FieldPath): Binding | undefined {
  return bindings.findLast(({ form, paths }) => form === 'folded' && startsWith(path, paths[0]));
}

/** The field that a name stands for in one of a scope's dissolved objects, if the nested form could reach it too. */
export function unlistedField(scope: Scope, group: Dissolved, name: string): NamedField | undefined {
  const found = fieldNamed(group.shape, name, group.isRequest);
  if (!found) return undefined;
  const path = [...group.path, ...found.path];
  const isAt = (own: FieldPath, length: number): boolean => own.length === length && startsWith(path, own);
  const isReached =
    scope.bindings.some(({ paths }) => isAt(paths[0], path.length)) ||
    foldAround(scope, path) !== undefined ||
    scope.dissolved.some(
      (each) =>
        isAt(each.path, path.length) ||
        (each.open && startsWith(path, each.path)) ||
        (isAt(each.path, path.length - 1) && outlineOf(found.shape).constant !== undefined),
    );
  return isReached ? { path, shape: found.shape } : undefined;
}

/** A value that was given by a flat name, as a listed argument would have it. `undefined` if it stands for none. */
export function readFlatValue(value: WireValue, field: Shape): WireValue | undefined {
  const outline = outlineOf(field);
  if (!outline.facts.types) return readJsonText(value);
  if (value === '' ? !outline.has('string') : value === null && !outline.facts.nullable) return undefined;
  return withNestedNames(value, field);
}

/**
 * A folded value in which fields that go by their flat names are put in their places. An object that declares further
 * fields keeps its unknown keys, unless it is an item, where flat names are the rule. Throws `PathConflict`.
 */
export function withNestedNames(value: WireValue, shape: Shape, isItem = false): WireValue {
  if (typeof value !== 'object' || shape.parts === NO_PARTS) return value;
  const outline = outlineOf(shape);
  if (Array.isArray(value)) {
    const items = value.map((item, index) => withNestedNames(item, outline.itemAt(index), true));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isObject(value)) return value;
  const { fields, extra, aliases } = outline.parts;
  const kept: WireObject = {};
  const flat: [NamedField, WireValue][] = [];
  let changed = false;
  for (const [key, child] of Object.entries(value)) {
    const field = fields.get(key) ?? fields.get(aliases?.get(key) ?? key);
    const named = field || (extra && !isItem) || fields.size === 0 ? undefined : fieldNamed(shape, key);
    const inner = field ?? extra;
    if (named) flat.push([named, child]);
    else setOwn(kept, key, inner ? withNestedNames(child, inner) : child);
    changed ||= named !== undefined || kept[key] !== child;
  }
  if (!changed) return value;
  const owned = new Set<WireObject>();
  return flat.reduce<WireValue>((nested, [{ path, shape: field }, child]) => {
    const read = readFlatValue(child, field);
    return read === undefined ? nested : withValueAt(nested, path, read, owned);
  }, kept);
}
