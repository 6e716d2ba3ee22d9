import { pathToString } from '../model/field-path.js';
import { ARGUMENT_NAME, assignNames, flatName, type NameRequest } from './argument-names.js';
import type { Binding, Dissolved, Scope } from './binding.js';
import type { Branch } from './branch.js';
import { needsNoInput } from './complete.js';
import { outlineOf } from './outline.js';
import type { Shape } from './shape.js';

/** Required objects can multiply at every level; past this many even they stay folded. */
const MAX_REQUIRED_BRANCHES = 1000;

/** Locations, objects with nothing to fold, and objects whose inside a mapping spells out are never folded. */
function isAlwaysOpen(branch: Branch): boolean {
  return branch.depth <= 1 && !branch.declared
    ? branch.kind === 'group'
    : branch.declared?.inner !== undefined || branch.children.length === 0;
}

/** The bindings of one scope while they are gathered, each with its wish for a name. */
interface ScopeDraft {
  bindings: Binding[];
  dissolved: Dissolved[];
  unnamed: (NameRequest & { binding: Binding })[];
  atRoot: boolean;
}

function addBinding(
  draft: ScopeDraft,
  branch: Branch,
  form: Binding['form'],
  required: boolean,
  inner?: Binding['inner'],
): void {
  const { place, declared, shape } = branch;
  const { path, notes, hint, nameParts, parent } = place;
  const owner = nameParts.length > 1 ? parent?.outline : undefined;
  const binding: Binding = {
    name: declared?.name ?? '',
    form,
    paths: declared?.paths ?? [path],
    shape,
    required,
    default: declared?.default,
    notes,
    hint,
    owner,
    inner,
  };
  draft.bindings.push(binding);
  if (!declared)
    draft.unnamed.push({ binding, parts: partsOf(draft, branch), path, location: locationOf(draft, branch) });
}

function locationOf({ atRoot }: ScopeDraft, { place: { path } }: Branch): string | undefined {
  return atRoot ? String(path[0]) : undefined;
}

function partsOf(draft: ScopeDraft, branch: Branch): readonly string[] {
  return branch.place.nameParts.length > 0 ? branch.place.nameParts : [locationOf(draft, branch) ?? 'item'];
}

/** Whether an object has undeclared fields. That one variant of a union allows any field does not count. */
function hasExtraFields({ shape, outline }: Branch): boolean {
  const { extra } = outline.parts;
  return extra ? Boolean(shape.parts.extra) || outlineOf(extra).facts.types !== undefined : false;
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
    const keepsExtra = Boolean(outlineOf(box.holder).parts.extra) && box.rules.keepRest;
    const whole: Dissolved = {
      name: '',
      path: [],
      shape: box.holder,
      open: box.depth > 0 && (!open || keepsExtra),
      isRequest: box.depth === 0,
    };
    const draft: ScopeDraft = { bindings: [], dissolved: [whole], unnamed: [], atRoot: box.depth === 0 };
    for (const child of box.children) if (open || this.#holdsRequired(child)) this.#add(child, draft, open);
    const { bindings, dissolved, unnamed } = draft;
    const reserved = bindings.length > unnamed.length ? bindings.map(({ name }) => name) : [];
    const names = assignNames(unnamed, reserved);
    unnamed.forEach(({ binding }, index) => {
      binding.name = names[index] ?? '';
    });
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

  #add(branch: Branch, draft: ScopeDraft, parentOpen: boolean): void {
    const { kind, outline, required } = branch;
    if (kind === 'cut') {
      const isMade = !branch.declared && needsNoInput(outline);
      addBinding(draft, branch, 'folded', required && !isMade);
      return;
    }
    if (kind === 'leaf') {
      // Outside a body everything is text anyway.
      const isJsonText = !outline.facts.types && (locationOf(draft, branch) ?? 'body') === 'body';
      addBinding(draft, branch, isJsonText ? 'json' : 'value', required);
      return;
    }
    const open = isAlwaysOpen(branch) || (parentOpen && this.isOpen(branch));
    if (!open && parentOpen) this.folds.push(branch);
    if (kind === 'box') this.#addBox(branch, draft, open);
    else this.#addGroup(branch, draft, open);
  }

  #addBox(branch: Branch, draft: ScopeDraft, open: boolean): void {
    const { required, children, listDepth } = branch;
    const showsInside = open || (required && children.some((child) => this.#holdsRequired(child)));
    const scope = showsInside ? this.scopeOf(branch, open) : undefined;
    const isWhole = open || (showsInside && children.every((child) => child.required && child.kind === 'leaf'));
    addBinding(draft, branch, isWhole ? 'value' : 'folded', required, scope && { scope, listDepth });
  }

  #addGroup(branch: Branch, draft: ScopeDraft, open: boolean): void {
    const { children, depth, place, shape, outline } = branch;
    const shown = open ? this.#shownWhenOpen(branch) : children.filter((child) => this.#holdsRequired(child));
    const hasRest = shown.length < children.length;
    if (hasRest) addBinding(draft, branch, 'folded', false);
    else if (branch.hasAlternative) addBinding(draft, branch, 'alternative', false);
    else if (hasExtraFields(branch) && (depth > 1 || place.path[0] === 'body'))
      addBinding(draft, branch, 'extra', false);
    else if (branch.isChoice && !children.some((child) => child.place.requiredInParent))
      addBinding(draft, branch, 'choice', false);
    if (shown.length > 0 || !hasRest) {
      draft.dissolved.push({
        name: flatName(partsOf(draft, branch)),
        path: place.path,
        shape,
        open: hasRest || Boolean(outline.parts.extra),
      });
    }
    for (const child of shown) this.#add(child, draft, open || !hasRest);
  }

  #shownWhenOpen({ children, depth }: Branch): readonly Branch[] {
    if (!this.isTight || depth <= 1 || children.filter((child) => child.isServerOwned).length <= 1) return children;
    return children.filter((child) => !child.isServerOwned && (child.kind !== 'box' || child.place.requiredInParent));
  }
}

/** The scope with an optional argument for each body field that goes with another. It takes only a name that is free. */
export function withCompanions(scope: Scope, input: Shape): Scope {
  const body = input.parts.fields.get('body');
  if (!body) return scope;
  const bindings = [...scope.bindings];
  for (const [field, shape] of outlineOf(body).parts.fields) {
    const { companionOf: main, withheld } = shape.facts;
    if (main === undefined || withheld) continue;
    const at = bindings.findIndex(({ paths }) =>
      paths.some((path) => pathToString(path) === pathToString(['body', main])),
    );
    const name = `${bindings[at]?.name}${field.slice(field.lastIndexOf('_'))}`;
    const isFree = ARGUMENT_NAME.test(name) && ![...bindings, ...scope.dissolved].some((other) => other.name === name);
    if (at !== -1 && isFree)
      bindings.splice(at + 1, 0, { name, form: 'value', paths: [['body', field]], shape, required: false, notes: [] });
  }
  return bindings.length > scope.bindings.length ? { ...scope, bindings } : scope;
}
