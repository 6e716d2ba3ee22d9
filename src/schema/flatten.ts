import type { JsonObject } from '../model/json.js';
import { Binder } from './bind.js';
import type { DeclaredArgument, Scope } from './binding.js';
import { type Branch, declaredBranch, type FlattenRules } from './branch.js';
import { DETAIL, type Detail, publishScope, type ScopeSchema } from './publish.js';
import type { Shape } from './shape.js';

export const DEFAULT_MAX_ARGS = 40;
/** Some hosts compact a larger schema by dropping its descriptions and depth. */
export const MAX_SCHEMA_BYTES = 4000;

/** Replies fill these in. A definition that reuses its reply type for requests often forgets `readOnly`. */
const SERVER_OWNED = /^status$|\b(read[- ]only|output[- ]only|populated by the (system|server))\b/i;

export interface FlattenOptions extends Partial<FlattenRules> {
  declared?: readonly DeclaredArgument[];
  /** Raising it above the default raises the byte budget in step. */
  maxArgs?: number | undefined;
}

export interface Flattened {
  scope: Scope;
  schema: ScopeSchema;
  /** Descriptions were cut short to fit the budget. */
  shortened: boolean;
}

/** Lower opens sooner: what the caller must fill, then the shallow, then the narrow. */
function rank(branch: Branch): number {
  const { place, depth, children, outline } = branch;
  const isServerOwned =
    SERVER_OWNED.test(place.nameParts.at(-1) ?? '') ||
    SERVER_OWNED.test(outline.facts.description?.slice(0, 500) ?? '');
  const isNeeded = branch.required || branch.declared !== undefined;
  const hasRequiredFields = children.some((child) => child.place.requiredInParent && child.kind !== 'leaf');
  return (
    (isServerOwned || outline.facts.deprecated ? 1e6 : 0) +
    (isNeeded ? 0 : depth * 1000) +
    (hasRequiredFields ? 0 : 100) +
    Math.min(children.length, 99)
  );
}

/** The branches that open within the budget of fields, in the order in which they deserve to. */
function openingOrder(root: Branch, maxArgs: number): Branch[] {
  const open = new Set<Branch>();
  const refused = new Set<Branch>();
  const measure = (): Binder => {
    const binder = new Binder((branch) => open.has(branch));
    binder.scopeOf(root);
    return binder;
  };
  for (let current = measure(); ; ) {
    const room = Math.max(maxArgs - current.fieldCount, 0);
    const fits = (branch: Branch): boolean =>
      !refused.has(branch) && branch.children.filter((child) => !child.required).length <= room + 1;
    const [next] = current.folds
      .filter(fits)
      .map((branch) => ({ branch, rank: rank(branch) }))
      .sort((a, b) => a.rank - b.rank);
    if (!next) return [...open];
    open.add(next.branch);
    const opened = measure();
    if (opened.fieldCount - current.fieldCount <= room) current = opened;
    else {
      open.delete(next.branch);
      refused.add(next.branch);
    }
  }
}

/** The scope with nothing folded, unless it has more than `maxArgs` fields. */
function wholeScope(root: Branch, maxArgs: number): Scope | undefined {
  let room = maxArgs * 2;
  const binder = new Binder((branch) => {
    room -= branch.children.length;
    return room >= 0;
  });
  const scope = binder.scopeOf(root);
  return binder.folds.length === 0 && binder.fieldCount <= maxArgs ? scope : undefined;
}

const byteSize = (schema: JsonObject): number => Buffer.byteLength(JSON.stringify(schema));

/** Gives an input, whose fields are locations, the flat arguments that fit a tool's budget. */
export function flatten(input: Shape, options: FlattenOptions = {}): Flattened {
  const { declared = [], maxArgs = DEFAULT_MAX_ARGS, partialUpdate = false, keepRest = true } = options;
  const whole: DeclaredArgument = {
    name: '',
    paths: [[]],
    shape: input,
    required: true,
    inner: { declared, rest: input },
  };
  const root: Branch = declaredBranch(whole, undefined, { partialUpdate, keepRest });
  const maxBytes = MAX_SCHEMA_BYTES * Math.max(1, maxArgs / DEFAULT_MAX_ARGS);
  const publish = (scope: Scope, detail: Detail): Flattened => ({
    scope,
    schema: publishScope(scope, detail),
    shortened: detail !== DETAIL.full,
  });
  const firstThatFits = (scope: Scope, details: readonly Detail[]): Flattened | undefined => {
    for (const detail of details) {
      const flattened = publish(scope, detail);
      if (byteSize(flattened.schema) <= maxBytes) return flattened;
    }
    return undefined;
  };

  const unfolded = wholeScope(root, maxArgs);
  const fitting = unfolded && firstThatFits(unfolded, [DETAIL.full, DETAIL.sentence, DETAIL.clause, DETAIL.phrase]);
  if (fitting) return fitting;

  const order = openingOrder(root, maxArgs);
  const scopeWith = (count: number): Scope => {
    const open = new Set(order.slice(0, count));
    return new Binder((branch) => open.has(branch)).scopeOf(root);
  };
  const widest = firstThatFits(scopeWith(order.length), [DETAIL.sentence, DETAIL.clause]);
  if (widest) return widest;
  for (const detail of [DETAIL.clause, DETAIL.phrase]) {
    let best: Flattened | undefined;
    for (let low = 0, high = order.length; low <= high; ) {
      const count = (low + high) >> 1;
      const attempt = firstThatFits(scopeWith(count), [detail]);
      best = attempt ?? best;
      if (attempt) low = count + 1;
      else high = count - 1;
    }
    if (best) return best;
  }
  return publish(scopeWith(0), DETAIL.phrase);
}
