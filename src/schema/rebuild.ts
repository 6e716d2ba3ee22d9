import { EACH, type FieldPath, pathToString } from '../model/field-path.js';
import { isObject, setOwn, tryParseWire, type WireObject, type WireValue } from '../model/json.js';
import { suggest } from '../model/suggest.js';
import type { Binding, Complaint, Dissolved, Scope } from './binding.js';
import { itemsOf, primaryType } from './branch.js';
import { type Conformer, isBlank } from './conform.js';
import { expectedOf } from './constraints.js';
import { MAX_ISSUES } from './explain.js';
import { foldAround, type NamedField, readFlatValue, unlistedField, withNestedNames } from './field-names.js';
import { outlineOf } from './outline.js';
import { readJsonText, repairType } from './repair.js';
import { type Shape, typeOf } from './shape.js';
import { PathConflict, valueAt, withValueAt } from './value-paths.js';

interface ScopeIndex {
  byName: ReadonlyMap<string, Binding>;
  byPath: ReadonlyMap<string, Binding>;
  dissolvedByPath: ReadonlyMap<string, Dissolved>;
}

const indexes = new WeakMap<Scope, ScopeIndex>();

function indexOf(scope: Scope): ScopeIndex {
  const index = indexes.get(scope) ?? {
    byName: new Map(scope.bindings.map((binding) => [binding.name, binding])),
    byPath: new Map(scope.bindings.flatMap((binding) => binding.paths.map((path) => [pathToString(path), binding]))),
    dissolvedByPath: new Map(scope.dissolved.map((group) => [pathToString(group.path), group])),
  };
  indexes.set(scope, index);
  return index;
}

/** Untyped items are published as JSON text, like an untyped argument. */
function readUntypedItems(value: WireValue, outline: Shape): WireValue {
  if (!Array.isArray(value) || primaryType(outline) !== 'array' || outline.parts.positions?.size) return value;
  const items = outlineOf(itemsOf(outline));
  return value.map((item) => (items.facts.types ? readUntypedItems(item, items) : readJsonText(item)));
}

/** Rebuilds the nested value of one scope. Values are repaired here, and judged later as part of the whole. */
class ScopeBuilder {
  #built: WireValue = {};
  readonly #owned = new Set<WireObject>();
  readonly #given = new Set<Binding>();
  readonly #index: ScopeIndex;
  /** Values for every item of a list wait until the list is there. */
  readonly #forEachItem: [FieldPath, WireValue, string][] = [];

  constructor(
    private readonly scope: Scope,
    private readonly prefix: string,
    private readonly conformer: Conformer,
    private readonly complaints: Complaint[],
    private readonly settled: WireObject,
  ) {
    this.#index = indexOf(scope);
  }

  build(args: WireObject): WireValue {
    const unlisted: [string, WireValue][] = [];
    for (const [name, value] of Object.entries(args)) {
      const binding = this.#index.byName.get(name);
      if (binding) this.#give(binding, value);
      else unlisted.push([name, value]);
    }
    for (const [name, value] of unlisted) this.#giveUnlisted(name, value);
    for (const binding of this.scope.bindings) {
      if (this.#given.has(binding)) continue;
      if (binding.default !== undefined) this.#give(binding, binding.default);
      else if (binding.required)
        this.#complain(binding.name, `is required; expected ${expectedOf(outlineOf(binding.shape))}`);
    }
    for (const placement of this.#forEachItem) this.#place(...placement);
    return this.#built;
  }

  #complain(name: string, text: string): void {
    if (this.complaints.length < MAX_ISSUES) this.complaints.push({ name: this.prefix + name.slice(0, 200), text });
  }

  #giveUnlisted(name: string, value: WireValue): void {
    const group = this.scope.dissolved.findLast((each) => each.name === name && name !== '');
    const [root] = this.scope.dissolved;
    if (group) this.#giveNested(group, value, name);
    else if (root) this.#giveField(root, name, value, name);
  }

  #give(binding: Binding, given: WireValue): void {
    const { shape, inner, form, paths } = binding;
    const group =
      form === 'value' || form === 'json' ? undefined : this.#index.dissolvedByPath.get(pathToString(paths[0]));
    const structured =
      group && (typeof given === 'string' && !outlineOf(shape).has('string') ? tryParseWire(given) : given);
    if (group && isObject(structured)) {
      this.#giveNested(group, structured, binding.name);
      return;
    }
    let value = form === 'json' ? readJsonText(given) : given;
    let flat: WireValue | undefined;
    if (inner && !isBlank(value))
      [value, flat] = this.#rebuildInside(value, shape, inner.scope, inner.listDepth, binding.name);
    else {
      if (form === 'folded') value = this.#nested(value, shape, binding.name);
      const verdict = this.conformer.repair(value, shape);
      if (isBlank(value) && verdict.issues.length > 0 && !binding.required) return;
      value = verdict.value === value && form === 'value' ? readUntypedItems(value, outlineOf(shape)) : verdict.value;
    }
    this.#given.add(binding);
    setOwn(this.settled, binding.name, flat ?? value);
    for (const path of paths) {
      if (path.includes(EACH)) this.#forEachItem.push([path, value, binding.name]);
      else this.#place(path, value, binding.name);
    }
  }

  #rebuildInside(
    given: WireValue,
    shape: Shape,
    scope: Scope,
    listDepth: number,
    name: string,
  ): [nested: WireValue, flat: WireValue] {
    const outline = outlineOf(shape);
    const needsRepair = !outline.admits(typeOf(given));
    const value = needsRepair ? (repairType(given, outline) ?? given) : given;
    if (listDepth === 0 && isObject(value)) {
      const flat: WireObject = {};
      return [
        new ScopeBuilder(scope, `${this.prefix}${name}.`, this.conformer, this.complaints, flat).build(value),
        flat,
      ];
    }
    if (listDepth === 0 || !Array.isArray(value)) return [value, value];
    const items = value.map((item, index) =>
      this.#rebuildInside(item, itemsOf(outline), scope, listDepth - 1, `${name}[${index}]`),
    );
    return [items.map(([nested]) => nested), items.map(([, flat]) => flat)];
  }

  #giveNested(group: Dissolved, given: WireValue, name: string): void {
    const outline = outlineOf(group.shape);
    const value = typeof given === 'string' ? (repairType(given, outline) ?? given) : given;
    if (isObject(value)) {
      if (Object.keys(value).length === 0) this.#placeUnbound(group.path, value, name);
      for (const [key, child] of Object.entries(value)) this.#giveField(group, key, child, `${name}.${key}`);
    } else if (Array.isArray(value) && outline.facts.positional) {
      for (const [index, item] of value.entries()) this.#giveField(group, index, item, `${name}[${index}]`);
    } else if (!isBlank(value) || (value === null && outline.facts.nullable))
      this.#placeUnbound(group.path, value, name);
  }

  /** One field of the nested form goes to the argument that owns it, so that it can reach nothing an argument cannot. */
  #giveField(group: Dissolved, key: string | number, value: WireValue, name: string): void {
    const { fields, aliases, extra } = outlineOf(group.shape).parts;
    const step = typeof key === 'string' && !fields.has(key) ? (aliases?.get(key) ?? key) : key;
    const path = [...group.path, step];
    const field = typeof step === 'string' ? fields.get(step) : undefined;
    const binding =
      this.#index.byPath.get(pathToString(path)) ??
      (field || !group.name ? undefined : this.#index.byName.get(`${group.name}_${key}`));
    const inner = this.#index.dissolvedByPath.get(pathToString(path));
    const isConstant = field && !field.facts.withheld && outlineOf(field).constant !== undefined;
    const named =
      field || binding || (extra && group.path.length > 0) ? undefined : unlistedField(this.scope, group, String(key));
    if (binding) this.#give(binding, value);
    else if (inner) this.#giveNested(inner, value, name);
    else if (named) this.#giveNamed(named, value, name);
    else if (isConstant || (group.open && (field ? !field.facts.withheld : extra !== false))) {
      this.#placeUnbound(
        path,
        field ? this.conformer.repair(this.#nested(value, field, name), field).value : value,
        name,
      );
    } else if (this.complaints.length < MAX_ISSUES)
      this.#complain(name, `is not an argument. ${suggest(name.replaceAll('.', '_'), this.#index.byName.keys())}`);
  }

  /** A field that was given by a name that is not listed. */
  #giveNamed({ path, shape }: NamedField, given: WireValue, name: string): void {
    const binding = this.#index.byPath.get(pathToString(path));
    const group = this.#index.dissolvedByPath.get(pathToString(path));
    if (binding) this.#give(binding, given);
    else if (group) this.#giveNested(group, given, name);
    else {
      const value = this.#unlessConflict(name, () => readFlatValue(given, shape));
      if (value === undefined) return;
      const verdict = this.conformer.repair(this.#nested(value, shape, name), shape);
      if (!isBlank(value) || verdict.issues.length === 0) this.#placeFolded(path, verdict.value, name);
    }
  }

  /** A part of a folded argument is settled as that argument, so that a confirmation shows it and equal calls look alike. */
  #placeFolded(path: FieldPath, value: WireValue, name: string): void {
    const fold = foldAround(this.scope, path);
    this.#place(path, value, name);
    if (fold) this.#given.add(fold);
    setOwn(this.settled, fold?.name ?? name, (fold && valueAt(this.#built, fold.paths[0])) ?? value);
  }

  /** A folded value, with what it names by flat names put in place. */
  #nested(given: WireValue, shape: Shape, name: string): WireValue {
    const outline = outlineOf(shape);
    const value = outline.admits(typeOf(given)) ? given : (repairType(given, outline) ?? given);
    const nested = this.#unlessConflict(name, () => withNestedNames(value, shape)) ?? value;
    return nested === value ? given : nested;
  }

  #unlessConflict<T>(name: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof PathConflict)) throw error;
      this.#complain(name, 'has a field twice, under two names and with different values');
      return undefined;
    }
  }

  /** A value that has no argument of its own is settled under the name by which it was given. */
  #placeUnbound(path: FieldPath, value: WireValue, name: string): void {
    setOwn(this.settled, name, value);
    this.#place(path, value, name);
  }

  #place(path: FieldPath, value: WireValue, name: string): void {
    try {
      this.#built = withValueAt(this.#built, path, value, this.#owned);
    } catch (error) {
      if (!(error instanceof PathConflict)) throw error;
      const rival = [...this.#given].find(
        (other) =>
          other.name !== name &&
          other.paths.some((own) => own.every((step, at) => at >= path.length || step === path[at])),
      );
      this.#complain(
        name,
        rival ? `cannot be given together with ${this.prefix}${rival.name}` : 'is given twice, with different values',
      );
    }
  }
}

/**
 * The nested value that flat arguments stand for. What is wrong with them is added to `complaints`. `settled` is given
 * the flat arguments after repair and defaults, in which equal calls look alike.
 */
export function rebuild(
  scope: Scope,
  args: WireObject,
  conformer: Conformer,
  complaints: Complaint[],
  settled: WireObject = {},
): WireValue {
  return new ScopeBuilder(scope, '', conformer, complaints, settled).build(args);
}
