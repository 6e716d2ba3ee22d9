import { LOCATIONS } from '../model/operation.js';
import { assignNames, flatName, type NameRequest } from './argument-names.js';
import type { Binding, Dissolved, Scope } from './binding.js';
import type { Branch } from './branch.js';
import { outlineOf } from './outline.js';
import { ANY } from './shape.js';

/** Required objects can multiply at every level; past this many even they stay folded. */
const MAX_REQUIRED_BRANCHES = 1000;

const LOCATION_ORDER: readonly string[] = LOCATIONS;

const isBranching = ({ kind }: Branch): boolean => kind === 'group' || kind === 'box';

/** Locations, objects with nothing to fold, and objects whose inside a mapping spells out are never folded. */
function isAlwaysOpen(branch: Branch): boolean {
  return branch.depth <= 1 && !branch.declared
    ? branch.kind === 'group'
    : branch.declared?.inner !== undefined || branch.children.length === 0;
}

interface Draft extends Omit<Binding, 'name'>, NameRequest {
  declaredName: string | undefined;
}

/** Turns a tree of branches into bindings. A branch that is not open gives up only its required leaves. */
export class Binder {
  /** The branches that were met folded, and could be opened. */
  readonly folds: Branch[] = [];
  fieldCount = 0;
  #requiredBranches = 0;

  /** When `isTight`, an open object that the server fills in part keeps those fields folded, and its optional lists. */
  constructor(
    private readonly isOpen: (branch: Branch) => boolean,
    private readonly isTight = false,
  ) {}

  scopeOf(box: Branch, open = true): Scope {
    const drafts: Draft[] = [];
    const inside = outlineOf(box.holder);
    const keepsExtra = Boolean(inside.parts.extra) && box.rules.keepRest;
    const dissolved: Dissolved[] = [
      { name: '', path: [], shape: box.holder, open: box.depth > 0 && (!open || keepsExtra) },
    ];
    for (const child of box.children)
      if (open || this.#holdsRequired(child)) this.#add(child, box.depth === 0, drafts, dissolved, open);
    const automatic = drafts.filter(({ declaredName }) => declaredName === undefined);
    const names = assignNames(
      automatic,
      drafts.flatMap(({ declaredName }) => declaredName ?? []),
    );
    let next = 0;
    const bindings = drafts.map(
      ({ declaredName, parts, path, location, ...binding }): Binding => ({
        name: declaredName ?? names[next++] ?? '',
        ...binding,
      }),
    );
    this.fieldCount += bindings.length;
    return { bindings, dissolved };
  }

  #holdsRequired(branch: Branch): boolean {
    if (!branch.required) return false;
    if (branch.kind !== 'group') return true;
    return (
      this.#requiredBranches++ < MAX_REQUIRED_BRANCHES && branch.children.some((child) => this.#holdsRequired(child))
    );
  }

  #add(branch: Branch, atRoot: boolean, drafts: Draft[], dissolved: Dissolved[], parentOpen: boolean): void {
    const { place, declared, shape, outline, kind } = branch;
    const [first] = place.path;
    const location =
      atRoot && typeof first === 'string' ? { name: first, rank: LOCATION_ORDER.indexOf(first) } : undefined;
    const parts = place.nameParts.length > 0 ? place.nameParts : [location?.name ?? 'item'];
    const draft = (form: Binding['form'], required: boolean, inner?: Binding['inner']): void => {
      const paths = declared?.paths ?? [place.path];
      drafts.push({
        form,
        paths,
        shape,
        required,
        default: declared?.default,
        notes: place.notes,
        owner: place.nameParts.length > 1 ? place.parent?.outline : undefined,
        inner,
        parts,
        path: place.path,
        location,
        declaredName: declared?.name,
      });
    };
    if (!isBranching(branch)) {
      // Outside a body everything is text anyway.
      const isJsonText = !outline.facts.types && (!location || location.name === 'body');
      draft(kind === 'cut' ? 'folded' : isJsonText ? 'json' : 'value', branch.required);
      return;
    }
    const open = isAlwaysOpen(branch) || (parentOpen && this.isOpen(branch));
    if (!open && parentOpen) this.folds.push(branch);
    if (kind === 'box') {
      const showsInside = open || (branch.required && branch.children.some((child) => this.#holdsRequired(child)));
      const scope = showsInside ? this.scopeOf(branch, open) : undefined;
      const isWhole =
        open || (scope !== undefined && branch.children.every((child) => child.required && child.kind === 'leaf'));
      draft(isWhole ? 'value' : 'folded', branch.required, scope && { scope, listDepth: branch.listDepth });
      return;
    }
    const holdsBack =
      this.isTight && branch.depth > 1 && branch.children.filter((child) => child.isServerOwned).length > 1;
    const shown = branch.children.filter((child) =>
      open
        ? !(holdsBack && (child.isServerOwned || (child.kind === 'box' && !child.place.requiredInParent)))
        : this.#holdsRequired(child),
    );
    const hasRest = shown.length < branch.children.length;
    const { extra } = outline.parts;
    // A variant that merely allows anything says nothing about the object as a whole.
    const hasExtra =
      Boolean(extra) &&
      (Boolean(shape.parts.extra) || (extra !== false && outlineOf(extra ?? ANY).facts.types !== undefined));
    if (hasRest) draft('folded', false);
    else if (branch.hasAlternative) draft('alternative', false);
    else if (hasExtra && (branch.depth > 1 || first === 'body')) draft('extra', false);
    else if (branch.isChoice && !branch.children.some((child) => child.place.requiredInParent)) draft('choice', false);
    if (shown.length > 0 || !hasRest)
      dissolved.push({ name: flatName(parts), path: place.path, shape, open: hasRest || Boolean(extra) });
    for (const child of shown) this.#add(child, atRoot, drafts, dissolved, open || !hasRest);
  }
}
