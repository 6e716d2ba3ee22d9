import type { Json } from '../model/json.js';

/** A page, `null` for the first, and how many of its items an earlier call has returned. */
export type Position = readonly [page: Json, skip: number];

export interface Page {
  items: readonly Json[];
  /** `null` after the last page. */
  next: Json;
}

export interface Pager {
  start: Position;
  /** No further page is fetched once there are this many items, or after `stopAt`. */
  max: number;
  stopAt: number;
  /** Whether the service names each next page. Otherwise pages are counted, and it may ignore the number. */
  hasCursors: boolean;
  /** `number` counts from 1. `undefined` says that the reply was no page at all. */
  fetch(page: Json, number: number): Promise<Page | undefined>;
  onPage(number: number, itemCount: number): void;
}

export interface Pages {
  /** There may be more than `max`. */
  items: Json[];
  /** Set when the service went round in a circle. */
  repeated?: 'page' | 'cursor' | undefined;
  /** Where to go on after the first `count` items, if anything may remain. */
  after(count: number): Position | undefined;
}

/** A filtered scan may give a few empty pages in a row, while the tail of a log gives them for ever. */
const MAX_EMPTY_PAGES = 100;

/** Joins the items of successive pages. Gives `undefined` if the first reply is no page. */
export async function walkPages(pager: Pager): Promise<Pages | undefined> {
  const items: Json[] = [];
  /** For each page, where its items start in `items`; below 0 for a page that was resumed. */
  const starts: { page: Json; offset: number }[] = [];
  const seen = new Set<string>();
  let [page, skip] = pager.start;
  let repeated: Pages['repeated'];
  let previous = '';
  let emptyInARow = 0;
  do {
    seen.add(JSON.stringify(page));
    const found = await pager.fetch(page, starts.length + 1);
    if (!found) return undefined;
    // A cursor that moves on shows that a page is new, even if its items look the same.
    const content = JSON.stringify(pager.hasCursors ? found : found.items);
    if (content === previous) repeated = 'page';
    else {
      starts.push({ page, offset: items.length - skip });
      for (const item of found.items.slice(skip)) items.push(item);
      pager.onPage(starts.length, Math.min(items.length, pager.max));
      if (found.next !== null && seen.has(JSON.stringify(found.next))) repeated = 'cursor';
    }
    emptyInARow = found.items.length === 0 ? emptyInARow + 1 : 0;
    [page, skip, previous] = [repeated ? null : found.next, 0, content];
  } while (page !== null && items.length < pager.max && emptyInARow < MAX_EMPTY_PAGES && Date.now() < pager.stopAt);

  return {
    items,
    // Some services mark the end by giving the same cursor again with no items.
    repeated: emptyInARow > 0 ? undefined : repeated,
    after(count) {
      const partlyShown = count < items.length ? starts.findLast(({ offset }) => offset <= count) : undefined;
      if (partlyShown) return [partlyShown.page, count - partlyShown.offset];
      return page === null ? undefined : [page, 0];
    },
  };
}
