import { FieldError, SetupError } from '../../../model/errors.js';
import type { FieldPath } from '../../../model/field-path.js';
import type { Boundaries } from '../../../model/operation.js';
import { suggest } from '../../../model/suggest.js';
import type { FieldUse } from '../csdl/capabilities.js';
import { type EdmModel, unlessBroken } from '../csdl/model.js';
import type { EdmResource } from '../csdl/resources.js';
import { type EdmProperty, type EdmType, isStructured, type StructuredType } from '../csdl/types.js';
import { hasLiteral } from '../primitives.js';

/** The properties that lead from a record to one of its fields, or to one of a related record. */
export type PropertyPath = readonly EdmProperty[];

const MAX_STEPS = 8;
/** Bounds on the fields that a schema lists, since complex types may hold one another. */
const MAX_LISTED_DEPTH = 4;
const MAX_LISTED = 5000;

export const pathText = (path: PropertyPath): string => path.map(({ name }) => name).join('/');
const stepsOf = (text: string): string[] => text.trim().split(/[./]/);
const startsWith = (path: PropertyPath, start: PropertyPath): boolean =>
  start.every(({ name }, at) => path[at]?.name === name);

/** Which fields of one resource a request may name. Without `boundaries` it speaks for the operator, who may name any. */
export class FieldAccess {
  readonly type: StructuredType;
  readonly #reach: readonly PropertyPath[];

  /** Throws a `SetupError` for a broken type, or for an entry of `reach` that leads nowhere. */
  constructor(
    readonly resource: EdmResource,
    readonly model: EdmModel,
    readonly boundaries?: Boundaries,
  ) {
    this.type = resource.type();
    this.#reach = (boundaries?.reach ?? []).flatMap(({ path, place, isDefault }) => {
      try {
        return [this.#find(path, [])];
      } catch (error) {
        if (!(error instanceof FieldError)) throw error;
        if (isDefault) return [];
        throw new SetupError(`reach: ${error.reason}`, { place });
      }
    });
  }

  /** The access of whoever decides the value at `field`. */
  for(field: FieldPath): FieldAccess {
    return this.boundaries?.isFixed(field) ? new FieldAccess(this.resource, this.model) : this;
  }

  get isGuarded(): boolean {
    const { isNarrowed, redactedPaths = [], pathsShown } = this.boundaries ?? {};
    return isNarrowed === true || redactedPaths.length > 0 || pathsShown !== undefined;
  }

  /** A search looks at fields that it does not name. */
  get maySearch(): boolean {
    return this.resource.capabilities.isSearchable && !this.holdsRedacted(this.type);
  }

  /** Reads `Address/City` or `Owner.Name`. Throws a `FieldError` for `field` unless it may be used so. */
  resolve(text: string, use: FieldUse | 'select', field: FieldPath): PropertyPath {
    const path = this.#find(text, field);
    const fault = this.faultOf(path, use);
    if (fault) throw new FieldError(field, fault);
    return path;
  }

  faultOf(path: PropertyPath, use: FieldUse | 'select'): string | undefined {
    if (!this.boundaries) return undefined;
    const text = pathText(path);
    if (!this.reaches(path)) return `${text} leads to related records, which this tool does not offer`;
    if (use === 'select') return undefined;
    // Which records match, or their order, would give a hidden value away bit by bit.
    const isProbe = use === 'filter' || use === 'sort';
    if (isProbe && path.some(({ name }) => this.boundaries?.redacts(name)))
      return `${text} is redacted, so it cannot be used to ${use}`;
    if (isProbe && path.some((property) => this.#hasRedactedText(property)))
      return `${text} holds a redacted field, so it cannot be used to ${use}`;
    if (isProbe && !this.#isShown(path))
      return `${text || 'the whole record'} is not in this tool's result, so it cannot be used to ${use}`;
    const { capabilities } = this.resource;
    const isAllowed = path.every((property, at) => capabilities.allows(use, pathText(path.slice(0, at + 1)), property));
    return isAllowed && capabilities.supports(use)
      ? undefined
      : `the service cannot ${use} ${isProbe ? 'by ' : ''}${text}`;
  }

  /** Whether a write may set this relation. New records in it would get past a fixed condition on one of their fields. */
  mayWrite(relation: EdmProperty, use: 'create' | 'update'): boolean {
    const type = relation.isCollection ? unlessBroken(relation.type) : undefined;
    const isFiltered =
      isStructured(type) && [...type.properties.keys()].some((name) => this.boundaries?.filtersBy(name));
    return (
      !isFiltered && !this.faultOf([relation], use) && this.resource.capabilities.allows(use, relation.name, relation)
    );
  }

  /** Whether the mapping's `select` gives the field at these steps, or one that holds it. */
  selectGives(steps: readonly string[]): boolean {
    return this.boundaries?.pathsShown?.some((shown) => shown.every((name, at) => steps[at] === name)) ?? true;
  }

  /** A relation leads to the fields that are shown of it. `reach` opens a field too, and so does the service's need of it. */
  #isShown(path: PropertyPath): boolean {
    if (this.selectGives(path.map(({ name }) => name))) return true;
    const leadsTo = (shown: readonly string[]): boolean => path.every(({ name }, at) => shown[at] === name);
    return (
      (path.at(-1)?.isNavigation === true && this.boundaries?.pathsShown?.some(leadsTo) === true) ||
      this.#reach.some((entry) => !entry.at(-1)?.isNavigation && startsWith(path, entry)) ||
      this.resource.capabilities.requiredInFilter(this.type).includes(pathText(path))
    );
  }

  /** An entry of `reach` that ends in a relation opens the records along it. One that ends in a field opens only that. */
  reaches(path: PropertyPath): boolean {
    const relation = path.slice(0, path.findLastIndex(({ isNavigation }) => isNavigation) + 1);
    if (relation.length === 0 || !this.boundaries?.isNarrowed) return true;
    return this.#reach.some(
      (entry) => startsWith(entry, relation) && (entry.at(-1)?.isNavigation || startsWith(path, entry)),
    );
  }

  /** A path such as `Notes.phone` names a value inside a text that holds JSON. */
  #hasRedactedText({ name, type }: EdmProperty): boolean {
    return this.boundaries?.redactsInside(name) === true && !isStructured(unlessBroken(type));
  }

  /** Whether a value of this type may have a redacted field inside it, or in a relation that `redact` names. */
  holdsRedacted(start: EdmType): boolean {
    const { boundaries, model } = this;
    if (!boundaries?.redactedPaths.length) return false;
    const types = new Set<EdmType | undefined>([start]);
    for (const type of types) {
      if (!isStructured(type)) continue;
      if (type.isOpen) return true;
      for (const subtype of model.subtypesOf(type)) types.add(subtype);
      for (const property of type.properties.values()) {
        if (boundaries.redacts(property.name) || this.#hasRedactedText(property)) return true;
        if (!property.isNavigation || boundaries.redactsInside(property.name)) types.add(unlessBroken(property.type));
      }
    }
    return false;
  }

  /** The single values that `where` offers. Of related records, a caller gets those in `reach`, and the operator all nearest. */
  comparable(): string[] {
    const found: string[] = [];
    let room = MAX_LISTED;
    const isListed = (path: PropertyPath): boolean =>
      this.boundaries ? this.#reach.some((entry) => startsWith(entry, path)) : path.length === 1;
    const level: [StructuredType, PropertyPath][] = [[this.type, []]];
    for (const [{ properties }, before] of level) {
      for (const property of properties.values()) {
        const path = [...before, property];
        if (room-- <= 0 || property.isCollection || (property.isNavigation && !isListed(path))) continue;
        const type = property.isNavigation ? unlessBroken(property.type) : property.type();
        if (isStructured(type) && path.length < MAX_LISTED_DEPTH) level.push([type, path]);
        else if (type && hasLiteral(type) && !this.faultOf(path, 'filter')) found.push(pathText(path));
      }
    }
    return found;
  }

  /** The relations that `expand` offers by name. */
  expandable(): string[] {
    const own = [...this.type.properties.values()].map((property) => [property]);
    const open = [...own, ...this.#reach].filter((path) => path.at(-1)?.isNavigation && !this.faultOf(path, 'expand'));
    return [...new Set(open.map(pathText))];
  }

  /** One step further. The names that an error offers are only those within reach. */
  step(before: PropertyPath, holder: EdmType, name: string, field: FieldPath): EdmProperty {
    if (!isStructured(holder)) throw new FieldError(field, `${pathText(before)} has no fields`);
    const property = holder.properties.get(name);
    if (property) return property;
    const known = [...holder.properties.values()].filter(
      (each) => field.length === 0 || this.reaches([...before, each]),
    );
    const offer = suggest(
      name,
      known.map((each) => each.name),
    );
    throw new FieldError(
      field,
      `${pathText(before) || this.resource.name} has no field ${JSON.stringify(name.slice(0, 130))}. ${offer}`,
    );
  }

  #find(text: string, field: FieldPath): PropertyPath {
    const steps = stepsOf(text);
    if (steps.length > MAX_STEPS) throw new FieldError(field, `a path may have at most ${MAX_STEPS} steps`);
    const path: EdmProperty[] = [];
    for (const name of steps) path.push(this.step(path, path.at(-1)?.type() ?? this.type, name, field));
    return path;
  }
}
