import { Binder } from './bind.js';
import type { Scope } from './binding.js';
import type { Branch } from './branch.js';

/** Each try binds the whole tool again, so a tool with thousands of branches must stop trying. */
const MAX_TRIES_PER_ARGUMENT = 4;

/** Lower opens sooner: what a caller must fill, then the shallow, then the narrow. */
function rank({ place, depth, children, outline, required, declared }: Branch): number {
  const isLeadingOn = children.some((child) => child.place.requiredInParent && child.kind !== 'leaf');
  const level = required || declared ? 0 : place.requiredInParent ? depth - 0.5 : depth;
  return (outline.facts.deprecated ? 1e6 : 0) + level * 1000 + (isLeadingOn ? 0 : 100) + Math.min(children.length, 99);
}

/** The scope with nothing folded, unless it has more than `maxArgs` fields. */
export function wholeScope(root: Branch, maxArgs: number): Scope | undefined {
  let room = maxArgs * 2;
  const binder = new Binder((branch) => {
    room -= branch.children.length;
    return room >= 0;
  });
  const scope = binder.scopeOf(root);
  return binder.folds.length === 0 && binder.fieldCount <= maxArgs ? scope : undefined;
}

/**
 * Starts with every optional branch folded and opens them one by one, as long as the fields stay within `maxArgs`
 * and `fits` holds. Working outwards never expands a branch that is too wide, however large the type graph is.
 */
export function foldedScope(
  root: Branch,
  maxArgs: number,
  fits: (scope: Scope, opened: Branch) => boolean = () => true,
): Scope {
  const open = new Set<Branch>();
  const tried = new Set<Branch>();
  const bind = (): { binder: Binder; scope: Scope } => {
    const binder = new Binder((branch) => open.has(branch), true);
    return { binder, scope: binder.scopeOf(root) };
  };
  for (let current = bind(); ; ) {
    const { folds, fieldCount } = current.binder;
    const room = Math.max(maxArgs - fieldCount, 0);
    const mayFit = (branch: Branch): boolean =>
      branch.children.filter((child) => !child.required && !child.isServerOwned).length <= room + 1;
    const [next] = folds
      .filter((branch) => !tried.has(branch) && !branch.isServerOwned && mayFit(branch))
      .sort((a, b) => rank(a) - rank(b));
    if (!next || tried.size > maxArgs * MAX_TRIES_PER_ARGUMENT) return current.scope;
    tried.add(next);
    open.add(next);
    const opened = bind();
    if (opened.binder.fieldCount - fieldCount <= room && fits(opened.scope, next)) current = opened;
    else open.delete(next);
  }
}
