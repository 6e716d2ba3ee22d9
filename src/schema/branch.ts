import { type FieldPath, startsWith } from '../model/field-path.js';
import { flatName } from './argument-names.js';
import type { DeclaredArgument } from './binding.js';
import { exclusionNotes, type TaggedVariants, taggedVariantsOf, variantsAt, whenTagIs } from './exclusions.js';
import { fieldsOf, isEmptyBody, isStructure, outlineOf } from './outline.js';
import { ANY, type Shape, type ValueType } from './shape.js';

/** Deeper paths give names that nobody could read. */
const MAX_DEPTH = 16;
const MAX_LIST_DEPTH = 4;
const NEW_SCOPE = { path: [], nameParts: [], notes: [] };

/** The one type that is published for a shape; `undefined` when it is untyped or only `null` fits. */
export function primaryType(outline: Shape, types = outline.facts.types ?? []): ValueType | undefined {
  if (types.length <= 1) return types[0];
  const { enum: values } = outline.facts;
  // An empty string beside another type only ever means "clear this".
  const isBlankOnly = values?.includes('') && values.every((value) => typeof value !== 'string' || value === '');
  const real = isBlankOnly ? types.filter((type) => type !== 'string') : types;
  const container = real.find((type) => type === 'array' || type === 'object');
  if (container || real.length === 1) return container ?? real[0];
  return real.every((type) => type === 'integer' || type === 'number') ? 'number' : 'string';
}

const SERVER_OWNED = /(?:^|[.(] ?)(?:read[- ]only|output[- ]only|populated by the (?:system|server))[.)]/i;

/** A definition that uses one type for requests and replies often says only in prose what a request leaves out. */
export function isServerOwned(name: string, outline: Shape): boolean {
  return (
    (name === 'status' && isStructure(outline)) ||
    SERVER_OWNED.test(outline.facts.description?.slice(0, 1500).replaceAll('\n', '') ?? '')
  );
}

/** Whether the items of a list differ by their position. */
export function isTuple({ parts: { positions, items } }: Shape): boolean {
  return (positions?.size ?? 0) > (items ? 0 : 1);
}

/** What all items of a list have in common. */
export function itemsOf(list: Shape): Shape {
  return isTuple(list) ? ANY : (list.parts.items ?? list.parts.positions?.get(0) ?? ANY);
}

/** Whether list items are published as flat objects. Where a simpler form comes first, that one is published. */
export function itemsAreStructures(items: Shape): boolean {
  return isStructure(items) && items.parts.fields.size > 0 && items.facts.types?.[0] === 'object';
}

export interface BranchPlace {
  parent: Branch | undefined;
  /** From the scope that the branch is in. */
  path: FieldPath;
  nameParts: readonly string[];
  requiredInParent: boolean;
  notes: readonly string[];
  /** The field's shape in each variant of a tagged union further out. */
  tagged?: TaggedVariants | undefined;
  hint?: string | undefined;
}

export interface FlattenRules {
  partialUpdate: boolean;
  /** Whether fields that no declared argument names become arguments. */
  keepRest: boolean;
}

/** A field of the input as flattening sees it. The tree is grown only as far as it is looked at. */
export class Branch {
  readonly outline: Shape;
  /** A `group` dissolves into its scope. A `box` stays one argument with a scope inside. A `cut` type recurs. */
  readonly kind: 'leaf' | 'group' | 'box' | 'cut';
  readonly depth: number;
  /** Required whenever its scope is present. */
  readonly required: boolean;
  /** The shape that holds the children: the branch's own, or that of the list's items. */
  readonly holder: Shape;
  readonly listDepth: number = 0;
  #children: Branch[] | undefined;
  #isServerOwned: boolean | undefined;

  constructor(
    readonly shape: Shape,
    readonly place: BranchPlace,
    readonly rules: FlattenRules,
    readonly declared?: DeclaredArgument,
  ) {
    const { parent, requiredInParent } = place;
    this.outline = outlineOf(shape);
    this.depth = parent ? parent.depth + 1 : 0;
    this.required =
      requiredInParent &&
      (!parent || !!declared || parent.kind === 'box' || (parent.required && !parent.hasAlternative));
    this.holder = declared?.inner?.rest ?? shape;
    const dissolves = !declared && (isStructure(this.outline) || this.outline.facts.positional === true);
    let inside = outlineOf(this.holder);
    while (
      !dissolves &&
      primaryType(inside) === 'array' &&
      !inside.facts.positional &&
      this.listDepth < MAX_LIST_DEPTH
    ) {
      this.holder = itemsOf(inside);
      inside = outlineOf(this.holder);
      this.listDepth++;
    }
    if (!dissolves && !itemsAreStructures(inside) && !declared?.inner) this.kind = 'leaf';
    else if (!declared?.inner && (this.depth > MAX_DEPTH || parent?.holds(inside.origin))) this.kind = 'cut';
    else this.kind = dissolves ? 'group' : 'box';
  }

  holds(origin: string): boolean {
    return origin !== '' && (outlineOf(this.holder).origin === origin || (this.place.parent?.holds(origin) ?? false));
  }

  get isServerOwned(): boolean {
    const { requiredInParent, nameParts } = this.place;
    this.#isServerOwned ??= !requiredInParent && !this.declared && isServerOwned(nameParts.at(-1) ?? '', this.outline);
    return this.#isServerOwned;
  }

  /** Whether its mere presence picks one of several fields, as with `x-exclusive`. */
  get isChoice(): boolean {
    const { parent, path, notes } = this.place;
    const isInGroup = parent?.holder.parts.groups?.some(({ fields }) => fields.some((name) => name === path.at(-1)));
    return (
      isInGroup === true || (this.outline.parts.fields.size === 0 && notes.length > 0 && notes !== parent?.place.notes)
    );
  }

  /** Whether a group keeps an argument of its own for a value that is no object. */
  get hasAlternative(): boolean {
    const { types = [], nullable, positional } = this.outline.facts;
    if (this.kind !== 'group' || positional) return false;
    const nullMatters = this.depth > 1 && (this.place.requiredInParent || this.rules.partialUpdate);
    return types.length > 1 || (nullable === true && nullMatters);
  }

  get children(): readonly Branch[] {
    this.#children ??= this.kind === 'group' || this.kind === 'box' ? this.#grow() : [];
    return this.#children;
  }

  #grow(): Branch[] {
    const inside = outlineOf(this.holder);
    const children = (this.declared?.inner?.declared ?? []).map((argument) =>
      declaredBranch(argument, this, this.rules),
    );
    if (!this.rules.keepRest && (this.kind === 'group' ? this.depth === 0 : children.length > 0)) return children;
    if (inside.facts.positional) {
      const positions = [...(inside.parts.positions ?? [])].sort(([a], [b]) => a - b);
      for (const [index, shape] of positions) {
        if (!shape.facts.withheld)
          children.push(this.#child(index, shape, positions.length > 1 ? `item${index}` : undefined, false));
      }
      return children;
    }
    const fields = fieldsOf(inside);
    const required = new Set(inside.parts.required);
    const notes = this.#exclusionNotes(fields);
    const isLocation = this.depth === 0;
    const body = isLocation ? fields.get('body') : undefined;
    if (body && isEmptyBody(body) && !isStructure(body)) required.delete('body');
    const isFilledIn = (name: string, shape: Shape): boolean =>
      required.has(name) && outlineOf(shape).constant !== undefined;
    // An optional object that holds only constants needs them as arguments, or it could never be sent.
    const needsConstants =
      !this.required &&
      this.kind === 'group' &&
      required.size > 0 &&
      Array.from(fields).every(([name, shape]) => shape.facts.withheld || isFilledIn(name, shape));
    fields.forEach((shape, name) => {
      if (
        shape.facts.withheld ||
        shape.facts.companionOf ||
        (!needsConstants && !isLocation && isFilledIn(name, shape))
      )
        return;
      children.push(this.#child(name, shape, isLocation ? undefined : name, required.has(name), notes?.get(name)));
    });
    return children;
  }

  /** Where the children start from: a box opens a scope of its own. */
  get #base(): Pick<BranchPlace, 'path' | 'nameParts' | 'notes'> {
    return this.kind === 'box' || this.depth === 0 ? NEW_SCOPE : this.place;
  }

  #child(
    step: string | number,
    shape: Shape,
    name: string | undefined,
    requiredInParent: boolean,
    note?: string,
  ): Branch {
    const base = this.#base;
    const nameParts = name === undefined ? base.nameParts : [...base.nameParts, name];
    const notes = note ? [...base.notes, note] : base.notes;
    const outer = this.kind === 'group' ? this.place.tagged : undefined;
    const tagged = variantsAt(outer ?? this.#ownVariants(), step);
    // A field that only some variants have at the top has a note. One further in is told here.
    const isNarrowed = outer && tagged && tagged.variants.length < outer.variants.length;
    const hint = isNarrowed ? `Only ${whenTagIs(tagged)}.` : this.kind === 'group' ? this.place.hint : undefined;
    const path = [...base.path, step];
    return new Branch(shape, { parent: this, path, nameParts, requiredInParent, notes, tagged, hint }, this.rules);
  }

  #ownVariants(): TaggedVariants | undefined {
    const tagged = this.holder.parts.unions[0] && taggedVariantsOf(this.holder.parts.unions[0]);
    return tagged && { ...tagged, tag: this.#flatNameOf(tagged.tag) };
  }

  /** The argument that gives one of its fields, under the mapping's name for it if it has one. */
  #flatNameOf(field: string): string {
    const { path, nameParts } = this.#base;
    const own = [...path, field];
    const renamed = this.#declaredInScope.find(({ paths: [at] }) => at.length === own.length && startsWith(at, own));
    return renamed?.name ?? flatName(nameParts.concat(field));
  }

  get #declaredInScope(): readonly DeclaredArgument[] {
    const { parent } = this.place;
    return this.#base === NEW_SCOPE || !parent ? (this.declared?.inner?.declared ?? []) : parent.#declaredInScope;
  }

  #exclusionNotes(fields: ReadonlyMap<string, Shape>): Map<string, string> | undefined {
    const { unions, groups } = this.holder.parts;
    if (unions.length === 0 && !groups) return undefined;
    return exclusionNotes(this.holder, (name) => {
      const field = outlineOf(fields.get(name) ?? ANY);
      return this.#flatNameOf(name) + (field.has('object') && field.parts.fields.size > 0 ? '_*' : '');
    });
  }
}

export function declaredBranch(argument: DeclaredArgument, parent: Branch | undefined, rules: FlattenRules): Branch {
  const place = {
    parent,
    path: argument.paths[0],
    nameParts: [argument.name],
    requiredInParent: argument.required,
    notes: [],
  };
  return new Branch(argument.shape, place, rules, argument);
}
