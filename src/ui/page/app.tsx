import type { ComponentChildren, TargetedKeyboardEvent } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ReportedTool, ReportIndex } from '../../commands/report/report-format.js';
import { counted } from '../../commands/wording.js';
import { FindingsView } from './findings-view.js';
import { NoMatches, Overview, UnknownTool } from './overview.js';
import { number } from './parts.js';
import { FINDINGS, go, hrefOf, OVERVIEW, type PageAddress, toView, useRoute, useScrollMemory } from './route.js';
import { FILTERS, ORDERS, ToolFinder } from './tool-finder.js';
import { ToolList } from './tool-list.js';
import { type Tab, ToolView } from './tool-view.js';

export interface AppProps<Whole> {
  kind: 'report' | 'workbench';
  index: ReportIndex;
  load(name: string): Promise<Whole>;
  tabs: readonly Tab<Whole>[];
  marks?: ReadonlyMap<string, string>;
  /** The index still lacks findings and token counts. */
  isUnfinished?: boolean;
  /** At the end of the top bar. */
  status?: ComponentChildren;
  /** Below the top bar, whatever the view. */
  notice?: ComponentChildren;
}

const focus = (selector: string): void => document.querySelector<HTMLElement>(selector)?.focus();
const LIST_STOP = '#list [tabindex="0"]';

/** The whole tool of a name. After a new index, the old one stays in view until the new one has come. */
function useWhole<Whole extends ReportedTool>({ index, load }: AppProps<Whole>, name: string | undefined) {
  const [last, setLast] = useState<{ name: string; whole?: Whole; fault?: string }>();
  useEffect(() => {
    if (name === undefined) return;
    let isWanted = true;
    load(name).then(
      (whole) => isWanted && setLast({ name, whole }),
      (error: Error) => isWanted && setLast({ name, fault: error.message }),
    );
    return () => {
      isWanted = false;
    };
  }, [index, name]);
  return last?.name === name ? last : undefined;
}

function Controls({ route, count, onEnter }: { route: PageAddress; count: number; onEnter(): void }) {
  // A search shows its best match. The first key press leaves the open view behind, for Back to return to.
  const search = (change: Partial<PageAddress>): void => go(toView(route, '', change), route.view ? 'push' : 'replace');
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLInputElement>): void => {
    if (event.key === 'Enter') onEnter();
    else if (event.key === 'ArrowDown') focus(LIST_STOP);
    else return;
    event.preventDefault();
  };
  const choice = (key: 'show' | 'order', label: string, options: [string, string, ...unknown[]][]) => (
    <select
      id={key}
      aria-label={label}
      autocomplete="off"
      value={route[key]}
      onChange={({ currentTarget }) => go({ ...route, [key]: currentTarget.value }, 'replace')}
    >
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
  return (
    <div class="controls">
      <input
        id="search"
        type="search"
        placeholder="Search tools, operations, fields"
        aria-label="Search"
        autocomplete="off"
        spellcheck={false}
        value={route.q}
        onInput={({ currentTarget }) => search({ q: currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      {choice('show', 'Show', FILTERS)}
      {choice('order', 'Order', ORDERS)}
      <output id="count">{counted(count, 'tool')}</output>
    </div>
  );
}

/** `/` and Escape. On a phone the list is out of sight behind the details, so they bring it back first. */
function useShortcuts(route: PageAddress, current: string | undefined): void {
  const awaited = useRef<string | undefined>(undefined);
  useLayoutEffect(() => {
    if (awaited.current) focus(awaited.current);
    awaited.current = undefined;
  }, [route]);
  useLayoutEffect(() => {
    const goTo = (selector: string): void => {
      const side = document.querySelector('.side');
      if (side && getComputedStyle(side).visibility === 'hidden') {
        awaited.current = selector;
        go(toView(route, '', { at: current ?? '' }));
      } else focus(selector);
    };
    const onKeyDown = (event: KeyboardEvent): void => {
      const { target, key } = event;
      const isTyping = target instanceof Element && target.matches('input, textarea, select');
      if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      if (key === '/' && !isTyping) goTo('#search');
      else if (key === 'Escape' && target instanceof Element && !target.closest('.side')) goTo(LIST_STOP);
      else return;
      event.preventDefault();
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, [route, current]);
}

/** The page that `report` and `workbench` share: a list of tools beside one view. */
export function App<Whole extends ReportedTool>(props: AppProps<Whole>) {
  const { kind, index, tabs, marks = new Map(), isUnfinished, status, notice } = props;
  const route = useRoute();
  const finder = useMemo(() => new ToolFinder(index), [index]);
  const rows = useMemo(() => finder.find(route), [finder, route.q, route.show, route.order]);
  const isSearch = route.view === '' && route.q.trim() !== '';
  const row = finder.get(route.view || route.at) ?? (isSearch ? rows[0] : undefined);
  const loaded = useWhole(props, row?.tool.name);
  const isOverview = route.view === OVERVIEW || (route.view === '' && !isSearch && !row);

  const main = useRef<HTMLElement>(null);
  const content = row ? loaded && row.tool.name : `${route.view} ${route.rule} ${route.from}`;
  useScrollMemory('main', main, content, (pane) => pane.scrollTo(0, 0));

  const [visits, setVisits] = useState(0);
  const enterDetails = (): void => {
    if (row) go(toView(route, row.tool.name), route.view ? 'replace' : 'push');
    setVisits(visits + 1);
  };
  useLayoutEffect(() => {
    if (visits > 0) focus('#view-title');
  }, [visits]);
  const onListKey = (event: TargetedKeyboardEvent<HTMLElement>): void => {
    if (event.key !== 'Enter' || event.ctrlKey || event.metaKey || !(event.target instanceof HTMLAnchorElement)) return;
    event.preventDefault();
    const name = event.target.querySelector('code')?.textContent ?? '';
    go(toView(route, name), name === route.view ? 'replace' : 'push');
    setVisits(visits + 1);
  };

  useShortcuts(route, row?.tool.name);
  useEffect(() => {
    document.title = [row?.tool.name, index.title, `rpc2mcp ${kind}`].filter(Boolean).join(' · ');
  }, [row, index]);

  const viewProps = { index, finder, route };
  const view = (): ComponentChildren => {
    if (row) return <ToolView row={row} whole={loaded?.whole} tabs={tabs} route={route} />;
    if (isSearch) return <NoMatches {...viewProps} />;
    if (isUnfinished && (isOverview || route.view === FINDINGS))
      return <p class="empty">Every tool is being checked. Meanwhile, search them and try them.</p>;
    if (route.view === FINDINGS) return <FindingsView {...viewProps} />;
    return isOverview ? <Overview {...viewProps} /> : <UnknownTool {...viewProps} />;
  };
  return (
    <div class={`app ${route.view ? 'on-details' : 'on-list'}`}>
      <header class="top">
        <span class="brand">
          rpc2mcp <span>{kind}</span>
        </span>
        <h1>{index.title}</h1>
        <nav aria-label="Pages">
          <a class="to-list" href={hrefOf(toView(route, ''))} aria-current={!route.view}>
            Tools
          </a>
          <a class="to-overview" href={hrefOf(toView(route, OVERVIEW))} aria-current={isOverview}>
            Overview
          </a>
          <a href={hrefOf(toView(route, FINDINGS))} aria-current={route.view === FINDINGS}>
            Findings{' '}
            <span class={`count ${index.findings[0]?.level ?? ''}`}>
              {isUnfinished ? '…' : number(index.findings.length)}
            </span>
          </a>
        </nav>
        {status}
      </header>
      <div class="notices">{notice}</div>
      <nav class="side" aria-label="Tools" onKeyDown={onListKey}>
        <Controls route={route} count={rows.length} onEnter={enterDetails} />
        <ToolList rows={rows} route={route} current={row?.tool.name} marks={marks} />
      </nav>
      <main ref={main}>
        <div class="view">
          {isSearch && row && row === rows[0] && (
            <p class="best soft">
              {rows.length === 1 ? 'The only match' : `The first of ${number(rows.length)} matches`} for “{route.q}”
            </p>
          )}
          {view()}
          {loaded?.fault && <p class="empty">{loaded.fault}</p>}
        </div>
      </main>
    </div>
  );
}
