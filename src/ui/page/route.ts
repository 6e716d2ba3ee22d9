import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';

/** No tool's name starts with a dash. */
export const FINDINGS = '-findings';
export const OVERVIEW = '-overview';

const KEYS = ['q', 'show', 'order', 'tab', 'level', 'rule', 'open', 'from', 'at'] as const;

/**
 * All that the page shows, as the address holds it: `#create_order?q=order&show=write`. Unset keys are empty.
 * Without a `view` it is on the list, and `at` is the row that the keyboard has reached.
 */
export type PageAddress = Record<(typeof KEYS)[number] | 'view', string>;

const NO_ROUTE: PageAddress = {
  view: '',
  q: '',
  show: '',
  order: '',
  tab: '',
  level: '',
  rule: '',
  open: '',
  from: '',
  at: '',
};

function readRoute(): PageAddress {
  const query = new URLSearchParams(`view=${location.hash.slice(1).replace('?', '&')}`);
  const route = { ...NO_ROUTE, view: query.get('view') ?? '' };
  for (const key of KEYS) route[key] = query.get(key) ?? '';
  return route;
}

export function hrefOf(route: PageAddress): string {
  const query = new URLSearchParams(KEYS.filter((key) => route[key]).map((key) => [key, route[key]])).toString();
  return `#${encodeURIComponent(route.view)}${query && `?${query}`}`;
}

/** The route of another view. The list's filters and the tab go along, and the findings' filters stay behind. */
export function toView(
  { q, show, order, tab }: PageAddress,
  view: string,
  more: Partial<PageAddress> = {},
): PageAddress {
  return { ...NO_ROUTE, q, show, order, tab, view, ...more };
}

const ROUTED = 'routed';

/** Names this entry of the browser's history. */
function entryKey(): string {
  if (typeof history.state !== 'string') history.replaceState(String(Math.random()), '');
  return history.state;
}

/** `replace` is for small steps, such as a key press, that Back should not stop at. */
export function go(route: PageAddress, how: 'push' | 'replace' = 'push'): void {
  if (how === 'push') history.pushState(null, '', hrefOf(route));
  else history.replaceState(history.state, '', hrefOf(route));
  dispatchEvent(new Event(ROUTED));
}

export function useRoute(): PageAddress {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => {
    const update = (): void => setRoute(readRoute());
    update();
    for (const event of ['popstate', ROUTED]) addEventListener(event, update);
    return () => {
      for (const event of ['popstate', ROUTED]) removeEventListener(event, update);
    };
  }, []);
  return route;
}

const positions = new Map<string, number>();
try {
  // Going to another site and back loads the page anew.
  for (const [key, top] of JSON.parse(sessionStorage.getItem('positions') ?? '[]')) positions.set(key, top);
  addEventListener('pagehide', () => sessionStorage.setItem('positions', JSON.stringify([...positions])));
} catch {
  // A sandboxed page, such as a CI artifact, has no storage.
}

/**
 * Keeps a pane's scroll position for each entry of the history, and puts it back on return. `content` names what the
 * pane shows, and is `undefined` until that has loaded. Content that is new here is placed by `place`.
 */
export function useScrollMemory(
  name: string,
  pane: RefObject<HTMLElement | null>,
  content: string | undefined,
  place: (pane: HTMLElement) => void,
): void {
  const key = content === undefined ? undefined : `${entryKey()} ${name} ${content}`;
  useLayoutEffect(() => {
    const element = pane.current;
    if (!element || key === undefined) return;
    const known = positions.get(key);
    if (known === undefined) place(element);
    else element.scrollTop = known;
    const remember = (): void => void positions.set(key, element.scrollTop);
    remember();
    element.addEventListener('scroll', remember);
    return () => element.removeEventListener('scroll', remember);
  }, [key]);
}
