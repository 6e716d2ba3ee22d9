import type { TargetedKeyboardEvent } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { counted } from '../../commands/wording.js';
import { ACCESS_LABELS, number } from './parts.js';
import { go, hrefOf, type PageAddress, toView, useScrollMemory } from './route.js';
import type { Row } from './tool-finder.js';

// Only the rows in view are built, so each row's height must be known beforehand. These match styles/list.css.
const LINE_PX = 18;
const ROW_PX = 32;
const MARGINS_PX = 48;
const SPARE_PX = 300;

/** A long name goes on over several lines, broken after an underscore where there is one. */
function linesOf(name: string, columns: number): string[] {
  if (name.length <= columns) return [name];
  const cut = name.lastIndexOf('_', columns - 1) + 1 || columns;
  return [name.slice(0, cut), ...linesOf(name.slice(cut), columns)];
}

/** Where each row starts, and then where the last one ends. */
function topsOf(rows: readonly Row[], columns: number): number[] {
  const tops = [0];
  for (const { tool } of rows) tops.push((tops.at(-1) ?? 0) + ROW_PX + LINE_PX * linesOf(tool.name, columns).length);
  return tops;
}

interface ToolListProps {
  rows: readonly Row[];
  route: PageAddress;
  /** The tool that the details show. */
  current: string | undefined;
  /** A word to show on some tools, such as what the last edit did to them. */
  marks: ReadonlyMap<string, string>;
}

/** One stop for the Tab key. Arrows move within it, and Enter goes on to the details. */
export function ToolList({ rows, route, current, marks }: ToolListProps) {
  const pane = useRef<HTMLDivElement>(null);
  const ruler = useRef<HTMLElement>(null);
  const [{ columns, height }, setSize] = useState({ columns: 0, height: 0 });
  const [scrollTop, setScrollTop] = useState(0);
  const tops = useMemo(() => topsOf(rows, columns || Number.POSITIVE_INFINITY), [rows, columns]);
  const at = useMemo(() => rows.findIndex(({ tool }) => tool.name === current), [rows, current]);
  const topOf = (index: number): number => tops[index] ?? 0;

  useLayoutEffect(() => {
    const [element, character] = [pane.current, ruler.current];
    if (!element || !character) return;
    const measure = (): void =>
      setSize({
        columns: Math.max(8, Math.floor((element.clientWidth - MARGINS_PX) / character.getBoundingClientRect().width)),
        height: element.clientHeight,
      });
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const filters = `${route.q} ${route.show} ${route.order}`;
  const placedFilters = useRef(filters);
  useScrollMemory('list', pane, columns ? `${filters} ${current}` : undefined, (element) => {
    if (placedFilters.current !== filters) element.scrollTop = 0;
    if (at < 0) return;
    const [start, end] = [element.scrollTop, element.scrollTop + height];
    if (topOf(at + 1) < start || topOf(at) > end) element.scrollTop = topOf(at) - height / 3;
    else element.scrollTop = Math.min(topOf(at), Math.max(start, topOf(at + 1) - height));
  });
  useLayoutEffect(() => {
    placedFilters.current = filters;
    setScrollTop(pane.current?.scrollTop ?? 0);
  });

  const isStepping = useRef(false);
  useLayoutEffect(() => {
    if (isStepping.current) pane.current?.querySelector<HTMLElement>('[aria-current]')?.focus({ preventScroll: true });
    isStepping.current = false;
  }, [current]);

  const onKeyDown = (event: TargetedKeyboardEvent<HTMLElement>): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(height / (ROW_PX + LINE_PX));
    const steps: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
    const step = { ...steps, Home: -rows.length, End: rows.length }[event.key];
    const next = rows[Math.max(0, Math.min(rows.length - 1, at + (step ?? 0)))];
    if (step === undefined || !next) return;
    event.preventDefault();
    isStepping.current = next.tool.name !== current;
    if (route.view === '') go({ ...route, at: next.tool.name }, 'replace');
    else go(toView(route, next.tool.name), at < 0 ? 'push' : 'replace');
  };

  const tabStop = Math.max(at, 0);
  const first = Math.max(0, tops.findIndex((top) => top > scrollTop - SPARE_PX) - 1);
  const near = Array.from(
    { length: Math.ceil((height + 2 * SPARE_PX) / (ROW_PX + LINE_PX)) + 1 },
    (_, nth) => first + nth,
  );
  // The Tab key's stop is built wherever it is, so that scrolling never takes the focus away.
  const inView = [...new Set([...near, tabStop])].sort((a, b) => a - b);
  return (
    <div class="list" ref={pane} onScroll={({ currentTarget }) => setScrollTop(currentTarget.scrollTop)}>
      <span class="ruler" ref={ruler} aria-hidden="true">
        0
      </span>
      <ul id="list" style={{ height: `${topOf(rows.length)}px` }} onKeyDown={onKeyDown}>
        {inView.map((index) => {
          const row = rows[index];
          if (!row || !columns) return null;
          const { name, access, operation, tokens } = row.tool;
          const mark = marks.get(name);
          return (
            <li key={name} style={{ top: `${topOf(index)}px` }} aria-posinset={index + 1} aria-setsize={rows.length}>
              <a
                href={hrefOf(toView(route, name))}
                aria-current={index === at ? 'page' : undefined}
                tabIndex={index === tabStop ? 0 : -1}
              >
                <span
                  class={`dot ${access}`}
                  role="img"
                  aria-label={ACCESS_LABELS[access]}
                  title={ACCESS_LABELS[access]}
                />
                <code>
                  {linesOf(name, columns).map((line, nth) => (
                    <span key={nth}>{line}</span>
                  ))}
                </code>
                <span class="under">
                  <span class="operation" title={operation}>
                    {operation}
                  </span>
                  {mark && <span class="count mark">{mark}</span>}
                  {row.findings[0] && (
                    <span class={`count ${row.findings[0].level}`} title={counted(row.findings.length, 'finding')}>
                      {row.findings.length}
                    </span>
                  )}
                  {tokens > 0 && <span title={`about ${counted(tokens, 'token')}`}>{number(tokens)} tok</span>}
                </span>
              </a>
            </li>
          );
        })}
      </ul>
      {rows.length === 0 && <p class="empty">Nothing matches.</p>}
    </div>
  );
}
