import { SetupError } from '../model/errors.js';
import type { Operation } from '../model/operation.js';
import { DEFAULT_PAGE_ITEMS, type ToolRules } from './rules.js';

/** Adds the way in which an operation pages by itself. A tool's own `paginate` wins; one from `defaults` gives its `max`. */
export function withOwnPaging(rules: ToolRules, { paging, id }: Operation): ToolRules {
  const { paginate: written, wait } = rules;
  if (written === false || (written && !written.isOwn && !(paging && written.isDefault))) return rules;
  if (paging && !wait) {
    const { into } = paging;
    const { place = rules.place, keys, max = DEFAULT_PAGE_ITEMS, maxFrom } = written ?? {};
    return {
      ...rules,
      paginate: { place, ...(keys && { keys }), by: into ? 'cursor' : 'link', into, max, maxFrom, isOwn: true },
    };
  }
  if (!written) return rules;
  if (written.isDefault) return { ...rules, paginate: undefined };
  throw new SetupError(`paginate does not say how to reach the next page, and ${id} does not either`, {
    place: written.place,
    remedy: 'Add `next`, or `by: page`, `offset` or `link`.',
  });
}
